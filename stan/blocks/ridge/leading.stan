// along takes the model's ridge features, and then the leading parameters on their link scales.
matrix[J, 2 * n_leading] along;
matrix[J, n_leading] leading;
for (i in 1:n_leading) {
  along[:, n_leading + i] = coefficient[leading_coefficient[ridge, i]] + deviation[:, leading_deviation[ridge, i]];
  leading[:, i] = inverse_link(leading_link[ridge, i], along[:, n_leading + i]);
}
