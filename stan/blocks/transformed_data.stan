int criteria_estimated = sum(step_column) > 0;
vector[N] log_cosh_ratio = log(cosh(log_ratio));

// The columns of with_ends(criteria) that lie below and above each row's rating: for its response, and then for
// the other if that has criteria of its own.
array[2 * sides, N] int edge_at;
for (n in 1:N) {
  if (n > 1 && pattern[n] < pattern[n - 1]) reject("Rows must be sorted by pattern.");
  for (i in 1:sides) {
    int before = criteria_before[n] + (sides == 2 && (r[n] > 0) == (i == 1)) * (L[n] - 1);
    edge_at[2 * i - 1, n] = rating[n] > 1 ? before + rating[n] - 1 : cols(stack) + 1;
    edge_at[2 * i, n] = rating[n] > 0 && rating[n] < L[n] ? before + rating[n] : cols(stack) + 2;
  }
}
