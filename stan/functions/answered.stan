// The probability that a diffusion has given a response by some time, as in pystan2dsd/maths/answered.py.

/** For a constant or a linear bound, each image of the density integrates to two normal tails. */
real reached_linear(real limit, real u, real start, real theta, real omega, real sv) {
  real time = fmin(fmax(limit, 1e-9), 14 * square(theta) / (1 + 14 * omega * square(theta)));
  real reach = sqrt(36 * time / (square(theta) * (1 - omega * time)) + 4);
  real distance = fmax(theta - start, 1e-9), total = 0;
  for (j in 0:11) {
    if (2 * j > reach) break;
    real image = j % 2 ? (2 * j + 2) * theta - distance : 2 * j * theta + distance;
    for (side in {-1, 1}) {
      real lead = distance - side * image;
      real log_weight = omega * (square(image - side * theta) - square(start)) / 2 + lead * (u + lead * square(sv) / 2);
      real edge = (side * (u + theta * omega + lead * square(sv)) * time - image) / sqrt(time * (1 + square(sv) * time));
      total += (j % 2 ? -1 : 1) * exp(log_weight + log_lower_tail(edge));
    }
  }
  return total;
}

/** For an exponential bound, the density is summed over the range of log time where it is not negligible. */
real reached_exponential(real limit, real u, real start, real theta, real omega, real sv, vector series) {
  matrix[20, 2] rule = unit_quadrature(20);
  real first = log(square(fmax(theta - start, 1e-9)) / 60), rate = fmax(omega, 1e-9);
  real span = fmax(log(fmin(fmax(limit, 1e-30), log1p(28 * rate * square(theta)) / (2 * rate))) - first, 0), total = 0;
  for (i in 1:20) {
    real log_time = first + span * rule[i, 1];
    total += span * rule[i, 2] * exp(log_time + log_decision(exp(log_time), u, start, theta, omega, sv, 0, 0, 1, 0, series));
  }
  return total;
}

/** Averaged over sz and st0. The arguments are those of paths. */
real reached_by(real longest, real u, real middle, real theta, real omega, real sv, real sz, real st0,
                int exponential, vector series) {
  matrix[sz > 0 ? 12 : 1, 2] starts = unit_quadrature(sz > 0 ? 12 : 1);
  matrix[st0 > 0 ? 14 : 1, 2] times = decision_times(longest, longest, st0);
  real rate = fmin(omega, 40 / square(theta)), total = 0;
  for (i in 1:rows(starts)) {
    for (t in 1:rows(times)) {
      real start = middle + sz * (starts[i, 1] - 0.5);
      total += starts[i, 2] * times[t, 2] * (exponential ? reached_exponential(times[t, 1], u, start, theta, rate, sv, series)
                                                         : reached_linear(times[t, 1], u, start, theta, rate, sv));
    }
  }
  return total;
}
