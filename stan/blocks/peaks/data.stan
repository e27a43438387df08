// A cluster of fast trials may be decisions or contaminants, so a person's posterior can have several peaks
// along a delay, and NUTS cannot cross between them. Such a person's patterns and rows are repeated for each
// peak, after everyone else's, with the jump in linear_base. The sampler stays at the highest peak, and adds up the
// densities that are a jump away from it. A draw from the posterior is its draw plus one of the person's jumps, chosen
// with probabilities softmax(peak_log_density). docs/sampler.md derives this. With n_peaks = 0, the rest can be left out.
int<lower=0> n_peaks;
array[n_peaks] int<lower=1, upper=N> peak_first_row;  // one person's peaks are adjacent
matrix[n_peaks, K] coefficient_jump;  // 0 unless there is only one participant
matrix[n_peaks, Q] deviation_jump;
// Each time that the model explains has a delay: the sum of these columns' parameters.
int<lower=0> n_times;
int<lower=0> n_delays;
array[n_delays] int<lower=1, upper=P> delay_column;
array[n_delays] int<lower=1, upper=n_times> delay_of;
// Each peak counts the delays in its own basin, so that none is counted twice.
matrix[n_peaks, n_times] basin_low;
matrix[n_peaks, n_times] basin_high;
matrix<lower=0>[n_peaks, n_times] basin_blur;  // of the edges; the same for all of a person's peaks
