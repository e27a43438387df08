// Identical trials are one row. Rows with the same participant and predictors are one cell.
int<lower=1> J;  // participants
int<lower=1> C;  // cells
int<lower=1> N;  // rows
array[C] int<lower=1, upper=J> owner;
array[N] int<lower=1, upper=C> cell;  // in increasing order
vector<lower=0>[N] count;
vector[N] s;  // signed strength
vector[N] r;  // response, -1 or 1
int<lower=0> L;  // rating levels, or 0 if ratings are not modelled
array[N] int<lower=0, upper=L> rating;  // 0 where missing

int<lower=0, upper=1> curved;  // whether sensitivity bends with strength
vector<lower=0>[curved * N] typical_strength;  // where the curve leaves the strength as it is

// A slot is one number per cell: first the model's parameters, then the steps that make the criteria, and
// with a curve, bend and bend_saturation.
int<lower=1> n_parameters;
int<lower=0> n_steps;
array[n_parameters + n_steps + 2 * curved] int<lower=0, upper=4> link;  // 0 holds the slot; see functions/links.stan
vector[n_parameters + n_steps + 2 * curved] held;
int<lower=1, upper=2> sides;  // 2 for criteria per response
matrix[n_steps, sides * max(L - 1, 0)] stack;  // criteria = steps * stack

// Each of the P slots that are not held is inverse_link(x * coefficient + z * the owner's deviation).
int<lower=1> P;
int<lower=1> K;
int<lower=0> Q;
matrix[C, K] x;
matrix[C, Q] z;
matrix[K, P] x_feeds;  // 1 where a coefficient enters a slot
matrix[Q, P] z_feeds;

vector[K] prior_mean;  // coefficients are normal
vector<lower=0>[K] prior_sd;
vector<lower=0>[Q] spread_prior_sd;  // the deviations' SDs are half-normal
vector<lower=0>[Q] spread_floor;  // above this
real<lower=0> lkj_shape;  // their correlations are LKJ, or 0 if this is 0
int<lower=0, upper=1> prior_only;
int<lower=1> threads;

// The guide is a rough normal picture of the posterior. It only changes coordinates, so a poor one costs
// time and leaves the posterior as it is. scripts/bare_cmdstanpy.py shows the neutral values.
vector[K] coefficient_centre;
matrix[K, K] coefficient_root;
vector<lower=0>[K] variance_floor;  // a coefficient's variance is about floor + slope * spread^2
matrix<lower=0>[K, Q] variance_slope;
vector<lower=0>[Q] spread_unit;
matrix[J, Q * Q] information;
vector[J * Q] pull;
matrix[J * Q, K] pull_slope;
// A person's positive parameter that may be near 0 has a flat likelihood in its log, and then a steep wall.
// Above a knee, it is sampled on its natural scale.
int<lower=0> n_walled;
array[n_walled] int<lower=1, upper=K> walled_coefficient;
array[n_walled] int<lower=1, upper=Q> walled_deviation;
array[n_walled] int<lower=1, upper=J> walled_person;
vector[n_walled] wall_knee;
vector[n_walled] wall_offset;  // keeps the guide's peak in place
// Pairs of positive parameters that the data give mostly as a sum of their powers, with the first one's share.
int<lower=0> n_summed;
array[n_summed, 2] int<lower=1, upper=K> summed_coefficient;
array[n_summed, 2] int<lower=1, upper=Q> summed_deviation;
vector<lower=0>[n_summed] summed_power;
matrix[J, n_summed] summed_centre;  // the difference of the two deviations, where the share is as given
matrix<lower=0, upper=1>[J, n_summed] summed_share;
