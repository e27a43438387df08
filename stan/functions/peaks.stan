/** The log density of the people who have several peaks. Peaks with the same owner are adjacent. */
real sum_over_peaks(vector log_density, array[] int owner) {
  real total = 0;
  int first = 1;
  for (i in 1:size(owner)) {
    if (i < size(owner) && owner[i + 1] == owner[i]) continue;
    total += log_sum_exp(log_density[first:i]);
    first = i + 1;
  }
  return total;
}
