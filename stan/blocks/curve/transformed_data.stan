// The curve is worked out once for each distinct strength in a pattern, which is called a point.
array[N] int point = zeros_int_array(N);
array[N] int row_at_point;
int n_points = 0;
if (curved) {
  for (n in sort_indices_asc(to_vector(pattern) * (2 * max(abs(s)) + 1) + abs(s))) {
    int last = n_points > 0 ? row_at_point[n_points] : 0;
    if (last == 0 || pattern[n] != pattern[last] || abs(s[n]) != abs(s[last])) {
      n_points += 1;
      row_at_point[n_points] = n;
    }
    point[n] = n_points;
  }
}
array[n_points] int point_pattern = pattern[row_at_point[:n_points]];
vector[n_points] point_strength = abs(s[row_at_point[:n_points]]);
vector[n_points] log_ratio = log(fmax(point_strength ./ typical_strength[row_at_point[:n_points]], 1e-100));
vector[n_points] log_cosh_ratio = log(cosh(log_ratio));
// A strength of 0 stays 0, however the curve bends.
for (i in 1:n_points) {
  if (point_strength[i] == 0) {
    log_ratio[i] = 0;
    log_cosh_ratio[i] = 0;
  }
}
// Where each row's s stands among the points followed by their negatives.
array[N] int s_at;
for (n in 1:(curved * N)) s_at[n] = point[n] + n_points * (s[n] < 0);
