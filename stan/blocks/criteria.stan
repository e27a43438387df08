matrix[C, cols(stack)] criteria;
if (n_criteria > 0) {
  matrix[C, n_criteria] steps;
  for (i in 1:n_criteria) steps[:, i] = by_pattern(linear, link, step_column[i], step_fixed[i]);
  criteria = steps * stack;
}
