// Generated from the models' Python files by pystan2dsd. Do not edit it.
// It fits SDT with Gaussian noise in confidence (GN).
functions {
  #include functions/normal.stan
  #include functions/passage.stan
  #include functions/answered.stan
  #include functions/hierarchy.stan
  #include functions/primitives.stan

  real gn_log_likelihood(real s, real r, real low, real high, real k, real c, real noise) {
    real lead = r * (k * s - c);
    return log_readout(lead, lead, 1 + square(noise), 1, low, high);
  }
  real gn_criteria_unit(real noise) { return sqrt(1 + square(noise)); }
}
data {
  #include blocks/data.stan
  #include blocks/items/data.stan
  vector<lower=0>[N] contaminant_density;
  int<lower=0, upper=P> k_column;
  real k_fixed;
  int<lower=0, upper=P> c_column;
  real c_fixed;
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
  #include blocks/items/coordinates.stan
  real log_likelihood = 0;
  if (!prior_only) {
    #include blocks/linear.stan
    #include blocks/criteria.stan
    {
      vector[C] k = by_pattern(linear, link, k_column, k_fixed);
      vector[C] c = by_pattern(linear, link, c_column, c_fixed);
      vector[C] noise = by_pattern(linear, link, noise_column, noise_fixed);
      vector[C] slip = by_pattern(linear, link, slip_column, slip_fixed);
      vector[C] contaminant = by_pattern(linear, link, contaminant_column, contaminant_fixed);
      vector[C] bend = by_pattern(linear, link, bend_column, bend_fixed);
      vector[C] bend_saturation = by_pattern(linear, link, bend_saturation_column, bend_saturation_fixed);
      if (criteria_estimated) {
        vector[C] centre, unit;
        for (i in 1:C) {
          centre[i] = 0;
          unit[i] = gn_criteria_unit(noise[i]);
        }
        criteria = natural_criteria(criteria, centre, unit);
      }
      matrix[C, cols(criteria) + 2] edges = with_ends(criteria, -1e10);
      for (n in 1:N) {
        int i = pattern[n];
        real gain = curve_gain(bend[i], bend_saturation[i], log_ratio[n], log_cosh_ratio[n]);
        real trial = gn_log_likelihood(s[n], r[n], edges[i, edge_at[1, n]], edges[i, edge_at[2, n]], k[i] * gain, c[i],
            noise[i]);
        if (slip[i] > 0) trial = log_mix(slip[i], gn_log_likelihood(s[n], -r[n], edges[i, edge_at[2 * sides - 1, n]],
            edges[i, edge_at[2 * sides, n]], k[i] * gain, c[i], noise[i]), trial);
        log_likelihood += count[n] * with_contaminants(contaminant[i], contaminant_density[n], trial);
      }
    }
  }
}
model {
  #include blocks/priors.stan
  target += log_likelihood;
}
