// A person's other parameters may follow a few leading ones along a curved ridge. They are sampled relative to
// it, as docs/sampler.md derives. Each task may have one. With n_ridges = 0, all else can be left out
// but n_leading.
int<lower=0> n_ridges;
int<lower=0> n_leading;
array[n_ridges, n_leading] int<lower=1, upper=K> leading_coefficient;
array[n_ridges, n_leading] int<lower=1, upper=Q> leading_deviation;
array[n_ridges, n_leading] int<lower=1, upper=5> leading_link;
// For each of the model's ridge features, and then each leading parameter: its value at the peak, and how far
// each deviation follows a change in it. The leading deviations follow nothing, so the Jacobian is 1.
array[n_ridges, 2 * n_leading] vector[J] ridge_centre;
array[n_ridges, 2 * n_leading] matrix[J, Q] ridge_slope;
