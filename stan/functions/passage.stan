/** (exp(x) - 1) / x, with the right value and slope at 0. */
real exprel(real x) {
  return abs(x) < 1e-4 ? 1 + x / 2 * (1 + x / 3 * (1 + x / 4)) : expm1(x) / x;
}

/** ln P(reaching 1 before -1), for a drift u and a start that are positive toward 1. */
real log_choice(real u, real start) {
  real lead = 1 + start;
  if (u >= 0) return log(lead / 2 * exprel(-2 * u * lead) / exprel(-4 * u));
  return log(lead / 2 * exprel(2 * u * lead) / exprel(4 * u)) + 2 * u * (2 - lead);
}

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
real log_collapse_correction(real steepness, real clock, real start, vector series) {
  vector[16 * 16] by_start = to_matrix(series, 16 * 16, 8) * chebyshev(2 * log1p(fmin(steepness, 40)) / log1p(40) - 1, 8);
  vector[16] by_clock = to_matrix(by_start, 16, 16) * chebyshev(start, 16);
  real share = dot_product(by_clock, chebyshev(2 * sqrt(clock / (clock + 1)) - 1, 16));
  return share * square(steepness) * clock / (2 + 4 * steepness * clock);
}

/** ln density of the first passage without drift. left is the bound's height then, as a share of its first. */
real log_driftless(real time, real left, real start, real theta, real omega, int exponential, int linear, vector series) {
  real steepness = omega * square(theta);
  real clock = time / square(theta) * (exponential ? exprel(-2 * log(left)) : 1 / left);
  real tilt = 0;
  if (exponential) tilt = steepness * square(left) / 2 + log_collapse_correction(steepness, clock, start / theta, series);
  if (linear) tilt = steepness * left / 2;
  if (exponential || linear) tilt -= omega * square(start) / 2;
  return log_unit_passage(clock, start / theta) - 2 * log(theta) - 1.5 * log(left) + tilt;
}

int n_paths(real sz, real st0) {
  return (sz > 0 ? 12 : 1) * (st0 > 0 ? 14 : 1);
}

/** Decision times up to last and their weights, even in the fourth root of time, which puts them on the steep rise. */
matrix decision_times(real longest, real last, real st0) {
  if (st0 == 0) return [[longest, 1]];
  real from = fmax(longest - st0, 1e-12) ^ 0.25;
  real span = fmax(fmax(last, 1e-12) ^ 0.25 - from, 1e-50);
  vector[14] root = from + span * unit_quadrature(14)[:, 1];
  return append_col(root ^ 4, 4 * span / st0 * root ^ 3 .* unit_quadrature(14)[:, 2]);
}

/**
 * The quadrature over sz and st0 for a diffusion with noise SD 1. It returns each node's decision time, the
 * bound's height then, the start, and the node's term of the log density.
 *
 * longest is rt less the shortest non-decision time. The drift u and the middle start are positive toward the
 * bound that was reached. exponential and linear say how the bounds collapse, at the rate omega.
 */
tuple(vector, vector, vector, vector) paths(real longest, real u, real middle, real theta, real omega, real sv,
                                            real sz, real st0, int exponential, int linear, vector series) {
  real rate = fmin(omega, 40 / square(theta));  // the fastest collapse that the series covers
  matrix[sz > 0 ? 12 : 1, 2] starts = unit_quadrature(sz > 0 ? 12 : 1);
  matrix[st0 > 0 ? 14 : 1, 2] times = decision_times(longest, linear && rate * longest > 1 ? 1 / rate : longest, st0);
  vector[n_paths(sz, st0)] time, height, start, log_density;
  for (i in 1:rows(starts)) {
    for (t in 1:rows(times)) {
      int at = (i - 1) * rows(times) + t;
      start[at] = middle + sz * (starts[i, 1] - 0.5);
      int possible = times[t, 1] > 1e-9 && abs(start[at]) < theta && !(linear && rate * times[t, 1] >= 1 - 1e-9);
      time[at] = possible ? times[t, 1] : 1e-9;
      real left = exponential ? exp(-fmin(rate * time[at], 100)) : 1 - linear * rate * time[at];
      height[at] = theta * left;
      log_density[at] = -1e100;
      if (possible) {
        real distance = height[at] - start[at];
        real q = 1 + square(sv) * time[at];
        log_density[at] = log(starts[i, 2] * times[t, 2])
                          + log_driftless(time[at], left, start[at], theta, rate, exponential, linear, series)
                          + (2 * distance * u + square(distance * sv) - square(u) * time[at]) / (2 * q) - log(q) / 2;
      }
    }
  }
  return (time, height, start, log_density);
}

/** ln density of a response and its time. The arguments are those of paths. */
real log_decision(real longest, real u, real middle, real theta, real omega, real sv, real sz, real st0,
                  int exponential, int linear, vector series) {
  vector[n_paths(sz, st0)] time, height, start, log_density;
  (time, height, start, log_density) = paths(longest, u, middle, theta, omega, sv, sz, st0, exponential, linear, series);
  return log_sum_exp(log_density);
}

/** A rating faster than the motor delay gets a tau of about a millisecond, with no kink on the way. */
real measured_tau(real confidence_rt, real motor_delay) {
  return 0.001 + 0.01 * log1p_exp(100 * (confidence_rt - motor_delay - 0.001));
}
