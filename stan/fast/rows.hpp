// The sum of a likelihood over rows, with its gradient, several rows at a time.
#pragma once
#include "kernels.h"
#include "tape.hpp"

constexpr int MOST_COLUMNS = 32;

// The rows of one Lanes. The last row fills any spare lanes.
class Block {
  using Column = kernels::Column;
  int n_patterns, row[WIDTH], pattern[WIDTH];

  // Calls `use` with the function from a lane to its position in the column.
  template <typename Use>
  auto with_positions(const Column& column, Use use) const {
    if (column.kind == Column::BY_PATTERN) return use([&](int lane) { return pattern[lane]; });
    if (column.kind == Column::BY_ROW) return use([&](int lane) { return row[lane]; });
    return use([&](int lane) { return pattern[lane] + (column.pick[row[lane]] - 1) * n_patterns; });
  }

 public:
  const int first, filled;

  Block(const kernels::Rows& rows, int first) : n_patterns(rows.n_patterns), first(first), filled(std::min(WIDTH, rows.size - first)) {
    for (int lane = 0; lane < WIDTH; ++lane) {
      row[lane] = first + std::min(lane, filled - 1);
      pattern[lane] = rows.pattern[row[lane]] - 1;
    }
  }

  Lanes load(const Column& column) const {
    if (column.kind == Column::BY_ROW && filled == WIDTH) return consecutive(column.value + first);
    if (column.kind == Column::BY_PATTERN && pattern[0] == pattern[WIDTH - 1]) return column.value[pattern[0]];
    return with_positions(column, [&](auto at) { return gathered([&](int lane) { return column.value[at(lane)]; }); });
  }

  void add_gradient(const Column& column, const Lanes& adjoint) const {
    if (column.kind == Column::BY_PATTERN && pattern[0] == pattern[WIDTH - 1]) column.gradient[pattern[0]] += sum(adjoint);
    else with_positions(column, [&](auto at) { for (int lane = 0; lane < WIDTH; ++lane) column.gradient[at(lane)] += adjoint[lane]; });
  }
};

template <typename LogLikelihood>
[[gnu::flatten]] double sum_over(const kernels::Rows& rows, LogLikelihood log_likelihood) {
  using kernels::Column;
  Num x[MOST_COLUMNS];
  std::vector<std::pair<Column, Num*>> by_pattern, by_row;
  for (size_t i = 0; i < rows.columns.size(); ++i)
    (rows.columns[i].kind == Column::BY_PATTERN ? by_pattern : by_row).emplace_back(rows.columns[i], x + i);

  auto load = [](const Block& block, const auto& columns) {
    for (const auto& [column, number] : columns) *number = column.gradient ? tape.record(block.load(column)) : Num(block.load(column));
  };
  auto add_gradients = [](const Block& block, const auto& columns) {
    for (const auto& [column, number] : columns)
      if (column.gradient) block.add_gradient(column, tape.adjoint(*number));
  };

  Lanes total{};
  for (int first = 0; first < rows.size;) {
    // A pattern's parameters are loaded once, for as many whole blocks as it has.
    const Block opening(rows, first);
    tape.keep_inputs(0);
    load(opening, by_pattern);
    const int n_kept = tape.size();
    do {
      const Block block(rows, first);
      Lanes count = block.load({Column::BY_ROW, rows.count, nullptr});
      for (int lane = block.filled; lane < WIDTH; ++lane) count[lane] = 0;
      tape.keep_inputs(n_kept);
      load(block, by_row);
      Num value = log_likelihood(x);
      total += count * value.value;
      if (rows.each)
        for (int lane = 0; lane < block.filled; ++lane) rows.each[first + lane] = value.value[lane];
      tape.adjoint(value) = count;
      tape.propagate();
      add_gradients(block, by_row);
      first += WIDTH;
    } while (first < rows.size && rows.pattern[std::min(first + WIDTH, rows.size) - 1] == rows.pattern[opening.first]);
    add_gradients(opening, by_pattern);
  }
  return sum(total);
}

// The first columns of every likelihood.
enum Trial { R, GUESS, LOG_RATIO, LOG_COSH_RATIO, S, BEND, BEND_SATURATION, CONTAMINANT, N_TRIAL_COLUMNS };

inline Num with_contaminants(const Num& log_density, const Num& contaminant_density, const Num& share) {
  if (!any(share.value > 0)) return log_density;
  return log(at_least(mix(exp(log_density), contaminant_density, share), 1e-250));
}

// The strength times the response, as the curve bends it.
inline Num toward_response(const Num* x) {
  Lanes gain = x[R].value;
  if (!any(x[LOG_RATIO].value != 0)) return tape.record(gain * x[S].value, x[S], gain);
  gain = gain * exp(x[BEND].value * x[LOG_RATIO].value - x[BEND_SATURATION].value * x[LOG_COSH_RATIO].value);
  Lanes value = gain * x[S].value;
  return tape.record(value, x[S], gain, x[BEND], value * x[LOG_RATIO].value, x[BEND_SATURATION], -value * x[LOG_COSH_RATIO].value);
}
