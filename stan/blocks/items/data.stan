// In each of G groupings, such as words, every item adds its own effect to some columns of the linear predictor.
// With G = 0, so are the other two sizes, and the rest can be left out.
int<lower=0> G;
int<lower=0> n_items;
int<lower=0> n_item_predictors;
array[n_items] int<lower=1, upper=G> item_group;
array[G, C] int<lower=1, upper=n_items + 1> item_of;  // the last stands for no item
matrix[G, P] item_incidence;
vector<lower=0>[G] item_spread_prior_sd;
// The sampler's coordinates, as docs/sampler.md derives them.
vector<lower=0>[G] item_spread_unit;
vector<lower=0>[n_items] item_information;
vector[n_items] item_gradient;
// What the coefficients could explain of the items: a constant, and the columns of x that are constant for each.
matrix[n_items, n_item_predictors] item_predictors;
matrix[n_item_predictors, n_items] item_regression;  // their pseudo-inverse
matrix[K, n_item_predictors] item_shear;  // 1 for the coefficients of each
array[n_item_predictors] int<lower=1, upper=G> item_predictor_group;
vector<lower=0>[G] item_mean_information;
