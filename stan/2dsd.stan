// Generated from the models' Python files by pystan2dsd. Do not edit it.
// It fits the static two-stage dynamic signal detection model (2DSD).
functions {
  #include functions/normal.stan
  #include functions/passage.stan
  #include functions/answered.stan
  #include functions/hierarchy.stan
  #include functions/primitives.stan

  real two_stage_log_likelihood(real s, real r, real low, real high, real k, real v0, real z, real tau) {
    real u = r * (v0 + k * s);
    real mean = 1 + u * tau;
    return log_choice(u, r * z) + log_interval((low - mean) / sqrt(tau), (high - mean) / sqrt(tau));
  }
  real two_stage_criteria_centre() { return 1; }
  real two_stage_criteria_unit(real tau) { return sqrt(tau); }
}
data {
  #include blocks/data.stan
  #include blocks/items/data.stan
  vector<lower=0>[N] contaminant_density;
  int<lower=0, upper=P> k_column;
  real k_fixed;
  int<lower=0, upper=P> v0_column;
  real v0_fixed;
  int<lower=0, upper=P> z_column;
  real z_fixed;
  int<lower=0, upper=P> tau_column;
  real tau_fixed;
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
      vector[C] v0 = by_pattern(linear, link, v0_column, v0_fixed);
      vector[C] z = by_pattern(linear, link, z_column, z_fixed);
      vector[C] tau = by_pattern(linear, link, tau_column, tau_fixed);
      vector[C] slip = by_pattern(linear, link, slip_column, slip_fixed);
      vector[C] contaminant = by_pattern(linear, link, contaminant_column, contaminant_fixed);
      vector[C] bend = by_pattern(linear, link, bend_column, bend_fixed);
      vector[C] bend_saturation = by_pattern(linear, link, bend_saturation_column, bend_saturation_fixed);
      if (criteria_estimated) {
        vector[C] centre, unit;
        for (i in 1:C) {
          centre[i] = two_stage_criteria_centre();
          unit[i] = two_stage_criteria_unit(tau[i]);
        }
        criteria = natural_criteria(criteria, centre, unit);
      }
      matrix[C, cols(criteria) + 2] edges = with_ends(criteria, -1e10);
      for (n in 1:N) {
        int i = pattern[n];
        real gain = curve_gain(bend[i], bend_saturation[i], log_ratio[n], log_cosh_ratio[n]);
        real trial = two_stage_log_likelihood(s[n], r[n], edges[i, edge_at[1, n]], edges[i, edge_at[2, n]], k[i] * gain,
            v0[i], z[i], tau[i]);
        if (slip[i] > 0) trial = log_mix(slip[i], two_stage_log_likelihood(s[n], -r[n], edges[i, edge_at[2 * sides - 1,
            n]], edges[i, edge_at[2 * sides, n]], k[i] * gain, v0[i], z[i], tau[i]), trial);
        log_likelihood += count[n] * with_contaminants(contaminant[i], contaminant_density[n], trial);
      }
    }
  }
}
model {
  #include blocks/priors.stan
  target += log_likelihood;
}
