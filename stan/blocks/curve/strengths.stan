// gain multiplies the sensitivity at each point. bent is each point's strength times that, and then the negatives.
vector[n_points] gain;
vector[2 * n_points] bent;
if (curved) {
  vector[C] bend = by_pattern(linear, link, bend_column, bend_fixed);
  vector[C] bend_saturation = by_pattern(linear, link, bend_saturation_column, bend_saturation_fixed);
  gain = exp(bend[point_pattern] .* log_ratio - bend_saturation[point_pattern] .* log_cosh_ratio);
  vector[n_points] positive = point_strength .* gain;
  bent = append_row(positive, -positive);
}
