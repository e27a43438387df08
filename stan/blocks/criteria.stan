matrix[C, cols(stack)] criteria;
if (n_steps > 0) {
  matrix[C, n_steps] steps;
  for (i in 1:n_steps) steps[:, i] = by_pattern(linear, link, step_column[i], step_fixed[i]);
  criteria = steps * stack;
}
