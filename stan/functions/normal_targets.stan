// The overcomplete paper's own moment-enforcing prior and mappings. Equation numbers are its.

/** No faster drift could have left a decision as slow as this. */
real ballistic_drift(real theta, real z, real gamma, real time) {
  return theta * (cosh(gamma) + abs(z / theta + sinh(gamma))) / time;
}

/** The paper's mapping of a drift. */
real below_limit(real drift, real limit) {
  return limit * tanh(drift / limit);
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
tuple(vector, real) class_eta(vector raw, vector implied, real slack, real share) {
  real centre, spread;
  (centre, spread) = tail_moments(share);
  // The dummy variables are standard normal. They are sampled around where Eq. 10 puts them.
  real width = slack / hypot(slack, spread);
  vector[rows(raw)] dummy = (implied - centre) * ((1 - square(width)) / spread) + width * raw;
  // Among very few trials Eq. 14 is undefined or too abrupt to sample, and Eq. 13 takes its place.
  vector[rows(raw)] eta = rows(raw) < 8 ? centre + spread * dummy : with_moments(dummy, centre, spread);
  return (eta, rows(raw) * log(width / slack) - (dot_self(dummy) + dot_self(eta - implied) / square(slack)) / 2);
}

/** eta and the log density, from class_eta for every class. Class i has the rows by_class[class_start[i]:class_start[i + 1] - 1]. */
tuple(vector, real) normal_targets_prior(vector raw, vector implied, vector r, vector slack, array[] int by_class,
                                         array[] int class_start, vector class_share) {
  vector[rows(raw)] eta;
  real log_density = 0;
  for (i in 1:rows(class_share)) {
    if (class_share[i] == 0) continue;
    array[class_start[i + 1] - class_start[i]] int own = by_class[class_start[i]:class_start[i + 1] - 1];
    vector[size(own)] toward_choice;
    real own_log_density;
    (toward_choice, own_log_density) = class_eta(raw[own], implied[own], slack[own[1]], class_share[i]);
    eta[own] = r[own] .* toward_choice;
    log_density += own_log_density;
  }
  return (eta, log_density);
}
