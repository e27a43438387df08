matrix[C, P] linear = x * diag_pre_multiply(coefficient, incidence);
if (Q > 0) linear += (x_varying .* deviation[owner]) * varying_incidence;
