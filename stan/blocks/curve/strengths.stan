// Defines bent: each point's strength as the curve bends it, and then the negatives of those.
vector[2 * n_points] bent;
if (curved) {
  vector[n_points] positive = point_strength .* exp(bends[1, point_cell] .* log_ratio
                                                    - bends[2, point_cell] .* log_cosh_ratio);
  bent = append_row(positive, -positive);
}
