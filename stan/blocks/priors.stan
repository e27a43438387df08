coefficient ~ normal(prior_mean, prior_sd);
spread ~ normal(0, spread_prior_sd);
if (lkj_shape > 0) correlation_root ~ lkj_corr_cholesky(lkj_shape);
if (Q > 0) {
  matrix[Q, Q] root = population_root(spread, correlation_root, lkj_shape);
  target += -sum(chol2inv(root) .* crossprod(deviation)) / 2 - J * sum(log(diagonal(root)));
}
