// Generated from the models' Python files by pystan2dsd. Do not edit it.
// It fits the overcomplete drift-diffusion model.
functions {
  #include functions/normal.stan
  #include functions/passage.stan
  #include functions/answered.stan
  #include functions/hierarchy.stan
  #include functions/primitives.stan

  #include functions/overcomplete.stan

  /** The moments prior ties a person's trials together, so this takes all rows at once. */
  real overcomplete_log_likelihood(vector trial_raw, data vector count, array[] int pattern, vector bent_s,
                                   data vector r, data vector rt, data vector contaminant_density, vector k, vector v0,
                                   vector theta, vector z, vector t0, vector contaminant, vector omega, vector sigma,
                                   vector residual, vector slack, vector gamma, int perturbations_moments,
                                   int bound_exponential, int bound_linear, data vector collapse_series,
                                   array[] int by_class, array[] int class_start, vector class_share) {
    vector[rows(k)] bias, half, start, rate;
    (bias, half, start, rate) = plain_walk(v0, theta, z, omega, sigma, gamma);
    if (perturbations_moments) {
      vector[rows(rt)] implied = implied_eta(rt - t0[pattern], pattern, bent_s, r, k ./ sigma, bias, half, start, rate,
                                             bound_exponential, bound_linear);
      return moments_prior(trial_raw, implied, r, slack[pattern], by_class, class_start, class_share).2
             + dot_self(trial_raw) / 2;
    }
    // Given the response, eta and the decision time determine each other, and the first-passage density is
    // eta's prior, written for the time.
    vector[rows(rt)] delay, log_weight;
    (delay, log_weight) = barrier_delay(trial_raw, pattern, r, rt, half, start, t0, residual);
    return decision_sum(count, pattern, bent_s, r, rt, contaminant_density, delay, log_weight, k ./ sigma, bias, half,
                        start, contaminant, rate, bound_exponential, bound_linear, collapse_series);
  }

  /** The residual is left out: it is a few milliseconds, and as often early as late. */
  vector overcomplete_answered(array[] int pattern, vector bent_s, vector r, vector rt, vector k, vector v0,
                               vector theta, vector z, vector t0, vector omega, vector sigma, vector gamma,
                               int bound_exponential, vector collapse_series) {
    vector[rows(k)] bias, half, start, rate, zero = zeros_vector(rows(k));
    (bias, half, start, rate) = plain_walk(v0, theta, z, omega, sigma, gamma);
    return decision_answered(pattern, bent_s, r, rt - t0[pattern], k ./ sigma, bias, half, start, rate, zero, zero, zero,
                             bound_exponential, collapse_series);
  }

  /** Under the barrier prior, eta follows from the other draws, with less noise and no huge output. */
  vector overcomplete_eta(vector trial_raw, array[] int pattern, vector bent_s, vector r, vector rt, vector k,
                          vector v0, vector theta, vector z, vector t0, vector omega, vector sigma, vector slack,
                          vector gamma, int bound_exponential, int bound_linear, array[] int by_class,
                          array[] int class_start, vector class_share) {
    vector[rows(k)] bias, half, start, rate;
    (bias, half, start, rate) = plain_walk(v0, theta, z, omega, sigma, gamma);
    vector[rows(rt)] implied = implied_eta(rt - t0[pattern], pattern, bent_s, r, k ./ sigma, bias, half, start, rate,
                                           bound_exponential, bound_linear);
    return moments_prior(trial_raw, implied, r, slack[pattern], by_class, class_start, class_share).1;
  }

  real overcomplete_natural_z(real z, real theta, real gamma) { return theta * (cosh(gamma) * z - sinh(gamma)); }
  real overcomplete_natural_t0(real t0, real fastest, int perturbations_moments) {
    return perturbations_moments ? t0 * fastest : t0;
  }
  real overcomplete_natural_k(real k, real theta, real z, real t0, real gamma, real fastest, real strongest,
                              int perturbations_moments) {
    return perturbations_moments ? below_limit(k, ballistic_drift(theta, z, gamma, fastest - t0) / strongest) : k;
  }
  real overcomplete_natural_v0(real v0, real theta, real z, real t0, real gamma, real fastest,
                               int perturbations_moments) {
    return perturbations_moments ? below_limit(v0, ballistic_drift(theta, z, gamma, fastest - t0)) : v0;
  }
}
data {
  #include blocks/data.stan
  #include blocks/unanswered/data.stan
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
  int<lower=0, upper=P> residual_column;
  real residual_fixed;
  int<lower=0, upper=P> slack_column;
  real slack_fixed;
  int<lower=0, upper=P> gamma_column;
  real gamma_fixed;
  vector[C] fastest;
  vector[C] strongest;
  int perturbations_moments;
  int bound_exponential;
  int bound_linear;
  int n_collapse_series;
  vector[n_collapse_series] collapse_series;
  int n_by_class;
  array[n_by_class] int by_class;
  int n_class_start;
  array[n_class_start] int class_start;
  int n_class_share;
  vector[n_class_share] class_share;
  int<lower=0, upper=1> report_eta;
}
transformed data {
  #include blocks/transformed_data.stan
  #include blocks/unanswered/transformed_data.stan
}
parameters {
  #include blocks/parameters.stan
  vector[N] trial_raw;
}
transformed parameters {
  #include blocks/coordinates.stan
  real log_likelihood = 0;
  if (!prior_only) {
    #include blocks/linear.stan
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
      vector[C] residual = by_pattern(linear, link, residual_column, residual_fixed);
      vector[C] slack = by_pattern(linear, link, slack_column, slack_fixed);
      vector[C] gamma = by_pattern(linear, link, gamma_column, gamma_fixed);
      vector[C] bend = by_pattern(linear, link, bend_column, bend_fixed);
      vector[C] bend_saturation = by_pattern(linear, link, bend_saturation_column, bend_saturation_fixed);
      if (z_column > 0) for (i in 1:C) z[i] = overcomplete_natural_z(z[i], theta[i], gamma[i]);
      if (t0_column > 0) for (i in 1:C) t0[i] = overcomplete_natural_t0(t0[i], fastest[i], perturbations_moments);
      if (k_column > 0) for (i in 1:C) k[i] = overcomplete_natural_k(k[i], theta[i], z[i], t0[i], gamma[i], fastest[i],
          strongest[i], perturbations_moments);
      if (v0_column > 0) for (i in 1:C) v0[i] = overcomplete_natural_v0(v0[i], theta[i], z[i], t0[i], gamma[i],
          fastest[i], perturbations_moments);
      if (has_unanswered) contaminant_share = contaminant;
      if (n_terms > 0) term_probability = overcomplete_answered(pattern[term_row], bent(s[term_row], pattern[term_row],
          bend, bend_saturation, log_ratio[term_row]), term_r, term_rt, k, v0, theta, z, t0, omega, sigma, gamma,
          bound_exponential, collapse_series);
      log_likelihood += overcomplete_log_likelihood(trial_raw, count, pattern, bent(s, pattern, bend, bend_saturation,
          log_ratio), r, rt, contaminant_density, k, v0, theta, z, t0, contaminant, omega, sigma, residual, slack,
          gamma, perturbations_moments, bound_exponential, bound_linear, collapse_series, by_class, class_start,
          class_share);
    }
    #include blocks/unanswered/likelihood.stan
    log_likelihood += sum(unanswered);
  }
}
model {
  #include blocks/priors.stan
  trial_raw ~ std_normal();
  target += log_likelihood;
}
generated quantities {
  vector[report_eta * N] eta;
  if (report_eta) {
    #include blocks/linear.stan
    vector[C] k = by_pattern(linear, link, k_column, k_fixed);
    vector[C] v0 = by_pattern(linear, link, v0_column, v0_fixed);
    vector[C] theta = by_pattern(linear, link, theta_column, theta_fixed);
    vector[C] z = by_pattern(linear, link, z_column, z_fixed);
    vector[C] t0 = by_pattern(linear, link, t0_column, t0_fixed);
    vector[C] contaminant = by_pattern(linear, link, contaminant_column, contaminant_fixed);
    vector[C] omega = by_pattern(linear, link, omega_column, omega_fixed);
    vector[C] sigma = by_pattern(linear, link, sigma_column, sigma_fixed);
    vector[C] residual = by_pattern(linear, link, residual_column, residual_fixed);
    vector[C] slack = by_pattern(linear, link, slack_column, slack_fixed);
    vector[C] gamma = by_pattern(linear, link, gamma_column, gamma_fixed);
    vector[C] bend = by_pattern(linear, link, bend_column, bend_fixed);
    vector[C] bend_saturation = by_pattern(linear, link, bend_saturation_column, bend_saturation_fixed);
    if (z_column > 0) for (i in 1:C) z[i] = overcomplete_natural_z(z[i], theta[i], gamma[i]);
    if (t0_column > 0) for (i in 1:C) t0[i] = overcomplete_natural_t0(t0[i], fastest[i], perturbations_moments);
    if (k_column > 0) for (i in 1:C) k[i] = overcomplete_natural_k(k[i], theta[i], z[i], t0[i], gamma[i], fastest[i],
        strongest[i], perturbations_moments);
    if (v0_column > 0) for (i in 1:C) v0[i] = overcomplete_natural_v0(v0[i], theta[i], z[i], t0[i], gamma[i],
        fastest[i], perturbations_moments);
    eta = overcomplete_eta(trial_raw, pattern, bent(s, pattern, bend, bend_saturation, log_ratio), r, rt, k, v0, theta,
        z, t0, omega, sigma, slack, gamma, bound_exponential, bound_linear, by_class, class_start, class_share);
  }
}
