// Each cell's slots on their link scales.
matrix[C, P] linear = x * diag_pre_multiply(coefficient, x_feeds);
if (Q > 0) linear += (z .* deviation[owner]) * z_feeds;
