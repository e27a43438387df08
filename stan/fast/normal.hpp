// Normal probabilities, as in functions/normal.stan.
#pragma once
#include "tape.hpp"

// A probability, as scaled * exp(log_scale). The scale is 1 unless products of probabilities might underflow.
struct Mass {
  Num scaled;
  Lanes log_scale{};

  static Lanes log_scale_for(Lanes exponent) { return min(exponent + 150, all(0)); }
  Num value() const { return any(log_scale < 0) ? scaled * exp(log_scale) : scaled; }
};
inline Mass operator*(const Mass& a, const Mass& b) { return {a.scaled * b.scaled, a.log_scale + b.log_scale}; }
inline Mass operator/(const Mass& a, const Mass& b) { return {a.scaled / b.scaled, a.log_scale - b.log_scale}; }
inline Num log(const Mass& mass) {
  return tape.record(log(mass.scaled.value) + mass.log_scale, mass.scaled, 1 / mass.scaled.value);
}

// P(low < X < high) for a normal X with this mean and 1 / SD, right far into both tails.
inline Mass interval(const Num& low, const Num& high, const Num& mean, const Num& precision = 1) {
  Lanes below = low.value - mean.value, above = high.value - mean.value;
  Mask flipped = below + above < 0;
  Lanes near = select(flipped, -above, below) * precision.value, far = select(flipped, -below, above) * precision.value;
  Lanes closest = max(near, all(0)), log_scale = Mass::log_scale_for(-0.5 * closest * closest);
  // Formed apart from the scale, which may be too large to leave any digits.
  Lanes kept = max(-0.5 * closest * closest, all(-150));
  Lanes at_near = exp(0.5 * (closest - near) * (closest + near) + kept), at_far = exp(0.5 * (closest - far) * (closest + far) + kept);
  Lanes beyond_near = scaled_tail(abs(near)) * at_near;
  Lanes mass = max(select(near < 0, 1 - beyond_near, beyond_near) - scaled_tail(abs(far)) * at_far, all(1e-100));
  Lanes at_low = select(flipped, at_far, at_near) * (1 / ROOT_2PI), at_high = select(flipped, at_near, at_far) * (1 / ROOT_2PI);
  return {tape.record(mass, low, -at_low * precision.value, high, at_high * precision.value, mean,
                      (at_low - at_high) * precision.value, precision, at_high * above - at_low * below),
          log_scale};
}

// Owen's T(h, reach / h), given the tail beyond |h|. Slopes above 1 are turned into slopes below 1.
inline Lanes owens_t(Lanes h, Lanes reach, Lanes tail_h) {
  static const Quadrature<10> rule;
  Lanes longer = max(abs(h), abs(reach)), slope = min(abs(h), abs(reach)) / longer, sum{};
  for (int i = 0; i < 10; ++i) {
    Lanes radius = 1 + slope * slope * (rule.node[i] * rule.node[i]);
    sum += rule.weight[i] * exp(-longer * longer * radius / 2) / radius;
  }
  Lanes shallow = sum * slope / (2 * PI), tail_reach = normal_tail(abs(reach));
  Lanes steep = (tail_h + tail_reach) / 2 - tail_h * tail_reach - shallow;
  return sign(h) * sign(reach) * select(abs(reach) > abs(h), steep, shallow);
}

// P(X > x, Y > y) for standard normals with correlation rho.
inline Num upper_quadrant(const Num& x, const Num& y, const Num& rho) {
  Lanes h = select(abs(x.value) < 1e-14, 1e-14, x.value), k = select(abs(y.value) < 1e-14, 1e-14, y.value);
  Lanes apart = 1 / sqrt(max(1 - rho.value * rho.value, all(1e-16)));
  Lanes k_given_h = (k - rho.value * h) * apart, h_given_k = (h - rho.value * k) * apart;
  Lanes tail_h = normal_tail(abs(h)), tail_k = normal_tail(abs(k));
  Lanes value = (sign(h) * tail_h + sign(k) * tail_k) / 2 + select(max(h, k) < 0, 1, 0) -
                owens_t(h, k_given_h, tail_h) - owens_t(k, h_given_k, tail_k);
  return tape.record(value, x, -normal_density(h) * normal_tail(k_given_h), y, -normal_density(k) * normal_tail(h_given_k),
                     rho, normal_density(h) * normal_density(k_given_h) * apart);
}

// P(X > criterion * L) for X ~ Normal(lead, 1) and a lognormal L with mean 1.
inline Num above_noisy_criterion(const Num& lead, const Num& criterion, const Num& noise) {
  static const Quadrature<40> rule;
  // The nodes stop where the criterion is out of X's reach, so that they stay dense on the step before it.
  Num reach = log((at_least(lead, 0) + 6) / at_least(criterion, 1e-100)) / noise + 0.5 * noise;
  Num span = at_least(at_most(reach, 6), -6) + 6;
  Lanes sum{}, by_lead{}, by_criterion{}, by_noise{}, by_span{}, sd = noise.value;
  for (int i = 0; i < 40; ++i) {
    Lanes draw = span.value * rule.node[i] - 6, factor = exp(sd * (draw - sd / 2));
    Lanes weight = rule.weight[i] * normal_density(draw), gap = criterion.value * factor - lead.value;
    Lanes at_gap = weight * exp(-0.5 * gap * gap), beyond = at_gap * scaled_tail(abs(gap));
    Lanes above = select(gap < 0, weight - beyond, beyond), edge = at_gap * (1 / ROOT_2PI);
    sum += above;
    by_lead += edge;
    by_criterion -= edge * factor;
    by_noise -= edge * factor * criterion.value * (draw - sd);
    by_span -= rule.node[i] * (above * draw + edge * factor * criterion.value * sd);
  }
  return tape.record(sum, lead, by_lead, criterion, by_criterion, noise, by_noise, span, by_span) * span;
}
