// Part 1 is everyone with a single peak, and each further part is a peak.
array[n_peaks + 2] int first_row = append_array(append_array({1}, peak_first_row), {N + 1});
array[n_peaks + 2] int first_pattern = append_array(pattern, {C + 1})[first_row];
array[n_peaks] int peak_owner = owner[pattern[peak_first_row]];
array[N] int pattern_in_part;
for (part in 1:(n_peaks + 1)) {
  for (n in first_row[part]:(first_row[part + 1] - 1)) pattern_in_part[n] = pattern[n] - first_pattern[part] + 1;
}
// Person i among those with several peaks has the peaks from first_peak[i] to first_peak[i + 1] - 1.
array[n_peaks + 1] int first_peak = rep_array(n_peaks + 1, n_peaks + 1);
int n_with_peaks = 0;
for (i in 1:n_peaks) {
  if (i > 1 && peak_owner[i] == peak_owner[i - 1]) continue;
  n_with_peaks += 1;
  first_peak[n_with_peaks] = i;
}
