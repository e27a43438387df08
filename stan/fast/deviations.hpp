// place_deviations of functions/primitives.stan, for one block of people, and its gradient.
#pragma once
#include <algorithm>

#include "kernels.h"
#include "lanes.hpp"

class PlacedBlock {
  const kernels::People& people;
  const int n;
  int first = 0, filled = 0;
  std::vector<Lanes> root, inverse_diagonal, half_solved;
  std::vector<Lanes> by_root, by_half, by_own;

  // Spare lanes are 0, so they add nothing to a gradient.
  Lanes load(const double* matrix, int column) const {
    Lanes value{};
    for (int lane = 0; lane < filled; ++lane) value[lane] = matrix[column * people.size + first + lane];
    return value;
  }

 public:
  std::vector<Lanes> placed;

  explicit PlacedBlock(const kernels::People& people)
      : people(people), n(people.n_deviations), root(n * n), inverse_diagonal(n), half_solved(n), by_root(n * n),
        by_half(n), by_own(n), placed(n + 1) {}

  void store(const std::vector<Lanes>& columns, double* matrix) const {
    for (size_t column = 0; column < columns.size(); ++column)
      for (int lane = 0; lane < filled; ++lane) matrix[column * people.size + first + lane] = columns[column][lane];
  }

  // Cholesky's factorisation with the forward substitution, then the backward one.
  void place(int first_person) {
    first = first_person;
    filled = std::min(WIDTH, people.size - first);
    placed[n] = 0;
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= i; ++j) {
        Lanes rest = load(people.information, i + j * n) + people.precision[i + j * n];
        for (int k = 0; k < j; ++k) rest -= root[i * n + k] * root[j * n + k];
        if (j < i) root[i * n + j] = rest * inverse_diagonal[j];
        else inverse_diagonal[i] = 1 / sqrt(rest);
      }
      Lanes rest = load(people.gradient, i);
      for (int k = 0; k < i; ++k) rest -= root[i * n + k] * half_solved[k];
      half_solved[i] = rest * inverse_diagonal[i];
      placed[n] += log(inverse_diagonal[i]);
    }
    for (int i = n - 1; i >= 0; --i) {
      Lanes rest = half_solved[i] + load(people.raw, i);
      for (int k = i + 1; k < n; ++k) rest -= root[k * n + i] * placed[k];
      placed[i] = rest * inverse_diagonal[i];
    }
  }

  // The steps of `place`, in reverse. by_x is the derivative with respect to x.
  void pass_back(const double* by_placed, double* by_precision, double* by_gradient, double* by_raw) {
    for (int i = 0; i < n; ++i) {
      Lanes rest = load(by_placed, i);
      for (int k = 0; k < i; ++k) rest -= root[i * n + k] * by_half[k];
      by_half[i] = rest * inverse_diagonal[i];
    }
    for (int i = n - 1; i >= 0; --i) {
      Lanes rest = by_half[i];
      for (int k = i + 1; k < n; ++k) rest -= root[k * n + i] * by_own[k];
      by_own[i] = rest * inverse_diagonal[i];
    }
    store(by_half, by_raw);
    store(by_own, by_gradient);

    const Lanes by_jacobian = load(by_placed, n);
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= i; ++j) by_root[i * n + j] = -(placed[i] * by_half[j] + by_own[i] * half_solved[j]);
      by_root[i * n + i] -= by_jacobian * inverse_diagonal[i];
    }
    for (int i = n - 1; i >= 0; --i) {
      for (int j = i; j >= 0; --j) {
        const Lanes by_rest = by_root[i * n + j] * inverse_diagonal[j] * (j < i ? 1 : 0.5);
        if (j < i) by_root[j * n + j] -= by_rest * root[i * n + j];
        for (int k = 0; k < j; ++k) {
          by_root[i * n + k] -= by_rest * root[j * n + k];
          by_root[j * n + k] -= by_rest * root[i * n + k];
        }
        by_precision[i + j * n] += sum(by_rest);
      }
    }
  }
};
