use_threads(threads);
int criteria_sampled = n_steps > 0 ? link[n_parameters + 1] > 0 : 0;

// Where each row's two criteria stand in with_ends(g).
array[N] int below;
array[N] int above;
for (n in 1:N) {
  if (n > 1 && cell[n] < cell[n - 1]) reject("Rows must be sorted by cell.");
  int before = (sides == 2 && r[n] > 0) * (L - 1);
  below[n] = rating[n] > 1 ? (before + rating[n] - 2) * C + cell[n] : cols(stack) * C + 1;
  above[n] = rating[n] > 0 && rating[n] < L ? (before + rating[n] - 1) * C + cell[n] : cols(stack) * C + 2;
}
