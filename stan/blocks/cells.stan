// Defines p, each parameter by cell, and cuts, the criteria as they were sampled.
array[n_parameters] vector[C] p;
matrix[C, cols(stack)] cuts;
{
  matrix[C, n_steps] steps;
  int column = 0;
  for (i in 1:(n_parameters + n_steps)) {
    column += link[i] > 0;
    vector[C] slot = link[i] > 0 ? inverse_link(link[i], linear[:, column]) : rep_vector(held[i], C);
    if (i <= n_parameters) p[i] = slot;
    else steps[:, i - n_parameters] = slot;
  }
  if (n_steps > 0) cuts = steps * stack;
}
