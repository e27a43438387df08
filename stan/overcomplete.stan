// Generated from the models' Python files by pystan2dsd. Do not edit it.
// It fits the overcomplete drift-diffusion model.
functions {
  #include functions/normal.stan
  #include functions/passage.stan
  #include functions/answered.stan
  #include functions/hierarchy.stan
  #include functions/primitives.stan

  #include functions/overcomplete.stan

  #include functions/exact_targets.stan

  #include functions/normal_targets.stan

  /** The moments prior ties a person's trials together, so this takes all rows at once. */
  real overcomplete_log_likelihood(vector trial_raw, data vector count, array[] int pattern, vector bent_s,
                                   data vector r, data vector rt, data vector contaminant_density, vector k, vector v0,
                                   vector theta, vector z, vector t0, vector contaminant, vector omega, vector sigma,
                                   vector residual, vector slack, vector gamma, int perturbations_barrier,
                                   int targets_normal, int bound_exponential, int bound_linear,
                                   data vector collapse_series, data vector residual_rule, array[] int by_class,
                                   array[] int class_start, vector class_share, array[] int by_group,
                                   array[] int group_start, vector group_deadline, real earliest, vector unit_node,
                                   vector unit_weight, vector time_density, vector decided, vector whitening,
                                   vector self_gradient, vector class_basis, array[] int person_start) {
    int N = rows(rt);
    vector[rows(k)] bias, half, start, rate;
    (bias, half, start, rate) = plain_walk(v0, theta, z, omega, sigma, gamma);
    if (perturbations_barrier) {
      // Given the response, eta and the decision time determine each other, and the first-passage density is eta's
      // prior, written for the time. Each trial's eta is integrated out.
      return blurred_sum(count, pattern, bent_s, r, rt, contaminant_density, k ./ sigma, bias, half, start, t0, residual,
                         contaminant, rate, bound_exponential, bound_linear, collapse_series, residual_rule);
    }
    vector[N] u = r .* (bias[pattern] + (k ./ sigma)[pattern] .* bent_s), time = rt - t0[pattern];
    // Where t0 passes a trial's time, the trial's eta keeps growing, and so leads the sampler back.
    if (!targets_normal) time = (time + hypot(time, 0.002)) / 2;
    vector[N] implied = implied_eta(time, u, pattern, r, half, start, rate, bound_exponential, bound_linear);
    if (targets_normal) {
      return normal_targets_prior(trial_raw, implied, r, slack[pattern], by_class, class_start, class_share).2
             + dot_self(trial_raw) / 2;
    }
    array[4] vector[N] exact = exact_targets(u, pattern, r, half, start, t0, rate, bound_exponential, bound_linear,
                                             collapse_series, by_group, group_start, group_deadline, earliest, unit_node,
                                             unit_weight);
    vector[N] standard = (implied - exact[2]) .* inv_sqrt(exact[3] + square(slack)[pattern]), late = time ./ exact[4] - 1;
    vector[N] as_decision = (1 - contaminant)[pattern] .* exact[1] .* time_density;
    return dot_product(count, log(as_decision + contaminant[pattern] .* contaminant_density))
           + moments_enforced(standard, late, decided, to_matrix(whitening, N, 5), to_matrix(self_gradient, N, 2),
                              to_matrix(class_basis, N, rows(class_basis) %/% N), person_start);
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

  /** For normal targets. Otherwise eta follows from the other draws, with less noise and no huge output. */
  vector overcomplete_eta(vector trial_raw, array[] int pattern, vector bent_s, vector r, vector rt, vector k,
                          vector v0, vector theta, vector z, vector t0, vector omega, vector sigma, vector slack,
                          vector gamma, int bound_exponential, int bound_linear, array[] int by_class,
                          array[] int class_start, vector class_share) {
    vector[rows(k)] bias, half, start, rate;
    (bias, half, start, rate) = plain_walk(v0, theta, z, omega, sigma, gamma);
    vector[rows(rt)] implied = implied_eta(rt - t0[pattern], r .* (bias[pattern] + (k ./ sigma)[pattern] .* bent_s),
                                           pattern, r, half, start, rate, bound_exponential, bound_linear);
    return normal_targets_prior(trial_raw, implied, r, slack[pattern], by_class, class_start, class_share).1;
  }

  real overcomplete_natural_z(real z, real theta, real gamma) { return theta * (cosh(gamma) * z - sinh(gamma)); }
  real overcomplete_natural_t0(real t0, real fastest, int targets_normal) {
    return targets_normal ? t0 * fastest : t0;
  }
  real overcomplete_natural_k(real k, real theta, real z, real t0, real gamma, real fastest, real strongest,
                              int targets_normal) {
    return targets_normal ? below_limit(k, ballistic_drift(theta, z, gamma, fastest - t0) / strongest) : k;
  }
  real overcomplete_natural_v0(real v0, real theta, real z, real t0, real gamma, real fastest,
                               int targets_normal) {
    return targets_normal ? below_limit(v0, ballistic_drift(theta, z, gamma, fastest - t0)) : v0;
  }
}
data {
  #include blocks/data.stan
  #include blocks/items/data.stan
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
  int perturbations_barrier;
  int targets_normal;
  int bound_exponential;
  int bound_linear;
  int n_collapse_series;
  vector[n_collapse_series] collapse_series;
  int n_residual_rule;
  vector[n_residual_rule] residual_rule;
  int n_by_class;
  array[n_by_class] int by_class;
  int n_class_start;
  array[n_class_start] int class_start;
  int n_class_share;
  vector[n_class_share] class_share;
  int n_by_group;
  array[n_by_group] int by_group;
  int n_group_start;
  array[n_group_start] int group_start;
  int n_group_deadline;
  vector[n_group_deadline] group_deadline;
  real earliest;
  int n_unit_node;
  vector[n_unit_node] unit_node;
  int n_unit_weight;
  vector[n_unit_weight] unit_weight;
  int n_time_density;
  vector[n_time_density] time_density;
  int n_decided;
  vector[n_decided] decided;
  int n_whitening;
  vector[n_whitening] whitening;
  int n_self_gradient;
  vector[n_self_gradient] self_gradient;
  int n_class_basis;
  vector[n_class_basis] class_basis;
  int n_person_start;
  array[n_person_start] int person_start;
  int<lower=0, upper=1> samples_trials;
}
transformed data {
  #include blocks/transformed_data.stan
  #include blocks/unanswered/transformed_data.stan
}
parameters {
  #include blocks/parameters.stan
  vector[samples_trials * N] trial_raw;
}
transformed parameters {
  #include blocks/coordinates.stan
  #include blocks/items/coordinates.stan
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
      if (t0_column > 0) for (i in 1:C) t0[i] = overcomplete_natural_t0(t0[i], fastest[i], targets_normal);
      if (k_column > 0) for (i in 1:C) k[i] = overcomplete_natural_k(k[i], theta[i], z[i], t0[i], gamma[i], fastest[i],
          strongest[i], targets_normal);
      if (v0_column > 0) for (i in 1:C) v0[i] = overcomplete_natural_v0(v0[i], theta[i], z[i], t0[i], gamma[i],
          fastest[i], targets_normal);
      if (has_unanswered) contaminant_share = contaminant;
      if (n_terms > 0) term_probability = overcomplete_answered(pattern[term_row], bent(s[term_row], pattern[term_row],
          bend, bend_saturation, log_ratio[term_row], log_cosh_ratio[term_row]), term_r, term_rt, k, v0, theta, z, t0,
          omega, sigma, gamma, bound_exponential, collapse_series);
      log_likelihood += overcomplete_log_likelihood(trial_raw, count, pattern, bent(s, pattern, bend, bend_saturation,
          log_ratio, log_cosh_ratio), r, rt, contaminant_density, k, v0, theta, z, t0, contaminant, omega, sigma,
          residual, slack, gamma, perturbations_barrier, targets_normal, bound_exponential, bound_linear,
          collapse_series, residual_rule, by_class, class_start, class_share, by_group, group_start, group_deadline,
          earliest, unit_node, unit_weight, time_density, decided, whitening, self_gradient, class_basis, person_start);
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
  vector[samples_trials * N] eta;
  if (samples_trials) {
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
    if (t0_column > 0) for (i in 1:C) t0[i] = overcomplete_natural_t0(t0[i], fastest[i], targets_normal);
    if (k_column > 0) for (i in 1:C) k[i] = overcomplete_natural_k(k[i], theta[i], z[i], t0[i], gamma[i], fastest[i],
        strongest[i], targets_normal);
    if (v0_column > 0) for (i in 1:C) v0[i] = overcomplete_natural_v0(v0[i], theta[i], z[i], t0[i], gamma[i],
        fastest[i], targets_normal);
    eta = overcomplete_eta(trial_raw, pattern, bent(s, pattern, bend, bend_saturation, log_ratio, log_cosh_ratio), r,
        rt, k, v0, theta, z, t0, omega, sigma, slack, gamma, bound_exponential, bound_linear, by_class, class_start,
        class_share);
  }
}
