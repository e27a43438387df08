// Lanes holds one number for each of several rows, in a few vector registers.
// It takes more than one register to keep the processor busy, because each step waits for the one before.
#pragma once
#include <cstdint>
#include <cstring>

#if defined(__AVX512F__)
constexpr int PER_REGISTER = 8;
#elif defined(__AVX2__)
constexpr int PER_REGISTER = 4;
#else
constexpr int PER_REGISTER = 2;
#endif
constexpr int REGISTERS = 2, WIDTH = REGISTERS * PER_REGISTER;

using Register = double __attribute__((vector_size(8 * PER_REGISTER)));
using Bits = decltype(Register{} < Register{});

struct Mask {
  Bits part[REGISTERS];  // all ones where true
};

struct Lanes {
  Register part[REGISTERS];
  Lanes() = default;
  Lanes(double x) {
    for (Register& each : part) each = x - Register{};
  }
  double& operator[](int lane) { return reinterpret_cast<double*>(part)[lane]; }
  double operator[](int lane) const { return reinterpret_cast<const double*>(part)[lane]; }
};

template <typename Result = Lanes, typename Function, typename... Arguments>
[[gnu::always_inline]] inline Result each(Function function, const Arguments&... x) {
  Result result;
#pragma GCC unroll 8
  for (int i = 0; i < REGISTERS; ++i) result.part[i] = function(x.part[i]...);
  return result;
}

#define ELEMENTWISE(Result, Operand, op) \
  inline Result operator op(const Operand& a, const Operand& b) { return each<Result>([](auto x, auto y) { return x op y; }, a, b); }
ELEMENTWISE(Lanes, Lanes, +)
ELEMENTWISE(Lanes, Lanes, -)
ELEMENTWISE(Lanes, Lanes, *)
ELEMENTWISE(Lanes, Lanes, /)
ELEMENTWISE(Mask, Lanes, <)
ELEMENTWISE(Mask, Lanes, >)
ELEMENTWISE(Mask, Lanes, !=)
ELEMENTWISE(Mask, Mask, &)
#undef ELEMENTWISE

inline Lanes consecutive(const double* numbers) {
  Lanes result;
  for (int i = 0; i < REGISTERS; ++i) std::memcpy(&result.part[i], numbers + i * PER_REGISTER, sizeof(Register));
  return result;
}

template <typename Function>
[[gnu::always_inline]] inline Lanes gathered(Function of_lane) {
  Lanes result;
#pragma GCC unroll 16
  for (int lane = 0; lane < WIDTH; ++lane) result.part[lane / PER_REGISTER][lane % PER_REGISTER] = of_lane(lane);
  return result;
}

inline Lanes all(double x) { return x; }
inline Lanes operator+(const Lanes& a, double b) { return a + Lanes(b); }
inline Lanes operator-(const Lanes& x) { return each([](Register r) { return -r; }, x); }
inline Mask operator!(const Mask& x) { return each<Mask>([](Bits b) { return ~b; }, x); }
inline void operator+=(Lanes& a, const Lanes& b) { a = a + b; }
inline void operator-=(Lanes& a, const Lanes& b) { a = a - b; }

inline Lanes select(const Mask& condition, const Lanes& a, const Lanes& b) {
  return each([](Bits c, Register x, Register y) { return c ? x : y; }, condition, a, b);
}

inline bool any(const Mask& mask) {
  Bits joined{};
  for (const Bits& part : mask.part) joined |= part;
  std::int64_t found = 0;
  for (int i = 0; i < PER_REGISTER; ++i) found |= joined[i];
  return found;
}

inline double sum(const Lanes& x) {
  Register joined{};
  for (const Register& part : x.part) joined += part;
  double total = 0;
  for (int i = 0; i < PER_REGISTER; ++i) total += joined[i];
  return total;
}

inline Lanes sqrt(const Lanes& x) {
  return each([](Register r) {
    for (int i = 0; i < PER_REGISTER; ++i) r[i] = __builtin_sqrt(r[i]);
    return r;
  }, x);
}
