// The posterior's draws. Where nobody has several peaks, they are coefficient and deviation.
vector[K] coefficient_drawn = coefficient;
matrix[J, Q] deviation_drawn = deviation;
for (i in 1:n_with_peaks) {
  int chosen = first_peak[i] - 1 + categorical_logit_rng(peak_log_density[first_peak[i]:(first_peak[i + 1] - 1)]);
  coefficient_drawn += coefficient_jump[chosen]';
  deviation_drawn[peak_owner[chosen]] += deviation_jump[chosen];
}
