// The models with response times: ddm, dynamic-2dsd, dynwev and dynavite.
// p holds the 11 parameters of functions/decision.stan; with ratings, then tau and motor_delay; with
// visibility, then w, svis, sigvis and time_penalty.
functions {
  #include functions/primitives.stan
  #include functions/links.stan
  #include functions/criteria.stan
  #include functions/decision.stan
}
data {
  #include blocks/data.stan
  vector<lower=0>[N] rt;
  int<lower=0, upper=2> bound;  // constant, exponential, linear
  vector[bound == 1 ? 2048 : 0] collapse_series;  // collapse_series.json, flattened
  int<lower=0, upper=1> simultaneous;  // whether rt includes tau
  int<lower=0, upper=1> measured;  // whether tau comes from confidence_rt
  vector[measured ? N : 0] confidence_rt;
}
transformed data {
  #include blocks/transformed_data.stan
  array[4] vector[N] observed = {rt, s, r, contaminant_density(rt, rating, L)};
}
parameters {
  #include blocks/parameters.stan
}
transformed parameters {
  #include blocks/transformed_parameters.stan
}
model {
  #include blocks/priors.stan
  if (!prior_only) {
    #include blocks/cells.stan
    vector[C] delay = simultaneous ? p[5] + p[12] : p[5];
    array[n_parameters > 11 ? 3 : 0] vector[N] second_stage;
    array[n_parameters > 13 ? 4 : 0] vector[C] visibility;
    if (n_parameters > 11) {
      vector[C] centre = p[3];
      vector[C] variance = measured ? ones_vector(C) : p[12];
      if (n_parameters > 13) {
        visibility = p[14:17];
        centre = (1 - p[14]) .* centre;
        variance = square(1 - p[14]) .* variance + square(p[14]) .* (square(p[15]) + square(p[16]));
      }
      vector[size(cuts) + 2] g = with_ends(natural_criteria(cuts, criteria_sampled, centre, sqrt(variance)), -1e10);
      // A rating faster than the motor delay gets a tau of about a millisecond, with no kink on the way.
      second_stage[1] = measured ? 0.001 + 0.01 * log1p_exp(100 * (confidence_rt - p[13, cell] - 0.001)) : p[12, cell];
      second_stage[2] = g[below];
      second_stage[3] = g[above];
    }
    target += diffusion_sum(count, observed, delay[cell], zeros_vector(N), cell, decision_parameters(p, link),
                            second_stage, visibility, bound, collapse_series);
  }
}
