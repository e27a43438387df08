// Stan's own seven-parameter density, at its default precision, in our notation.
data {
  int<lower=1> N;
  vector[N] stimulus;
  vector[N] response;  // -1 or 1
  vector[N] rt;
}
parameters {
  // Unconstrained, because the program is only evaluated, at one valid point.
  real k, theta, z, t0, sv, sz, st0;
}
model {
  for (n in 1:N) {
    target += wiener_lpdf(rt[n] | 2 * theta, t0, (theta + response[n] * z) / (2 * theta),
                          response[n] * k * stimulus[n], sv, sz / (2 * theta), st0);
  }
}
