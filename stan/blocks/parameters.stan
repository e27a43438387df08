vector[K] coefficient_raw;
vector[Q] spread_raw;
cholesky_factor_corr[lkj_shape > 0 ? Q : 1] correlation_root;
matrix[J, Q] deviation_raw;
