// The built-in models' likelihoods, several rows at a time.
#include "kernels.h"

#if __has_include(<malloc.h>)
#include <malloc.h>
#endif

#include "deviations.hpp"
#include "diffusion.hpp"
#include "normal.hpp"
#include "rows.hpp"

// Differences of probabilities are exact to about 1e-15, so smaller ones are not resolved.
constexpr double SMALLEST_PROBABILITY = 1e-13;

#ifdef __GLIBC__
// Otherwise a chain hands its memory back after every gradient, and spends a sixth of its time on that.
[[maybe_unused]] static const int keeps_memory = mallopt(M_MMAP_THRESHOLD, 1 << 25) + mallopt(M_TRIM_THRESHOLD, 1 << 25);
#endif

void kernels::use_threads(int count) { n_threads = count; }

double kernels::two_stage(const Rows& rows) {
  return sum_over(rows, [](const Num* x) {
    const Num &s = x[0], &r = x[1], &k = x[2], &v0 = x[3], &z = x[4], &tau = x[5], &low = x[6], &high = x[7];
    Num u = r * (v0 + k * s), speed = abs(u), lead = r * z + 1;
    Num choice = log(0.5 * lead * exprel(-2 * speed * lead) / exprel(-4 * speed)) + (u - speed) * (2 - lead);
    Num mean = u * tau + 1, precision = 1 / sqrt(tau);
    return choice + log_interval((low - mean) * precision, (high - mean) * precision);
  });
}

double kernels::interval(const Rows& rows) {
  return sum_over(rows, [](const Num* x) {
    const Num &mean = x[0], &low = x[1], &high = x[2];
    return log_interval(low - mean, high - mean);
  });
}

double kernels::bivariate(const Rows& rows) {
  return sum_over(rows, [](const Num* x) {
    const Num &lead = x[0], &mean = x[1], &sd = x[2], &rho = x[3], &low = x[4], &high = x[5];
    Num edge = -1 * lead;
    Num mass = upper_quadrant(edge, (low - mean) / sd, rho) - upper_quadrant(edge, (high - mean) / sd, rho);
    return log(at_least(mass, SMALLEST_PROBABILITY));
  });
}

double kernels::lognormal(const Rows& rows) {
  return sum_over(rows, [](const Num* x) {
    const Num &lead = x[0], &noise = x[1], &low = x[2], &high = x[3];
    Num mass = above_noisy_criterion(lead, low, noise) - above_noisy_criterion(lead, high, noise);
    return log(at_least(mass, SMALLEST_PROBABILITY));
  });
}

double kernels::diffusion(const Rows& rows, Bound bound, const double* collapse_series) {
  return sum_over(rows, Diffusion(bound, rows.columns.size(), collapse_series));
}

void kernels::place_deviations(const People& people, double* placed) {
  PlacedBlock block(people);
  for (int first = 0; first < people.size; first += WIDTH) {
    block.place(first);
    block.store(block.placed, placed, [](const Num& x) { return x.value; });
  }
}

void kernels::place_deviations_gradient(const People& people, const double* by_placed, double* by_precision,
                                        double* by_gradient, double* by_raw) {
  PlacedBlock block(people);
  auto adjoint = [](const Num& x) { return tape.adjoint(x); };
  const int n = people.n_deviations;
  for (int first = 0; first < people.size; first += WIDTH) {
    block.place(first);
    for (int i = 0; i <= n; ++i) tape.adjoint(block.placed[i]) = block.load(by_placed, i);
    tape.propagate();
    block.store(block.gradient, by_gradient, adjoint);
    block.store(block.raw, by_raw, adjoint);
    for (int j = 0; j < n; ++j)
      for (int i = j; i < n; ++i)
        for (int lane = 0; lane < block.filled; ++lane) by_precision[i + j * n] += adjoint(block.precision[i + j * n])[lane];
  }
}
