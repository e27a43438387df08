// The probability that a diffusion has given a response by some time, as in functions/answered.stan.
#pragma once
#include "diffusion.hpp"

// exp(log_weight) * P(Z < edge), which stays finite where a huge weight meets a tiny tail.
inline Num weighted_lower_tail(const Num& log_weight, const Num& edge) {
  Lanes at_edge = exp(log_weight.value - edge.value * edge.value / 2), beyond = at_edge * scaled_tail(abs(edge.value));
  Lanes value = select(edge.value < 0, beyond, exp(log_weight.value) - beyond);
  return tape.record(value, log_weight, value, edge, at_edge * (1 / ROOT_2PI));
}

class Answered {
  enum Argument { LONGEST, U, MIDDLE, THETA, OMEGA, SV, SZ, ST0 };
  static constexpr int NODES = 20, IMAGES = 12;

  const bool exponential;
  Diffusion diffusion;
  const Num* x = nullptr;

  Num reached_linear(const Num& limit, const Num& start) const {
    const Num &u = x[U], &theta = x[THETA], &omega = x[OMEGA];
    const bool plain = !any(omega.value > 0) && !any(x[SV].value > 0);
    Num theta2 = square(theta), sv2 = square(x[SV]), distance = at_least(theta - start, 1e-9);
    Num latest = 14 * theta2 / (14 * omega * theta2 + 1);
    Num allowed = at_least(limit, 1e-9), time = choose(allowed.value > latest.value, latest, allowed);
    Num precision = 1 / sqrt(time * (sv2 * time + 1)), travelled = (u + theta * omega) * time, total;
    Lanes reach = sqrt(36 * time.value / (theta2.value * (1 - omega.value * time.value)) + 4);
    for (int j = 0; j < IMAGES && any(reach > 2.0 * j); ++j) {
      Num image = j % 2 ? (2.0 * j + 2) * theta - distance : 2.0 * j * theta + distance;
      for (int side : {-1, 1}) {
        Num lead = side > 0 ? distance - image : distance + image, log_weight = lead * u, moved = travelled;
        if (!plain) {
          log_weight = log_weight + 0.5 * (omega * (square(image - side * theta) - square(start)) + square(lead) * sv2);
          moved = moved + lead * sv2 * time;
        }
        Num term = weighted_lower_tail(log_weight, (side * moved - image) * precision);
        total = j % 2 ? total - term : total + term;
      }
    }
    return total;
  }

  Num reached_exponential(const Num& limit, const Num& start) {
    static const Quadrature<NODES> rule;
    Num first = log(square(at_least(x[THETA] - start, 1e-9)) * (1.0 / 60)), rate = at_least(x[OMEGA], 1e-9);
    Num latest = log(28 * rate * square(x[THETA]) + 1) / (2 * rate), total;
    Num span = at_least(log(choose(limit.value > latest.value, latest, at_least(limit, 1e-30))) - first, 0);
    for (int i = 0; i < NODES; ++i) {
      Num log_time = first + span * rule.node[i];
      Num density = diffusion.log_decision(exp(log_time), x[U], start, x[THETA], x[OMEGA], x[SV]);
      total = total + rule.weight[i] * exp(log_time + density);
    }
    return total * span;
  }

 public:
  Answered(bool exponential, const double* series) : exponential(exponential), diffusion(kernels::EXPONENTIAL, series) {}

  Num operator()(const Num* columns) {
    x = columns;
    const DecisionTimes times(x[LONGEST], x[LONGEST], x[ST0]);
    const Starts starts(x[MIDDLE], x[SZ]);
    Num total;
    for (int i = 0; i < starts.size; ++i) {
      for (int t = 0; t < times.size; ++t) {
        Num reached = exponential ? reached_exponential(times.time[t], starts.start[i]) : reached_linear(times.time[t], starts.start[i]);
        total = total + starts.weight[i] * times.weight[t] * reached;
      }
    }
    return total;
  }
};
