// Generated from the models' Python files by pystan2dsd. Do not edit it.
// It fits the partially anticorrelated race model with time-dependent confidence (PCRM).
functions {
  #include functions/normal.stan
  #include functions/passage.stan
  #include functions/answered.stan
  #include functions/hierarchy.stan
  #include functions/primitives.stan

  /** As log_win in pystan2dsd/maths/race.py. */
  real log_win(real time, real u, real own, real other, real rho, real near, real far) {
    real variance = (1 - square(rho)) * fmax(time, 1e-9), sd = sqrt(variance);
    if (time <= 1e-9 || far - near <= 1e-9 * sd) return -1e100;
    real mean = other - rho * own + (1 + rho) * u * time;
    real first = log_interval((near - mean) / sd, (far - mean) / sd), share = 1;
    for (image in 1:(rho == 0 ? 1 : 2)) {
      real weight = rho == 0 ? -1 : image == 1 ? -1 - other / own : other / own;
      real shift = rho == 0 ? 2 * other : 1.5 * (other + (image - 1) * own);
      share += weight * exp(log_interval((near - mean + shift) / sd, (far - mean + shift) / sd) - first
                            - shift * (mean - shift / 2) / variance);
    }
    return log(own) - log(2 * pi() * time ^ 3) / 2 - square(own - u * time) / (2 * time) + first + log_mass(share);
  }
  real race_log_likelihood(real s, real r, real rt, real low, real high, real k, real v0, real theta, real z, real t0,
                           real st0, real w_time, real w_ratio, real rho) {
    matrix[st0 > 0 ? 14 : 1, 2] times = decision_times(rt - t0, rt - t0, st0);
    vector[rows(times)] log_density;
    for (i in 1:rows(times)) {
      real root = sqrt(fmax(times[i, 1], 1e-9)), per_distance = fmax((1 - w_time - w_ratio) * root + w_ratio, 1e-12);
      real near = fmax(low * root - w_time, 0) / per_distance, far = fmax(high * root - w_time, 0) / per_distance;
      log_density[i] = log_win(times[i, 1], r * (v0 + k * s), theta - r * z, theta + r * z, rho, near, far);
    }
    return log_sum_exp(log(times[:, 2]) + log_density);
  }
  /** As won_by in pystan2dsd/maths/race.py. */
  vector race_answered(array[] int pattern, vector bent_s, vector r, vector rt, vector k, vector v0, vector theta,
                       vector z, vector t0, vector st0, real rho) {
    matrix[24, 2] rule = unit_quadrature(24);
    vector[rows(r)] total = zeros_vector(rows(r));
    for (n in 1:rows(r)) {
      int i = pattern[n];
      real u = r[n] * (v0[i] + k[i] * bent_s[n]), own = theta[i] - r[n] * z[i], longest = rt[n] - t0[i];
      real reach = 6 + sqrt(36 + 4 * abs(u) * own), first = square(2 * own / reach), from = log(first);
      for (part in 0:(st0[i] > 0)) {
        real to = log(fmin(fmax(longest - (1 - part) * st0[i], first), square(reach / (2 * abs(u) + 1e-3))));
        for (node in 1:24) {
          real time = exp(from + (to - from) * rule[node, 1]);
          total[n] += rule[node, 2] * (to - from) * (part ? fmin(fmax((longest - time) / st0[i], 0), 1) : 1) * time
                      * exp(log_win(time, u, own, 2 * theta[i] - own, rho, 0, 1e10));
        }
        from = to;
      }
    }
    return total;
  }
  real race_natural_z(real z, real theta) { return theta * z; }
  real race_natural_w_time(real w_time, real w_ratio, int w_ratio_column) {
    return w_ratio_column > 0 ? w_time : (1 - w_ratio) * w_time;
  }
  real race_natural_w_ratio(real w_ratio, real w_time) { return (1 - w_time) * w_ratio; }
  real race_criteria_unit(real theta, real w_time, real w_ratio) {
    return 2 * (1 - w_time - w_ratio) * theta + 1.5 * w_time / theta + 2.5 * w_ratio;
  }
  vector race_ridge_features(real w_time, real w_ratio) { return [w_time, (1 - w_time) * w_ratio]'; }
}
data {
  #include blocks/data.stan
  #include blocks/items/data.stan
  #include blocks/unanswered/data.stan
  #include blocks/peaks/data.stan
  #include blocks/ridge/data.stan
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
  int<lower=0, upper=P> st0_column;
  real st0_fixed;
  int<lower=0, upper=P> w_time_column;
  real w_time_fixed;
  int<lower=0, upper=P> w_ratio_column;
  real w_ratio_fixed;
  real rho;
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
  for (ridge in 1:n_ridges) {
    #include blocks/ridge/leading.stan
    for (j in 1:J) along[j, :n_leading] = race_ridge_features(leading[j, 1], leading[j, 2])';
    #include blocks/ridge/follow.stan
  }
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
      vector[C] st0 = by_pattern(linear, link, st0_column, st0_fixed);
      vector[C] w_time = by_pattern(linear, link, w_time_column, w_time_fixed);
      vector[C] w_ratio = by_pattern(linear, link, w_ratio_column, w_ratio_fixed);
      vector[C] bend = by_pattern(linear, link, bend_column, bend_fixed);
      vector[C] bend_saturation = by_pattern(linear, link, bend_saturation_column, bend_saturation_fixed);
      if (z_column > 0) for (i in 1:C) z[i] = race_natural_z(z[i], theta[i]);
      if (w_time_column > 0) for (i in 1:C) w_time[i] = race_natural_w_time(w_time[i], w_ratio[i], w_ratio_column);
      if (w_ratio_column > 0) for (i in 1:C) w_ratio[i] = race_natural_w_ratio(w_ratio[i], w_time[i]);
      if (criteria_estimated) {
        vector[C] centre, unit;
        for (i in 1:C) {
          centre[i] = 0;
          unit[i] = race_criteria_unit(theta[i], w_time[i], w_ratio[i]);
        }
        criteria = natural_criteria(criteria, centre, unit);
      }
      matrix[C, cols(criteria) + 2] edges = with_ends(criteria, 0);
      if (has_unanswered) contaminant_share = contaminant;
      if (n_terms > 0) term_probability = race_answered(pattern[term_row], bent(s[term_row], pattern[term_row], bend,
          bend_saturation, log_ratio[term_row], log_cosh_ratio[term_row]), term_r, term_rt, k, v0, theta, z, t0, st0,
          rho);
      for (part in 1:(n_peaks + 1)) {
        int from = first_row[part], to = first_row[part + 1] - 1;
        for (n in from:to) {
          int i = pattern[n];
          real gain = curve_gain(bend[i], bend_saturation[i], log_ratio[n], log_cosh_ratio[n]);
          real trial = race_log_likelihood(s[n], r[n], rt[n], edges[i, edge_at[1, n]], edges[i, edge_at[2, n]], k[i] *
              gain, v0[i], theta[i], z[i], t0[i], st0[i], w_time[i], w_ratio[i], rho);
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
