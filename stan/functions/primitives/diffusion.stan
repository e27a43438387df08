/** ln density of a response and rating, given the start and decision time. Arguments are as in diffusion_sum. */
real log_path(real time, real start, real u, array[] real decision, array[] real rating, array[] real visibility,
              int bound, data vector series) {
  real theta = decision[3];
  real omega = decision[6];
  real sv2 = square(decision[7]);
  if (time <= 1e-9 || abs(start) >= theta || (bound == 2 && omega * time >= 1 - 1e-9)) return -1e100;
  real height = theta * share_left(bound, omega, time);
  real distance = height - start;
  real q = 1 + sv2 * time;
  real density = log_driftless(bound, theta, omega, start, time, series)
                 + (2 * distance * u + square(distance) * sv2 - square(u) * time) / (2 * q) - log(q) / 2;
  if (size(rating) == 0) return density;

  real tau = rating[1];
  real mean = height + tau * (u + sv2 * distance) / q;
  real variance = tau + square(tau) * sv2 / q;
  real stretch = 1;
  if (size(visibility) > 0) {
    real w = visibility[1];
    real total = time + tau;
    mean = (1 - w) * (mean - start) + w * abs(u) * total;
    variance = square(1 - w) * variance + square(w) * total * (square(visibility[2]) + square(visibility[3]) * total);
    stretch = total ^ visibility[4];
  }
  return density + log_interval((rating[2] * stretch - mean) / sqrt(variance), (rating[3] * stretch - mean) / sqrt(variance));
}

/**
 * The diffusion model with noise SD 1, averaged over sz and st0 and mixed with contaminants.
 *
 * observed    by row: rt, r, and the density of a contaminant
 * s           by row: the signed strength
 * delay       by row: the part of rt that is not decision time, at its shortest
 * log_weight  by row: added to the log density of the diffusion, before mixing
 * decision    by cell: k, v0, theta, z, contaminant, omega, sv, sz, st0
 * rating      by row: tau, low, high; or empty
 * visibility  by cell: w, svis, sigvis, time_penalty; or empty
 */
real diffusion_sum(data vector count, data array[] vector observed, vector s, vector delay, vector log_weight,
                   array[] int cell, array[] vector decision, array[] vector rating, array[] vector visibility,
                   int bound, data vector collapse_series) {
  real total = 0;
  for (n in 1:rows(count)) {
    array[9] real p = decision[:, cell[n]];
    real r = observed[2, n];
    real u = r * (p[2] + p[1] * s[n]);
    real longest = observed[1, n] - delay[n];
    matrix[p[8] > 0 ? 12 : 1, 2] starts = unit_quadrature(p[8] > 0 ? 12 : 1);
    matrix[p[9] > 0 ? 14 : 1, 2] times = [[longest, 1]][rep_array(1, p[9] > 0 ? 14 : 1)];
    if (p[9] > 0) {
      // Nodes are even in the fourth root of time, which puts them on the density's steep rise.
      real last = bound == 2 && p[6] * longest > 1 ? 1 / p[6] : longest;
      real from = fmax(longest - p[9], 1e-12) ^ 0.25;
      real span = fmax(fmax(last, 1e-12) ^ 0.25 - from, 1e-50);
      vector[14] root = from + span * unit_quadrature(14)[:, 1];
      times = append_col(root ^ 4, 4 * span / p[9] * root ^ 3 .* unit_quadrature(14)[:, 2]);
    }
    matrix[rows(starts), rows(times)] term;
    for (i in 1:rows(starts)) {
      for (t in 1:rows(times)) {
        term[i, t] = log(starts[i, 2] * times[t, 2])
                     + log_path(times[t, 1], r * p[4] + p[8] * (starts[i, 1] - 0.5), u, p, rating[:, n],
                                visibility[:, cell[n]], bound, collapse_series);
      }
    }
    real density = log_sum_exp(term) + log_weight[n];
    total += count[n] * (p[5] > 0 ? log_mix(p[5], log(observed[3, n]), density) : density);
  }
  return total;
}
