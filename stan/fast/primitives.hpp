// Hands the functions declared in fast/functions/primitives.stan to the kernels, and their gradients back.
#pragma once
#include <stan/model/model_header.hpp>

#include "kernels.h"

namespace glue {

using stan::math::var;
using stan::math::vari;
using Index = std::vector<int>;

// Memory that Stan frees after the gradient.
template <typename T>
T* scratch(int size) {
  return stan::math::ChainableStack::instance_->memalloc_.alloc_array<T>(size);
}

// A vector or matrix as plain numbers, with room for its gradient if it is a parameter.
struct Operand {
  int size;
  double* value;
  double* gradient = nullptr;
  vari** source = nullptr;

  template <typename T>
  explicit Operand(const T& expression) : size(expression.size()), value(scratch<double>(size)) {
    const auto& x = expression.eval();
    if constexpr (stan::is_var<stan::scalar_type_t<T>>::value) {
      gradient = scratch<double>(size);
      source = scratch<vari*>(size);
      for (int i = 0; i < size; ++i) {
        source[i] = x.coeff(i).vi_;
        value[i] = source[i]->val_;
        gradient[i] = 0;
      }
    } else {
      std::copy_n(x.data(), size, value);
    }
  }

  void pass_back(double adjoint) const {
    if (source)
      for (int i = 0; i < size; ++i) source[i]->adj_ += adjoint * gradient[i];
  }
};

class Arguments {
  kernels::Rows rows;
  std::vector<Operand> operands;

  template <typename T>
  void add(const T& x, const int* index) {
    const Operand& operand = operands.emplace_back(x);
    rows.columns.push_back({operand.value, index, operand.gradient});
  }
  template <typename T>
  void add(const std::vector<T>& several, const int* index) {
    for (const T& x : several) add(x, index);
  }

  Operand* keep() const {
    Operand* kept = scratch<Operand>(operands.size());
    std::uninitialized_copy(operands.begin(), operands.end(), kept);
    return kept;
  }

 public:
  template <typename T>
  explicit Arguments(const T& count) : rows{int(count.size()), Operand(count).value, {}} {}

  template <typename... T>
  Arguments& by_row(const T&... x) {
    (add(x, nullptr), ...);
    return *this;
  }
  template <typename... T>
  Arguments& by_pattern(const Index& pattern, const T&... x) {
    (add(x, pattern.data()), ...);
    return *this;
  }

  template <typename Result, typename Kernel, typename... Settings>
  Result sum(Kernel kernel, Settings... settings) {
    double total = kernel(rows, settings...);
    if constexpr (stan::is_var<Result>::value) {
      return stan::math::make_callback_var(total, [kept = keep(), size = int(operands.size())](const vari& result) {
        for (int i = 0; i < size; ++i) kept[i].pass_back(result.adj_);
      });
    } else {
      return total;
    }
  }

  // Each row's value, where all arguments are by row.
  template <typename Result, typename Kernel, typename... Settings>
  Eigen::Matrix<Result, -1, 1> each(Kernel kernel, Settings... settings) {
    Eigen::VectorXd values(rows.size);
    rows.each = values.data();
    kernel(rows, settings...);
    if constexpr (stan::is_var<Result>::value) {
      stan::arena_t<Eigen::Matrix<var, -1, 1>> result = values;
      stan::math::reverse_pass_callback([result, kept = keep(), size = int(operands.size())] {
        for (int i = 0; i < size; ++i)
          for (int n = 0; n < kept[i].size; ++n) kept[i].source[n]->adj_ += result.coeff(n).adj() * kept[i].gradient[n];
      });
      return result;
    } else {
      return values;
    }
  }
};

}  // namespace glue

inline void use_threads(int count, std::ostream*) { kernels::use_threads(count); }

#define STATIC_KERNEL(name)                                                                                          \
  template <typename Count, typename Observed, typename Varying, typename Patterns, typename Others>                \
  auto name##_kernel(const Count& count, const glue::Index& pattern, const Observed& observed, const Varying& by_row, \
                     const Patterns& by_pattern, const Others& other_criteria, std::ostream*) {                      \
    glue::Arguments arguments(count);                                                                                \
    arguments.by_row(observed, by_row).by_pattern(pattern, by_pattern);                                              \
    if (other_criteria[0].size()) arguments.by_row(other_criteria);                                                  \
    return arguments.template sum<stan::return_type_t<Varying, Patterns, Others>>(kernels::name);                    \
  }
STATIC_KERNEL(two_stage)
STATIC_KERNEL(sdt)
STATIC_KERNEL(logn)
STATIC_KERNEL(meta_d)
STATIC_KERNEL(readout)

template <typename Columns, typename Series>
auto answered_kernel(const Columns& by_row, int exponential, const Series& series, std::ostream*) {
  return glue::Arguments(Eigen::VectorXd::Ones(by_row[0].size()).eval()).by_row(by_row)
      .template each<stan::return_type_t<Columns>>(kernels::answered, bool(exponential), series.data());
}

template <typename Count, typename Observed, typename S, typename Delay, typename Weight, typename Decision,
          typename Rating, typename Visibility, typename Series>
auto diffusion_kernel(const Count& count, const Observed& observed, const S& s, const Delay& delay, const Weight& log_weight,
                   const glue::Index& pattern, const Decision& decision, const Rating& rating,
                   const Visibility& visibility, int exponential, int linear, const Series& series, std::ostream*) {
  const kernels::Bound bound = exponential ? kernels::EXPONENTIAL : linear ? kernels::LINEAR : kernels::CONSTANT;
  return glue::Arguments(count).by_row(observed, s, delay, log_weight).by_pattern(pattern, decision).by_row(rating)
      .by_pattern(pattern, visibility)
      .template sum<stan::return_type_t<S, Delay, Weight, Decision, Rating, Visibility>>(kernels::diffusion, bound,
                                                                                         series.data());
}

template <typename Precision, typename Information, typename Gradient, typename Raw>
auto place_deviations(const Precision& precision, const Information& information, const Gradient& gradient, const Raw& raw,
                      std::ostream*) {
  glue::Operand shared(precision), gradients(gradient), raws(raw);
  kernels::People people{int(raw.rows()), int(raw.cols()), shared.value, information.data(), gradients.value, raws.value};
  Eigen::MatrixXd placed(people.size, people.n_deviations + 1);
  kernels::place_deviations(people, placed.data());
  if constexpr (stan::is_var<stan::scalar_type_t<Raw>>::value) {
    stan::arena_t<Eigen::Matrix<glue::var, -1, -1>> result = placed;
    stan::math::reverse_pass_callback([=] {
      Eigen::MatrixXd by_placed = result.adj();
      kernels::place_deviations_gradient(people, by_placed.data(), shared.gradient, gradients.gradient, raws.gradient);
      for (const glue::Operand& operand : {shared, gradients, raws}) operand.pass_back(1);
    });
    return Eigen::Matrix<glue::var, -1, -1>(result);
  } else {
    return placed;
  }
}
