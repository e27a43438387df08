// Adds what omissions and events contribute, from the model's term_probability and contaminant_share.
if (has_unanswered) {
  vector[C] omission = by_pattern(linear, link, omission_column, omission_fixed);
  vector[n_events] own = event_base;
  for (t in 1:n_terms) own[term_event[t]] += term_sign[t] * term_probability[t];
  vector[n_events] mixed = own + contaminant_share[event_pattern] .* (event_if_contaminant - own);
  vector[n_events] event = (1 - truncated) * omission[event_pattern] + (1 - omission[event_pattern]) .* mixed;
  vector[n_events] weighted = (1 - 2 * truncated) * event_count .* log(fmax(event, 1e-12));
  unanswered = answered_count .* log1m(omission);
  for (m in 1:n_events) unanswered[event_pattern[m]] += weighted[m];
}
