// Takes the place of functions/primitives.stan. primitives.hpp supplies the bodies that are missing here.
void use_threads(int count);
matrix place_deviations(matrix precision, data matrix information, matrix gradient, matrix raw);

// Each kernel returns the sum over rows of count * log-likelihood.

// In those of the models without times, observed is r and contaminant_density, and by_row is s, low and high.
// by_pattern is slip, contaminant and then the parameters named here. other_criteria may be two empty vectors.
/** k, v0, z, tau. */
real two_stage_kernel(vector count, array[] int pattern, array[] vector observed, array[] vector by_row,
                      array[] vector by_pattern, array[] vector other_criteria);
/** k, c. */
real sdt_kernel(vector count, array[] int pattern, array[] vector observed, array[] vector by_row,
                array[] vector by_pattern, array[] vector other_criteria);
/** k, c, noise. */
real logn_kernel(vector count, array[] int pattern, array[] vector observed, array[] vector by_row,
                 array[] vector by_pattern, array[] vector other_criteria);
/** k, c, m_ratio, and where the second sample is cut. */
real meta_d_kernel(vector count, array[] int pattern, array[] vector observed, array[] vector by_row,
                   array[] vector by_pattern, array[] vector other_criteria);
/** k, c, a, b, d, variance, covariance. As log_readout, with a mean of a * r * k * s + b * abs(k * s) - d * r. */
real readout_kernel(vector count, array[] int pattern, array[] vector observed, array[] vector by_row,
                    array[] vector by_pattern, array[] vector other_criteria);
/**
 * observed    by row: rt, r, contaminant_density
 * decision    by pattern: k, v0, theta, z, contaminant, omega, sv, sz, st0, in units of the noise
 * rating      by row: tau, low, high; or empty
 * visibility  by pattern: w, svis, sigvis, time_penalty; or empty
 */
real diffusion_kernel(vector count, array[] vector observed, vector s, vector delay, vector log_weight,
                      array[] int pattern, array[] vector decision, array[] vector rating, array[] vector visibility,
                      int exponential, int linear, vector series);

/** Each row's probability. by_row has the arguments of reached_by, from longest to st0. */
vector answered_kernel(array[] vector by_row, int exponential, vector series);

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

vector decision_answered(array[] int pattern, vector s, vector r, vector longest, vector k, vector v0, vector theta,
                         vector z, vector omega, vector sv, vector sz, vector st0, int exponential, vector series) {
  return answered_kernel({longest, r .* (v0[pattern] + k[pattern] .* s), r .* z[pattern], theta[pattern],
                          capped_omega(omega, theta, 1)[pattern], sv[pattern], sz[pattern], st0[pattern]},
                         exponential, series);
}
