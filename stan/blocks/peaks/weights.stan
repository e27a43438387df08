// Adds to each peak's likelihood what its jump costs under the prior, and its basins' weights.
if (has_unanswered) {
  for (i in 1:(n_peaks + 1)) by_part[i] += sum(unanswered[first_pattern[i]:(first_pattern[i + 1] - 1)]);
}
log_likelihood = by_part[1];
for (i in 1:n_peaks) {
  vector[K] from_prior = coefficient - prior_mean + coefficient_jump[i]' / 2;
  peak_log_density[i] = by_part[i + 1] - coefficient_jump[i] * (from_prior ./ square(prior_sd));
  if (Q > 0) {
    matrix[Q, Q] root = population_root(spread, correlation_root, block_member);
    row_vector[Q] here = deviation[peak_owner[i]];
    matrix[2, Q] standard = mdivide_left_tri_low(root, [here, here + deviation_jump[i]]')';
    peak_log_density[i] += (dot_self(standard[1]) - dot_self(standard[2])) / 2;
  }
}
for (b in 1:n_basins) {
  array[basin_start[b + 1] - basin_start[b]] int own = basin_pattern[basin_start[b]:(basin_start[b + 1] - 1)];
  real own_delay = 0, low = basin_low[b], high = basin_high[b], blur = basin_blur[b];
  for (d in 1:n_delays) {
    if (delay_of[d] == basin_time[b]) own_delay += mean(inverse_link(link[delay_column[d]], linear[own, delay_column[d]]));
  }
  // inv_logit(x) - inv_logit(-y), which sums to 1 over the basins along a delay.
  peak_log_density[basin_peak[b]] += log_inv_logit((own_delay - low) / blur) + log_inv_logit((high - own_delay) / blur)
                                     + log1m_exp((low - high) / blur);
}
