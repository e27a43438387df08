// The elementary functions on several rows at a time.
// The C library's functions take one number at a time, which is where a likelihood's time goes.
#pragma once
#include <array>
#include <cmath>

#include "registers.hpp"

constexpr double PI = 3.14159265358979323846;
constexpr double LOG_2 = 0.69314718055994530942;
constexpr double ROOT_2PI = 2.50662827463100050242;

inline Lanes max(Lanes a, Lanes b) { return select(a < b, b, a); }
inline Lanes min(Lanes a, Lanes b) { return select(a > b, b, a); }
inline Lanes sign(Lanes x) { return select(x < 0, -1, 1); }
inline Lanes abs(Lanes x) { return select(x < 0, -x, x); }

// Four sums side by side, because in Horner's rule each step waits for the one before.
template <size_t size>
inline Lanes polynomial(const std::array<double, size>& coefficient, Lanes x) {
  Lanes square = x * x, fourth = square * square, part[4];
#pragma GCC unroll 32
  for (int n = size - 1; n >= 0; --n) part[n % 4] = n + 4 < int(size) ? part[n % 4] * fourth + coefficient[n] : all(coefficient[n]);
  return (part[0] + x * part[1]) + square * (part[2] + x * part[3]);
}

// The sum of x^n / (first + stride * n)! over n < terms.
template <int terms, int first, int stride>
inline Lanes factorial_series(Lanes x) {
  static constexpr auto coefficient = [] {
    std::array<double, terms> c{};
    for (int n = 0; n < terms; ++n) {
      c[n] = 1;
      for (int i = 2; i <= first + stride * n; ++i) c[n] /= i;
    }
    return c;
  }();
  return polynomial(coefficient, x);
}

// Adding this rounds to a whole number, and leaves that number in the lowest bits.
constexpr double ROUNDER = 0x1.8p52;

// Exactly 0 below -600, so that products never reach the slow subnormal numbers.
inline Lanes exp(Lanes x) {
  Lanes bounded = min(max(x, all(-600)), all(700));
  Lanes rounded = bounded * (1 / LOG_2) + ROUNDER;
  Lanes power_of_two = each([](Register r) { return (Register)(((Bits)r + 1023) << 52); }, rounded);
  Lanes result = factorial_series<13, 0, 1>(bounded - (rounded - ROUNDER) * LOG_2) * power_of_two;
  return select(x < -600, 0, result);
}

// For positive, normal x: a power of two times a number near 1, and the series of 2 atanh.
inline Lanes log(Lanes x) {
  auto exponent = [](Register r) { return ((Bits)r - (Bits)(Register{} + 0.70710678118654752)) >> 52; };
  Lanes near_one = each([&](Register r) { return (Register)((Bits)r - (exponent(r) << 52)); }, x);
  static constexpr std::array series{2.0, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19};
  Lanes ratio = (near_one - 1) / (near_one + 1), sum = polynomial(series, ratio * ratio);
  Lanes whole = each([&](Register r) { return (Register)(exponent(r) + (Bits)(Register{} + ROUNDER)); }, x) - ROUNDER;
  return whole * LOG_2 + sum * ratio + (x - x);  // the last term passes NaN on
}

// (exp(x) - 1) / x, which is 1 at 0.
struct Exprel {
  Lanes grown, value, slope;
  explicit Exprel(Lanes x) : grown(exp(x)) {
    Mask small = abs(x) < 0.05;
    Lanes inverse = 1 / select(small, 1, x), rest = factorial_series<8, 2, 1>(x);  // (exprel - 1) / x
    value = select(small, 1 + x * rest, (grown - 1) * inverse);
    slope = select(small, value - rest, (grown - value) * inverse);
  }
};

// For |x| <= pi / 2.
inline Lanes sin(Lanes x) { return x * factorial_series<10, 1, 2>(-x * x); }

// P(Z > x) exp(x^2 / 2) for x >= 0, which never underflows.
// Times (1 + x) it is smooth in (x - 5) / (x + 5), and is interpolated there once, at start-up.
constexpr int TAIL_TERMS = 20;
inline const std::array<double, TAIL_TERMS> TAIL_SERIES = [] {
  std::array<double, TAIL_TERMS> series{};
  for (int node = 0; node < TAIL_TERMS; ++node) {
    double angle = PI * (node + 0.5) / TAIL_TERMS, t = std::cos(angle), x = 5 * (1 + t) / (1 - t);
    double fraction = x;  // Laplace's continued fraction
    for (int n = 200; n > 0; --n) fraction = x + n / fraction;
    double tail = x < 3 ? std::erfc(x / std::sqrt(2.0)) / 2 * std::exp(x * x / 2) : 1 / (ROOT_2PI * fraction);
    for (int n = 0; n < TAIL_TERMS; ++n) series[n] += (n ? 2 : 1) * (1 + x) * tail * std::cos(n * angle) / TAIL_TERMS;
  }
  // From Chebyshev's polynomials to powers.
  std::array<double, TAIL_TERMS> powers{series[0]}, before{1}, now{0, 1};
  for (int n = 1; n < TAIL_TERMS; ++n) {
    for (int i = 0; i < TAIL_TERMS; ++i) {
      powers[i] += series[n] * now[i];
      before[i] = (i ? 2 * now[i - 1] : 0) - before[i];
    }
    std::swap(before, now);
  }
  return powers;
}();

inline Lanes scaled_tail(Lanes x) {
  Lanes shared = 1 / ((x + 5) * (x + 1));
  return polynomial(TAIL_SERIES, (x - 5) * (x + 1) * shared) * (x + 5) * shared;
}

inline Lanes normal_density(Lanes x) { return exp(-x * x / 2) * (1 / ROOT_2PI); }

// P(Z > x).
inline Lanes normal_tail(Lanes x) {
  Lanes beyond = scaled_tail(abs(x)) * exp(-x * x / 2);
  return select(x < 0, 1 - beyond, beyond);
}

// Gauss-Legendre nodes on (0, 1), with weights that sum to 1.
template <int size>
struct Quadrature {
  std::array<double, size> node, weight;
  Quadrature() {
    for (int i = 0; i < size; ++i) {
      double x = -std::cos(PI * (i + 0.75) / (size + 0.5)), slope = 0;
      for (int newton = 0; newton < 8; ++newton) {
        double legendre = x, previous = 1;
        for (int n = 2; n <= size; ++n) {
          double following = ((2 * n - 1) * x * legendre - (n - 1) * previous) / n;
          previous = legendre;
          legendre = following;
        }
        slope = size * (x * legendre - previous) / (x * x - 1);
        x -= legendre / slope;
      }
      node[i] = (x + 1) / 2;
      weight[i] = 1 / ((1 - x * x) * slope * slope);
    }
  }
};
