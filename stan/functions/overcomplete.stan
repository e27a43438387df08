// Equation numbers are those of the overcomplete paper; docs/overcomplete.md gives them.

/**
 * The paper's mappings of t0 and the drift, which keep them short of the fastest rt and the ballistic limit.
 * p is as in overcomplete.stan, with the bounds made symmetric. fastest and strongest are by cell.
 */
array[] vector within_limits(array[] vector p, array[] int link, vector fastest, vector strongest) {
  array[size(p)] vector[rows(fastest)] mapped = p;
  if (link[5] > 0) mapped[5] = p[5] .* fastest;
  vector[rows(fastest)] limit = (p[3] + abs(link[4] > 0 ? p[3] .* p[4] : p[4])) ./ (fastest - mapped[5]);
  if (link[1] > 0) mapped[1] = limit ./ strongest .* tanh(p[1] .* strongest ./ limit);
  if (link[2] > 0) mapped[2] = limit .* tanh(p[2] ./ limit);
  return mapped;
}

/**
 * The same decisions as a walk between symmetric bounds, ready for decision_parameters.
 * The transformation of the state (Eq. 8) moves the bounds' midline, so we measure from that line.
 */
array[] vector plain_walk(array[] vector p, array[] int link, int moments, vector fastest, vector strongest) {
  array[size(p)] vector[rows(fastest)] walk = p;
  vector[rows(fastest)] midline = -p[3] .* sinh(p[14]);
  walk[3] = p[3] .* cosh(p[14]);
  if (link[4] == 0) walk[4] -= midline;
  if (moments) walk = within_limits(walk, link, fastest, strongest);
  walk[2] += p[7] .* midline;
  return walk;
}

/** Eq. 9 solved for eta, which is legal at zero drift. decision is from decision_parameters; the rest is by row. */
vector implied_eta(vector time, vector s, vector r, array[] int cell, array[] vector decision, int bound) {
  vector[rows(time)] height = decision[3, cell];
  if (bound == 1) height = height .* exp(-decision[6, cell] .* time);
  if (bound == 2) height = height .* fmax(1 - decision[6, cell] .* time, 0);
  return (r .* height - decision[4, cell] - (decision[2, cell] + decision[1, cell] .* s) .* time) ./ sqrt(time);
}

/**
 * The barrier prior: each row's non-decision time, and the log weight that makes raw's standard normal
 * density into that of the residual.
 *
 * The residual is -sd * raw, except that the decision time bends away from 0 over the range `reach` in
 * which a first passage is too unlikely. So raw stays near a standard normal on the fastest trials too.
 */
tuple(vector, vector) barrier_delay(vector raw, vector rt, array[] int cell, array[] int cell_and_side,
                                    array[] vector decision, vector t0, vector sd) {
  vector[2 * rows(sd)] sd_by_side = append_row(sd, sd);
  vector[2 * rows(sd)] reach = cbrt(square(append_row(decision[3] + decision[4], decision[3] - decision[4]) .* sd_by_side));
  vector[rows(raw)] reach_in_sds = (reach ./ sd_by_side)[cell_and_side];
  vector[rows(raw)] bend = log1p_exp((t0[cell] - rt) ./ reach[cell_and_side] - raw ./ reach_in_sds);
  vector[rows(raw)] lift = reach_in_sds .* bend;
  vector[rows(raw)] early = raw + lift;
  return (t0[cell] - sd[cell] .* early, -0.5 * lift .* (raw + early) - bend);
}

/** Eqs. 11 and 12: the mean and SD of a standard normal's upper tail, which holds this share. */
vector tail_moments(real share) {
  if (share == 1) return [0, 1]';
  real edge = inv_Phi(1 - share);
  real centre = exp(std_normal_lpdf(edge)) / share;
  return [centre, sqrt(1 + edge * centre - square(centre))]';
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
tuple(vector, real) moments_eta(vector raw, vector implied, real slack, data real share) {
  vector[2] wanted = tail_moments(share);
  // The dummy variables are standard normal. They are sampled around where Eq. 10 puts them.
  real width = slack / hypot(slack, wanted[2]);
  vector[rows(raw)] dummy = (implied - wanted[1]) * ((1 - square(width)) / wanted[2]) + width * raw;
  // Among very few trials Eq. 14 is undefined or too abrupt to sample, and Eq. 13 takes its place.
  vector[rows(raw)] eta = rows(raw) < 8 ? wanted[1] + wanted[2] * dummy : with_moments(dummy, wanted[1], wanted[2]);
  return (eta, rows(raw) * log(width / slack) - (dot_self(dummy) + dot_self(eta - implied) / square(slack)) / 2);
}

/** moments_eta for every class. Class i has the rows by_class[class_start[i]:class_start[i + 1] - 1]. */
tuple(vector, real) moments_prior(vector raw, vector implied, vector r, vector slack, array[] int by_class,
                                  array[] int class_start, data vector class_share) {
  vector[rows(raw)] eta;
  real log_density = 0;
  for (i in 1:rows(class_share)) {
    if (class_share[i] == 0) continue;
    array[class_start[i + 1] - class_start[i]] int own = by_class[class_start[i]:class_start[i + 1] - 1];
    tuple(vector[size(own)], real) drawn = moments_eta(raw[own], r[own] .* implied[own], slack[own[1]], class_share[i]);
    eta[own] = r[own] .* drawn.1;
    log_density += drawn.2;
  }
  return (eta, log_density);
}
