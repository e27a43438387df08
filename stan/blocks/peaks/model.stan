for (i in 1:n_with_peaks) target += log_sum_exp(peak_log_density[first_peak[i]:(first_peak[i + 1] - 1)]);
