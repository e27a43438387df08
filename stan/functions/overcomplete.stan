// Equation numbers are those of the overcomplete paper; docs/overcomplete.md gives them.

/**
 * v0, theta, z and omega of the same decisions as a walk with noise SD 1 between symmetric bounds.
 * The transformation of the state (Eq. 8) moves the bounds' midline, so we measure from that line.
 */
tuple(vector, vector, vector, vector) plain_walk(vector v0, vector theta, vector z, vector omega, vector sigma, vector gamma) {
  vector[rows(v0)] midline = -theta .* sinh(gamma);
  vector[rows(v0)] half = theta .* cosh(gamma) ./ sigma;
  return ((v0 + omega .* midline) ./ sigma, half, (z - midline) ./ sigma, fmin(omega, 40 * inv_square(half)));
}

vector bound_at(vector time, vector theta, vector omega, int exponential, int linear) {
  if (exponential) return theta .* exp(-omega .* time);
  return linear ? theta .* fmax(1 - omega .* time, 0) : theta;
}

/** Eq. 9 solved for eta toward the response, which is legal at zero drift. theta to omega are a plain walk's. */
vector implied_eta(vector time, vector u, array[] int pattern, vector r, vector theta, vector z, vector omega,
                   int exponential, int linear) {
  vector[rows(time)] height = bound_at(time, theta[pattern], omega[pattern], exponential, linear);
  return (height - r .* z[pattern] - u .* time) ./ sqrt(time);
}
