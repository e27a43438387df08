vector[K] coefficient_raw;
vector[Q] spread_raw;
array[n_blocks] cholesky_factor_corr[block_size] correlation_root;
matrix[J, Q] deviation_raw;
vector[G] item_spread_raw;
vector[n_items] item_raw;
