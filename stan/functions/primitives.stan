// The functions in plain Stan that fast/functions/primitives.stan hands to C++.

/**
 * Each person's deviations, from numbers that are close to standard normal in the posterior.
 *
 * If person j's log-likelihood were gradient[j] * d - d' * information[j] * d / 2, and the population had this
 * precision, then raw[j] would be exactly standard normal. With no information it is the non-centred form.
 * Returns one row per person: the deviations, then the log Jacobian.
 */
matrix place_deviations(matrix precision, data matrix information, matrix gradient, matrix raw) {
  int Q = cols(raw);
  matrix[rows(raw), Q + 1] placed;
  for (j in 1:rows(raw)) {
    matrix[Q, Q] root = cholesky_decompose(precision + to_matrix(information[j], Q, Q));
    placed[j, 1:Q] = mdivide_right_tri_low(mdivide_left_tri_low(root, gradient[j]')' + raw[j], root);
    placed[j, Q + 1] = -sum(log(diagonal(root)));
  }
  return placed;
}

/**
 * The sum over rows of count * log-likelihood, for a diffusion with noise SD 1 that is mixed with contaminants.
 * Each row has its own delay, and its log_weight is added before mixing. k to omega are by pattern.
 */
real decision_sum(data vector count, array[] int pattern, vector s, data vector r, data vector rt,
                  data vector contaminant_density, vector delay, vector log_weight, vector k, vector v0, vector theta,
                  vector z, vector contaminant, vector omega, int exponential, int linear, data vector series) {
  real total = 0;
  for (n in 1:rows(count)) {
    int i = pattern[n];
    real decision = log_decision(rt[n] - delay[n], r[n] * (v0[i] + k[i] * s[n]), r[n] * z[i], theta[i], omega[i], 0, 0, 0,
                                 exponential, linear, series);
    total += count[n] * with_contaminants(contaminant[i], contaminant_density[n], decision + log_weight[n]);
  }
  return total;
}

/** For each row, the probability that such a diffusion has given response r within the time `longest`. */
vector decision_answered(array[] int pattern, vector s, vector r, vector longest, vector k, vector v0, vector theta,
                         vector z, vector omega, vector sv, vector sz, vector st0, int exponential, vector series) {
  vector[rows(s)] probability;
  for (n in 1:rows(s)) {
    int i = pattern[n];
    probability[n] = reached_by(longest[n], r[n] * (v0[i] + k[i] * s[n]), r[n] * z[i], theta[i], omega[i], sv[i], sz[i],
                                st0[i], exponential, series);
  }
  return probability;
}
