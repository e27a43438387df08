// Generated from the models' Python files by pystan2dsd. Do not edit it.
// It fits the weighted evidence and visibility model (WEV).
functions {
  #include functions/normal.stan
  #include functions/passage.stan
  #include functions/answered.stan
  #include functions/hierarchy.stan
  #include functions/primitives.stan

  real wev_log_likelihood(real s, real r, real low, real high, real k, real c, real w, real noise) {
    real mean = r * ((1 - w) * k * s - c) + 2 * w * abs(k * s);
    return log_readout(r * (k * s - c), mean, square(1 - w) + square(noise), 1 - w, low, high);
  }
  real wev_criteria_unit(real w, real noise) { return hypot(1 - w, noise); }
  vector wev_ridge_features(real w, real noise) { return [w, 1 - w]' / hypot(1 - w, noise); }
}
data {
  #include blocks/data.stan
  #include blocks/items/data.stan
  #include blocks/ridge/data.stan
  vector<lower=0>[N] contaminant_density;
  int<lower=0, upper=P> k_column;
  real k_fixed;
  int<lower=0, upper=P> c_column;
  real c_fixed;
  int<lower=0, upper=P> w_column;
  real w_fixed;
  int<lower=0, upper=P> noise_column;
  real noise_fixed;
  int<lower=0, upper=P> slip_column;
  real slip_fixed;
  int<lower=0, upper=P> contaminant_column;
  real contaminant_fixed;
}
transformed data {
  #include blocks/transformed_data.stan
}
parameters {
  #include blocks/parameters.stan
}
transformed parameters {
  #include blocks/coordinates.stan
  for (ridge in 1:n_ridges) {
    #include blocks/ridge/leading.stan
    for (j in 1:J) along[j, :n_leading] = wev_ridge_features(leading[j, 1], leading[j, 2])';
    #include blocks/ridge/follow.stan
  }
  #include blocks/items/coordinates.stan
  real log_likelihood = 0;
  if (!prior_only) {
    #include blocks/linear.stan
    #include blocks/criteria.stan
    {
      vector[C] k = by_pattern(linear, link, k_column, k_fixed);
      vector[C] c = by_pattern(linear, link, c_column, c_fixed);
      vector[C] w = by_pattern(linear, link, w_column, w_fixed);
      vector[C] noise = by_pattern(linear, link, noise_column, noise_fixed);
      vector[C] slip = by_pattern(linear, link, slip_column, slip_fixed);
      vector[C] contaminant = by_pattern(linear, link, contaminant_column, contaminant_fixed);
      vector[C] bend = by_pattern(linear, link, bend_column, bend_fixed);
      vector[C] bend_saturation = by_pattern(linear, link, bend_saturation_column, bend_saturation_fixed);
      if (criteria_estimated) {
        vector[C] centre, unit;
        for (i in 1:C) {
          centre[i] = 0;
          unit[i] = wev_criteria_unit(w[i], noise[i]);
        }
        criteria = natural_criteria(criteria, centre, unit);
      }
      matrix[C, cols(criteria) + 2] edges = with_ends(criteria, -1e10);
      for (n in 1:N) {
        int i = pattern[n];
        real gain = curve_gain(bend[i], bend_saturation[i], log_ratio[n], log_cosh_ratio[n]);
        real trial = wev_log_likelihood(s[n], r[n], edges[i, edge_at[1, n]], edges[i, edge_at[2, n]], k[i] * gain, c[i],
            w[i], noise[i]);
        if (slip[i] > 0) trial = log_mix(slip[i], wev_log_likelihood(s[n], -r[n], edges[i, edge_at[2 * sides - 1, n]],
            edges[i, edge_at[2 * sides, n]], k[i] * gain, c[i], w[i], noise[i]), trial);
        log_likelihood += count[n] * with_contaminants(contaminant[i], contaminant_density[n], trial);
      }
    }
  }
}
model {
  #include blocks/priors.stan
  target += log_likelihood;
}
