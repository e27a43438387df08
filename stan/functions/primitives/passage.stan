/** ln density of a driftless path from start reaching 1, before -1, at time clock: four images or four sines. */
real log_unit_passage(real clock, real start) {
  real distance = 1 - start;
  if (clock < 1) {
    vector[4] image = distance + [-8, -4, 0, 4]';
    return log(dot_product(image, exp((square(distance) - square(image)) / (2 * clock))))
           - square(distance) / (2 * clock) - log(2 * pi() * clock ^ 3) / 2;
  }
  vector[4] n = [1, 2, 3, 4]';
  real decay = square(pi()) / 8 * clock;
  return log(pi() / 4 * sum(n .* sin(n * pi() / 2 * distance) .* exp((1 - square(n)) * decay))) - decay;
}

vector chebyshev(real x, int n_terms) {
  vector[n_terms] term;
  term[1] = 1;
  term[2] = x;
  for (n in 3:n_terms) term[n] = 2 * x * term[n - 1] - term[n - 2];
  return term;
}

/** The exponential bound's correction, which pystan2dsd/maths/collapse.py explains. */
real log_collapse_correction(real steepness, real clock, real start, data vector series) {
  vector[16 * 16] by_start = to_matrix(series, 16 * 16, 8) * chebyshev(2 * log1p(fmin(steepness, 40)) / log1p(40) - 1, 8);
  vector[16] by_clock = to_matrix(by_start, 16, 16) * chebyshev(start, 16);
  real share = dot_product(by_clock, chebyshev(2 * sqrt(clock / (clock + 1)) - 1, 16));
  return share * square(steepness) * clock / (2 + 4 * steepness * clock);
}

/** The bound's height as a share of its first. bound is 0 for constant, 1 for exponential and 2 for linear. */
real share_left(int bound, real omega, real time) {
  if (bound == 0) return 1;
  return bound == 1 ? exp(-fmin(omega * time, 100)) : 1 - omega * time;
}

/** ln density of the first passage without drift. start is positive toward the bound reached. */
real log_driftless(int bound, real theta, real omega, real start, real time, data vector series) {
  real left = share_left(bound, omega, time);
  real steepness = omega * square(theta);
  real clock = time / square(theta) * (bound == 1 ? exprel(-2 * log(left)) : 1 / left);
  real tilt = 0;
  if (bound == 1) tilt = steepness * square(left) / 2 + log_collapse_correction(steepness, clock, start / theta, series);
  if (bound == 2) tilt = steepness * left / 2;
  if (bound > 0) tilt -= omega * square(start) / 2;
  return log_unit_passage(clock, start / theta) - 2 * log(theta) - 1.5 * log(left) + tilt;
}
