matrix[J, Q] follow = diag_pre_multiply(along[:, 1] - ridge_centre[ridge, 1], ridge_slope[ridge, 1]);
for (i in 2:cols(along)) follow += diag_pre_multiply(along[:, i] - ridge_centre[ridge, i], ridge_slope[ridge, i]);
// A spread near 0 leaves no room to follow.
deviation += diag_post_multiply(follow, tanh(4 * spread ./ spread_unit));
