// For a built-in model, NAME_sum takes the place of a loop over NAME_log_likelihood, contaminants included.
// Delete it, and the model runs in plain Stan. Parameters are by pattern and the rest by row. bent_s is the
// strength as the curve bends it, and bent_r_s is that times r.

real two_stage_sum(vector count, array[] int pattern, vector bent_s, vector r, vector low, vector high,
                   vector k, vector v0, vector z, vector tau) {
  return two_stage_kernel(count, bent_s, r, pattern, {k, v0, z, tau}, low, high);
}

real sdt_sum(vector count, array[] int pattern, vector bent_r_s, vector r, vector low, vector high, vector k, vector c) {
  return interval_kernel(count, k[pattern] .* bent_r_s - c[pattern] .* r, low, high);
}

real logn_sum(vector count, array[] int pattern, vector bent_r_s, vector r, vector low, vector high,
              vector k, vector c, vector noise) {
  return lognormal_kernel(count, k[pattern] .* bent_r_s - c[pattern] .* r, noise[pattern], low, high);
}

real meta_d_sum(vector count, array[] int pattern, vector bent_r_s, vector r, vector low, vector high,
                vector k, vector c, vector m_ratio, int truncation_scaled) {
  int N = rows(count);
  vector[N] r_mu = k[pattern] .* bent_r_s;
  vector[N] lead = r_mu - c[pattern] .* r;
  vector[N] second = truncation_scaled ? m_ratio[pattern] .* lead : m_ratio[pattern] .* r_mu - c[pattern] .* r;
  second = fmin(fmax(second, -300), 300);
  return interval_kernel(count, lead, zeros_vector(N), rep_vector(1e10, N)) + interval_kernel(count, second, low, high)
         - interval_kernel(count, second, zeros_vector(N), rep_vector(1e10, N));
}

/** As log_readout. variance and covariance are by pattern. */
real readout_sum(vector count, array[] int pattern, vector lead, vector mean, vector variance, vector covariance,
                 vector low, vector high) {
  vector[rows(variance)] sd = sqrt(variance);
  return bivariate_kernel(count, lead, mean, sd[pattern], (covariance ./ sd)[pattern], low, high);
}

real gn_sum(vector count, array[] int pattern, vector bent_r_s, vector r, vector low, vector high,
            vector k, vector c, vector noise) {
  vector[rows(r)] lead = k[pattern] .* bent_r_s - c[pattern] .* r;
  return readout_sum(count, pattern, lead, lead, 1 + square(noise), ones_vector(rows(k)), low, high);
}

real pda_sum(vector count, array[] int pattern, vector bent_r_s, vector r, vector low, vector high,
             vector k, vector c, vector b) {
  vector[rows(r)] r_mu = k[pattern] .* bent_r_s;
  vector[rows(r)] lead = r_mu - c[pattern] .* r;
  return readout_sum(count, pattern, lead, lead + b[pattern] .* r_mu, 1 + b, ones_vector(rows(k)), low, high);
}

real wev_sum(vector count, array[] int pattern, vector bent_r_s, vector r, vector low, vector high,
             vector k, vector c, vector w, vector noise) {
  vector[rows(r)] r_mu = k[pattern] .* bent_r_s;
  vector[rows(r)] lead = r_mu - c[pattern] .* r;
  vector[rows(r)] mean = lead + w[pattern] .* (2 * abs(r_mu) - r_mu);
  return readout_sum(count, pattern, lead, mean, square(1 - w) + square(noise), 1 - w, low, high);
}

real pe_sum(vector count, array[] int pattern, vector bent_r_s, vector r, vector low, vector high, vector k, vector c) {
  vector[rows(r)] r_mu = k[pattern] .* bent_r_s;
  vector[rows(k)] half = rep_vector(0.5, rows(k));
  return readout_sum(count, pattern, r_mu - c[pattern] .* r, (r_mu + abs(r_mu)) / 2, half, half, low, high);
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
