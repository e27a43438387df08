// Adds to each peak's likelihood what its jump costs under the prior, and its basin's weight.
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
  // inv_logit(a) - inv_logit(-b), which sums to 1 over a person's basins.
  int from = first_pattern[i + 1], to = first_pattern[i + 2] - 1;
  for (time in 1:n_times) {
    real own_delay = 0, low = basin_low[i, time], high = basin_high[i, time], blur = basin_blur[i, time];
    for (d in 1:n_delays) {
      if (delay_of[d] == time) own_delay += mean(inverse_link(link[delay_column[d]], linear[from:to, delay_column[d]]));
    }
    peak_log_density[i] += log_inv_logit((own_delay - low) / blur) + log_inv_logit((high - own_delay) / blur)
                           + log1m_exp((low - high) / blur);
  }
}
