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
      int size = operands.size();
      Operand* kept = scratch<Operand>(size);
      std::uninitialized_copy_n(operands.begin(), size, kept);
      return stan::math::make_callback_var(total, [kept, size](const vari& result) {
        for (int i = 0; i < size; ++i) kept[i].pass_back(result.adj_);
      });
    } else {
      return total;
    }
  }
};

}  // namespace glue

inline void use_threads(int count, std::ostream*) { kernels::use_threads(count); }

template <typename Count, typename S, typename R, typename Patterns, typename Low, typename High>
auto two_stage_kernel(const Count& count, const S& s, const R& r, const glue::Index& pattern, const Patterns& by_pattern,
                   const Low& low, const High& high, std::ostream*) {
  return glue::Arguments(count).by_row(s, r).by_pattern(pattern, by_pattern).by_row(low, high)
      .template sum<stan::return_type_t<S, Patterns, Low, High>>(kernels::two_stage);
}

template <typename Count, typename Mean, typename Low, typename High>
auto interval_kernel(const Count& count, const Mean& mean, const Low& low, const High& high, std::ostream*) {
  return glue::Arguments(count).by_row(mean, low, high)
      .template sum<stan::return_type_t<Mean, Low, High>>(kernels::interval);
}

template <typename Count, typename Lead, typename Mean, typename Sd, typename Rho, typename Low, typename High>
auto bivariate_kernel(const Count& count, const Lead& lead, const Mean& mean, const Sd& sd, const Rho& rho,
                   const Low& low, const High& high, std::ostream*) {
  return glue::Arguments(count).by_row(lead, mean, sd, rho, low, high)
      .template sum<stan::return_type_t<Lead, Mean, Sd, Rho, Low, High>>(kernels::bivariate);
}

template <typename Count, typename Lead, typename Noise, typename Low, typename High>
auto lognormal_kernel(const Count& count, const Lead& lead, const Noise& noise, const Low& low, const High& high,
                   std::ostream*) {
  return glue::Arguments(count).by_row(lead, noise, low, high)
      .template sum<stan::return_type_t<Lead, Noise, Low, High>>(kernels::lognormal);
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
