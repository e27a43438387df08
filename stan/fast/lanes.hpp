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

// The sum of x^n / (first + stride * n)! over n < terms.
template <int terms, int first, int stride>
inline Lanes factorial_series(Lanes x) {
  constexpr auto coefficient = [] {
    std::array<double, terms> c{};
    for (int n = 0; n < terms; ++n) {
      c[n] = 1;
      for (int i = 2; i <= first + stride * n; ++i) c[n] /= i;
    }
    return c;
  }();
  Lanes sum = all(coefficient[terms - 1]);
#pragma GCC unroll 16
  for (int n = terms - 2; n >= 0; --n) sum = sum * x + coefficient[n];
  return sum;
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
  Lanes ratio = (near_one - 1) / (near_one + 1), square = ratio * ratio, sum{};
#pragma GCC unroll 16
  for (int n = 19; n > 0; n -= 2) sum = sum * square + 2.0 / n;
  Lanes whole = each([&](Register r) { return (Register)(exponent(r) + (Bits)(Register{} + ROUNDER)); }, x) - ROUNDER;
  return whole * LOG_2 + sum * ratio + (x - x);  // the last term passes NaN on
}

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
  return series;
}();

inline Lanes scaled_tail(Lanes x) {
  Lanes shared = 1 / ((x + 5) * (x + 1)), t = (x - 5) * (x + 1) * shared, next{}, after{};
#pragma GCC unroll 20
  for (int n = TAIL_TERMS - 1; n > 0; --n) {
    Lanes now = 2 * t * next + (TAIL_SERIES[n] - after);
    after = next;
    next = now;
  }
  return (t * next - after + TAIL_SERIES[0]) * (x + 5) * shared;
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
