/** ln P(Z < x). Stan's std_normal_lcdf has only an approximate gradient. */
real log_lower_tail(real x) {
  if (x > -30) return log(erfc(-x / sqrt2()) / 2);
  real y = inv_square(x);
  return std_normal_lpdf(x) - log(-x) + log1m(y * (1 - 3 * y * (1 - 5 * y * (1 - 7 * y))));
}

/** ln P(low < Z < high), reflected into the lower tail, where small probabilities keep their digits. */
real log_interval(real low, real high) {
  if (low + high > 0) return log_diff_exp(log_lower_tail(-low), log_lower_tail(-high));
  return log_diff_exp(log_lower_tail(high), log_lower_tail(low));
}

/** Differences of probabilities are exact to about 1e-15, so smaller ones are not resolved. */
real log_mass(real mass) {
  return log(fmax(mass, 1e-13));
}

/** Gauss-Legendre nodes on (0, 1) in column 1, and weights that sum to 1 in column 2. */
matrix unit_quadrature(int n_nodes) {
  matrix[n_nodes, n_nodes] jacobi = rep_matrix(0, n_nodes, n_nodes);
  for (i in 1:(n_nodes - 1)) {
    jacobi[i, i + 1] = i / sqrt(4.0 * i * i - 1);
    jacobi[i + 1, i] = jacobi[i, i + 1];
  }
  return append_col((eigenvalues_sym(jacobi) + 1) / 2, square(eigenvectors_sym(jacobi)[1])');
}

/** P(X > x, Y > y) for standard normals with correlation rho, through Owen's T function. */
real upper_quadrant(real x, real y, real rho) {
  if (y > 40) return 0;
  if (y < -40) return Phi(-x);
  real h = abs(x) < 1e-9 ? x + 2e-9 : x;
  real k = abs(y) < 1e-9 ? y + 2e-9 : y;
  real apart = sqrt(1 - square(rho));
  return (Phi(-h) + Phi(-k) - (h * k < 0)) / 2
         - owens_t(h, (k - rho * h) / (h * apart)) - owens_t(k, (h - rho * k) / (k * apart));
}

/**
 * ln P(X > 0, low < Y < high), where X ~ Normal(lead, 1) made the choice and Y is the confidence variable.
 * Y is normal with this mean and variance, and this covariance with X.
 */
real log_readout(real lead, real mean, real variance, real covariance, real low, real high) {
  real sd = sqrt(variance);
  return log_mass(upper_quadrant(-lead, (low - mean) / sd, covariance / sd)
                  - upper_quadrant(-lead, (high - mean) / sd, covariance / sd));
}

/** P(X > criterion * L) for X ~ Normal(lead, 1) and a lognormal L with mean 1, by quadrature on (0, 1). */
real above_noisy_criterion(real lead, real criterion, real noise, vector nodes, vector weights) {
  // The nodes stop where the criterion is out of X's reach, so that they stay dense on the step before it.
  real span = 6 + fmax(fmin(log((fmax(lead, 0) + 6) / fmax(criterion, 1e-100)) / noise + noise / 2, 6), -6);
  vector[rows(nodes)] draw = span * nodes - 6;
  vector[rows(nodes)] above = erfc((criterion * exp(noise * (draw - noise / 2)) - lead) / sqrt2()) / 2;
  return span * dot_product(weights, exp(-square(draw) / 2) .* above) / sqrt(2 * pi());
}
