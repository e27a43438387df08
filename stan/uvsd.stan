// Generated from the models' Python files by pystan2dsd. Do not edit it.
// It fits unequal-variance SDT.
functions {
  #include functions/normal.stan
  #include functions/passage.stan
  #include functions/answered.stan
  #include functions/hierarchy.stan
  #include functions/primitives.stan

  real uvsd_log_likelihood(real s, real r, real low, real high, real k, real c, real sd_ratio) {
    real lead = r * (k * s - c);
    real sigma = s > 0 ? sd_ratio : (s < 0 ? 1.0 : sqrt(sd_ratio));
    return log_interval((low - lead) / sigma, (high - lead) / sigma);
  }
}
data {
  #include blocks/data.stan
  #include blocks/items/data.stan
  vector<lower=0>[N] contaminant_density;
  int<lower=0, upper=P> k_column;
  real k_fixed;
  int<lower=0, upper=P> c_column;
  real c_fixed;
  int<lower=0, upper=P> sd_ratio_column;
  real sd_ratio_fixed;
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
      vector[C] sd_ratio = by_pattern(linear, link, sd_ratio_column, sd_ratio_fixed);
      vector[C] slip = by_pattern(linear, link, slip_column, slip_fixed);
      vector[C] contaminant = by_pattern(linear, link, contaminant_column, contaminant_fixed);
      vector[C] bend = by_pattern(linear, link, bend_column, bend_fixed);
      vector[C] bend_saturation = by_pattern(linear, link, bend_saturation_column, bend_saturation_fixed);
      matrix[C, cols(criteria) + 2] edges = with_ends(criteria, 0);
      for (n in 1:N) {
        int i = pattern[n];
        real gain = curve_gain(bend[i], bend_saturation[i], log_ratio[n], log_cosh_ratio[n]);
        real trial = uvsd_log_likelihood(s[n], r[n], edges[i, edge_at[1, n]], edges[i, edge_at[2, n]], k[i] * gain,
            c[i], sd_ratio[i]);
        if (slip[i] > 0) trial = log_mix(slip[i], uvsd_log_likelihood(s[n], -r[n], edges[i, edge_at[2 * sides - 1, n]],
            edges[i, edge_at[2 * sides, n]], k[i] * gain, c[i], sd_ratio[i]), trial);
        log_likelihood += count[n] * with_contaminants(contaminant[i], contaminant_density[n], trial);
      }
    }
  }
}
model {
  #include blocks/priors.stan
  target += log_likelihood;
}
