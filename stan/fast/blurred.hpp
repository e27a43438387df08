// The density of a response and a time that a normal residual blurs, as blurred_sum in functions/primitives.stan.
#pragma once
#include "diffusion.hpp"

struct Blurred {
  enum Argument { R, GUESS, RT, S, K, V0, THETA, Z, OMEGA, T0, RESIDUAL, CONTAMINANT };
  Diffusion diffusion;
  const double *node, *weight;
  int n_nodes;

  Num operator()(const Num* x) {
    Num u = x[R] * (x[V0] + x[K] * x[S]), start = x[R] * x[Z], elapsed = x[RT] - x[T0], sd = at_least(x[RESIDUAL], 1e-7);
    auto log_sharp = [&](const Num& time) { return diffusion.log_decision(time, u, start, x[THETA], x[OMEGA], 0); };
    Num density;
    if (!in_the_bulk(log_sharp, elapsed, sd, density)) density = anywhere(log_sharp, elapsed, sd, u, x[THETA] - start);
    return log(at_least(mix(density, x[GUESS], x[CONTAMINANT]), 1e-250));
  }

  // Where the density changes little over the residual, four nodes agree with all of them to about 1e-7.
  template <typename Density>
  static bool in_the_bulk(Density log_sharp, const Num& elapsed, const Num& sd, Num& density) {
    if (any(elapsed.value < 15 * sd.value)) return false;
    Lanes lowest = all(1e100), highest = all(-1e100);
    for (double sign : {1, -1}) {
      for (double side : {1, -1}) {
        Num term = log_sharp(elapsed + side * std::sqrt(3 + sign * std::sqrt(6.0)) * sd);
        lowest = min(lowest, term.value), highest = max(highest, term.value);
        density = density + (3 - sign * std::sqrt(6.0)) / 12 * exp(term);
      }
    }
    return !any(highest - lowest > 1.5);
  }

  template <typename Density>
  Num anywhere(Density log_sharp, const Num& elapsed, const Num& sd, const Num& u, const Num& distance) const {
    Num centre = elapsed - 0.5 * square(u * sd), push = 0.5 * at_least(square(distance), 1e-4) * square(sd);
    Num late = at_least(centre, 0) + exp(log(push) * (1.0 / 3)), early = sqrt(push / at_least(-1 * centre, 1e-30));
    Num peak = choose(late.value > early.value, early, late);
    for (int newton = 0; newton < 3; ++newton)
      peak = peak - (square(peak) * (peak - centre) - push) / (peak * (3 * peak - 2 * centre));
    Num stretch = inverse_sqrt(square(peak) + 2 * push / peak), width = sd * stretch, precision = 1 / sd, density;
    for (int t = 0; t < n_nodes; ++t) {
      Num time = peak * exp(width * node[t]);
      Num term = log_sharp(time) - 0.5 * square((time - elapsed) * precision);
      density = density + weight[t] / ROOT_2PI * time * exp(term + node[t] * node[t] / 2);
    }
    return density * stretch;
  }
};
