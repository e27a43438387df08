// The sum of a likelihood over rows, with its gradient: several rows at a time, and in threads if asked.
#pragma once
#include <cstring>

#include "kernels.h"
#include "tape.hpp"

constexpr int MOST_COLUMNS = 24;
// Sums are formed chunk by chunk and in order, so the number of threads does not change a single digit.
constexpr int CHUNK = 256;
inline int n_threads = 1;

// The rows of one Lanes. The last row fills any spare lanes.
struct Block {
  int first, filled;

  bool in_one_pattern(const kernels::Column& column) const { return column.index[first] == column.index[first + filled - 1]; }

  Lanes load(const kernels::Column& column) const {
    Lanes value;
    if (column.index && in_one_pattern(column)) {
      value = column.value[column.index[first] - 1];
    } else if (!column.index && filled == WIDTH) {
      std::memcpy(&value, column.value + first, sizeof value);
    } else {
      for (int lane = 0; lane < WIDTH; ++lane) {
        int row = first + std::min(lane, filled - 1);
        value[lane] = column.value[column.index ? column.index[row] - 1 : row];
      }
    }
    return value;
  }

  // The chunk's first pattern may have begun in another thread's chunk, so its gradient goes to `deferred`.
  void add_gradient(const kernels::Column& column, const Lanes& adjoint, int chunk_start, double& deferred) const {
    if (!column.index) {
      for (int lane = 0; lane < filled; ++lane) column.gradient[first + lane] += adjoint[lane];
      return;
    }
    auto of = [&](int pattern) -> double& { return pattern == column.index[chunk_start] ? deferred : column.gradient[pattern - 1]; };
    if (in_one_pattern(column)) {
      of(column.index[first]) += sum(adjoint);
      return;
    }
    for (int lane = 0; lane < filled;) {
      const int pattern = column.index[first + lane];
      double run = 0;
      for (; lane < filled && column.index[first + lane] == pattern; ++lane) run += adjoint[lane];
      of(pattern) += run;
    }
  }
};

struct ChunkSum {
  double total = 0, deferred[MOST_COLUMNS] = {};
};

template <typename LogLikelihood>
[[gnu::flatten]] ChunkSum sum_chunk(const kernels::Rows& rows, int start, LogLikelihood& log_likelihood) {
  ChunkSum result;
  Lanes total{};
  Num x[MOST_COLUMNS];
  for (int first = start; first < std::min(start + CHUNK, rows.size); first += WIDTH) {
    const Block block{first, std::min(WIDTH, rows.size - first)};
    Lanes count = block.load({rows.count, nullptr, nullptr});
    for (int lane = block.filled; lane < WIDTH; ++lane) count[lane] = 0;
    tape.clear();
    for (size_t i = 0; i < rows.columns.size(); ++i) {
      Lanes value = block.load(rows.columns[i]);
      x[i] = rows.columns[i].gradient ? tape.input(value) : Num(value);
    }
    Num value = log_likelihood(x);
    total += count * value.value;
    if (rows.each)
      for (int lane = 0; lane < block.filled; ++lane) rows.each[first + lane] = value.value[lane];
    tape.adjoint(value) = count;
    tape.propagate();
    for (size_t i = 0; i < rows.columns.size(); ++i)
      if (rows.columns[i].gradient) block.add_gradient(rows.columns[i], tape.adjoint(x[i]), start, result.deferred[i]);
  }
  result.total = sum(total);
  return result;
}

template <typename LogLikelihood>
double sum_over(const kernels::Rows& rows, LogLikelihood log_likelihood) {
  const int n_chunks = (rows.size + CHUNK - 1) / CHUNK;
  std::vector<ChunkSum> sums(n_chunks);
#pragma omp parallel for num_threads(n_threads) if (n_threads > 1 && n_chunks > 1) firstprivate(log_likelihood)
  for (int chunk = 0; chunk < n_chunks; ++chunk) sums[chunk] = sum_chunk(rows, chunk * CHUNK, log_likelihood);

  double total = 0;
  for (int chunk = 0; chunk < n_chunks; ++chunk) {
    total += sums[chunk].total;
    for (size_t i = 0; i < rows.columns.size(); ++i) {
      const kernels::Column& column = rows.columns[i];
      if (column.gradient && column.index) column.gradient[column.index[chunk * CHUNK] - 1] += sums[chunk].deferred[i];
    }
  }
  return total;
}
