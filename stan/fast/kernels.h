// The plain interface between Stan and the kernels. They are compiled apart from Stan, because only they
// may use this processor's vector instructions: CmdStan's own objects were built without them.
#pragma once
#include <vector>

namespace kernels {

// One argument of a likelihood.
struct Column {
  enum Kind { BY_ROW, BY_PATTERN, PICKED } kind;
  const double* value;
  double* gradient;            // as long as `value`, and added to; null for data
  const int* pick = nullptr;  // if PICKED, `value` is a matrix with a row for each pattern, and this is each row's column
};

// Each returns the sum of count * log-likelihood. Columns are in the order of primitives.hpp. Indices start at 1.
struct Rows {
  int size, n_patterns;
  const double* count;
  const int* pattern;  // sorted
  std::vector<Column> columns;
  double* each = nullptr;  // takes each row's value, if that is wanted
};
double two_stage(const Rows& rows);
double sdt(const Rows& rows);
double logn(const Rows& rows);
double meta_d(const Rows& rows);
double readout(const Rows& rows);
enum Bound { CONSTANT, EXPONENTIAL, LINEAR };
double diffusion(const Rows& rows, Bound bound, const double* collapse_series);
double rated(const Rows& rows, Bound bound, const double* collapse_series);
double stopping(const Rows& rows, Bound bound, const double* collapse_series);
double race(const Rows& rows, bool correlated);
double blurred(const Rows& rows, Bound bound, const double* collapse_series, const double* rule, int n_nodes);
double driftless(const Rows& rows, Bound bound, const double* collapse_series);
// These ones' values are probabilities.
double race_answered(const Rows& rows, bool correlated);
double answered(const Rows& rows, bool exponential, const double* collapse_series);

// As in blocks/data.stan, with column-major matrices.
struct Design {
  int n_patterns, n_coefficients, n_columns, n_people, n_varying;
  const double *x, *incidence;
  const int *owner, *varying;
};
void add_linear(const Design& design, const double* coefficient, const double* deviation, double* linear);
void linear_gradient(const Design& design, const double* by_linear, double* by_coefficient, double* by_deviation);

// As in blocks/learning/data.stan. `rates` are by pattern, for outcomes above the value and then for those below.
struct Lessons {
  int n_options;
  const std::vector<int> &pattern, &row, &scored;
  const std::vector<std::vector<int>> &option, &is_first, &shown;
  const std::vector<std::vector<double>>& outcome;
};
void learn(const Lessons& lessons, const double* const* rates, const double* q0, double* learnt, double* errors);
void learn_gradient(const Lessons& lessons, const double* const* rates, const double* errors, const double* by_learnt,
                    double* const* by_rates, double* by_q0);

// Matrices are column-major with one row per person; `precision` is the same for all.
struct People {
  int size, n_deviations;
  const double *precision, *information, *gradient, *raw;
};
void place_deviations(const People& people, double* placed);
void place_deviations_gradient(const People& people, const double* by_placed, double* by_precision,
                               double* by_gradient, double* by_raw);

}  // namespace kernels
