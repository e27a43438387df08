// Defines, by cell: p, the model's parameters; cuts, the criteria as they were sampled; and the curve's bends.
array[n_parameters] vector[C] p;
matrix[C, cols(stack)] cuts;
array[2 * curved] vector[C] bends;
{
  matrix[C, n_steps] steps;
  int column = 0;
  for (i in 1:size(link)) {
    column += link[i] > 0;
    vector[C] slot = link[i] > 0 ? inverse_link(link[i], linear[:, column]) : rep_vector(held[i], C);
    if (i <= n_parameters) p[i] = slot;
    else if (i <= n_parameters + n_steps) steps[:, i - n_parameters] = slot;
    else bends[i - n_parameters - n_steps] = slot;
  }
  if (n_steps > 0) cuts = steps * stack;
}
