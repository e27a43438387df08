// Generated from the models' Python files by pystan2dsd. Do not edit it.
// It fits the two-stage dynamic signal detection model with optional stopping (stopping 2DSD).
functions {
  #include functions/normal.stan
  #include functions/passage.stan
  #include functions/answered.stan
  #include functions/hierarchy.stan
  #include functions/primitives.stan

  /** As ends in pystan2dsd/models/stopping_2dsd.py: the log densities in column 1, and the heights in column 2. */
  matrix second_stage_ends(real time, real drift, real drift_sd, real up, real down, real up_rate, real down_rate) {
    real theta = (up + down) / 2, omega = (up_rate + down_rate) / (up + down), left = 1 - omega * time;
    matrix[2, 2] ends = [[-1e100, up - up_rate * time], [-1e100, down_rate * time - down]];
    if (time <= 1e-9 || left <= 1e-9) return ends;
    for (i in 1:2) {
      real start = (3 - 2 * i) * (down - up) / 2, u = (3 - 2 * i) * (drift + (up_rate - down_rate) / 2);
      real distance = theta * left - start, q = 1 + square(drift_sd) * time;
      ends[i, 1] = log_driftless(time, left, start, theta, omega, 0, 1, zeros_vector(0))
                   + (2 * distance * u + square(distance * drift_sd) - square(u) * time) / (2 * q) - log(q) / 2;
    }
    return ends;
  }
  real stopping_log_likelihood(real s, real r, real rt, real confidence_rt, int rating, int L, real low, real high,
                               real k, real v0, real theta, real z, real t0, real omega, real sv, real sz, real st0,
                               real v_ratio, real up, real down, real up_rate, real down_rate, real noise,
                               real motor_delay, real rating_contaminant, int bound_exponential, int bound_linear,
                               vector collapse_series) {
    real u = r * (v0 + k * s), lapse = inv_square(1 + confidence_rt) / (rating > 0 ? L : 1);
    vector[n_paths(sz, st0)] time, height, start, log_density;
    (time, height, start, log_density) = paths(rt - t0, u, r * z, theta, omega, sv, sz, st0, bound_exponential,
                                               bound_linear, collapse_series);
    // Without a time of its own, the rating is averaged over the times at which the second stage could end.
    int n_nodes = confidence_rt > 0 ? 1 : 32;
    vector[n_nodes] after = rep_vector(confidence_rt - motor_delay, n_nodes), log_weight = zeros_vector(n_nodes);
    if (n_nodes > 1) {
      real first = log(square(up * down / (up + down)) / 40), last = log(14 * square(up + down) / 4);
      matrix[n_nodes, 2] rule = unit_quadrature(n_nodes);
      for (t in 1:n_nodes) {
        real clock = exp(first + (last - first) * rule[t, 1]);
        real left = 1 / (1 + clock * (up_rate + down_rate) / (up + down));
        after[t] = clock * left;
        log_weight[t] = log(rule[t, 2] * clock * square(left));
      }
    }
    for (i in 1:rows(time)) {
      real shrink = 1 / (1 + square(sv) * time[i]);
      real drift = v_ratio * (u + square(sv) * (height[i] - start[i])) * shrink;
      vector[2 * n_nodes] ending, rated;
      for (t in 1:n_nodes) {
        matrix[2, 2] ends = second_stage_ends(after[t], drift, v_ratio * sv * sqrt(shrink), up, down, up_rate, down_rate);
        for (side in 1:2) {
          int at = 2 * t - 2 + side;
          ending[at] = log_weight[t] + ends[side, 1];
          rated[at] = ending[at] + log_interval((low - ends[side, 2]) / noise, (high - ends[side, 2]) / noise);
        }
      }
      real second = log_sum_exp(rated) - (n_nodes > 1 ? log_sum_exp(ending) : 0);
      log_density[i] += with_contaminants(rating_contaminant, lapse, second);
    }
    return log_sum_exp(log_density);
  }
  vector stopping_answered(array[] int pattern, vector bent_s, vector r, vector rt, vector k, vector v0, vector theta,
                           vector z, vector t0, vector omega, vector sv, vector sz, vector st0, int bound_exponential,
                           vector collapse_series) {
    return decision_answered(pattern, bent_s, r, rt - t0[pattern], k, v0, theta, z, omega, sv, sz, st0,
                             bound_exponential, collapse_series);
  }
  real stopping_criteria_unit(real up, real down, real noise) { return sqrt(up * down + square(noise)); }
  real stopping_natural_up_rate(real up_rate, real down_rate, int down_rate_column) {
    return up_rate + log1p_exp(-10 * (up_rate + down_rate)) / (down_rate_column > 0 ? 20 : 10);
  }
  real stopping_natural_down_rate(real down_rate, real up_rate) {
    return down_rate + log1p_exp(-10 * (up_rate + down_rate)) / 10;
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
  int<lower=0, upper=P> v_ratio_column;
  real v_ratio_fixed;
  int<lower=0, upper=P> up_column;
  real up_fixed;
  int<lower=0, upper=P> down_column;
  real down_fixed;
  int<lower=0, upper=P> up_rate_column;
  real up_rate_fixed;
  int<lower=0, upper=P> down_rate_column;
  real down_rate_fixed;
  int<lower=0, upper=P> noise_column;
  real noise_fixed;
  int<lower=0, upper=P> motor_delay_column;
  real motor_delay_fixed;
  int<lower=0, upper=P> rating_contaminant_column;
  real rating_contaminant_fixed;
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
      vector[C] v_ratio = by_pattern(linear, link, v_ratio_column, v_ratio_fixed);
      vector[C] up = by_pattern(linear, link, up_column, up_fixed);
      vector[C] down = by_pattern(linear, link, down_column, down_fixed);
      vector[C] up_rate = by_pattern(linear, link, up_rate_column, up_rate_fixed);
      vector[C] down_rate = by_pattern(linear, link, down_rate_column, down_rate_fixed);
      vector[C] noise = by_pattern(linear, link, noise_column, noise_fixed);
      vector[C] motor_delay = by_pattern(linear, link, motor_delay_column, motor_delay_fixed);
      vector[C] rating_contaminant = by_pattern(linear, link, rating_contaminant_column, rating_contaminant_fixed);
      vector[C] bend = by_pattern(linear, link, bend_column, bend_fixed);
      vector[C] bend_saturation = by_pattern(linear, link, bend_saturation_column, bend_saturation_fixed);
      if (up_rate_column > 0) for (i in 1:C) up_rate[i] = stopping_natural_up_rate(up_rate[i], down_rate[i],
          down_rate_column);
      if (down_rate_column > 0) for (i in 1:C) down_rate[i] = stopping_natural_down_rate(down_rate[i], up_rate[i]);
      if (sz_column > 0) for (i in 1:C) sz[i] = decision_natural_sz(sz[i], theta[i]);
      if (z_column > 0) for (i in 1:C) z[i] = decision_natural_z(z[i], theta[i], sz[i]);
      if (criteria_estimated) {
        vector[C] centre, unit;
        for (i in 1:C) {
          centre[i] = 0;
          unit[i] = stopping_criteria_unit(up[i], down[i], noise[i]);
        }
        criteria = natural_criteria(criteria, centre, unit);
      }
      matrix[C, cols(criteria) + 2] edges = with_ends(criteria, -1e10);
      if (has_unanswered) contaminant_share = contaminant;
      if (n_terms > 0) term_probability = stopping_answered(pattern[term_row], bent(s[term_row], pattern[term_row],
          bend, bend_saturation, log_ratio[term_row], log_cosh_ratio[term_row]), term_r, term_rt, k, v0, theta, z, t0,
          omega, sv, sz, st0, bound_exponential, collapse_series);
      for (part in 1:(n_peaks + 1)) {
        int from = first_row[part], to = first_row[part + 1] - 1;
        for (n in from:to) {
          int i = pattern[n];
          real gain = curve_gain(bend[i], bend_saturation[i], log_ratio[n], log_cosh_ratio[n]);
          real trial = stopping_log_likelihood(s[n], r[n], rt[n], confidence_rt[n], rating[n], L[n], edges[i, edge_at[1,
              n]], edges[i, edge_at[2, n]], k[i] * gain, v0[i], theta[i], z[i], t0[i], omega[i], sv[i], sz[i], st0[i],
              v_ratio[i], up[i], down[i], up_rate[i], down_rate[i], noise[i], motor_delay[i], rating_contaminant[i],
              bound_exponential, bound_linear, collapse_series);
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
