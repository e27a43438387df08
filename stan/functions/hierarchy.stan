/** link is 1 for identity, 2 for log, 3 for logit and 4 for atanh. */
vector inverse_link(int link, vector x) {
  if (link == 2) return exp(x);
  if (link == 3) return inv_logit(x);
  if (link == 4) return tanh(x);
  return x;
}

/** A parameter for each pattern: from its column of the linear predictor, or fixed if that column is 0. */
vector by_pattern(matrix linear, array[] int link, int column, real fixed) {
  if (column == 0) return rep_vector(fixed, rows(linear));
  return inverse_link(link[column], linear[:, column]);
}

/** The sensitivity at one point of the curve. Without a curve, that point is 0. */
real on_curve(real sensitivity, vector gain, int point) {
  return point > 0 ? sensitivity * gain[point] : sensitivity;
}

/** Criteria that were sampled as (g - centre) / unit, in natural units. */
matrix natural_criteria(matrix criteria, vector centre, vector unit) {
  return rep_matrix(centre, cols(criteria)) + diag_pre_multiply(unit, criteria);
}

/** All patterns' criteria, then the two ends of the scale: the vector that below and above index. */
vector with_ends(matrix criteria, real lowest) {
  return append_row(to_vector(criteria), [lowest, 1e10]');
}

real with_contaminants(real share, real contaminant_density, real log_likelihood) {
  return share > 0 ? log_mix(share, log(contaminant_density), log_likelihood) : log_likelihood;
}

/** The Cholesky factor of the deviations' covariance. */
matrix population_root(vector spread, matrix correlation_root, real lkj_shape) {
  return lkj_shape > 0 ? diag_pre_multiply(spread, correlation_root) : diag_matrix(spread);
}

/** How far the log of a sum of two terms lies above its tangent, where their logs have moved apart. */
vector ridge_bend(vector apart, vector share) {
  return log1m(share) + log1p_exp(apart + logit(share)) - share .* apart;
}
