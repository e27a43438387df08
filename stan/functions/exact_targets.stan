// The moment-enforcing prior with exact targets. pystan2dsd/models/exact_targets.py explains the constants.
// theta, z and omega are a plain walk's, by pattern, and u is each row's drift toward its response.

/** The first and the last decision time that matter, for drifts whose sizes lie from weakest to strongest. */
tuple(real, real) time_range(real weakest, real strongest, real start, real theta, real omega, int exponential, int linear) {
  real distance = theta - start;
  real first = square(2 * distance / (5 + sqrt(25 + 4 * distance * (strongest + theta * omega))));
  real last = (25 + 4 * theta * weakest) / (square(weakest) + square(pi() / (2 * theta)));
  real closed = (10 + theta * strongest) * square(theta);
  if (exponential) last = fmin(last, log1p(2 * fmax(omega, 1e-9) * closed) / (2 * fmax(omega, 1e-9)));
  if (linear) last = fmin(last, closed / (1 + omega * closed));
  return (first, last);
}

/**
 * Each row's probability of its response in the time allowed, and given that response, the mean and the variance of
 * eta toward it and the mean decision time.
 * Group g has the rows by_group[group_start[g]:group_start[g + 1] - 1], which share their nodes and driftless density.
 */
array[] vector exact_targets(vector u, array[] int pattern, vector r, vector theta, vector z, vector t0, vector omega,
                             int exponential, int linear, data vector series, array[] int by_group,
                             array[] int group_start, vector group_deadline, real earliest, vector unit_node,
                             vector unit_weight) {
  int n_groups = rows(group_deadline), n_nodes = rows(unit_node);
  array[n_groups] int leader = by_group[group_start[:n_groups]];
  array[n_nodes * n_groups] int of_node;
  matrix[n_nodes, n_groups] time, start;
  vector[n_groups] span;
  for (g in 1:n_groups) {
    int i = pattern[leader[g]];
    vector[group_start[g + 1] - group_start[g]] speed = abs(u[by_group[group_start[g]:group_start[g + 1] - 1]]);
    real first, last;
    (first, last) = time_range(min(speed), max(speed), r[leader[g]] * z[i], theta[i], omega[i], exponential, linear);
    first = fmax(first, earliest - t0[i]);
    span[g] = log(fmax(fmin(last, group_deadline[g] - t0[i]) / first, 1.1));
    time[:, g] = first * exp(span[g] * unit_node);
    start[:, g] = rep_vector(r[leader[g]] * z[i], n_nodes);
    of_node[((g - 1) * n_nodes + 1):(g * n_nodes)] = rep_array(i, n_nodes);
  }
  vector[n_nodes * n_groups] at = to_vector(time), root = sqrt(at);
  vector[n_nodes * n_groups] distance = bound_at(at, theta[of_node], omega[of_node], exponential, linear) - to_vector(start);
  vector[n_nodes * n_groups] mass = to_vector(unit_weight * span') .* at
      .* exp(log_driftless_each(at, to_vector(start), theta[of_node], omega[of_node], exponential, linear, series));

  // The drift multiplies a node's mass by exp(u * distance - u^2 * time / 2), and eta there is scaled - u * root.
  vector[n_nodes * n_groups] scaled = distance ./ root;
  matrix[2, n_nodes * n_groups] exponent = [distance', -0.5 * at'];
  matrix[n_nodes * n_groups, 6] terms = [mass', (mass .* scaled)', (mass .* root)', (mass .* square(scaled))',
                                         (-2 * mass .* distance)', (mass .* at)']';
  matrix[rows(u), 2] powers = append_col(u, square(u));
  matrix[rows(u), 6] total;
  for (g in 1:n_groups) {
    array[group_start[g + 1] - group_start[g]] int own = by_group[group_start[g]:group_start[g + 1] - 1];
    int from = (g - 1) * n_nodes + 1, to = g * n_nodes;
    total[own] = exp_between(powers[own], exponent[:, from:to], terms[from:to]);
  }
  vector[rows(u)] centre = (total[:, 2] - u .* total[:, 3]) ./ total[:, 1];
  vector[rows(u)] mean_time = total[:, 6] ./ total[:, 1];
  vector[rows(u)] mean_square = (total[:, 4] + u .* total[:, 5]) ./ total[:, 1] + powers[:, 2] .* mean_time;
  return {total[:, 1], centre, mean_square - square(centre), mean_time};
}

/** A local matrix would be differentiated like a parameter, and an argument stays data. */
row_vector class_sums(vector x, vector weight, matrix basis) {
  return x' * diag_pre_multiply(weight, basis);
}

/**
 * The log weight that holds, in each of one person's classes, the standardised perturbations to a mean of 0 and an SD
 * of 1, and `late` to a mean of 0.
 */
real person_moments(vector standard, vector late, vector decided, matrix whitening, matrix basis) {
  vector[rows(standard)] excess = square(standard) - 1;
  // This makes their sum twice the excess of the SD, whose sampling error is nearer normal than a variance's.
  real to_sd = 2 / (1 + sqrt(1 + dot_product(decided, excess) / (sum(decided) + 1)));
  return -(dot_self(standard' * basis)
           + dot_self(class_sums(standard, whitening[:, 1], basis) + to_sd * class_sums(excess, whitening[:, 2], basis))
           + dot_self(class_sums(standard, whitening[:, 3], basis) + to_sd * class_sums(excess, whitening[:, 4], basis)
                      + class_sums(late, whitening[:, 5], basis))) / 2;
}

/** Person j has the rows from person_start[j] to person_start[j + 1] - 1. */
real moments_enforced(vector standard, vector late, vector decided, matrix whitening, matrix self_gradient,
                      matrix class_basis, array[] int person_start) {
  real total = dot_product(self_gradient[:, 1], standard) + dot_product(self_gradient[:, 2], late);
  for (j in 1:(size(person_start) - 1)) {
    int from = person_start[j], to = person_start[j + 1] - 1;
    total += person_moments(standard[from:to], late[from:to], decided[from:to], whitening[from:to], class_basis[from:to]);
  }
  return total;
}
