// The overcomplete DDM: every trial has its own perturbation eta, so every row must be a single trial.
// p holds the 11 parameters of functions/decision.stan, then residual, slack and gamma.
functions {
  #include functions/primitives.stan
  #include functions/links.stan
  #include functions/population.stan
  #include functions/decision.stan
  #include functions/overcomplete.stan
}
data {
  #include blocks/data.stan
  vector<lower=0>[N] rt;
  int<lower=0, upper=2> bound;  // constant, exponential, linear
  vector[bound == 1 ? 2048 : 0] collapse_series;  // collapse_series.json, flattened
  int<lower=0, upper=1> moments;  // the prior on eta: 0 for barrier, 1 for moments
  array[N] int<lower=0, upper=1> correct;  // whether the response went with the drift
  int<lower=0, upper=1> report_eta;
}
transformed data {
  #include blocks/curve/transformed_data.stan
  array[3] vector[N] observed = {rt, r, contaminant_density(rt, rating, L)};
  array[0] vector[0] none;
  array[N] int cell_and_side;
  vector[J] fastest = rep_vector(max(rt), J);
  vector[J] strongest = rep_vector(1e-100, J);
  // A class is one person's errors, or their correct trials.
  array[N] int class_of;
  array[2 * J] int class_size = zeros_int_array(2 * J);
  for (n in 1:N) {
    int j = owner[cell[n]];
    cell_and_side[n] = cell[n] + C * (r[n] > 0);
    fastest[j] = fmin(fastest[j], rt[n]);
    strongest[j] = fmax(strongest[j], abs(s[n]));
    class_of[n] = j + J * correct[n];
    class_size[class_of[n]] += 1;
  }
  array[N] int by_class = sort_indices_asc(class_of);
  array[2 * J + 1] int class_start = cumulative_sum(append_array({1}, class_size));
  vector[J] n_trials = to_vector(class_size[:J]) + to_vector(class_size[(J + 1):]);
  vector[2 * J] class_share = to_vector(class_size) ./ append_row(n_trials, n_trials);
}
parameters {
  #include blocks/parameters.stan
  vector[N] trial_raw;  // each trial's eta, in coordinates that make it nearly standard normal
}
transformed parameters {
  #include blocks/transformed_parameters.stan
}
model {
  #include blocks/priors.stan
  if (prior_only || !moments) trial_raw ~ std_normal();
  if (!prior_only) {
    #include blocks/linear.stan
    #include blocks/cells.stan
    #include blocks/curve/strengths.stan
    vector[N] stimulus = curved ? bent[s_at] : s;
    array[n_parameters] vector[C] walk = plain_walk(p, link, moments, fastest[owner], strongest[owner]);
    array[9] vector[C] decision = decision_parameters(walk, link);
    if (moments) {
      vector[N] implied = implied_eta(rt - walk[5, cell], stimulus, r, cell, decision, bound);
      target += moments_prior(trial_raw, implied, r, p[13, cell], by_class, class_start, class_share).2;
    } else {
      // Given the response, eta and the decision time determine each other, and the first-passage density
      // is eta's prior, written for the time.
      tuple(vector[N], vector[N]) delay = barrier_delay(trial_raw, rt, cell, cell_and_side, decision, p[5], p[12]);
      target += diffusion_sum(count, observed, stimulus, delay.1, delay.2, cell, decision, none, none, bound,
                              collapse_series);
    }
  }
}
generated quantities {
  vector[report_eta ? N : 0] eta;
  if (report_eta) {
    #include blocks/linear.stan
    #include blocks/cells.stan
    #include blocks/curve/strengths.stan
    vector[N] stimulus = curved ? bent[s_at] : s;
    array[n_parameters] vector[C] walk = plain_walk(p, link, moments, fastest[owner], strongest[owner]);
    array[9] vector[C] decision = decision_parameters(walk, link);
    vector[N] delay = moments ? walk[5, cell] : barrier_delay(trial_raw, rt, cell, cell_and_side, decision, p[5], p[12]).1;
    eta = implied_eta(rt - delay, stimulus, r, cell, decision, bound);
    if (moments) eta = moments_prior(trial_raw, eta, r, p[13, cell], by_class, class_start, class_share).1;
  }
}
