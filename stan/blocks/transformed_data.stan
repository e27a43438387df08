use_threads(threads);
int criteria_estimated = sum(step_column) > 0;

// Where each row's two criteria stand in with_ends(criteria): for its own response, and then for the other.
array[2, N] int below;
array[2, N] int above;
for (n in 1:N) {
  if (n > 1 && pattern[n] < pattern[n - 1]) reject("Rows must be sorted by pattern.");
  for (i in 1:2) {
    int before = (sides == 2 && (r[n] > 0) == (i == 1)) * (L - 1);
    below[i, n] = rating[n] > 1 ? (before + rating[n] - 2) * C + pattern[n] : cols(stack) * C + 1;
    above[i, n] = rating[n] > 0 && rating[n] < L ? (before + rating[n] - 1) * C + pattern[n] : cols(stack) * C + 2;
  }
}
