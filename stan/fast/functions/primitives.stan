// Takes the place of functions/primitives.stan. primitives.hpp supplies the bodies that are missing here.
matrix place_deviations(matrix precision, data matrix information, matrix gradient, matrix raw);

// Each kernel returns the sum over rows of count * log-likelihood. Its other vectors are by row or by pattern.
// `observed` is r, contaminant_density, log_ratio, log_cosh_ratio and s.

// For the models without times, `shared` is bend, bend_saturation, contaminant and slip, and `own` is as named here.
/** k, v0, z, tau. */
real two_stage_kernel(data vector count, array[] int pattern, data array[] vector observed, array[] vector shared,
                      matrix edges, array[,] int edge_at, array[] vector own);
/** k, c. */
real sdt_kernel(data vector count, array[] int pattern, data array[] vector observed, array[] vector shared,
                matrix edges, array[,] int edge_at, array[] vector own);
/** k, c, noise. */
real logn_kernel(data vector count, array[] int pattern, data array[] vector observed, array[] vector shared,
                 matrix edges, array[,] int edge_at, array[] vector own);
/** k, c, m_ratio, and where the second sample is cut. */
real meta_d_kernel(data vector count, array[] int pattern, data array[] vector observed, array[] vector shared,
                   matrix edges, array[,] int edge_at, array[] vector own);
/** k, c, a, b, d, variance, covariance. As log_readout, with a mean of a * r * k * s + b * abs(k * s) - d * r. */
real readout_kernel(data vector count, array[] int pattern, data array[] vector observed, array[] vector shared,
                    matrix edges, array[,] int edge_at, array[] vector own);

/**
 * strength  s, if `observed` stops short of it; or empty
 * shared    bend, bend_saturation, contaminant
 * timing    delay, log_weight
 * decision  k, v0, theta, z, omega, sv, sz, st0, in units of the noise
 */
real decision_kernel(data vector count, array[] int pattern, data array[] vector observed, array[] vector strength,
                     array[] vector shared, data vector rt, array[] vector timing, array[] vector decision,
                     int exponential, int linear, data vector series);
/** Here `decision` starts with the timing. `visibility` is w, svis, sigvis and time_penalty, or empty. */
real rating_kernel(data vector count, array[] int pattern, data array[] vector observed, array[] vector shared,
                   data vector rt, array[] vector decision, vector tau, matrix edges, array[,] int edge_at,
                   array[] vector visibility, int exponential, int linear, data vector series);

/** Each row's probability. by_row has the arguments of reached_by, from longest to st0. */
vector answered_kernel(array[] vector by_row, int exponential, vector series);

/** The fastest collapse that the series covers. */
vector capped_omega(vector omega, vector theta, int moving) {
  if (!moving) return omega;
  return fmin(omega, 40 * inv_square(theta));
}

real decision_sum(data vector count, array[] int pattern, vector s, data vector r, data vector rt,
                  data vector contaminant_density, vector delay, vector log_weight, vector k, vector v0, vector theta,
                  vector z, vector contaminant, vector omega, int exponential, int linear, data vector series) {
  vector[rows(k)] zero = zeros_vector(rows(k));
  return decision_kernel(count, pattern, {r, contaminant_density, 0 * r, 0 * r}, {s}, {zero, zero, contaminant}, rt,
                         {delay, log_weight},
                         {k, v0, theta, z, capped_omega(omega, theta, exponential || linear), zero, zero, zero},
                         exponential, linear, series);
}

vector decision_answered(array[] int pattern, vector s, vector r, vector longest, vector k, vector v0, vector theta,
                         vector z, vector omega, vector sv, vector sz, vector st0, int exponential, vector series) {
  return answered_kernel({longest, r .* (v0[pattern] + k[pattern] .* s), r .* z[pattern], theta[pattern],
                          capped_omega(omega, theta, 1)[pattern], sv[pattern], sz[pattern], st0[pattern]},
                         exponential, series);
}
