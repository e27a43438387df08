// The rating after a fixed time, as in the Stan functions of dynamic-2dsd and dynwev.
#pragma once
#include "diffusion.hpp"

struct Rated {
  enum Argument { TAU = Diffusion::N_COLUMNS, LOW, HIGH, W, SVIS, SIGVIS, TIME_PENALTY };
  Diffusion diffusion;
  bool sees_visibility;

  Num operator()(const Num* x) {
    return diffusion.log_density(x, [&](const Diffusion::Path& path) {
      const Num &tau = x[TAU], &w = x[W];
      Num variance = path.drift_varies ? tau + square(tau) * path.drift_variance : tau;
      Num mean = (sees_visibility ? path.distance : path.height) + tau * path.drift, low = x[LOW], high = x[HIGH];
      if (sees_visibility) {
        Num total = path.time + tau;
        mean = (1 - w) * mean + w * abs(path.u) * total;
        variance = square(1 - w) * variance + square(w) * total * (square(x[SVIS]) + square(x[SIGVIS]) * total);
        if (any(x[TIME_PENALTY].value > 0)) {
          Num stretch = exp(x[TIME_PENALTY] * log(total));
          low = low * stretch;
          high = high * stretch;
        }
      }
      return log(interval(low, high, mean, inverse_sqrt(variance)));
    });
  }
};
