// The likelihoods of the models with times. They are slow to compile, so only programs with times are linked with them.
#include "kernels.h"

#include "answered.hpp"
#include "blurred.hpp"
#include "diffusion.hpp"
#include "race.hpp"
#include "rating.hpp"
#include "rows.hpp"
#include "stopping.hpp"

double kernels::diffusion(const Rows& rows, Bound bound, const double* collapse_series) {
  Diffusion diffusion(bound, collapse_series);
  return sum_over(rows, [&](const Num* x) { return diffusion.log_density(x); });
}

double kernels::rated(const Rows& rows, Bound bound, const double* collapse_series) {
  return sum_over(rows, Rated{Diffusion(bound, collapse_series), rows.columns.size() > Rated::W});
}

double kernels::stopping(const Rows& rows, Bound bound, const double* collapse_series) {
  return sum_over(rows, Stopping(bound, collapse_series));
}

double kernels::race(const Rows& rows, bool correlated) { return sum_over(rows, Race{correlated}); }

double kernels::race_answered(const Rows& rows, bool correlated) { return sum_over(rows, RaceAnswered{correlated}); }

double kernels::blurred(const Rows& rows, Bound bound, const double* collapse_series, const double* rule, int n_nodes) {
  return sum_over(rows, Blurred{Diffusion(bound, collapse_series), rule, rule + n_nodes, n_nodes});
}

double kernels::driftless(const Rows& rows, Bound bound, const double* collapse_series) {
  enum Argument { TIME, START, THETA, OMEGA };
  Diffusion diffusion(bound, collapse_series);
  return sum_over(rows, [&](const Num* x) { return diffusion.log_decision(x[TIME], 0, x[START], x[THETA], x[OMEGA], 0); });
}

double kernels::answered(const Rows& rows, bool exponential, const double* collapse_series) {
  return sum_over(rows, Answered(exponential, collapse_series));
}
