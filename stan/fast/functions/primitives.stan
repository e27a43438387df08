// Takes the place of functions/primitives.stan. primitives.hpp supplies the bodies that are missing here.
void use_threads(int count);
matrix place_deviations(matrix precision, data matrix information, matrix gradient, matrix raw);

// Each kernel returns the sum over rows of count * log-likelihood.

/** process, by pattern: k, v0, z, tau. */
real two_stage_kernel(vector count, vector s, vector r, array[] int pattern, array[] vector process,
                      vector low, vector high);
/** Normal(mean, 1) falls between low and high. */
real interval_kernel(vector count, vector mean, vector low, vector high);
/** Normal(lead, 1) is positive, and Normal(mean, sd), correlated with it by rho, falls between low and high. */
real bivariate_kernel(vector count, vector lead, vector mean, vector sd, vector rho, vector low, vector high);
/** Normal(lead, 1) falls between low and high, both multiplied by one lognormal number with mean 1. */
real lognormal_kernel(vector count, vector lead, vector noise, vector low, vector high);
/**
 * observed    by row: rt, r, contaminant_density
 * decision    by pattern: k, v0, theta, z, contaminant, omega, sv, sz, st0, in units of the noise
 * rating      by row: tau, low, high; or empty
 * visibility  by pattern: w, svis, sigvis, time_penalty; or empty
 */
real diffusion_kernel(vector count, array[] vector observed, vector s, vector delay, vector log_weight,
                      array[] int pattern, array[] vector decision, array[] vector rating, array[] vector visibility,
                      int exponential, int linear, vector series);

/** The fastest collapse that the series covers. */
vector capped_omega(vector omega, vector theta, int moving) {
  if (!moving) return omega;
  return fmin(omega, 40 * inv_square(theta));
}

real decision_sum(vector count, array[] int pattern, vector s, vector r, vector rt, vector contaminant_density,
                  vector delay, vector log_weight, vector k, vector v0, vector theta, vector z, vector contaminant,
                  vector omega, int exponential, int linear, vector series) {
  vector[rows(k)] zero = zeros_vector(rows(k));
  array[0] vector[0] none;
  return diffusion_kernel(count, {rt, r, contaminant_density}, s, delay, log_weight, pattern,
                          {k, v0, theta, z, contaminant, capped_omega(omega, theta, exponential || linear), zero, zero, zero},
                          none, none, exponential, linear, series);
}
