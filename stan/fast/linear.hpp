// linear_predictor of functions/primitives.stan. Most of the incidence matrix is 0, and that part is passed over.
#pragma once
#include <vector>

#include "kernels.h"

// Calls `use` for each coefficient, column that it enters, and run of one person's patterns. It gets the coefficient,
// the position of the person's deviation or -1, and where the run starts in x and in the linear predictor.
template <typename Use>
void for_each_run(const kernels::Design& design, Use use) {
  const long size = design.n_patterns;
  std::vector<int> starts{0}, position(design.n_coefficients, -1);
  for (int c = 1; c <= size; ++c)
    if (c == size || design.owner[c] != design.owner[c - 1]) starts.push_back(c);
  for (int q = 0; q < design.n_varying; ++q) position[design.varying[q] - 1] = q;

  for (int p = 0; p < design.n_columns; ++p)
    for (int k = 0; k < design.n_coefficients; ++k) {
      if (design.incidence[p * design.n_coefficients + k] == 0) continue;
      for (size_t run = 0; run + 1 < starts.size(); ++run) {
        const int first = starts[run], own = position[k] < 0 ? -1 : position[k] * design.n_people + design.owner[first] - 1;
        use(k, own, design.x + k * size + first, p * size + first, starts[run + 1] - first);
      }
    }
}

inline double dot(const double* a, const double* b, int size) {
  // Several sums, so that no addition waits for the one before it.
  double sums[4] = {};
  int i = 0;
  for (; i + 4 <= size; i += 4)
    for (int lane = 0; lane < 4; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  for (; i < size; ++i) sums[0] += a[i] * b[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}
