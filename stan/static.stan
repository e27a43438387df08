// The models of choices and ratings. They share one program, so that comparing them takes one compile.
functions {
  #include functions/primitives.stan
  #include functions/links.stan
  #include functions/population.stan
  #include functions/criteria.stan
  #include functions/rivals.stan
}
data {
  #include blocks/data.stan
  // 1 2dsd, 2 sdt, 3 logn, 4 meta-d, 5 meta-d truncated at c, 6 gn, 7 pda, 8 wev, 9 pe
  int<lower=1, upper=9> variant;
  // In logn and wev, a person's other parameters follow the model's own along a curved ridge. They are sampled
  // relative to it. With n_leading = 0, the rest can be left out.
  int<lower=0, upper=2> n_leading;
  array[n_leading] int<lower=1, upper=K> leading_coefficient;
  array[n_leading] int<lower=1, upper=Q> leading_deviation;
  // For each ridge_feature, and then each leading parameter: its value at the guide's peak, and how far each
  // deviation follows a change in it. The leading deviations follow nothing, so the Jacobian is 1.
  array[2 * n_leading] vector[J] ridge_centre;
  array[2 * n_leading] matrix[J, Q] ridge_slope;
}
transformed data {
  #include blocks/curve/transformed_data.stan
  #include blocks/transformed_data.stan
}
parameters {
  #include blocks/parameters.stan
}
transformed parameters {
  #include blocks/transformed_parameters.stan
  if (n_leading > 0) {
    array[n_leading] vector[J] leading;
    for (i in 1:n_leading) leading[i] = coefficient[leading_coefficient[i]] + deviation[:, leading_deviation[i]];
    array[2 * n_leading] vector[J] along = append_array(ridge_features(leading), leading);
    matrix[J, Q] follow = diag_pre_multiply(along[1] - ridge_centre[1], ridge_slope[1]);
    for (i in 2:size(along)) follow += diag_pre_multiply(along[i] - ridge_centre[i], ridge_slope[i]);
    // A spread near 0 leaves no room to follow.
    deviation += diag_post_multiply(follow, tanh(4 * spread ./ spread_unit));
  }
}
model {
  #include blocks/priors.stan
  if (!prior_only) {
    #include blocks/linear.stan
    #include blocks/cells.stan
    #include blocks/curve/strengths.stan
    if (variant == 1) {  // p is k, v0, z, tau
      vector[size(cuts) + 2] g = with_ends(natural_criteria(cuts, criteria_sampled, ones_vector(C), sqrt(p[4])), -1e10);
      target += two_stage_sum(count, curved ? bent[s_at] : s, r, cell, p, g[below], g[above]);
    } else {  // p is k, c, then the model's own
      vector[N] r_mu = p[1, cell] .* (curved ? bent[r_s_at] : r .* s);
      vector[N] r_c = p[2, cell] .* r;
      vector[N] lead = r_mu - r_c;
      if (variant <= 5) {
        vector[size(cuts) + 2] g = with_ends(cuts, 0);
        if (variant == 2) target += interval_sum(count, lead, g[below], g[above]);
        if (variant == 3) target += lognormal_sum(count, lead, p[3, cell], g[below], g[above]);
        if (variant == 4) target += meta_d_sum(count, lead, p[3, cell] .* lead, g[below], g[above]);
        if (variant == 5) target += meta_d_sum(count, lead, p[3, cell] .* r_mu - r_c, g[below], g[above]);
      } else {
        array[5] vector[C] y;
        if (variant == 6) y = gn_readout(p[3]);
        if (variant == 7) y = pda_readout(p[3]);
        if (variant == 8) y = wev_readout(p[3], p[4]);
        if (variant == 9) y = pe_readout(C);
        vector[C] sd = sqrt(y[4]);
        vector[size(cuts) + 2] g = with_ends(natural_criteria(cuts, criteria_sampled, zeros_vector(C), sd), -1e10);
        vector[N] mean = y[1, cell] .* r_mu + y[2, cell] .* abs(r_mu) + y[3, cell] .* r_c;
        target += bivariate_sum(count, lead, mean, sd[cell], (y[5] ./ sd)[cell], g[below], g[above]);
      }
    }
  }
}
