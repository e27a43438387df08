// Identical trials are one row. Rows with the same participant and predictors share a pattern.
int<lower=1> J;  // participants
int<lower=1> C;  // patterns
int<lower=1> N;  // rows
array[C] int<lower=1, upper=J> owner;
array[N] int<lower=1, upper=C> pattern;  // in increasing order
vector<lower=0>[N] count;
vector[N] s;  // signed strength
vector[N] r;  // response, -1 or 1
array[N] int<lower=0> L;  // the levels of the row's rating scale, or 0 if ratings are not modelled
array[N] int<lower=0> rating;  // 0 where missing

// The linear predictor has P columns: linear_base + x * (coefficient + the owner's deviation). A parameter NAME is
// the inverse link of column NAME_column. Where that is 0, it is fixed at NAME_fixed.
int<lower=1> P;
int<lower=1> K;
int<lower=0> Q;
array[P] int<lower=1, upper=5> link;  // see inverse_link
matrix[C, K] x;
matrix[K, P] incidence;  // 1 where a coefficient enters a column
array[Q] int<lower=1, upper=K> varying;  // the coefficients that have deviations
matrix[C, P] linear_base;  // 0, but for a peak's jump and for a parameter that only other tasks estimate

// The criteria are steps * stack. Each step has a column, or is fixed, like a parameter.
int<lower=0> n_criteria;
array[n_criteria] int<lower=0, upper=P> step_column;
vector[n_criteria] step_fixed;
int<lower=1, upper=2> sides;  // 2 for criteria per response
matrix[n_criteria, n_criteria] stack;
array[N] int<lower=0, upper=n_criteria> criteria_before;  // those of other tasks' scales

// Sensitivity bends with the log of strength over the typical strength. Without a curve, that log is given as 0.
vector[N] log_ratio;
int<lower=0, upper=P> bend_column, bend_saturation_column;
real bend_fixed, bend_saturation_fixed;

vector[K] prior_mean;  // coefficients are normal
vector<lower=0>[K] prior_sd;
vector<lower=0>[Q] spread_prior_sd;  // the deviations' SDs are half-normal
vector<lower=0>[Q] spread_floor;  // above this
// Deviations are correlated within blocks, under an LKJ prior, and otherwise independent.
int<lower=0> n_blocks;
int<lower=1> block_size;
array[n_blocks, block_size] int<lower=0, upper=Q> block_member;  // in increasing order, then 0 to fill the block
real<lower=0> lkj_shape;
int<lower=0, upper=1> prior_only;

// The rest sets the sampler's coordinates from a Laplace approximation, as docs/sampler.md derives. A poor one
// costs time, and leaves the posterior as it is.
vector[K] coefficient_centre;
matrix[K, K] coefficient_root;
vector<lower=0>[K] variance_floor;  // a coefficient's variance is about floor + slope * spread^2
matrix<lower=0>[K, Q] variance_slope;
vector<lower=0>[Q] spread_unit;
matrix[J, Q * Q] information;
vector[J * Q] gradient;
matrix[J * Q, K] cross_information;
// A person's positive parameter that may be near 0 is sampled on its natural scale above a threshold.
int<lower=0> n_softplus;
array[n_softplus] int<lower=1, upper=K> softplus_coefficient;
array[n_softplus] int<lower=1, upper=Q> softplus_deviation;
array[n_softplus] int<lower=1, upper=J> softplus_person;
vector[n_softplus] softplus_threshold;
vector[n_softplus] softplus_offset;  // keeps the peak in place
// So is a coefficient without deviations that has a steep upper side, from about its peak and over this width.
int<lower=0> n_steep;
array[n_steep] int<lower=1, upper=K> steep_coefficient;
vector<lower=0>[n_steep] steep_width;
// Pairs of positive parameters that the data give mostly as a sum of their powers, with the first one's share.
int<lower=0> n_summed;
array[n_summed, 2] int<lower=1, upper=K> summed_coefficient;
array[n_summed, 2] int<lower=1, upper=Q> summed_deviation;
vector<lower=0>[n_summed] summed_power;
matrix[J, n_summed] summed_centre;  // the difference of the two deviations, where the share is as given
matrix<lower=0, upper=1>[J, n_summed] summed_share;
