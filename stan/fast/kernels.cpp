// The likelihoods of functions/primitives/, several rows at a time.
#include "kernels.h"

#include <cstring>

#include "deviations.hpp"
#include "diffusion.hpp"
#include "normal.hpp"

namespace {

constexpr int MOST_COLUMNS = 24;
// Differences of probabilities are exact to about 1e-15, so smaller ones are not resolved.
constexpr double SMALLEST_PROBABILITY = 1e-13;

// The rows from `first` on. The last row fills any spare lanes.
Lanes load(const kernels::Column& column, int first, int filled) {
  Lanes value;
  if (column.index) {
    for (int lane = 0; lane < WIDTH; ++lane) value[lane] = column.value[column.index[first + std::min(lane, filled - 1)] - 1];
  } else if (filled < WIDTH) {
    for (int lane = 0; lane < WIDTH; ++lane) value[lane] = column.value[first + std::min(lane, filled - 1)];
  } else {
    std::memcpy(&value, column.value + first, sizeof value);
  }
  return value;
}

void add_gradient(const kernels::Column& column, int first, int filled, const Lanes& adjoint) {
  if (!column.index) {
    for (int lane = 0; lane < filled; ++lane) column.gradient[first + lane] += adjoint[lane];
    return;
  }
  for (int lane = 0; lane < filled;) {
    const int cell = column.index[first + lane];
    double sum = 0;
    for (; lane < filled && column.index[first + lane] == cell; ++lane) sum += adjoint[lane];
    column.gradient[cell - 1] += sum;
  }
}

template <typename LogLikelihood>
[[gnu::flatten]] double sum_over(const kernels::Rows& rows, LogLikelihood log_likelihood) {
  Lanes total{};
  Num x[MOST_COLUMNS];
  for (int first = 0; first < rows.size; first += WIDTH) {
    const int filled = std::min(WIDTH, rows.size - first);
    Lanes count = load({rows.count, nullptr, nullptr}, first, filled);
    for (int lane = filled; lane < WIDTH; ++lane) count[lane] = 0;
    tape.clear();
    for (size_t i = 0; i < rows.columns.size(); ++i) {
      Lanes value = load(rows.columns[i], first, filled);
      x[i] = rows.columns[i].gradient ? tape.input(value) : Num(value);
    }
    Num result = log_likelihood(x);
    total += count * result.value;
    tape.adjoint(result) = count;
    tape.propagate();
    for (size_t i = 0; i < rows.columns.size(); ++i)
      if (rows.columns[i].gradient) add_gradient(rows.columns[i], first, filled, tape.adjoint(x[i]));
  }
  double sum = 0;
  for (int lane = 0; lane < WIDTH; ++lane) sum += total[lane];
  return sum;
}

}  // namespace

double kernels::two_stage(const Rows& rows) {
  return sum_over(rows, [](const Num* x) {
    const Num &s = x[0], &r = x[1], &k = x[2], &v0 = x[3], &z = x[4], &tau = x[5], &low = x[6], &high = x[7];
    Num u = r * (v0 + k * s), speed = abs(u), lead = r * z + 1;
    Num choice = log(0.5 * lead * exprel(-2 * speed * lead) / exprel(-4 * speed)) + (u - speed) * (2 - lead);
    Num mean = u * tau + 1, precision = 1 / sqrt(tau);
    return choice + log_interval((low - mean) * precision, (high - mean) * precision);
  });
}

double kernels::interval(const Rows& rows) {
  return sum_over(rows, [](const Num* x) {
    const Num &mean = x[0], &low = x[1], &high = x[2];
    return log_interval(low - mean, high - mean);
  });
}

double kernels::bivariate(const Rows& rows) {
  return sum_over(rows, [](const Num* x) {
    const Num &lead = x[0], &mean = x[1], &sd = x[2], &rho = x[3], &low = x[4], &high = x[5];
    Num edge = -1 * lead;
    Num mass = upper_quadrant(edge, (low - mean) / sd, rho) - upper_quadrant(edge, (high - mean) / sd, rho);
    return log(at_least(mass, SMALLEST_PROBABILITY));
  });
}

double kernels::lognormal(const Rows& rows) {
  return sum_over(rows, [](const Num* x) {
    const Num &lead = x[0], &noise = x[1], &low = x[2], &high = x[3];
    Num mass = above_noisy_criterion(lead, low, noise) - above_noisy_criterion(lead, high, noise);
    return log(at_least(mass, SMALLEST_PROBABILITY));
  });
}

double kernels::diffusion(const Rows& rows, int bound, const double* collapse_series) {
  Diffusion model(bound, rows.columns.size(), collapse_series);
  return sum_over(rows, [&](const Num* x) { return model.log_likelihood(x); });
}

void kernels::place_deviations(const People& people, double* placed) {
  PlacedBlock block(people);
  for (int first = 0; first < people.size; first += WIDTH) {
    block.place(first);
    block.store(block.placed, placed, [](const Num& x) { return x.value; });
  }
}

void kernels::place_deviations_gradient(const People& people, const double* by_placed, double* by_precision,
                                        double* by_pull, double* by_raw) {
  PlacedBlock block(people);
  auto adjoint = [](const Num& x) { return tape.adjoint(x); };
  const int n = people.n_deviations;
  for (int first = 0; first < people.size; first += WIDTH) {
    block.place(first);
    for (int i = 0; i <= n; ++i) tape.adjoint(block.placed[i]) = block.load(by_placed, i);
    tape.propagate();
    block.store(block.pull, by_pull, adjoint);
    block.store(block.raw, by_raw, adjoint);
    for (int j = 0; j < n; ++j)
      for (int i = j; i < n; ++i)
        for (int lane = 0; lane < block.filled; ++lane) by_precision[i + j * n] += adjoint(block.precision[i + j * n])[lane];
  }
}
