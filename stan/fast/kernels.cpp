// What every program needs, and the likelihoods of the models without times, several rows at a time.
#include "kernels.h"

#if __has_include(<malloc.h>)
#include <malloc.h>
#endif

#include "deviations.hpp"
#include "learning.hpp"
#include "linear.hpp"
#include "static.hpp"

#ifdef __GLIBC__
// Otherwise a chain hands its memory back after every gradient, and spends a sixth of its time on that.
[[maybe_unused]] static const int keeps_memory = mallopt(M_MMAP_THRESHOLD, 1 << 25) + mallopt(M_TRIM_THRESHOLD, 1 << 25);
#endif

void kernels::add_linear(const Design& design, const double* coefficient, const double* deviation, double* linear) {
  for_each_run(design, [&](int k, int own, const double* x, long at, int length) {
    const double weight = coefficient[k] + (own < 0 ? 0 : deviation[own]);
    for (int i = 0; i < length; ++i) linear[at + i] += weight * x[i];
  });
}

void kernels::linear_gradient(const Design& design, const double* by_linear, double* by_coefficient, double* by_deviation) {
  for_each_run(design, [&](int k, int own, const double* x, long at, int length) {
    const double total = dot(x, by_linear + at, length);
    by_coefficient[k] += total;
    if (own >= 0) by_deviation[own] += total;
  });
}

void kernels::place_deviations(const People& people, double* placed) {
  PlacedBlock block(people);
  for (int first = 0; first < people.size; first += WIDTH) {
    block.place(first);
    block.store(block.placed, placed);
  }
}

void kernels::place_deviations_gradient(const People& people, const double* by_placed, double* by_precision,
                                        double* by_gradient, double* by_raw) {
  PlacedBlock block(people);
  for (int first = 0; first < people.size; first += WIDTH) {
    block.place(first);
    block.pass_back(by_placed, by_precision, by_gradient, by_raw);
  }
}
