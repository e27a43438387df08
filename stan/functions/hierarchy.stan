/** link is 1 for identity, 2 for log, 3 for logit, 4 for atanh and 5 for softplus. */
vector inverse_link(int link, vector x) {
  if (link == 2) return exp(x);
  if (link == 3) return inv_logit(x);
  if (link == 4) return tanh(x);
  if (link == 5) return 0.01 * log1p_exp(100 * x);
  return x;
}

/** A parameter for each pattern: from its column of the linear predictor, or fixed if that column is 0. */
vector by_pattern(matrix linear, array[] int link, int column, real fixed) {
  if (column > 0) return inverse_link(link[column], linear[:, column]);
  real value = fixed;  // so that all patterns share one entry in Stan's record of derivatives
  return rep_vector(value, rows(linear));
}

/** What the curve multiplies the sensitivity by, in one row. */
real curve_gain(real bend, real bend_saturation, data real log_ratio, data real log_cosh_ratio) {
  return log_ratio == 0 ? 1 : exp(bend * log_ratio - bend_saturation * log_cosh_ratio);
}

/** Each row's strength times that. */
vector bent(data vector s, array[] int pattern, vector bend, vector bend_saturation, data vector log_ratio,
            data vector log_cosh_ratio) {
  if (max(log_cosh_ratio) == 0) return s;
  return s .* exp(bend[pattern] .* log_ratio - bend_saturation[pattern] .* log_cosh_ratio);
}

/** Criteria that were sampled as (g - centre) / unit, in natural units. */
matrix natural_criteria(matrix criteria, vector centre, vector unit) {
  return rep_matrix(centre, cols(criteria)) + diag_pre_multiply(unit, criteria);
}

/** Each pattern's criteria, then the two ends of the scale. */
matrix with_ends(matrix criteria, data real lowest) {
  return append_col(criteria, rep_matrix([lowest, 1e10], rows(criteria)));
}

real with_contaminants(real share, real contaminant_density, real log_likelihood) {
  return share > 0 ? log_mix(share, log(contaminant_density), log_likelihood) : log_likelihood;
}

/** The Cholesky factor of the deviations' covariance. */
matrix population_root(vector spread, array[] matrix correlation_root, array[,] int block_member) {
  matrix[rows(spread), rows(spread)] root = diag_matrix(spread);
  for (b in 1:size(block_member)) {
    array[size(block_member[b])] int member = block_member[b];
    for (i in 1:size(member)) {
      if (member[i] > 0) for (j in 1:i) root[member[i], member[j]] = spread[member[i]] * correlation_root[b, i, j];
    }
  }
  return root;
}

/** How far the log of a sum of two terms lies above its tangent, where their logs have moved apart. */
vector ridge_bend(vector apart, vector share) {
  return log1m(share) + log1p_exp(apart + logit(share)) - share .* apart;
}
