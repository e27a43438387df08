matrix[C, P] linear = linear_predictor(x, incidence, linear_base, owner, varying, coefficient, deviation);
for (g in 1:G) {
  vector[C] of_item = append_row(item, 0)[item_of[g]];
  for (p in 1:P) if (item_incidence[g, p] > 0) linear[:, p] = linear[:, p] + of_item;
}
