// First-passage densities, as in functions/passage.stan.
#pragma once
#include "normal.hpp"

// A density is factor * exp(exponent), and the others are the derivatives of its log.
struct Series {
  Lanes factor{}, exponent{}, by_clock{}, by_start{};
};

// Four images, each relative to the nearest.
inline Series early_passage(Lanes t, Lanes y) {
  Lanes rate = 1 / t, distance = 1 - y;
  Lanes sum = distance, by_distance = 1 - distance * distance * rate, by_rate = distance * distance * distance;
  for (int shift : {-8, -4, 4}) {
    Lanes image = distance + double(shift), weight = exp((distance * distance - image * image) * rate * 0.5);
    sum += image * weight;
    by_distance += (1 - image * image * rate) * weight;
    by_rate += image * image * image * weight;
  }
  sum = max(sum, all(1e-100));
  Lanes inverse = 1 / sum;
  return {sum * rate * sqrt(rate) * (1 / ROOT_2PI), -0.5 * distance * distance * rate,
          (by_rate * inverse * rate - 3) * rate * 0.5, -by_distance * inverse};
}

// Four sines, each relative to the first.
inline Series late_passage(Lanes t, Lanes y) {
  Lanes cosine = sin(y * (PI / 2)), sine = sin((1 - abs(y)) * (PI / 2)), cosine2 = cosine * cosine;
  Lanes q = exp(-PI * PI / 8 * t), q3 = q * q * q, q8 = q3 * q3 * q * q, q15 = q8 * q3 * q3 * q;
  Lanes second = 4 * cosine * q3, third = (12 * cosine2 - 3) * q8, fourth = cosine * (32 * cosine2 - 16) * q15;
  Lanes sines = 1 + second + third + fourth, sum = max(sine * sines, all(1e-100)), inverse = 1 / sum;
  Lanes by_cosine = 4 * q3 + 24 * cosine * q8 + (96 * cosine2 - 16) * q15;
  return {sum * (PI / 4), -PI * PI / 8 * t, -PI * PI / 8 * (1 + 4 * second + 9 * third + 16 * fourth) * sine * inverse,
          PI / 2 * (by_cosine * sine * sine - cosine * sines) * inverse};
}

inline Series passage_series(Lanes clock, Lanes start) {
  // Rows are sorted by time, so most blocks need only one series.
  const Mask early = clock < 1;
  const Series a = any(early) ? early_passage(clock, start) : Series{}, b = any(!early) ? late_passage(clock, start) : Series{};
  return {select(early, a.factor, b.factor), select(early, a.exponent, b.exponent), select(early, a.by_clock, b.by_clock),
          select(early, a.by_start, b.by_start)};
}

// The density of a driftless path from `start` reaching 1, before -1, at `clock`.
inline Mass unit_passage(const Num& clock, const Num& start) {
  const Series at = passage_series(clock.value, start.value);
  return {tape.record(at.factor, clock, at.factor * at.by_clock, start, at.factor * at.by_start), at.exponent};
}

// Its log, for a clock that runs `pace` times as fast as time.
inline Num log_unit_passage(const Num& clock, const Num& start, const Num& pace) {
  const Series at = passage_series(clock.value, start.value);
  return tape.record(log(at.factor * pace.value) + at.exponent, clock, at.by_clock, start, at.by_start, pace, 1 / pace.value);
}

// What a drift of u multiplies that density by, where the path has come this far.
inline Num log_drift_factor(const Num& u, const Num& distance, const Num& time) {
  Lanes travelled = u.value * time.value;
  return tape.record(u.value * (distance.value - 0.5 * travelled), u, distance.value - travelled, distance, u.value,
                     time, -0.5 * u.value * u.value);
}

template <int size>
struct Chebyshev {
  Lanes value[size], slope[size];
  explicit Chebyshev(Lanes x) : value{all(1), x}, slope{all(0), all(1)} {
    for (int n = 2; n < size; ++n) {
      value[n] = 2 * x * value[n - 1] - value[n - 2];
      slope[n] = 2 * (value[n - 1] + x * slope[n - 1]) - slope[n - 2];
    }
  }
};

// The exponential bound's correction, which pystan2dsd/maths/collapse.py explains.
class Collapse {
  static constexpr int STEEPNESSES = 8, STARTS = 16, CLOCKS = 16;
  static constexpr double STEEPEST = 40;
  const double* series;
  // The series in the clock alone. Rows come sorted by participant and response, so it seldom changes.
  Lanes solved_steepness = all(NAN), solved_start = all(NAN);
  Lanes solution[CLOCKS], by_steepness[CLOCKS], by_start[CLOCKS];

  [[gnu::noinline]] void solve(Lanes steepness, Lanes start) {
    solved_steepness = steepness;
    solved_start = start;
    Chebyshev<STEEPNESSES> first(steepness);
    Chebyshev<STARTS> second(start);
    for (int k = 0; k < CLOCKS; ++k) {
      solution[k] = by_steepness[k] = by_start[k] = Lanes{};
      for (int j = 0; j < STARTS; ++j) {
        Lanes value{}, slope{};
        for (int i = 0; i < STEEPNESSES; ++i) {
          value += series[(i * STARTS + j) * CLOCKS + k] * first.value[i];
          slope += series[(i * STARTS + j) * CLOCKS + k] * first.slope[i];
        }
        solution[k] += value * second.value[j];
        by_steepness[k] += slope * second.value[j];
        by_start[k] += value * second.slope[j];
      }
    }
  }

 public:
  explicit Collapse(const double* series) : series(series) {}

  Num log_correction(const Num& steepness, const Num& clock, const Num& start) {
    Num steepness_axis = log(at_most(steepness, STEEPEST) + 1) * (2 / std::log1p(STEEPEST)) + -1;
    Num clock_axis = 2 * sqrt(clock / (clock + 1)) + -1;
    if (any(steepness_axis.value != solved_steepness) || any(start.value != solved_start))
      solve(steepness_axis.value, start.value);
    Chebyshev<CLOCKS> third(clock_axis.value);
    Lanes value{}, partial[3]{};
    for (int k = 0; k < CLOCKS; ++k) {
      value += solution[k] * third.value[k];
      partial[0] += by_steepness[k] * third.value[k];
      partial[1] += by_start[k] * third.value[k];
      partial[2] += solution[k] * third.slope[k];
    }
    Num share = tape.record(value, steepness_axis, partial[0], start, partial[1], clock_axis, partial[2]);
    Num elapsed = steepness * clock;
    return share * steepness * (elapsed / (4 * elapsed + 2));
  }
};
