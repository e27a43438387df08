// The models with response times: ddm, dynamic-2dsd, dynwev and dynavite.
// p holds the 11 parameters of functions/decision.stan; with ratings, then tau and motor_delay; with
// visibility, then w, svis, sigvis and time_penalty.
functions {
  #include functions/primitives.stan
  #include functions/links.stan
  #include functions/population.stan
  #include functions/criteria.stan
  #include functions/decision.stan
  #include functions/peaks.stan
}
data {
  #include blocks/data.stan
  #include blocks/peaks/data.stan
  vector<lower=0>[N] rt;
  int<lower=0, upper=2> bound;  // constant, exponential, linear
  vector[bound == 1 ? 2048 : 0] collapse_series;  // collapse_series.json, flattened
  int<lower=0, upper=1> simultaneous;  // whether rt includes tau
  int<lower=0, upper=1> measured;  // whether tau comes from confidence_rt
  vector[measured ? N : 0] confidence_rt;
}
transformed data {
  #include blocks/curve/transformed_data.stan
  #include blocks/transformed_data.stan
  #include blocks/peaks/transformed_data.stan
  array[3] vector[N] observed = {rt, r, contaminant_density(rt, rating, L)};
}
parameters {
  #include blocks/parameters.stan
}
transformed parameters {
  #include blocks/transformed_parameters.stan
  real log_likelihood = 0;  // of everyone with a single peak
  vector[n_peaks] peak_log_density = zeros_vector(n_peaks);
  if (!prior_only) {
    #include blocks/linear.stan
    if (n_peaks > 0) linear += linear_jump;
    #include blocks/cells.stan
    #include blocks/curve/strengths.stan
    vector[N] stimulus = curved ? bent[s_at] : s;
    vector[C] delay = simultaneous ? p[5] + p[12] : p[5];
    array[9] vector[C] decision = decision_parameters(p, link);
    array[n_parameters > 13 ? 4 : 0] vector[C] visibility;
    vector[n_parameters > 11 ? size(cuts) + 2 : 0] g;
    if (n_parameters > 11) {
      vector[C] centre = p[3];
      vector[C] variance = measured ? ones_vector(C) : p[12];
      if (n_parameters > 13) {
        visibility = p[14:17];
        centre = (1 - p[14]) .* centre;
        variance = square(1 - p[14]) .* variance + square(p[14]) .* (square(p[15]) + square(p[16]));
      }
      g = with_ends(natural_criteria(cuts, criteria_sampled, centre, sqrt(variance)), -1e10);
    }
    for (part in 1:(n_peaks + 1)) {
      int from = first_row[part], to = first_row[part + 1] - 1;
      int from_cell = first_cell[part], to_cell = first_cell[part + 1] - 1;
      if (to < from) continue;
      array[n_parameters > 11 ? 3 : 0] vector[to - from + 1] second_stage;
      if (n_parameters > 11) {
        // A rating faster than the motor delay gets a tau of about a millisecond, with no kink on the way.
        second_stage[1] = measured ? 0.001 + 0.01 * log1p_exp(100 * (confidence_rt[from:to] - p[13, cell[from:to]] - 0.001))
                                   : p[12, cell[from:to]];
        second_stage[2] = g[below[from:to]];
        second_stage[3] = g[above[from:to]];
      }
      real total = diffusion_sum(count[from:to], observed[:, from:to], stimulus[from:to], delay[cell[from:to]],
                                 zeros_vector(to - from + 1), cell_in_part[from:to], decision[:, from_cell:to_cell],
                                 second_stage, visibility[:, from_cell:to_cell], bound, collapse_series);
      if (part == 1) log_likelihood = total;
      else peak_log_density[part - 1] = total;
    }
    #include blocks/peaks/weights.stan
  }
}
model {
  #include blocks/priors.stan
  target += log_likelihood + sum_over_peaks(peak_log_density, peak_owner);
}
