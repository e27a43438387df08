// The density of a time, a response and a rating, as in the Stan functions of ddm, dynamic-2dsd and dynwev.
#pragma once
#include "kernels.h"
#include "normal.hpp"
#include "passage.hpp"

class Diffusion {
  enum Argument { RT, R, GUESS, S, DELAY, LOG_WEIGHT, K, V0, THETA, Z, CONTAMINANT, OMEGA, SV, SZ, ST0,
                  TAU, LOW, HIGH, W, SVIS, SIGVIS, TIME_PENALTY };
  static constexpr auto CONSTANT = kernels::CONSTANT, EXPONENTIAL = kernels::EXPONENTIAL, LINEAR = kernels::LINEAR;
  static constexpr double IMPOSSIBLE = -1e100;
  static constexpr int STARTS = 12, TIMES = 14;

  const kernels::Bound bound;
  const bool rated, sees_visibility;
  Collapse collapse;
  const Num* x = nullptr;
  Num u, sv2;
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
    Num theta2 = square(theta);
    m.clock = m.time / theta2;
    m.height = theta;
    m.log_scale = -1 * log(theta2);
    if (bound != CONSTANT) {
      Num log_left = bound == LINEAR ? log(1 - omega * m.time) : at_least(-1 * omega * m.time, -100);
      Num left = exp(log_left), steepness = omega * theta2;
      m.clock = bound == LINEAR ? m.clock / left : m.clock * exprel(-2 * log_left);
      m.height = theta * left;
      m.log_scale = m.log_scale - 1.5 * log_left + 0.5 * steepness * (bound == LINEAR ? left : square(left));
      m.per_start2 = -0.5 * omega;
    }
    if (drift_varies) {
      m.shrink = 1 / (sv2 * m.time + 1);
      m.log_scale = m.log_scale + 0.5 * log(m.shrink);
    }
    return m;
  }

  Num log_rating(const Moment& m, const Num& distance) const {
    const Num &tau = x[TAU], &w = x[W];
    Num gain = tau * (drift_varies ? (u + sv2 * distance) * m.shrink : u);
    Num variance = drift_varies ? tau + square(tau) * sv2 * m.shrink : tau;
    Num mean = (sees_visibility ? distance : m.height) + gain, low = x[LOW], high = x[HIGH];
    if (sees_visibility) {
      Num total = m.time + tau, stretch = exp(x[TIME_PENALTY] * log(total));
      mean = (1 - w) * mean + w * abs(u) * total;
      variance = square(1 - w) * variance + square(w) * total * (square(x[SVIS]) + square(x[SIGVIS]) * total);
      low = low * stretch;
      high = high * stretch;
    }
    Num precision = 1 / sqrt(variance);
    return log_interval((low - mean) * precision, (high - mean) * precision);
  }

  // `start` is positive toward the bound reached.
  Num log_path(const Moment& m, const Num& start) {
    Num relative = start / x[THETA], distance = m.height - start;
    Mask possible = m.possible & (abs(relative.value) < 1);
    relative = choose(possible, relative, 0);
    Num drift = u * (distance - 0.5 * u * m.time);
    if (drift_varies) drift = (drift + 0.5 * sv2 * square(distance)) * m.shrink;
    Num density = log_unit_passage(m.clock, relative) + m.log_scale + drift;
    if (bound != CONSTANT) density = density + m.per_start2 * square(start);
    if (bound == EXPONENTIAL)
      density = density + collapse.log_correction(x[OMEGA] * square(x[THETA]), m.clock, start / x[THETA]);
    if (rated) density = density + log_rating(m, distance);
    return choose(possible, density, IMPOSSIBLE);
  }

 public:
  Diffusion(kernels::Bound bound, int n_columns, const double* series)
      : bound(bound), rated(n_columns > TAU), sees_visibility(n_columns > W), collapse(series) {}

  Num operator()(const Num* columns) {
    static const Quadrature<STARTS> start_rule;
    static const Quadrature<TIMES> time_rule;
    x = columns;
    u = x[R] * (x[V0] + x[K] * x[S]);
    drift_varies = any(x[SV].value > 0);
    if (drift_varies) sv2 = square(x[SV]);
    const int n_starts = any(x[SZ].value > 0) ? STARTS : 1, n_times = any(x[ST0].value > 0) ? TIMES : 1;

    Num longest = x[RT] - x[DELAY];
    Moment moments[TIMES];
    Num time_weight[TIMES];
    if (n_times == 1) {
      moments[0] = moment(longest);
    } else {
      // Nodes are even in the fourth root of time, which puts them on the density's steep rise.
      Num last = bound == LINEAR ? choose(x[OMEGA].value * longest.value > 1, 1 / at_least(x[OMEGA], 1e-9), longest) : longest;
      Num from = sqrt(sqrt(at_least(longest - x[ST0], 1e-12))), span = at_least(sqrt(sqrt(at_least(last, 1e-12))) - from, 1e-50);
      for (int t = 0; t < TIMES; ++t) {
        Num root = from + span * time_rule.node[t];
        moments[t] = moment(square(square(root)));
        time_weight[t] = log(4 * time_rule.weight[t] * span * root * square(root) / x[ST0]);
      }
    }

    Num density;
    for (int i = 0; i < n_starts; ++i) {
      Num start = n_starts == 1 ? x[R] * x[Z] : x[R] * x[Z] + x[SZ] * (start_rule.node[i] - 0.5);
      double start_weight = n_starts == 1 ? 0 : std::log(start_rule.weight[i]);
      for (int t = 0; t < n_times; ++t) {
        Num term = log_path(moments[t], start) + start_weight;
        if (n_times > 1) term = term + time_weight[t];
        density = i + t == 0 ? term : log_sum_exp(density, term);
      }
    }

    density = density + x[LOG_WEIGHT];
    if (!any(x[CONTAMINANT].value > 0)) return density;
    return log_sum_exp(density + log(1 - x[CONTAMINANT]), log(x[CONTAMINANT] * x[GUESS]));
  }
};
