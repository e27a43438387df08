// For a built-in model, NAME_sum takes the place of a loop over NAME_log_likelihood, slips and contaminants
// included. Delete it, and the model runs in plain Stan. Parameters are by pattern and the rest by row. bent_s is
// the strength as the curve bends it. other_low and other_high are the other response's criteria, or empty.

real two_stage_sum(vector count, array[] int pattern, vector bent_s, vector r, vector contaminant_density,
                   vector low, vector high, vector other_low, vector other_high, vector slip, vector contaminant,
                   vector k, vector v0, vector z, vector tau) {
  return two_stage_kernel(count, pattern, {r, contaminant_density}, {bent_s, low, high},
                          {slip, contaminant, k, v0, z, tau}, {other_low, other_high});
}

real sdt_sum(vector count, array[] int pattern, vector bent_s, vector r, vector contaminant_density,
             vector low, vector high, vector other_low, vector other_high, vector slip, vector contaminant,
             vector k, vector c) {
  return sdt_kernel(count, pattern, {r, contaminant_density}, {bent_s, low, high},
                    {slip, contaminant, k, c}, {other_low, other_high});
}

real logn_sum(vector count, array[] int pattern, vector bent_s, vector r, vector contaminant_density,
              vector low, vector high, vector other_low, vector other_high, vector slip, vector contaminant,
              vector k, vector c, vector noise) {
  return logn_kernel(count, pattern, {r, contaminant_density}, {bent_s, low, high},
                     {slip, contaminant, k, c, noise}, {other_low, other_high});
}

real meta_d_sum(vector count, array[] int pattern, vector bent_s, vector r, vector contaminant_density,
                vector low, vector high, vector other_low, vector other_high, vector slip, vector contaminant,
                vector k, vector c, vector m_ratio, int truncation_scaled) {
  vector[rows(k)] cut = truncation_scaled ? m_ratio .* c : c;
  return meta_d_kernel(count, pattern, {r, contaminant_density}, {bent_s, low, high},
                       {slip, contaminant, k, c, m_ratio, cut}, {other_low, other_high});
}

real gn_sum(vector count, array[] int pattern, vector bent_s, vector r, vector contaminant_density,
            vector low, vector high, vector other_low, vector other_high, vector slip, vector contaminant,
            vector k, vector c, vector noise) {
  vector[rows(k)] one = ones_vector(rows(k));
  return readout_kernel(count, pattern, {r, contaminant_density}, {bent_s, low, high},
                        {slip, contaminant, k, c, one, 0 * one, c, 1 + square(noise), one}, {other_low, other_high});
}

real pda_sum(vector count, array[] int pattern, vector bent_s, vector r, vector contaminant_density,
             vector low, vector high, vector other_low, vector other_high, vector slip, vector contaminant,
             vector k, vector c, vector b) {
  vector[rows(k)] one = ones_vector(rows(k));
  return readout_kernel(count, pattern, {r, contaminant_density}, {bent_s, low, high},
                        {slip, contaminant, k, c, 1 + b, 0 * one, c, 1 + b, one}, {other_low, other_high});
}

real wev_sum(vector count, array[] int pattern, vector bent_s, vector r, vector contaminant_density,
             vector low, vector high, vector other_low, vector other_high, vector slip, vector contaminant,
             vector k, vector c, vector w, vector noise) {
  return readout_kernel(count, pattern, {r, contaminant_density}, {bent_s, low, high},
                        {slip, contaminant, k, c, 1 - w, 2 * w, c, square(1 - w) + square(noise), 1 - w}, {other_low, other_high});
}

real pe_sum(vector count, array[] int pattern, vector bent_s, vector r, vector contaminant_density,
            vector low, vector high, vector other_low, vector other_high, vector slip, vector contaminant,
            vector k, vector c) {
  vector[rows(k)] half = rep_vector(0.5, rows(k));
  return readout_kernel(count, pattern, {r, contaminant_density}, {bent_s, low, high},
                        {slip, contaminant, k, c, half, half, 0 * half, half, half}, {other_low, other_high});
}

real ddm_sum(vector count, array[] int pattern, vector bent_s, vector r, vector rt, vector contaminant_density,
             vector k, vector v0, vector theta, vector z, vector t0, vector contaminant, vector omega, vector sigma,
             vector sv, vector sz, vector st0, int bound_exponential, int bound_linear, vector collapse_series) {
  vector[rows(k)] height = theta ./ sigma;
  vector[rows(k)] rate = capped_omega(omega, height, bound_exponential || bound_linear);
  array[0] vector[0] none;
  return diffusion_kernel(count, {rt, r, contaminant_density}, bent_s, t0[pattern], zeros_vector(rows(r)), pattern,
                          {k ./ sigma, v0 ./ sigma, height, z ./ sigma, contaminant, rate, sv ./ sigma, sz ./ sigma, st0},
                          none, none, bound_exponential, bound_linear, collapse_series);
}

/** Each row's tau. */
vector tau_by_row(array[] int pattern, vector confidence_rt, vector tau, vector motor_delay, int measured) {
  if (!measured) return tau[pattern];
  return 0.001 + 0.01 * log1p_exp(100 * (confidence_rt - motor_delay[pattern] - 0.001));
}

real dynamic_2dsd_sum(vector count, array[] int pattern, vector bent_s, vector r, vector rt, vector confidence_rt,
                      vector contaminant_density, vector low, vector high, vector k, vector v0, vector theta, vector z,
                      vector t0, vector contaminant, vector omega, vector sv, vector sz, vector st0, vector tau,
                      vector motor_delay, int timing_simultaneous, int tau_from_confidence_rt, int bound_exponential,
                      int bound_linear, vector collapse_series) {
  vector[rows(k)] delay = timing_simultaneous ? t0 + tau : t0;
  vector[rows(k)] rate = capped_omega(omega, theta, bound_exponential || bound_linear);
  array[0] vector[0] none;
  return diffusion_kernel(count, {rt, r, contaminant_density}, bent_s, delay[pattern], zeros_vector(rows(r)), pattern,
                          {k, v0, theta, z, contaminant, rate, sv, sz, st0},
                          {tau_by_row(pattern, confidence_rt, tau, motor_delay, tau_from_confidence_rt), low, high},
                          none, bound_exponential, bound_linear, collapse_series);
}

real dynwev_sum(vector count, array[] int pattern, vector bent_s, vector r, vector rt, vector confidence_rt,
                vector contaminant_density, vector low, vector high, vector k, vector v0, vector theta, vector z,
                vector t0, vector contaminant, vector omega, vector sv, vector sz, vector st0, vector tau,
                vector motor_delay, vector w, vector svis, vector sigvis, vector time_penalty, int timing_simultaneous,
                int tau_from_confidence_rt, int bound_exponential, int bound_linear, vector collapse_series) {
  vector[rows(k)] delay = timing_simultaneous ? t0 + tau : t0;
  vector[rows(k)] rate = capped_omega(omega, theta, bound_exponential || bound_linear);
  return diffusion_kernel(count, {rt, r, contaminant_density}, bent_s, delay[pattern], zeros_vector(rows(r)), pattern,
                          {k, v0, theta, z, contaminant, rate, sv, sz, st0},
                          {tau_by_row(pattern, confidence_rt, tau, motor_delay, tau_from_confidence_rt), low, high},
                          {w, svis, sigvis, time_penalty}, bound_exponential, bound_linear, collapse_series);
}
