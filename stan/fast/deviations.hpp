// place_deviations of functions/primitives.stan, for one block of people.
#pragma once
#include "kernels.h"
#include "tape.hpp"

struct PlacedBlock {
  const kernels::People& people;
  const int n;
  int first = 0, filled = 0;
  std::vector<Num> precision, gradient, raw, placed;
  std::vector<Num> root, inverse_diagonal, half_solved;

  explicit PlacedBlock(const kernels::People& people)
      : people(people), n(people.n_deviations), precision(n * n), gradient(n), raw(n), placed(n + 1),
        root(n * n), inverse_diagonal(n), half_solved(n) {}

  Lanes load(const double* matrix, int column) const {
    Lanes value;
    for (int lane = 0; lane < WIDTH; ++lane) value[lane] = matrix[column * people.size + first + std::min(lane, filled - 1)];
    return value;
  }

  template <typename Read>
  void store(const std::vector<Num>& columns, double* matrix, Read read) const {
    for (size_t column = 0; column < columns.size(); ++column)
      for (int lane = 0; lane < filled; ++lane) matrix[column * people.size + first + lane] = read(columns[column])[lane];
  }

  // Cholesky's factorisation with the forward substitution, then the backward one.
  [[gnu::flatten]] void place(int first_person) {
    first = first_person;
    filled = std::min(WIDTH, people.size - first);
    tape.clear();
    placed[n] = 0;
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= i; ++j) {
        Num rest = precision[i + j * n] = tape.input(all(people.precision[i + j * n]));
        rest.value += load(people.information, i + j * n);
        for (int k = 0; k < j; ++k) rest = rest - root[i * n + k] * root[j * n + k];
        if (j < i) root[i * n + j] = rest * inverse_diagonal[j];
        else inverse_diagonal[i] = 1 / sqrt(rest);
      }
      Num rest = gradient[i] = tape.input(load(people.gradient, i));
      for (int k = 0; k < i; ++k) rest = rest - root[i * n + k] * half_solved[k];
      half_solved[i] = rest * inverse_diagonal[i];
      placed[n] = placed[n] + log(inverse_diagonal[i]);
    }
    for (int i = n - 1; i >= 0; --i) {
      raw[i] = tape.input(load(people.raw, i));
      Num rest = half_solved[i] + raw[i];
      for (int k = i + 1; k < n; ++k) rest = rest - root[k * n + i] * placed[k];
      placed[i] = rest * inverse_diagonal[i];
    }
  }
};
