use_threads(threads);
int criteria_estimated = sum(step_column) > 0;

// Where each row's two criteria stand in with_ends(criteria).
array[N] int below;
array[N] int above;
for (n in 1:N) {
  if (n > 1 && pattern[n] < pattern[n - 1]) reject("Rows must be sorted by pattern.");
  int before = (sides == 2 && r[n] > 0) * (L - 1);
  below[n] = rating[n] > 1 ? (before + rating[n] - 2) * C + pattern[n] : cols(stack) * C + 1;
  above[n] = rating[n] > 0 && rating[n] < L ? (before + rating[n] - 1) * C + pattern[n] : cols(stack) * C + 2;
}
