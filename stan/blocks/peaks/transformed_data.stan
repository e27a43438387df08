// Part 1 is everyone with a single peak, and each further part is a peak.
array[n_peaks + 2] int first_row = append_array(append_array({1}, peak_first_row), {N + 1});
array[n_peaks + 2] int first_cell = append_array(cell, {C + 1})[first_row];
array[n_peaks] int peak_owner = owner[cell[peak_first_row]];
array[N] int cell_in_part;
matrix[C, P] linear_jump = rep_matrix(0, C, P);
for (part in 1:(n_peaks + 1)) {
  for (n in first_row[part]:(first_row[part + 1] - 1)) cell_in_part[n] = cell[n] - first_cell[part] + 1;
}
for (i in 1:n_peaks) {
  for (c in first_cell[i + 1]:(first_cell[i + 2] - 1)) {
    linear_jump[c] = (x[c] .* coefficient_jump[i]) * x_feeds;
    if (Q > 0) linear_jump[c] += (z[c] .* deviation_jump[i]) * z_feeds;
  }
}
