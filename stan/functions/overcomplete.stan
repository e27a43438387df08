// Equation numbers are those of the overcomplete paper; docs/overcomplete.md gives them.

/** No faster drift could have left a decision as slow as this. */
real ballistic_drift(real theta, real z, real gamma, real time) {
  return theta * (cosh(gamma) + abs(z / theta + sinh(gamma))) / time;
}

/** The paper's mapping of a drift. */
real below_limit(real drift, real limit) {
  return limit * tanh(drift / limit);
}

/**
 * v0, theta, z and omega of the same decisions as a walk with noise SD 1 between symmetric bounds.
 * The transformation of the state (Eq. 8) moves the bounds' midline, so we measure from that line.
 */
tuple(vector, vector, vector, vector) plain_walk(vector v0, vector theta, vector z, vector omega, vector sigma, vector gamma) {
  vector[rows(v0)] midline = -theta .* sinh(gamma);
  vector[rows(v0)] half = theta .* cosh(gamma) ./ sigma;
  return ((v0 + omega .* midline) ./ sigma, half, (z - midline) ./ sigma, fmin(omega, 40 * inv_square(half)));
}

/** Eq. 9 solved for eta, which is legal at zero drift. k to omega are a plain walk's, by pattern. */
vector implied_eta(vector time, array[] int pattern, vector s, vector r, vector k, vector v0, vector theta, vector z,
                   vector omega, int exponential, int linear) {
  vector[rows(time)] height = theta[pattern];
  if (exponential) height = height .* exp(-omega[pattern] .* time);
  if (linear) height = height .* fmax(1 - omega[pattern] .* time, 0);
  return (r .* height - z[pattern] - (v0[pattern] + k[pattern] .* s) .* time) ./ sqrt(time);
}

/**
 * The barrier prior: each row's non-decision time, and the log weight that makes raw's standard normal
 * density into that of the residual.
 *
 * The residual is -sd * raw, except that the decision time bends away from 0 over the range `reach` in
 * which a first passage is too unlikely. So raw stays near a standard normal on the fastest trials too.
 */
tuple(vector, vector) barrier_delay(vector raw, array[] int pattern, vector r, vector rt, vector theta, vector z,
                                    vector t0, vector sd) {
  array[rows(raw)] int pattern_and_side;
  for (n in 1:rows(raw)) pattern_and_side[n] = pattern[n] + rows(sd) * (r[n] > 0);
  vector[2 * rows(sd)] sd_by_side = append_row(sd, sd);
  vector[2 * rows(sd)] reach = cbrt(square(append_row(theta + z, theta - z) .* sd_by_side));
  vector[rows(raw)] reach_in_sds = (reach ./ sd_by_side)[pattern_and_side];
  vector[rows(raw)] bend = log1p_exp((t0[pattern] - rt) ./ reach[pattern_and_side] - raw ./ reach_in_sds);
  vector[rows(raw)] lift = reach_in_sds .* bend;
  vector[rows(raw)] early = raw + lift;
  return (t0[pattern] - sd[pattern] .* early, -0.5 * lift .* (raw + early) - bend);
}

/** Eqs. 11 and 12: the mean and SD of a standard normal's upper tail, which holds this share. */
tuple(real, real) tail_moments(real share) {
  if (share == 1) return (0.0, 1.0);
  real edge = inv_Phi(1 - share);
  real centre = exp(std_normal_lpdf(edge)) / share;
  return (centre, sqrt(1 + edge * centre - square(centre)));
}

/** Eq. 14. */
vector with_moments(vector dummy, real centre, real spread) {
  vector[rows(dummy)] centred = dummy - mean(dummy);
  return centre + centred * (spread / sqrt(dot_self(centred) / rows(dummy)));
}

/**
 * The moments prior for one person's correct trials, or their errors: eta toward the choice, and the log
 * density of raw. share is the part of that person's trials that these are.
 */
tuple(vector, real) moments_eta(vector raw, vector implied, real slack, real share) {
  real centre, spread;
  (centre, spread) = tail_moments(share);
  // The dummy variables are standard normal. They are sampled around where Eq. 10 puts them.
  real width = slack / hypot(slack, spread);
  vector[rows(raw)] dummy = (implied - centre) * ((1 - square(width)) / spread) + width * raw;
  // Among very few trials Eq. 14 is undefined or too abrupt to sample, and Eq. 13 takes its place.
  vector[rows(raw)] eta = rows(raw) < 8 ? centre + spread * dummy : with_moments(dummy, centre, spread);
  return (eta, rows(raw) * log(width / slack) - (dot_self(dummy) + dot_self(eta - implied) / square(slack)) / 2);
}

/** eta and the log density, from moments_eta for every class. Class i has the rows by_class[class_start[i]:class_start[i + 1] - 1]. */
tuple(vector, real) moments_prior(vector raw, vector implied, vector r, vector slack, array[] int by_class,
                                  array[] int class_start, vector class_share) {
  vector[rows(raw)] eta;
  real log_density = 0;
  for (i in 1:rows(class_share)) {
    if (class_share[i] == 0) continue;
    array[class_start[i + 1] - class_start[i]] int own = by_class[class_start[i]:class_start[i + 1] - 1];
    vector[size(own)] toward_choice;
    real own_log_density;
    (toward_choice, own_log_density) = moments_eta(raw[own], r[own] .* implied[own], slack[own[1]], class_share[i]);
    eta[own] = r[own] .* toward_choice;
    log_density += own_log_density;
  }
  return (eta, log_density);
}
