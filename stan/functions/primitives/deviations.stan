/**
 * Each person's deviations, from numbers that are close to standard normal in the posterior.
 *
 * If person j's log-likelihood were pull[j] * d - d' * information[j] * d / 2, and the population had this
 * precision, then raw[j] would be exactly standard normal. With no information it is the non-centred form.
 * Returns one row per person: the deviations, then the log Jacobian.
 */
matrix place_deviations(matrix precision, data matrix information, matrix pull, matrix raw) {
  int Q = cols(raw);
  matrix[rows(raw), Q + 1] placed;
  for (j in 1:rows(raw)) {
    matrix[Q, Q] root = cholesky_decompose(precision + to_matrix(information[j], Q, Q));
    placed[j, 1:Q] = mdivide_right_tri_low(mdivide_left_tri_low(root, pull[j]')' + raw[j], root);
    placed[j, Q + 1] = -sum(log(diagonal(root)));
  }
  return placed;
}
