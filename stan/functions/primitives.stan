// The functions in plain Stan that fast/functions/primitives.stan hands to C++.

/** As blocks/data.stan describes it. */
matrix linear_predictor(data matrix x, data matrix incidence, data matrix base, array[] int owner, array[] int varying,
                        vector coefficient, matrix deviation) {
  matrix[rows(x), cols(incidence)] shared = base + x * diag_pre_multiply(coefficient, incidence);
  if (size(varying) == 0) return shared;
  return shared + (x[:, varying] .* deviation[owner]) * incidence[varying];
}

/**
 * Each person's deviations, from numbers that are close to standard normal in the posterior.
 *
 * If person j's log-likelihood were gradient[j] * d - d' * information[j] * d / 2, and the population had this
 * precision, then raw[j] would be exactly standard normal. With no information it is the non-centred form.
 * Returns one row per person: the deviations, then the log Jacobian.
 */
matrix place_deviations(matrix precision, data matrix information, matrix gradient, matrix raw) {
  int Q = cols(raw);
  matrix[rows(raw), Q + 1] placed;
  for (j in 1:rows(raw)) {
    matrix[Q, Q] root = cholesky_decompose(precision + to_matrix(information[j], Q, Q));
    placed[j, 1:Q] = mdivide_right_tri_low(mdivide_left_tri_low(root, gradient[j]')' + raw[j], root);
    placed[j, Q + 1] = -sum(log(diagonal(root)));
  }
  return placed;
}

/**
 * The sum over rows of count * log-likelihood, for a diffusion with noise SD 1 whose times are blurred by a normal
 * residual, mixed with contaminants. k to omega are by pattern. `rule` has Gauss-Hermite nodes and then their weights,
 * which are placed as in decision_time_nodes of pystan2dsd/maths/perturbations.py.
 */
real blurred_sum(data vector count, array[] int pattern, vector s, data vector r, data vector rt,
                 data vector contaminant_density, vector k, vector v0, vector theta, vector z, vector t0, vector residual,
                 vector contaminant, vector omega, int exponential, int linear, data vector series, data vector rule) {
  int n_nodes = rows(rule) %/% 2;
  vector[n_nodes] node = rule[:n_nodes], weight = rule[(n_nodes + 1):];
  real total = 0;
  for (n in 1:rows(count)) {
    int i = pattern[n];
    real u = r[n] * (v0[i] + k[i] * s[n]), elapsed = rt[n] - t0[i], sd = fmax(residual[i], 1e-7);
    real centre = elapsed - square(u * sd) / 2, push = fmax(square(theta[i] - r[n] * z[i]), 1e-4) * square(sd) / 2;
    real peak = fmin(fmax(centre, 0) + cbrt(push), sqrt(push / fmax(-centre, 1e-30)));
    for (newton in 1:3) peak -= (square(peak) * (peak - centre) - push) / (peak * (3 * peak - 2 * centre));
    real width = sd / sqrt(square(peak) + 2 * push / peak);
    vector[n_nodes] time = peak * exp(width * node);
    vector[n_nodes] term = log(weight .* time * width / (sd * sqrt(2 * pi()))) + (square(node) - square((time - elapsed) / sd)) / 2;
    for (t in 1:n_nodes) term[t] += log_decision(time[t], u, r[n] * z[i], theta[i], omega[i], 0, 0, 0, exponential, linear, series);
    total += count[n] * with_contaminants(contaminant[i], contaminant_density[n], log_sum_exp(term));
  }
  return total;
}

/** For each row, the probability that such a diffusion has given response r within the time `longest`. */
vector decision_answered(array[] int pattern, vector s, vector r, vector longest, vector k, vector v0, vector theta,
                         vector z, vector omega, vector sv, vector sz, vector st0, int exponential, vector series) {
  vector[rows(s)] probability;
  for (n in 1:rows(s)) {
    int i = pattern[n];
    probability[n] = reached_by(longest[n], r[n] * (v0[i] + k[i] * s[n]), r[n] * z[i], theta[i], omega[i], sv[i], sz[i],
                                st0[i], exponential, series);
  }
  return probability;
}

/** log_driftless for each element, at times when the bounds are still open. */
vector log_driftless_each(vector time, vector start, vector theta, vector omega, int exponential, int linear,
                          data vector series) {
  vector[rows(time)] log_density;
  for (n in 1:rows(time)) {
    real left = exponential ? exp(-omega[n] * time[n]) : 1 - linear * omega[n] * time[n];
    log_density[n] = log_driftless(time[n], left, start[n], theta[n], omega[n], exponential, linear, series);
  }
  return log_density;
}

/** The matrix in the middle is large, and the C++ keeps it out of Stan's record of derivatives. */
matrix exp_between(matrix a, matrix b, matrix c) {
  return exp(a * b) * c;
}
