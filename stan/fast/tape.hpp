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
  struct Edge {
    Lanes partial;
    int input, output;
  };
  // Plain pointers that live as long as the thread, because a destructor would slow every use of the tape.
  Edge* edges = nullptr;
  Lanes* adjoints = nullptr;
  int n_steps = 1, n_edges = 0, capacity = 0;

  template <typename T>
  void enlarge(T*& array, int size) {
    T* larger = new T[capacity];
    if (array) std::copy_n(array, size, larger);
    delete[] array;
    array = larger;
  }

  [[gnu::noinline]] void grow() {
    capacity = 2 * capacity + 256;
    enlarge(edges, n_edges);
    enlarge(adjoints, n_steps);
  }

  void link(int) {}
  template <typename... Rest>
  void link(int output, const Num& input, const Lanes& partial, const Rest&... rest) {
    if (input.step) {
      // Field by field, because a whole Edge would be copied through memory, which stalls.
      Edge& edge = edges[n_edges++];
      edge.partial = partial;
      edge.input = input.step;
      edge.output = output;
    }
    link(output, rest...);
  }

 public:
  // After the value comes each input, followed by the derivative with respect to it.
  template <typename... Inputs>
  Num record(const Lanes& value, const Inputs&... inputs) {
    if (n_steps + n_edges + int(sizeof...(inputs)) >= capacity) grow();
    const int step = n_steps++;
    adjoints[step] = Lanes{};
    link(step, inputs...);
    return {value, step};
  }
  Lanes& adjoint(const Num& x) { return adjoints[x.step]; }

  int size() const { return n_steps - 1; }
  // Forgets all but the first inputs, whose adjoints go on adding up.
  void keep_inputs(int count) {
    n_steps = 1 + count;
    n_edges = 0;
  }

  void propagate() {
    for (int i = n_edges - 1; i >= 0; --i) adjoints[edges[i].input] += adjoints[edges[i].output] * edges[i].partial;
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

// a + share * (b - a).
inline Num mix(const Num& a, const Num& b, const Num& share) {
  return tape.record(a.value + share.value * (b.value - a.value), a, 1 - share.value, b, share.value, share, b.value - a.value);
}

inline Num choose(Mask condition, const Num& a, const Num& b) {
  if (!any(!condition)) return a;
  if (!any(condition)) return b;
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

inline Num inverse_sqrt(const Num& x) {
  Lanes value = 1 / sqrt(x.value);
  return tape.record(value, x, -0.5 * value * value * value);
}

inline Num log_sum_exp(const Num& a, const Num& b) {
  Lanes smaller = exp(-abs(a.value - b.value)), share = select(a.value < b.value, smaller, 1) / (1 + smaller);
  return tape.record(max(a.value, b.value) + log(1 + smaller), a, share, b, 1 - share);
}

inline Num exprel(const Num& x) {
  const Exprel at(x.value);
  return tape.record(at.value, x, at.slope);
}
