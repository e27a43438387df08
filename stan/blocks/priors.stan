coefficient ~ normal(prior_mean, prior_sd);
spread ~ normal(0, spread_prior_sd);
if (lkj_shape > 0) correlation_root ~ lkj_corr_cholesky(lkj_shape);
target += population_log_density;
