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
int<lower=0> n_delays;
array[n_delays] int<lower=1, upper=P> delay_column;
array[n_delays] int<lower=1> delay_of;
// A peak counts only what lies in its basins, so that nothing is counted twice. A basin is a range of one time's mean
// delay over some of the peak's patterns. Basin b's are in basin_pattern, from basin_start[b] to basin_start[b + 1] - 1.
int<lower=0> n_basins;
array[n_basins] int<lower=1, upper=n_peaks> basin_peak;
array[n_basins] int<lower=1> basin_time;
array[n_basins + 1] int<lower=1> basin_start;
array[basin_start[n_basins + 1] - 1] int<lower=1, upper=C> basin_pattern;
vector[n_basins] basin_low;
vector[n_basins] basin_high;
vector<lower=0>[n_basins] basin_blur;  // of the edges; the same for basins that border on each other
