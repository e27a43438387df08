// The density of a diffusion's time and response, as in functions/passage.stan.
#pragma once
#include <type_traits>

#include "kernels.h"
#include "normal.hpp"
#include "passage.hpp"
#include "rows.hpp"

constexpr double IMPOSSIBLE = -1e100;

// The quadrature over st0. Its nodes are even in the fourth root of time, which puts them on the density's steep rise.
struct DecisionTimes {
  static constexpr int MOST = 14;
  const int size;
  Num time[MOST], weight[MOST];

  DecisionTimes(const Num& longest, const Num& last, const Num& st0) : size(any(st0.value > 0) ? MOST : 1) {
    static const Quadrature<MOST> rule;
    time[0] = longest;
    weight[0] = 1;
    if (size == 1) return;
    Num from = sqrt(sqrt(at_least(longest - st0, 1e-12))), span = at_least(sqrt(sqrt(at_least(last, 1e-12))) - from, 1e-50);
    for (int t = 0; t < MOST; ++t) {
      Num root = from + span * rule.node[t];
      time[t] = square(square(root));
      weight[t] = 4 * rule.weight[t] * span * root * square(root) / st0;
    }
  }
};

// The quadrature over sz.
struct Starts {
  static constexpr int MOST = 12;
  const int size;
  Num start[MOST];
  double weight[MOST];

  Starts(const Num& middle, const Num& sz) : size(any(sz.value > 0) ? MOST : 1) {
    static const Quadrature<MOST> rule;
    for (int i = 0; i < size; ++i) {
      start[i] = size == 1 ? middle : middle + sz * (rule.node[i] - 0.5);
      weight[i] = size == 1 ? 1 : rule.weight[i];
    }
  }
};

class Diffusion {
 public:
  enum Argument { RT = N_TRIAL_COLUMNS, DELAY, K, V0, THETA, Z, OMEGA, SV, SZ, ST0, N_COLUMNS };
  // One way to the bound. `drift` and its variance are those of the trial's own drift, given this path.
  struct Path {
    const Num &time, &height, &distance, &u, &drift, &drift_variance;
    bool drift_varies;
  };

 private:
  static constexpr auto CONSTANT = kernels::CONSTANT, EXPONENTIAL = kernels::EXPONENTIAL, LINEAR = kernels::LINEAR;

  const kernels::Bound bound;
  Collapse collapse;
  const Num* x = nullptr;
  Num u, sv2, inverse_theta, pace;
  bool drift_varies = false;

  // What a decision time settles, whatever the start.
  struct Moment {
    Mask possible;
    Num time, height, clock, log_scale, per_start2, shrink;
  };

  Moment moment(const Num& decision_time) const {
    const Num &theta = x[THETA], &omega = x[OMEGA];
    Moment m;
    m.possible = decision_time.value > 1e-9;
    if (bound == LINEAR) m.possible = m.possible & (omega.value * decision_time.value < 1 - 1e-9);
    m.time = choose(m.possible, decision_time, 1e-9);
    m.clock = m.time * pace;
    m.height = theta;
    if (bound != CONSTANT) {
      Num log_left = bound == LINEAR ? log(1 - omega * m.time) : at_least(-1 * omega * m.time, -100);
      Num left = exp(log_left), steepness = omega * square(theta);
      m.clock = bound == LINEAR ? m.clock / left : m.clock * exprel(-2 * log_left);
      m.height = theta * left;
      m.log_scale = -1.5 * log_left + 0.5 * steepness * (bound == LINEAR ? left : square(left));
      m.per_start2 = -0.5 * omega;
    }
    if (drift_varies) {
      m.shrink = 1 / (sv2 * m.time + 1);
      m.log_scale = m.log_scale + 0.5 * log(m.shrink);
    }
    return m;
  }

  // `start` is positive toward the bound reached.
  template <typename Rating>
  Num log_path(const Moment& m, const Num& start, Rating log_rating) {
    Num relative = start * inverse_theta, distance = m.height - start;
    Mask possible = m.possible & (abs(relative.value) < 1);
    Num drift = log_drift_factor(u, distance, m.time);
    if (drift_varies) drift = (drift + 0.5 * sv2 * square(distance)) * m.shrink;
    Num density = log_unit_passage(m.clock, choose(possible, relative, 0), pace) + drift;
    if (bound != CONSTANT || drift_varies) density = density + m.log_scale;
    if (bound != CONSTANT) density = density + m.per_start2 * square(start);
    if (bound == EXPONENTIAL)
      density = density + collapse.log_correction(x[OMEGA] * square(x[THETA]), m.clock, relative);
    if constexpr (!std::is_null_pointer_v<Rating>) {
      Num known = drift_varies ? (u + sv2 * distance) * m.shrink : u, variance = drift_varies ? sv2 * m.shrink : Num(0);
      density = density + log_rating(Path{m.time, m.height, distance, u, known, variance, drift_varies});
    }
    return choose(possible, density, IMPOSSIBLE);
  }

  template <typename Rating>
  Num log_averaged(const Num& longest, Rating log_rating) {
    Num last = bound == LINEAR ? choose(x[OMEGA].value * longest.value > 1, 1 / at_least(x[OMEGA], 1e-9), longest) : longest;
    const DecisionTimes times(longest, last, x[ST0]);
    const Starts starts(x[R] * x[Z], x[SZ]);
    Moment moments[DecisionTimes::MOST];
    Num log_weight[DecisionTimes::MOST], density;
    for (int t = 0; t < times.size; ++t) {
      moments[t] = moment(times.time[t]);
      log_weight[t] = log(times.weight[t]);
    }
    for (int i = 0; i < starts.size; ++i) {
      for (int t = 0; t < times.size; ++t) {
        Num term = log_path(moments[t], starts.start[i], log_rating) + std::log(starts.weight[i]) + log_weight[t];
        density = i + t == 0 ? term : log_sum_exp(density, term);
      }
    }
    return density;
  }

  void take(const Num* columns, const Num& drift) {
    x = columns;
    u = drift;
    inverse_theta = 1 / x[THETA];
    pace = square(inverse_theta);
    drift_varies = any(x[SV].value > 0);
    if (drift_varies) sv2 = square(x[SV]);
  }

 public:
  Diffusion(kernels::Bound bound, const double* series) : bound(bound), collapse(series) {}

  // `log_rating` takes a Path, and scores whatever follows the choice.
  template <typename Rating = std::nullptr_t>
  Num log_density(const Num* columns, Rating log_rating = nullptr) {
    take(columns, columns[R] * columns[V0] + columns[K] * toward_response(columns));
    Num longest = x[RT] - x[DELAY], density;
    if (any(x[SZ].value > 0) || any(x[ST0].value > 0)) density = log_averaged(longest, log_rating);
    else density = log_path(moment(longest), x[R] * x[Z], log_rating);
    return with_contaminants(density, x[GUESS], x[CONTAMINANT]);
  }

  // Of one decision time and start, without a rating.
  Num log_decision(const Num& time, const Num& drift, const Num& start, const Num& theta, const Num& omega, const Num& sv) {
    Num columns[N_COLUMNS];
    columns[THETA] = theta;
    columns[OMEGA] = omega;
    columns[SV] = sv;
    take(columns, drift);
    return log_path(moment(time), start, nullptr);
  }
};
