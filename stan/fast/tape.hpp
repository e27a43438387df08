// The chain rule on Lanes. A kernel is written as a formula in Num, and its exact gradient follows.
// Both sides of a choose() are evaluated, so both must be given inputs that keep them finite.
#pragma once
#include <algorithm>
#include <vector>

#include "lanes.hpp"

struct Num {
  Lanes value;
  int step = 0;  // where on the tape it was made; 0 for a constant
  Num() : value{} {}
  Num(double x) : value(all(x)) {}
  Num(Lanes x, int step = 0) : value(x), step(step) {}
};

class Tape {
  struct Step {
    Lanes partial[2];
    int input[2];
  };
  // Plain pointers that live as long as the thread, because a destructor would slow every use of the tape.
  Step* steps = nullptr;
  Lanes* adjoints = nullptr;

  template <typename T>
  void enlarge(T*& array) {
    T* larger = new T[capacity];
    if (array) std::copy_n(array, size, larger);
    delete[] array;
    array = larger;
  }
  int size = 1, capacity = 0;

  [[gnu::noinline]] void grow() {
    capacity = 2 * capacity + 256;
    enlarge(steps);
    enlarge(adjoints);
  }

 public:
  Num record(Lanes value, const Num& a, Lanes by_a, const Num& b = {}, Lanes by_b = Lanes{}) {
    if (size >= capacity) grow();
    steps[size] = {{by_a, by_b}, {a.step, b.step}};
    adjoints[size] = Lanes{};
    return {value, size++};
  }
  Num input(Lanes value) { return record(value, {}, Lanes{}); }
  Lanes& adjoint(const Num& x) { return adjoints[x.step]; }
  void clear() { size = 1; }

  void propagate() {
    for (int i = size - 1; i > 0; --i) {
      const Step& step = steps[i];
      Lanes adjoint = adjoints[i];
      if (step.input[0]) adjoints[step.input[0]] += adjoint * step.partial[0];
      if (step.input[1]) adjoints[step.input[1]] += adjoint * step.partial[1];
    }
  }
};

inline thread_local Tape tape;

inline Num operator+(const Num& a, const Num& b) { return tape.record(a.value + b.value, a, all(1), b, all(1)); }
inline Num operator-(const Num& a, const Num& b) { return tape.record(a.value - b.value, a, all(1), b, all(-1)); }
inline Num operator*(const Num& a, const Num& b) { return tape.record(a.value * b.value, a, b.value, b, a.value); }
inline Num operator/(const Num& a, const Num& b) {
  Lanes inverse = 1 / b.value, ratio = a.value * inverse;
  return tape.record(ratio, a, inverse, b, -ratio * inverse);
}
// A shift leaves the derivative as it is, so it needs no step.
inline Num operator+(const Num& a, double b) { return {a.value + b, a.step}; }

inline Num choose(Mask condition, const Num& a, const Num& b) {
  Lanes first = select(condition, 1, 0);
  return tape.record(select(condition, a.value, b.value), a, first, b, 1 - first);
}
inline Num at_least(const Num& x, double least) { return choose(x.value < least, least, x); }
inline Num at_most(const Num& x, double most) { return choose(x.value > most, most, x); }
inline Num abs(const Num& x) { return tape.record(abs(x.value), x, sign(x.value)); }
inline Num square(const Num& x) { return tape.record(x.value * x.value, x, 2 * x.value); }
inline Num log(const Num& x) { return tape.record(log(x.value), x, 1 / x.value); }

inline Num exp(const Num& x) {
  Lanes value = exp(x.value);
  return tape.record(value, x, value);
}

inline Num sqrt(const Num& x) {
  Lanes value = sqrt(x.value);
  return tape.record(value, x, 0.5 / value);
}

inline Num log_sum_exp(const Num& a, const Num& b) {
  Lanes smaller = exp(-abs(a.value - b.value)), share = select(a.value < b.value, smaller, 1) / (1 + smaller);
  return tape.record(max(a.value, b.value) + log(1 + smaller), a, share, b, 1 - share);
}

// (exp(x) - 1) / x, which is 1 at 0.
inline Num exprel(const Num& x) {
  Mask small = abs(x.value) < 0.05;
  Lanes inverse = 1 / select(small, 1, x.value), grown = exp(x.value);
  Lanes rest = factorial_series<8, 2, 1>(x.value);  // (exprel - 1) / x
  Lanes value = select(small, 1 + x.value * rest, (grown - 1) * inverse);
  return tape.record(value, x, select(small, value - rest, (grown - value) * inverse));
}
