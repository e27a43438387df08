/**
 * The decision argument of diffusion_sum, in units of the noise.
 *
 * p starts with k, v0, theta, z, t0, contaminant, omega, sigma, sv, sz and st0. Unless they are held, sz is
 * a share of the distance between the bounds and z a share of the room that is left.
 */
array[] vector decision_parameters(array[] vector p, array[] int link) {
  vector[rows(p[1])] sz = link[10] > 0 ? 2 * p[3] .* p[10] : p[10];
  vector[rows(p[1])] z = link[4] > 0 ? (p[3] - sz / 2) .* p[4] : p[4];
  array[9] vector[rows(p[1])] decision = {p[1], p[2], p[3], z, p[6], p[7], p[9], sz, p[11]};
  if (link[8] > 0 || p[8, 1] != 1) {
    for (i in {1, 2, 3, 4, 7, 8}) decision[i] = decision[i] ./ p[8];
  }
  // The fastest collapse that collapse_series.json covers.
  if (link[7] > 0 || p[7, 1] > 0) decision[6] = fmin(decision[6], 40 * inv_square(decision[3]));
  return decision;
}

/** A contaminant has any response and rating, and a time with this one heavy-tailed density. */
vector contaminant_density(vector rt, array[] int rating, int L) {
  vector[rows(rt)] density = inv_square(1 + rt) / 2;
  for (n in 1:rows(rt)) {
    if (rating[n] > 0) density[n] /= L;
  }
  return density;
}
