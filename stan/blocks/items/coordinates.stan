vector[G] item_spread = item_spread_unit .* log1p_exp(item_spread_raw);
vector[n_items] item;
if (G > 0) {
  vector[n_items] item_sd = item_spread[item_group];
  vector[n_items] width = inv_sqrt(1 + item_information .* square(item_sd));
  // The data cannot tell what items share from the coefficients. So that part keeps the width of its prior, and the
  // coefficients make up for it.
  vector[n_item_predictors] widening = sqrt(1 + item_mean_information .* square(item_spread))[item_predictor_group];
  vector[n_items] widened = item_raw + item_predictors * ((widening - 1) .* (item_regression * item_raw));
  item = item_sd .* width .* (widened + width .* item_gradient .* item_sd);
  coefficient -= item_shear * (item_regression * item);
  jacobian += sum(log_inv_logit(item_spread_raw)) + sum(log(item_sd .* width)) + sum(log(widening));
}
