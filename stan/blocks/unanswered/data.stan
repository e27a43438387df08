// An event is what is known of a trial without a time, such as "no response by the deadline". With `truncated`,
// it is that a trial's time lay in the range that was kept. A row without a time has a count of 0.
int<lower=0, upper=1> truncated;
int<lower=0> n_events;
array[n_events] int<lower=1, upper=N> event_row;  // a row with the event's stimulus and pattern
vector<lower=0>[n_events] event_count;
vector<lower=0>[n_events] event_if_contaminant;  // its probability for a contaminant
// Otherwise its probability is its base, plus its terms: sign * P(this response, by this time).
vector<lower=0, upper=1>[n_events] event_base;
int<lower=0> n_terms;
array[n_terms] int<lower=1, upper=n_events> term_event;
vector[n_terms] term_sign;
vector[n_terms] term_r;
vector<lower=0>[n_terms] term_rt;
// A model without a function for that probability has its density integrated over these shares of the time.
int<lower=0> n_time_nodes;
vector<lower=0, upper=1>[n_time_nodes] time_node;
vector<lower=0>[n_time_nodes] time_weight;
int<lower=0, upper=P> omission_column;
real omission_fixed;
