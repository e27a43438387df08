// stopping-2dsd, as in the Stan functions of pystan2dsd/models/stopping_2dsd.py.
#pragma once
#include "diffusion.hpp"

class Stopping {
  enum Argument { RATING_RT = Diffusion::N_COLUMNS, RATING_GUESS, V_RATIO, UP, DOWN, UP_RATE, DOWN_RATE, NOISE, MOTOR_DELAY,
                  RATING_CONTAMINANT, LOW, HIGH };
  static constexpr int NODES = 32;

  Diffusion diffusion;
  const Num* x = nullptr;
  // The second stage, seen from the midpoint of its bounds.
  Num theta, inverse_theta, start, omega, tilt, precision;
  Num drift, drift_variance;

  // The density at one bound is scaled * exp(exponent), and `rating` is the rating's probability there.
  struct End {
    Num scaled, exponent;
    Mass rating;
  };

  // `left` is the share of the gap between the bounds that is left at this time.
  std::array<End, 2> ends(const Num& time, const Num& left) const {
    Num closing = 1 / left, pace = square(inverse_theta) * closing, clock = time * pace, height = theta * left;
    Num scale = pace * sqrt(closing), shared = 0.5 * omega * (theta * height - square(start)), shrink;
    const bool drift_varies = any(drift_variance.value > 0);
    if (drift_varies) shrink = 1 / (drift_variance * time + 1), scale = scale * sqrt(shrink);
    auto end = [&](const Num& own_start, const Num& u, const Num& bound) -> End {
      Num distance = height - own_start, exponent = log_drift_factor(u, distance, time);
      if (drift_varies) exponent = (exponent + 0.5 * drift_variance * square(distance)) * shrink;
      const Mass passage = unit_passage(clock, own_start * inverse_theta);
      return {passage.scaled * scale, exponent + shared + Num(passage.log_scale), interval(x[LOW], x[HIGH], bound, precision)};
    };
    Num u = drift + tilt;
    return {end(start, u, x[UP] - x[UP_RATE] * time), end(-1 * start, -1 * u, x[DOWN_RATE] * time - x[DOWN])};
  }

  Num log_timed() const {
    Num elapsed = x[RATING_RT] - x[MOTOR_DELAY];
    Mask possible = (elapsed.value > 1e-9) & (omega.value * elapsed.value < 1 - 1e-9);
    Num time = choose(possible, elapsed, 1e-9), total;
    const auto both = ends(time, 1 - omega * time);
    Lanes larger = max(both[0].exponent.value + both[0].rating.log_scale, both[1].exponent.value + both[1].rating.log_scale);
    for (const End& end : both) total = total + end.scaled * end.rating.scaled * exp(end.exponent + Num(end.rating.log_scale - larger));
    return choose(possible, log(Mass{total, larger}), IMPOSSIBLE);
  }

  [[gnu::noinline]] Num log_at_any_time() const {
    static const Quadrature<NODES> rule;
    Num first = log(square(x[UP] * x[DOWN] * inverse_theta) * (1.0 / 160)), span = log(14 * square(theta)) - first, all, rated;
    for (int i = 0; i < NODES; ++i) {
      Num clock = exp(first + span * rule.node[i]), left = 1 / (omega * clock + 1), weight = rule.weight[i] * clock * square(left);
      for (const End& end : ends(clock * left, left)) {
        Num density = weight * end.scaled * exp(end.exponent);
        all = all + density;
        rated = rated + density * end.rating.value();
      }
    }
    return log(at_least(rated, 1e-250) / at_least(all, 1e-150));
  }

  Num log_second_stage() const {
    // A row that has neither the rating nor its time has a guess's density of 1.
    const Mask timed = x[RATING_RT].value > 0, averaged = (!timed) & (x[RATING_GUESS].value < 0.75);
    Num density = any(timed) ? choose(timed, log_timed(), 0) : Num(0);
    if (any(averaged)) density = choose(averaged, log_at_any_time(), density);
    return with_contaminants(density, x[RATING_GUESS], x[RATING_CONTAMINANT]);
  }

 public:
  Stopping(kernels::Bound bound, const double* series) : diffusion(bound, series) {}

  Num operator()(const Num* columns) {
    x = columns;
    theta = 0.5 * (x[UP] + x[DOWN]);
    inverse_theta = 1 / theta;
    start = theta - x[UP];
    tilt = 0.5 * (x[UP_RATE] - x[DOWN_RATE]);
    omega = (x[UP_RATE] - tilt) * inverse_theta;
    precision = 1 / x[NOISE];
    Num second;
    bool known = false;
    return diffusion.log_density(x, [&](const Diffusion::Path& path) {
      // Unless the drift varies, the second stage is the same after every path.
      if (known && !path.drift_varies) return second;
      drift = x[V_RATIO] * path.drift;
      drift_variance = path.drift_varies ? square(x[V_RATIO]) * path.drift_variance : Num(0);
      known = true;
      return second = log_second_stage();
    });
  }
};
