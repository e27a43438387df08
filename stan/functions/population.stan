/** The Cholesky factor of the deviations' covariance. */
matrix population_root(vector spread, matrix correlation_root, real lkj_shape) {
  return lkj_shape > 0 ? diag_pre_multiply(spread, correlation_root) : diag_matrix(spread);
}
