// docs/sampler.md derives each step.
vector[K] coefficient;
// Unlike exp, log1p_exp keeps the curvature bounded for a spread that may be near 0.
vector[Q] spread = spread_floor + spread_unit .* log1p_exp(spread_raw);
matrix[J, Q] deviation;
{
  vector[K] scale = sqrt(variance_floor + variance_slope * square(spread));
  vector[K] shift = scale .* (coefficient_root * coefficient_raw);
  coefficient = coefficient_centre + shift;
  jacobian += sum(log(scale)) + sum(log_inv_logit(spread_raw));
  if (n_steep > 0) {
    // The constants leave the value and the slope at the peak as they are.
    vector[n_steep] excess = 1 + shift[steep_coefficient] ./ steep_width * (log1p_exp(1) / inv_logit(1));
    vector[n_steep] softened = log(log1p_exp(fmax(excess, -600)) / log1p_exp(1));
    coefficient[steep_coefficient] = coefficient_centre[steep_coefficient] + steep_width .* softened;
    jacobian += sum(log_inv_logit(excess) - softened);
  }
  if (Q > 0) {
    matrix[Q, Q] precision = chol2inv(population_root(spread, correlation_root, block_member));
    matrix[J, Q + 1] placed = place_deviations(precision, information, to_matrix(gradient - cross_information * shift, J, Q), deviation_raw);
    deviation = placed[:, 1:Q];
    jacobian += sum(placed[:, Q + 1]);
    // With d the excess over the threshold, d becomes log(log1p_exp(d)). A spread near 0 leaves no room for that.
    if (n_softplus > 0) {
      vector[n_softplus] excess = coefficient[softplus_coefficient] - softplus_threshold;
      for (i in 1:n_softplus) excess[i] += deviation[softplus_person[i], softplus_deviation[i]];
      vector[n_softplus] softened = log(log1p_exp(fmax(excess, -30)));
      vector[n_softplus] taken = (square(spread) ./ (square(spread) + 0.09))[softplus_deviation];
      vector[n_softplus] lowered = taken .* (fmax(excess, -30) - softened - softplus_offset);
      for (i in 1:n_softplus) deviation[softplus_person[i], softplus_deviation[i]] -= lowered[i];
      jacobian += sum(log1m(taken .* (1 - exp(log_inv_logit(fmax(excess, -30)) - softened))));
    }
    // The logs of a summed pair lie on a curved ridge. Lowering both by a function of their difference makes
    // it straight. A deviation whose spread is near 0 has no room to move, and takes less of the bend. With few
    // people that is so in much of the posterior. The coefficients then take what is common to everyone, and
    // each deviation takes the rest as far as the person's data outweigh the population.
    int few = J < 8;
    for (i in 1:n_summed) {
      array[2] int pair = summed_deviation[i];
      vector[J] share = summed_share[:, i];
      real shared = summed_power[i] * ([1, -1] * shift[summed_coefficient[i]]);
      vector[J] apart = shared + summed_power[i] * (deviation[:, pair] * [1, -1]' - summed_centre[:, i]);
      real common = few ? mean(ridge_bend(rep_vector(shared, J), share)) / summed_power[i] : 0;
      coefficient[summed_coefficient[i]] = coefficient[summed_coefficient[i]] - common;
      vector[J] rest = ridge_bend(apart, share) / summed_power[i] - common;
      array[2] vector[J] taken;
      for (member in 1:2) {
        int q = pair[member];
        if (few) taken[member] = 1 - inv(1 + information[:, (q - 1) * Q + q] * square(spread[q]));
        else taken[member] = rep_vector(tanh(4 * spread[q] / spread_unit[q]), J);
        deviation[:, q] = deviation[:, q] - rest .* taken[member];
      }
      jacobian += sum(log1m((inv_logit(apart + logit(share)) - share) .* (taken[1] - taken[2])));
    }
  }
}
