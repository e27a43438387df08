coefficient ~ normal(prior_mean, prior_sd);
spread ~ normal(0, spread_prior_sd);
for (b in 1:n_blocks) correlation_root[b] ~ lkj_corr_cholesky(lkj_shape);
if (Q > 0) {
  matrix[Q, Q] root = population_root(spread, correlation_root, block_member);
  target += -sum(chol2inv(root) .* crossprod(deviation)) / 2 - J * sum(log(diagonal(root)));
}
if (G > 0) {
  item_spread ~ normal(0, item_spread_prior_sd);
  target += -dot_self(item ./ item_spread[item_group]) / 2 - sum(log(item_spread)[item_group]);
}
