// Takes the place of functions/primitives.stan. primitives.hpp supplies the bodies that are missing here.
matrix linear_predictor(data matrix x, data matrix incidence, data matrix base, array[] int owner, array[] int varying,
                        vector coefficient, matrix deviation);
matrix place_deviations(matrix precision, data matrix information, matrix gradient, matrix raw);

// Each kernel returns the sum over rows of count * log-likelihood. Its other vectors are by row or by pattern.
// `observed` is r, contaminant_density, log_ratio, log_cosh_ratio and s. `learnt` takes the place of s, unless it is empty.

// For the models without times, `shared` is bend, bend_saturation, contaminant and slip, and `own` is as named here.
/** k, v0, z, tau. */
real two_stage_kernel(data vector count, array[] int pattern, data array[] vector observed, vector learnt,
                      array[] vector shared, matrix edges, array[,] int edge_at, array[] vector own);
/** k, c. */
real sdt_kernel(data vector count, array[] int pattern, data array[] vector observed, vector learnt,
                array[] vector shared, matrix edges, array[,] int edge_at, array[] vector own);
/** k, c, noise. */
real logn_kernel(data vector count, array[] int pattern, data array[] vector observed, vector learnt,
                 array[] vector shared, matrix edges, array[,] int edge_at, array[] vector own);
/** k, c, m_ratio, where the second sample is cut if that scales with m_ratio, where otherwise, and m_bias. */
real meta_d_kernel(data vector count, array[] int pattern, data array[] vector observed, vector learnt,
                   array[] vector shared, matrix edges, array[,] int edge_at, array[] vector own);
/** k, c, a, b, d, variance, covariance. As log_readout, with a mean of a * r * k * s + b * abs(k * s) - d * r. */
real readout_kernel(data vector count, array[] int pattern, data array[] vector observed, vector learnt,
                    array[] vector shared, matrix edges, array[,] int edge_at, array[] vector own);

/**
 * shared    bend, bend_saturation, contaminant
 * decision  delay, k, v0, theta, z, omega, sv, sz, st0, in units of the noise
 */
real decision_kernel(data vector count, array[] int pattern, data array[] vector observed, vector learnt,
                     array[] vector shared, data vector rt, array[] vector decision, int exponential, int linear,
                     data vector series);
/** `visibility` is w, svis, sigvis and time_penalty, or empty. */
real rating_kernel(data vector count, array[] int pattern, data array[] vector observed, vector learnt,
                   array[] vector shared, data vector rt, array[] vector decision, vector tau, matrix edges,
                   array[,] int edge_at, array[] vector visibility, int exponential, int linear, data vector series);
/** `times` is rt, confidence_rt and the density of a lapse in rating. `second` runs from v_ratio to rating_contaminant. */
real stopping_kernel(data vector count, array[] int pattern, data array[] vector observed, vector learnt,
                     array[] vector shared, data array[] vector times, array[] vector decision, array[] vector second,
                     matrix edges, array[,] int edge_at, int exponential, int linear, data vector series);
/** `own` is t0, k, v0, theta, z, st0, w_time and w_ratio. */
real race_kernel(data vector count, array[] int pattern, data array[] vector observed, vector learnt,
                 array[] vector shared, data vector rt, array[] vector own, matrix edges, array[,] int edge_at,
                 int correlated);
/** Each row's probability. by_row has the arguments of won_by, from longest to other. */
vector race_answered_kernel(array[] vector by_row, int correlated);

/** `timed` is r, contaminant_density and rt. `own` is s, k, v0, theta, z, omega, t0, residual and contaminant. */
real blurred_kernel(data vector count, array[] int pattern, data array[] vector timed, array[] vector own,
                    int exponential, int linear, data vector series, data vector rule);

/** Each row's probability. by_row has the arguments of reached_by, from longest to st0. */
vector answered_kernel(array[] vector by_row, int exponential, vector series);

/** Each row's log density. by_row is time, start, theta and omega. */
vector driftless_kernel(array[] vector by_row, int exponential, int linear, vector series);

/** Each row's difference in value under the rule `dual`. The data are those of blocks/learning/data.stan. */
vector learning_kernel(int n_options, array[] int pattern, array[] int row, array[] int scored, array[,] int option,
                       array[,] int is_first, array[,] int shown, data array[,] real outcome, vector rate_gain,
                       vector rate_loss, vector q0);

matrix exp_between(matrix a, matrix b, matrix c);

/** The fastest collapse that the series covers. */
vector capped_omega(vector omega, vector theta, int moving) {
  if (!moving) return omega;
  return fmin(omega, 40 * inv_square(theta));
}

real blurred_sum(data vector count, array[] int pattern, vector s, data vector r, data vector rt,
                 data vector contaminant_density, vector k, vector v0, vector theta, vector z, vector t0, vector residual,
                 vector contaminant, vector omega, int exponential, int linear, data vector series, data vector rule) {
  return blurred_kernel(count, pattern, {r, contaminant_density, rt},
                        {s, k, v0, theta, z, capped_omega(omega, theta, exponential || linear), t0, residual, contaminant},
                        exponential, linear, series, rule);
}

vector decision_answered(array[] int pattern, vector s, vector r, vector longest, vector k, vector v0, vector theta,
                         vector z, vector omega, vector sv, vector sz, vector st0, int exponential, vector series) {
  return answered_kernel({longest, r .* (v0[pattern] + k[pattern] .* s), r .* z[pattern], theta[pattern],
                          capped_omega(omega, theta, 1)[pattern], sv[pattern], sz[pattern], st0[pattern]},
                         exponential, series);
}

vector log_driftless_each(vector time, vector start, vector theta, vector omega, int exponential, int linear,
                          data vector series) {
  return driftless_kernel({time, start, theta, omega}, exponential, linear, series);
}
