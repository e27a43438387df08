// The races irm and pcrm, as in the Stan functions of pystan2dsd/models/race.py.
#pragma once
#include "diffusion.hpp"

struct Runners {
  const bool correlated;
  const Num u, own, other;

  // The density is scaled * exp(exponent).
  struct Win {
    Num scaled, exponent;
  };

  Win win(const Num& time, const Num& root, const Num& near, const Num& far) const {
    const double narrowing = correlated ? 0.75 : 1;
    Num pace = 1 / root, precision = pace * (1 / std::sqrt(narrowing)), per_variance = square(precision);
    Mask possible = (far.value - near.value) * precision.value > 1e-9;
    Num travelled = u * time, mean = correlated ? other + 0.5 * (own + travelled) : other + travelled;
    Num beyond = choose(possible, far, near + 1);
    const Mass first = interval(near, beyond, mean, precision);
    auto image = [&](const Num& shift) {
      const Mass mass = interval(near, beyond, mean - shift, precision);
      Lanes middle = mean.value - 0.5 * shift.value, slope = -shift.value * per_variance.value;
      Lanes factor = exp(slope * middle + mass.log_scale - first.log_scale), value = factor * mass.scaled.value;
      return tape.record(value, mass.scaled, factor, mean, value * slope, per_variance, -value * shift.value * middle,
                         shift, value * (shift.value - mean.value) * per_variance.value);
    };
    Num left = first.scaled - image(correlated ? 1.5 * other : 2 * other);
    if (correlated) left = left + (image(1.5 * (own + other)) - first.scaled + left) * other / own;
    left = choose(left.value < 1e-13 * first.scaled.value, 1e-13 * first.scaled, left);
    Num exponent = -0.5 * square((own - travelled) * pace) + Num(first.log_scale);
    return {left * own * pace * square(pace) * (1 / ROOT_2PI), choose(possible & (time.value > 1e-9), exponent, IMPOSSIBLE)};
  }
};

struct Race {
  enum Argument { RT = N_TRIAL_COLUMNS, T0, K, V0, THETA, Z, ST0, W_TIME, W_RATIO, LOW, HIGH };
  bool correlated;

  Num operator()(const Num* x) const {
    Num lead = x[R] * x[Z], longest = x[RT] - x[T0], w_distance = 1 - x[W_TIME] - x[W_RATIO], density;
    const Runners runners{correlated, x[R] * x[V0] + x[K] * toward_response(x), x[THETA] - lead, x[THETA] + lead};
    const DecisionTimes times(longest, longest, x[ST0]);
    for (int t = 0; t < times.size; ++t) {
      Num time = at_least(times.time[t], 1e-9), root = sqrt(time), stretch = 1 / at_least(w_distance * root + x[W_RATIO], 1e-12);
      auto distance = [&](const Num& criterion) { return at_least(criterion * root - x[W_TIME], 0) * stretch; };
      const auto [scaled, exponent] = runners.win(time, root, distance(x[LOW]), distance(x[HIGH]));
      Num term = log(times.size > 1 ? scaled * times.weight[t] : scaled) + exponent;
      density = t ? log_sum_exp(density, term) : term;
    }
    return with_contaminants(density, x[GUESS], x[CONTAMINANT]);
  }
};

struct RaceAnswered {
  enum Argument { LONGEST, ST0, U, OWN, OTHER };
  static constexpr int NODES = 24;
  bool correlated;

  Num operator()(const Num* x) const {
    static const Quadrature<NODES> rule;
    const Runners runners{correlated, x[U], x[OWN], x[OTHER]};
    Num reach = sqrt(4 * abs(x[U]) * x[OWN] + 36) + 6, first = square(2 * x[OWN] / reach);
    Num last = square(reach / (2 * abs(x[U]) + 1e-3)), from = log(first), total;
    for (int part = 0; part <= any(x[ST0].value > 0); ++part) {
      Num end = part ? x[LONGEST] : x[LONGEST] - x[ST0];
      Num to = log(choose(end.value < first.value, first, choose(end.value > last.value, last, end))), span = to - from;
      for (int i = 0; i < NODES; ++i) {
        Num time = exp(from + span * rule.node[i]), weight = rule.weight[i] * span * time;
        if (part) weight = weight * at_most(at_least((x[LONGEST] - time) / at_least(x[ST0], 1e-100), 0), 1);
        const auto [scaled, exponent] = runners.win(time, sqrt(time), 0, 1e10);
        total = total + weight * scaled * exp(exponent);
      }
      from = to;
    }
    return total;
  }
};
