// For a built-in model, NAME_sum takes the place of a loop over NAME_log_likelihood, with the curve, slips and
// contaminants, and NAME_answered_fast that of NAME_answered. Delete them, and the model runs in plain Stan.
// Parameters are by pattern.

real two_stage_sum(data vector count, array[] int pattern, data array[] vector observed, vector learnt, matrix edges,
                   array[,] int edge_at, vector bend, vector bend_saturation, vector contaminant, vector slip, vector k,
                   vector v0, vector z, vector tau) {
  return two_stage_kernel(count, pattern, observed, learnt, {bend, bend_saturation, contaminant, slip}, edges, edge_at,
                          {k, v0, z, tau});
}

real sdt_sum(data vector count, array[] int pattern, data array[] vector observed, vector learnt, matrix edges,
             array[,] int edge_at, vector bend, vector bend_saturation, vector contaminant, vector slip, vector k,
             vector c) {
  return sdt_kernel(count, pattern, observed, learnt, {bend, bend_saturation, contaminant, slip}, edges, edge_at,
                    {k, c});
}

real logn_sum(data vector count, array[] int pattern, data array[] vector observed, vector learnt, matrix edges,
              array[,] int edge_at, vector bend, vector bend_saturation, vector contaminant, vector slip, vector k,
              vector c, vector noise) {
  return logn_kernel(count, pattern, observed, learnt, {bend, bend_saturation, contaminant, slip}, edges, edge_at,
                     {k, c, noise});
}

real meta_d_sum(data vector count, array[] int pattern, data array[] vector observed, vector learnt, matrix edges,
                array[,] int edge_at, vector bend, vector bend_saturation, vector contaminant, vector slip, vector k,
                vector c, vector m_ratio, vector m_bias, int truncation_scaled) {
  return meta_d_kernel(count, pattern, observed, learnt, {bend, bend_saturation, contaminant, slip}, edges, edge_at,
                       {k, c, m_ratio, truncation_scaled * c, (1 - truncation_scaled) * c, m_bias});
}

real gn_sum(data vector count, array[] int pattern, data array[] vector observed, vector learnt, matrix edges,
            array[,] int edge_at, vector bend, vector bend_saturation, vector contaminant, vector slip, vector k,
            vector c, vector noise) {
  vector[rows(k)] one = ones_vector(rows(k));
  return readout_kernel(count, pattern, observed, learnt, {bend, bend_saturation, contaminant, slip}, edges, edge_at,
                        {k, c, one, 0 * one, c, 1 + square(noise), one});
}

real pda_sum(data vector count, array[] int pattern, data array[] vector observed, vector learnt, matrix edges,
             array[,] int edge_at, vector bend, vector bend_saturation, vector contaminant, vector slip, vector k,
             vector c, vector b) {
  vector[rows(k)] one = ones_vector(rows(k));
  return readout_kernel(count, pattern, observed, learnt, {bend, bend_saturation, contaminant, slip}, edges, edge_at,
                        {k, c, 1 + b, 0 * one, c, 1 + b, one});
}

real wev_sum(data vector count, array[] int pattern, data array[] vector observed, vector learnt, matrix edges,
             array[,] int edge_at, vector bend, vector bend_saturation, vector contaminant, vector slip, vector k,
             vector c, vector w, vector noise) {
  return readout_kernel(count, pattern, observed, learnt, {bend, bend_saturation, contaminant, slip}, edges, edge_at,
                        {k, c, 1 - w, 2 * w, c, square(1 - w) + square(noise), 1 - w});
}

real pe_sum(data vector count, array[] int pattern, data array[] vector observed, vector learnt, matrix edges,
            array[,] int edge_at, vector bend, vector bend_saturation, vector contaminant, vector slip, vector k,
            vector c) {
  vector[rows(k)] half = rep_vector(0.5, rows(k));
  return readout_kernel(count, pattern, observed, learnt, {bend, bend_saturation, contaminant, slip}, edges, edge_at,
                        {k, c, half, half, 0 * half, half, half});
}

real ddm_sum(data vector count, array[] int pattern, data array[] vector observed, vector learnt, data vector rt,
             vector bend, vector bend_saturation, vector contaminant, vector k, vector v0, vector theta, vector z,
             vector t0, vector omega, vector sigma, vector sv, vector sz, vector st0, int sigma_column,
             int bound_exponential, int bound_linear, data vector collapse_series) {
  array[9] vector[rows(k)] decision = {t0, k, v0, theta, z, omega, sv, sz, st0};
  if (sigma_column > 0 || min(sigma) != 1) for (i in {2, 3, 4, 5, 7, 8}) decision[i] = decision[i] ./ sigma;
  decision[6] = capped_omega(omega, decision[4], bound_exponential || bound_linear);
  return decision_kernel(count, pattern, observed, learnt, {bend, bend_saturation, contaminant}, rt, decision,
                         bound_exponential, bound_linear, collapse_series);
}

/** By pattern, or by row if it is measured. */
vector second_stage(array[] int pattern, data vector confidence_rt, vector tau, vector motor_delay, int measured) {
  if (!measured) return tau;
  return 0.001 + 0.01 * log1p_exp(100 * (confidence_rt - motor_delay[pattern] - 0.001));
}

real dynamic_2dsd_sum(data vector count, array[] int pattern, data array[] vector observed, vector learnt,
                      data vector rt, data vector confidence_rt, matrix edges, array[,] int edge_at, vector bend,
                      vector bend_saturation, vector contaminant, vector k, vector v0, vector theta, vector z,
                      vector t0, vector omega, vector sv, vector sz, vector st0, vector tau, vector motor_delay,
                      int timing_simultaneous, int tau_from_confidence_rt, int bound_exponential, int bound_linear,
                      data vector collapse_series) {
  vector[rows(k)] delay = timing_simultaneous ? t0 + tau : t0;
  vector[rows(k)] rate = capped_omega(omega, theta, bound_exponential || bound_linear);
  array[0] vector[0] none;
  return rating_kernel(count, pattern, observed, learnt, {bend, bend_saturation, contaminant}, rt,
                       {delay, k, v0, theta, z, rate, sv, sz, st0},
                       second_stage(pattern, confidence_rt, tau, motor_delay, tau_from_confidence_rt), edges, edge_at[:2],
                       none, bound_exponential, bound_linear, collapse_series);
}

real dynwev_sum(data vector count, array[] int pattern, data array[] vector observed, vector learnt, data vector rt,
                data vector confidence_rt, matrix edges, array[,] int edge_at, vector bend, vector bend_saturation,
                vector contaminant, vector k, vector v0, vector theta, vector z, vector t0, vector omega, vector sv,
                vector sz, vector st0, vector tau, vector motor_delay, vector w, vector svis, vector sigvis,
                vector time_penalty, int timing_simultaneous, int tau_from_confidence_rt, int bound_exponential,
                int bound_linear, data vector collapse_series) {
  vector[rows(k)] delay = timing_simultaneous ? t0 + tau : t0;
  vector[rows(k)] rate = capped_omega(omega, theta, bound_exponential || bound_linear);
  return rating_kernel(count, pattern, observed, learnt, {bend, bend_saturation, contaminant}, rt,
                       {delay, k, v0, theta, z, rate, sv, sz, st0},
                       second_stage(pattern, confidence_rt, tau, motor_delay, tau_from_confidence_rt), edges, edge_at[:2],
                       {w, svis, sigvis, time_penalty}, bound_exponential, bound_linear, collapse_series);
}

real stopping_sum(data vector count, array[] int pattern, data array[] vector observed, vector learnt, data vector rt,
                  data vector confidence_rt, matrix edges, array[,] int edge_at, vector bend, vector bend_saturation,
                  vector contaminant, vector k, vector v0, vector theta, vector z, vector t0, vector omega, vector sv,
                  vector sz, vector st0, vector v_ratio, vector up, vector down, vector up_rate, vector down_rate,
                  vector noise, vector motor_delay, vector rating_contaminant, int bound_exponential,
                  int bound_linear, data vector collapse_series) {
  // A contaminant's density, without its factors for the response and for rt, is that of a lapse in rating.
  return stopping_kernel(count, pattern, observed, learnt, {bend, bend_saturation, contaminant},
                         {rt, confidence_rt, 2 * square(1 + rt) .* observed[2]},
                         {t0, k, v0, theta, z, capped_omega(omega, theta, bound_exponential || bound_linear), sv, sz, st0},
                         {v_ratio, up, down, up_rate, down_rate, noise, motor_delay, rating_contaminant},
                         edges, edge_at[:2], bound_exponential, bound_linear, collapse_series);
}

real race_sum(data vector count, array[] int pattern, data array[] vector observed, vector learnt, data vector rt,
              matrix edges, array[,] int edge_at, vector bend, vector bend_saturation, vector contaminant, vector k,
              vector v0, vector theta, vector z, vector t0, vector st0, vector w_time, vector w_ratio, real rho) {
  return race_kernel(count, pattern, observed, learnt, {bend, bend_saturation, contaminant}, rt,
                     {t0, k, v0, theta, z, st0, w_time, w_ratio}, edges, edge_at[:2], rho != 0);
}

vector race_answered_fast(array[] int pattern, vector bent_s, vector r, vector rt, vector k, vector v0, vector theta,
                          vector z, vector t0, vector st0, real rho) {
  vector[rows(r)] lead = r .* z[pattern];
  return race_answered_kernel({rt - t0[pattern], st0[pattern], r .* (v0[pattern] + k[pattern] .* bent_s),
                               theta[pattern] - lead, theta[pattern] + lead}, rho != 0);
}
