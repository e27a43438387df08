// Generated from the models' Python files by pystan2dsd. Do not edit it.
// It fits the drift-diffusion model (DDM).
functions {
  #include functions/normal.stan
  #include functions/passage.stan
  #include functions/answered.stan
  #include functions/hierarchy.stan
  #include functions/primitives.stan

  real ddm_log_likelihood(real s, real r, real rt, real k, real v0, real theta, real z, real t0, real omega,
                          real sigma, real sv, real sz, real st0,
                          int bound_exponential, int bound_linear, vector collapse_series) {
    return log_decision(rt - t0, r * (v0 + k * s) / sigma, r * z / sigma, theta / sigma, omega, sv / sigma,
                        sz / sigma, st0, bound_exponential, bound_linear, collapse_series);
  }
  vector ddm_answered(array[] int pattern, vector bent_s, vector r, vector rt, vector k, vector v0, vector theta,
                      vector z, vector t0, vector omega, vector sigma, vector sv, vector sz, vector st0,
                      int bound_exponential, vector collapse_series) {
    return decision_answered(pattern, bent_s, r, rt - t0[pattern], k ./ sigma, v0 ./ sigma, theta ./ sigma, z ./ sigma,
                             omega, sv ./ sigma, sz ./ sigma, st0, bound_exponential, collapse_series);
  }

  real decision_natural_sz(real sz, real theta) { return 2 * theta * sz; }
  real decision_natural_z(real z, real theta, real sz) { return (theta - sz / 2) * z; }
}
data {
  #include blocks/data.stan
  #include blocks/items/data.stan
  #include blocks/unanswered/data.stan
  #include blocks/peaks/data.stan
  vector<lower=0>[N] rt;
  vector<lower=0>[N] contaminant_density;
  int<lower=0, upper=P> k_column;
  real k_fixed;
  int<lower=0, upper=P> v0_column;
  real v0_fixed;
  int<lower=0, upper=P> theta_column;
  real theta_fixed;
  int<lower=0, upper=P> z_column;
  real z_fixed;
  int<lower=0, upper=P> t0_column;
  real t0_fixed;
  int<lower=0, upper=P> contaminant_column;
  real contaminant_fixed;
  int<lower=0, upper=P> omega_column;
  real omega_fixed;
  int<lower=0, upper=P> sigma_column;
  real sigma_fixed;
  int<lower=0, upper=P> sv_column;
  real sv_fixed;
  int<lower=0, upper=P> sz_column;
  real sz_fixed;
  int<lower=0, upper=P> st0_column;
  real st0_fixed;
  int bound_exponential;
  int bound_linear;
  int n_collapse_series;
  vector[n_collapse_series] collapse_series;
}
transformed data {
  #include blocks/transformed_data.stan
  #include blocks/unanswered/transformed_data.stan
  #include blocks/peaks/transformed_data.stan
}
parameters {
  #include blocks/parameters.stan
}
transformed parameters {
  #include blocks/coordinates.stan
  #include blocks/items/coordinates.stan
  real log_likelihood = 0;  // of everyone with a single peak
  vector[n_peaks] peak_log_density = zeros_vector(n_peaks);
  if (!prior_only) {
    #include blocks/linear.stan
    vector[n_peaks + 1] by_part = zeros_vector(n_peaks + 1);
    #include blocks/criteria.stan
    vector[n_terms] term_probability = zeros_vector(n_terms);
    vector[has_unanswered * C] contaminant_share = zeros_vector(has_unanswered * C), unanswered;
    {
      vector[C] k = by_pattern(linear, link, k_column, k_fixed);
      vector[C] v0 = by_pattern(linear, link, v0_column, v0_fixed);
      vector[C] theta = by_pattern(linear, link, theta_column, theta_fixed);
      vector[C] z = by_pattern(linear, link, z_column, z_fixed);
      vector[C] t0 = by_pattern(linear, link, t0_column, t0_fixed);
      vector[C] contaminant = by_pattern(linear, link, contaminant_column, contaminant_fixed);
      vector[C] omega = by_pattern(linear, link, omega_column, omega_fixed);
      vector[C] sigma = by_pattern(linear, link, sigma_column, sigma_fixed);
      vector[C] sv = by_pattern(linear, link, sv_column, sv_fixed);
      vector[C] sz = by_pattern(linear, link, sz_column, sz_fixed);
      vector[C] st0 = by_pattern(linear, link, st0_column, st0_fixed);
      vector[C] bend = by_pattern(linear, link, bend_column, bend_fixed);
      vector[C] bend_saturation = by_pattern(linear, link, bend_saturation_column, bend_saturation_fixed);
      if (sz_column > 0) for (i in 1:C) sz[i] = decision_natural_sz(sz[i], theta[i]);
      if (z_column > 0) for (i in 1:C) z[i] = decision_natural_z(z[i], theta[i], sz[i]);
      if (has_unanswered) contaminant_share = contaminant;
      if (n_terms > 0) term_probability = ddm_answered(pattern[term_row], bent(s[term_row], pattern[term_row], bend,
          bend_saturation, log_ratio[term_row], log_cosh_ratio[term_row]), term_r, term_rt, k, v0, theta, z, t0, omega,
          sigma, sv, sz, st0, bound_exponential, collapse_series);
      for (part in 1:(n_peaks + 1)) {
        int from = first_row[part], to = first_row[part + 1] - 1;
        for (n in from:to) {
          int i = pattern[n];
          real gain = curve_gain(bend[i], bend_saturation[i], log_ratio[n], log_cosh_ratio[n]);
          real trial = ddm_log_likelihood(s[n], r[n], rt[n], k[i] * gain, v0[i], theta[i], z[i], t0[i], omega[i],
              sigma[i], sv[i], sz[i], st0[i], bound_exponential, bound_linear, collapse_series);
          by_part[part] += count[n] * with_contaminants(contaminant[i], contaminant_density[n], trial);
        }
      }
    }
    #include blocks/unanswered/likelihood.stan
    #include blocks/peaks/weights.stan
  }
}
model {
  #include blocks/priors.stan
  target += log_likelihood;
  #include blocks/peaks/model.stan
}
generated quantities {
  #include blocks/peaks/generated_quantities.stan
}
