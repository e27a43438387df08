// Models in which one sample x ~ Normal(mu, 1) makes the choice. lead is r * (mu - c), the mean of r * (x - c).

/** meta-d': the choice, then a second sample that is truncated to the chosen side. */
real meta_d_sum(data vector count, vector lead, vector second_lead, vector low, vector high) {
  int N = rows(count);
  // Further out nothing changes, but the last two sums would grow until rounding swallowed the other rows.
  vector[N] held = fmin(fmax(second_lead, -300), 300);
  return interval_sum(count, lead, zeros_vector(N), rep_vector(1e10, N))
         + interval_sum(count, held, low, high)
         - interval_sum(count, held, zeros_vector(N), rep_vector(1e10, N));
}

// A readout is a confidence variable y that is jointly normal with r * x. Each returns, by cell:
// the weights of r * mu, abs(mu) and r * c in y's mean; y's variance; and its covariance with r * x.

array[] vector gn_readout(vector noise) {
  vector[rows(noise)] one = ones_vector(rows(noise));
  return {one, 0 * one, -one, 1 + square(noise), one};
}

array[] vector pda_readout(vector b) {
  vector[rows(b)] one = ones_vector(rows(b));
  return {1 + b, 0 * one, -one, 1 + b, one};
}

array[] vector wev_readout(vector w, vector noise) {
  return {1 - w, 2 * w, -ones_vector(rows(w)), square(1 - w) + square(noise), 1 - w};
}

array[] vector pe_readout(int C) {
  vector[C] half = rep_vector(0.5, C);
  return {half, half, 0 * half, half, half};
}

/** What the other parameters follow linearly: of log noise for logn, and of logit w and log noise for wev. */
array[] vector ridge_features(array[] vector leading) {
  if (size(leading) == 1) return {hypot(1, exp(leading[1]))};
  vector[rows(leading[1])] w = inv_logit(leading[1]);
  vector[rows(w)] sd = hypot(1 - w, exp(leading[2]));
  return {w ./ sd, (1 - w) ./ sd};
}
