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

/** Static 2DSD with theta = 1. p holds k, v0, z and tau for each cell. */
real two_stage_sum(data vector count, vector s, data vector r, array[] int cell, array[] vector p,
                   vector low, vector high) {
  real total = 0;
  for (n in 1:rows(count)) {
    int c = cell[n];
    real u = r[n] * (p[2, c] + p[1, c] * s[n]);
    real tau = p[4, c];
    real mean = 1 + u * tau;
    total += count[n] * (log_choice(u, r[n] * p[3, c])
                         + log_interval((low[n] - mean) / sqrt(tau), (high[n] - mean) / sqrt(tau)));
  }
  return total;
}
