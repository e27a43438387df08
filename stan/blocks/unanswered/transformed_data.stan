array[n_events] int event_pattern = pattern[event_row];
array[n_terms] int term_row = event_row[term_event];
int has_unanswered = n_events > 0 || omission_column > 0 || omission_fixed > 0;
vector[C] answered_count = zeros_vector(C);
for (n in 1:N) answered_count[pattern[n]] += count[n];
