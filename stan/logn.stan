// Generated from the models' Python files by pystan2dsd. Do not edit it.
// It fits SDT with lognormal noise in the confidence criteria (logN).
functions {
  #include functions/normal.stan
  #include functions/passage.stan
  #include functions/answered.stan
  #include functions/hierarchy.stan
  #include functions/primitives.stan

  real logn_log_likelihood(real s, real r, real low, real high, real k, real c, real noise,
                           vector nodes, vector weights) {
    real lead = r * (k * s - c);
    return log_mass(above_noisy_criterion(lead, low, noise, nodes, weights)
                    - above_noisy_criterion(lead, high, noise, nodes, weights));
  }
  vector logn_ridge_features(real noise) { return [hypot(1, noise)]'; }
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
  int<lower=0, upper=P> noise_column;
  real noise_fixed;
  int<lower=0, upper=P> slip_column;
  real slip_fixed;
  int<lower=0, upper=P> contaminant_column;
  real contaminant_fixed;
  int n_nodes;
  vector[n_nodes] nodes;
  int n_weights;
  vector[n_weights] weights;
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
    for (j in 1:J) along[j, :n_leading] = logn_ridge_features(leading[j, 1])';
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
      vector[C] noise = by_pattern(linear, link, noise_column, noise_fixed);
      vector[C] slip = by_pattern(linear, link, slip_column, slip_fixed);
      vector[C] contaminant = by_pattern(linear, link, contaminant_column, contaminant_fixed);
      vector[C] bend = by_pattern(linear, link, bend_column, bend_fixed);
      vector[C] bend_saturation = by_pattern(linear, link, bend_saturation_column, bend_saturation_fixed);
      matrix[C, cols(criteria) + 2] edges = with_ends(criteria, 0);
      for (n in 1:N) {
        int i = pattern[n];
        real gain = curve_gain(bend[i], bend_saturation[i], log_ratio[n], log_cosh_ratio[n]);
        real trial = logn_log_likelihood(s[n], r[n], edges[i, edge_at[1, n]], edges[i, edge_at[2, n]], k[i] * gain,
            c[i], noise[i], nodes, weights);
        if (slip[i] > 0) trial = log_mix(slip[i], logn_log_likelihood(s[n], -r[n], edges[i, edge_at[2 * sides - 1, n]],
            edges[i, edge_at[2 * sides, n]], k[i] * gain, c[i], noise[i], nodes, weights), trial);
        log_likelihood += count[n] * with_contaminants(contaminant[i], contaminant_density[n], trial);
      }
    }
  }
}
model {
  #include blocks/priors.stan
  target += log_likelihood;
}
