// Values that are learnt at one rate from good news and at another from bad, and their gradient.
#pragma once
#include <vector>

#include "kernels.h"

// `errors` takes each lesson's two prediction errors, which are 0 where no outcome was shown.
void kernels::learn(const Lessons& lessons, const double* const* rates, const double* q0, double* learnt, double* errors) {
  std::vector<double> value(lessons.n_options + 1);
  for (size_t t = 0; t < lessons.row.size(); ++t) {
    const int row = lessons.row[t] - 1, i = lessons.pattern[row] - 1;
    const int* option = lessons.option[t].data();
    for (int o : {0, 1})
      if (lessons.is_first[t][o]) value[option[o]] = q0[i];
    if (lessons.scored[t]) learnt[row] = value[option[1]] - value[option[0]];
    for (int o : {0, 1}) {
      const double error = errors[2 * t + o] = lessons.shown[t][o] ? lessons.outcome[t][o] - value[option[o]] : 0;
      value[option[o]] += rates[error <= 0][i] * error;
    }
  }
}

void kernels::learn_gradient(const Lessons& lessons, const double* const* rates, const double* errors,
                             const double* by_learnt, double* const* by_rates, double* by_q0) {
  std::vector<double> by_value(lessons.n_options + 1);
  for (size_t t = lessons.row.size(); t--;) {
    const int row = lessons.row[t] - 1, i = lessons.pattern[row] - 1;
    for (int o : {0, 1}) {
      double& by_own = by_value[lessons.option[t][o]];
      if (const double error = errors[2 * t + o]; lessons.shown[t][o]) {
        by_rates[error <= 0][i] += by_own * error;
        by_own *= 1 - rates[error <= 0][i];
      }
      if (lessons.scored[t]) by_own += (2 * o - 1) * by_learnt[row];
      if (lessons.is_first[t][o]) {
        by_q0[i] += by_own;
        by_own = 0;
      }
    }
  }
}
