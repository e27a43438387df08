vector[K] coefficient;
// Unlike exp, log1p_exp puts no steep wall above a spread that may be near 0.
vector[Q] spread = spread_floor + spread_unit .* log1p_exp(spread_raw);
matrix[J, Q] deviation;
real population_log_density = 0;  // of the deviations
{
  vector[K] scale = sqrt(variance_floor + variance_slope * square(spread));
  vector[K] shift = scale .* (coefficient_root * coefficient_raw);
  coefficient = coefficient_centre + shift;
  jacobian += sum(log(scale)) + sum(log_inv_logit(spread_raw));
  if (Q > 0) {
    matrix[Q, Q] root = lkj_shape > 0 ? diag_pre_multiply(spread, correlation_root) : diag_matrix(spread);
    matrix[Q, Q] precision = chol2inv(root);
    matrix[J, Q + 1] placed = place_deviations(precision, information, to_matrix(pull - pull_slope * shift, J, Q), deviation_raw);
    deviation = placed[:, 1:Q];
    jacobian += sum(placed[:, Q + 1]);
    if (n_summed) {
      // Their logs lie on a curved ridge. Lowering both by a function of their difference makes it straight,
      // and has a Jacobian of 1.
      vector[J] apart = (deviation[:, summed_deviation] - summed_centre) * [1, -1]' + [1, -1] * shift[summed_coefficient];
      vector[J] bend = log1m(summed_share) + log1p_exp(apart + logit(summed_share)) - summed_share .* apart;
      deviation[:, summed_deviation] = deviation[:, summed_deviation] - rep_matrix(bend, 2);
    }
    population_log_density = -sum(precision .* crossprod(deviation)) / 2 - J * sum(log(diagonal(root)));
  }
}
