// Generated from the models' Python files by pystan2dsd. Do not edit it.
// It fits the dynamic two-stage signal detection model (dynamic 2DSD).
functions {
  #include functions/normal.stan
  #include functions/passage.stan
  #include functions/answered.stan
  #include functions/hierarchy.stan
  #include functions/primitives.stan

  real dynamic_2dsd_log_likelihood(real s, real r, real rt, real confidence_rt, real low, real high,
                                   real k, real v0, real theta, real z, real t0, real omega, real sv, real sz,
                                   real st0, real tau, real motor_delay, int timing_simultaneous,
                                   int tau_from_confidence_rt, int bound_exponential, int bound_linear,
                                   vector collapse_series) {
    real u = r * (v0 + k * s);
    real after = tau_from_confidence_rt ? measured_tau(confidence_rt, motor_delay) : tau;
    vector[n_paths(sz, st0)] time, height, start, log_density;
    (time, height, start, log_density) = paths(rt - t0 - timing_simultaneous * tau, u, r * z, theta, omega, sv,
                                               sz, st0, bound_exponential, bound_linear, collapse_series);
    for (i in 1:rows(time)) {
      real shrink = 1 / (1 + square(sv) * time[i]);
      real mean = height[i] + after * (u + square(sv) * (height[i] - start[i])) * shrink;
      real sd = sqrt(after + square(after * sv) * shrink);
      log_density[i] += log_interval((low - mean) / sd, (high - mean) / sd);
    }
    return log_sum_exp(log_density);
  }
  real dynamic_2dsd_criteria_centre(real theta) { return theta; }
  real dynamic_2dsd_criteria_unit(real tau) { return sqrt(tau); }

  vector two_stage_answered(array[] int pattern, vector bent_s, vector r, vector rt, vector k, vector v0, vector theta,
                            vector z, vector t0, vector omega, vector sv, vector sz, vector st0, vector tau,
                            int timing_simultaneous, int bound_exponential, vector collapse_series) {
    vector[rows(k)] delay = t0 + timing_simultaneous * tau;
    return decision_answered(pattern, bent_s, r, rt - delay[pattern], k, v0, theta, z, omega, sv, sz, st0,
                             bound_exponential, collapse_series);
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
  vector<lower=0>[N] confidence_rt;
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
  int<lower=0, upper=P> sv_column;
  real sv_fixed;
  int<lower=0, upper=P> sz_column;
  real sz_fixed;
  int<lower=0, upper=P> st0_column;
  real st0_fixed;
  int<lower=0, upper=P> tau_column;
  real tau_fixed;
  int<lower=0, upper=P> motor_delay_column;
  real motor_delay_fixed;
  int timing_simultaneous;
  int tau_from_confidence_rt;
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
      vector[C] sv = by_pattern(linear, link, sv_column, sv_fixed);
      vector[C] sz = by_pattern(linear, link, sz_column, sz_fixed);
      vector[C] st0 = by_pattern(linear, link, st0_column, st0_fixed);
      vector[C] tau = by_pattern(linear, link, tau_column, tau_fixed);
      vector[C] motor_delay = by_pattern(linear, link, motor_delay_column, motor_delay_fixed);
      vector[C] bend = by_pattern(linear, link, bend_column, bend_fixed);
      vector[C] bend_saturation = by_pattern(linear, link, bend_saturation_column, bend_saturation_fixed);
      if (sz_column > 0) for (i in 1:C) sz[i] = decision_natural_sz(sz[i], theta[i]);
      if (z_column > 0) for (i in 1:C) z[i] = decision_natural_z(z[i], theta[i], sz[i]);
      if (criteria_estimated) {
        vector[C] centre, unit;
        for (i in 1:C) {
          centre[i] = dynamic_2dsd_criteria_centre(theta[i]);
          unit[i] = dynamic_2dsd_criteria_unit(tau[i]);
        }
        criteria = natural_criteria(criteria, centre, unit);
      }
      matrix[C, cols(criteria) + 2] edges = with_ends(criteria, -1e10);
      if (has_unanswered) contaminant_share = contaminant;
      if (n_terms > 0) term_probability = two_stage_answered(pattern[term_row], bent(s[term_row], pattern[term_row],
          bend, bend_saturation, log_ratio[term_row], log_cosh_ratio[term_row]), term_r, term_rt, k, v0, theta, z, t0,
          omega, sv, sz, st0, tau, timing_simultaneous, bound_exponential, collapse_series);
      for (part in 1:(n_peaks + 1)) {
        int from = first_row[part], to = first_row[part + 1] - 1;
        for (n in from:to) {
          int i = pattern[n];
          real gain = curve_gain(bend[i], bend_saturation[i], log_ratio[n], log_cosh_ratio[n]);
          real trial = dynamic_2dsd_log_likelihood(s[n], r[n], rt[n], confidence_rt[n], edges[i, edge_at[1, n]],
              edges[i, edge_at[2, n]], k[i] * gain, v0[i], theta[i], z[i], t0[i], omega[i], sv[i], sz[i], st0[i],
              tau[i], motor_delay[i], timing_simultaneous, tau_from_confidence_rt, bound_exponential, bound_linear,
              collapse_series);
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
