/** Criteria that were sampled as (g - centre) / unit, in natural units. Fixed ones are natural already. */
matrix natural_criteria(matrix cuts, int sampled, vector centre, vector unit) {
  return sampled ? rep_matrix(centre, cols(cuts)) + diag_pre_multiply(unit, cuts) : cuts;
}

/** All cells' criteria, then the two ends of the scale: the vector that below and above index. */
vector with_ends(matrix g, real lowest) {
  return append_row(to_vector(g), [lowest, 1e10]');
}
