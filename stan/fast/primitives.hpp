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
  const double* value;
  double* gradient = nullptr;
  vari** source = nullptr;

  template <typename T>
  explicit Operand(const T& expression) : size(expression.size()) {
    if constexpr (stan::is_var<stan::scalar_type_t<T>>::value) {
      const auto& x = expression.eval();
      double* copy = scratch<double>(size);
      value = copy;
      gradient = scratch<double>(size);
      source = scratch<vari*>(size);
      for (int i = 0; i < size; ++i) {
        source[i] = x.coeff(i).vi_;
        copy[i] = source[i]->val_;
        gradient[i] = 0;
      }
    } else if constexpr (T::IsVectorAtCompileTime && Eigen::internal::has_direct_access<T>::ret) {
      value = expression.data();
    } else {
      value = (Eigen::Map<Eigen::MatrixXd>(scratch<double>(size), expression.rows(), expression.cols()) = expression).data();
    }
  }

  void pass_back(double adjoint) const {
    if (source)
      for (int i = 0; i < size; ++i) source[i]->adj_ += adjoint * gradient[i];
  }
};

class Arguments {
  using Column = kernels::Column;
  kernels::Rows rows;
  std::vector<Operand> operands;

  template <typename T>
  void add_one(const T& x) {
    const Operand& operand = operands.emplace_back(x);
    // Where there are as many patterns as rows, either kind is right.
    rows.columns.push_back({operand.size == rows.size ? Column::BY_ROW : Column::BY_PATTERN, operand.value, operand.gradient});
  }
  template <typename T>
  void add_one(const std::vector<T>& several) {
    for (const T& x : several) add_one(x);
  }

  Operand* keep() const {
    Operand* kept = scratch<Operand>(operands.size());
    std::uninitialized_copy(operands.begin(), operands.end(), kept);
    return kept;
  }

 public:
  template <typename T>
  Arguments(const T& count, const Index& pattern) : rows{int(count.size()), pattern.back(), Operand(count).value, pattern.data(), {}} {}

  // Vectors with a value for each row or for each pattern, or arrays of them.
  template <typename... T>
  Arguments& add(const T&... x) {
    (add_one(x), ...);
    return *this;
  }

  // The last of `observed` is the stimulus. What was learnt takes its place, if anything was.
  template <typename Observed, typename Learnt>
  Arguments& add_trials(const Observed& observed, const Learnt& learnt) {
    add_one(observed);
    if (learnt.size()) {
      rows.columns.pop_back();
      add_one(learnt);
    }
    return *this;
  }

  // One argument for each list of `edge_at`.
  template <typename T>
  Arguments& pick(const T& edges, const std::vector<Index>& edge_at) {
    const Operand& operand = operands.emplace_back(edges);
    for (const Index& at : edge_at) rows.columns.push_back({Column::PICKED, operand.value, operand.gradient, at.data()});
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

template <typename Columns, typename Kernel, typename... Settings>
auto each_row(const Columns& by_row, Kernel kernel, Settings... settings) {
  const Index one_pattern(by_row[0].size(), 1);
  return Arguments(Eigen::VectorXd::Ones(one_pattern.size()), one_pattern).add(by_row)
      .template each<stan::return_type_t<Columns>>(kernel, settings...);
}

}  // namespace glue

#define STATIC_KERNEL(name)                                                                                           \
  template <typename Count, typename Observed, typename Learnt, typename Shared, typename Edges, typename Own>        \
  auto name##_kernel(const Count& count, const glue::Index& pattern, const Observed& observed, const Learnt& learnt,  \
                     const Shared& shared, const Edges& edges, const std::vector<glue::Index>& edge_at,               \
                     const Own& own, std::ostream*) {                                                                 \
    return glue::Arguments(count, pattern).add_trials(observed, learnt).add(shared, own).pick(edges, edge_at)         \
        .template sum<stan::return_type_t<Shared, Edges, Own>>(kernels::name);                                        \
  }
STATIC_KERNEL(two_stage)
STATIC_KERNEL(sdt)
STATIC_KERNEL(logn)
STATIC_KERNEL(meta_d)
STATIC_KERNEL(readout)

inline kernels::Bound bound_of(int exponential, int linear) {
  return exponential ? kernels::EXPONENTIAL : linear ? kernels::LINEAR : kernels::CONSTANT;
}

template <typename Columns, typename Series>
auto answered_kernel(const Columns& by_row, int exponential, const Series& series, std::ostream*) {
  return glue::each_row(by_row, kernels::answered, bool(exponential), series.data());
}

template <typename Columns, typename Series>
auto driftless_kernel(const Columns& by_row, int exponential, int linear, const Series& series, std::ostream*) {
  return glue::each_row(by_row, kernels::driftless, bound_of(exponential, linear), series.data());
}

template <typename Count, typename Observed, typename Learnt, typename Shared, typename Time, typename Decision,
          typename Series>
auto decision_kernel(const Count& count, const glue::Index& pattern, const Observed& observed, const Learnt& learnt,
                     const Shared& shared, const Time& rt, const Decision& decision, int exponential, int linear,
                     const Series& series, std::ostream*) {
  return glue::Arguments(count, pattern).add_trials(observed, learnt).add(shared, rt, decision)
      .template sum<stan::return_type_t<Shared, Decision>>(kernels::diffusion, bound_of(exponential, linear), series.data());
}

template <typename Count, typename Timed, typename Own, typename Series, typename Rule>
auto blurred_kernel(const Count& count, const glue::Index& pattern, const Timed& timed, const Own& own, int exponential,
                    int linear, const Series& series, const Rule& rule, std::ostream*) {
  return glue::Arguments(count, pattern).add(timed, own).template sum<stan::return_type_t<Own>>(
      kernels::blurred, bound_of(exponential, linear), series.data(), rule.data(), int(rule.size() / 2));
}

template <typename Count, typename Observed, typename Learnt, typename Shared, typename Time, typename Decision,
          typename Tau, typename Edges, typename Visibility, typename Series>
auto rating_kernel(const Count& count, const glue::Index& pattern, const Observed& observed, const Learnt& learnt,
                   const Shared& shared, const Time& rt, const Decision& decision, const Tau& tau, const Edges& edges,
                   const std::vector<glue::Index>& edge_at, const Visibility& visibility, int exponential, int linear,
                   const Series& series, std::ostream*) {
  return glue::Arguments(count, pattern).add_trials(observed, learnt).add(shared, rt, decision, tau)
      .pick(edges, edge_at).add(visibility)
      .template sum<stan::return_type_t<Shared, Decision, Tau, Edges, Visibility>>(kernels::rated, bound_of(exponential, linear), series.data());
}

template <typename Count, typename Observed, typename Learnt, typename Shared, typename Times, typename Decision,
          typename Second, typename Edges, typename Series>
auto stopping_kernel(const Count& count, const glue::Index& pattern, const Observed& observed, const Learnt& learnt,
                     const Shared& shared, const Times& times, const Decision& decision, const Second& second,
                     const Edges& edges, const std::vector<glue::Index>& edge_at, int exponential, int linear,
                     const Series& series, std::ostream*) {
  return glue::Arguments(count, pattern).add_trials(observed, learnt).add(shared, times[0], decision, times[1], times[2], second)
      .pick(edges, edge_at)
      .template sum<stan::return_type_t<Shared, Decision, Second, Edges>>(kernels::stopping, bound_of(exponential, linear), series.data());
}

template <typename Count, typename Observed, typename Learnt, typename Shared, typename Time, typename Own, typename Edges>
auto race_kernel(const Count& count, const glue::Index& pattern, const Observed& observed, const Learnt& learnt,
                 const Shared& shared, const Time& rt, const Own& own, const Edges& edges,
                 const std::vector<glue::Index>& edge_at, int correlated, std::ostream*) {
  return glue::Arguments(count, pattern).add_trials(observed, learnt).add(shared, rt, own).pick(edges, edge_at)
      .template sum<stan::return_type_t<Shared, Own, Edges>>(kernels::race, bool(correlated));
}

template <typename Columns>
auto race_answered_kernel(const Columns& by_row, int correlated, std::ostream*) {
  return glue::each_row(by_row, kernels::race_answered, bool(correlated));
}

template <typename X, typename Incidence, typename Base, typename Coefficient, typename Deviation>
auto linear_predictor(const X& x, const Incidence& incidence, const Base& base, const glue::Index& owner,
                      const glue::Index& varying, const Coefficient& coefficient, const Deviation& deviation, std::ostream*) {
  glue::Operand shared(coefficient), own(deviation);
  kernels::Design design{int(x.rows()), int(x.cols()), int(base.cols()), int(deviation.rows()), int(varying.size()),
                         x.data(), incidence.data(), owner.data(), varying.data()};
  Eigen::MatrixXd linear = base;
  kernels::add_linear(design, shared.value, own.value, linear.data());
  if constexpr (stan::is_var<stan::scalar_type_t<Coefficient>>::value) {
    stan::arena_t<Eigen::Matrix<glue::var, -1, -1>> result = linear;
    stan::math::reverse_pass_callback([=] {
      Eigen::MatrixXd by_linear = result.adj();
      kernels::linear_gradient(design, by_linear.data(), shared.gradient, own.gradient);
      for (const glue::Operand& operand : {shared, own}) operand.pass_back(1);
    });
    return Eigen::Matrix<glue::var, -1, -1>(result);
  } else {
    return linear;
  }
}

template <typename Gain, typename Loss, typename Start>
auto learning_kernel(int n_options, const glue::Index& pattern, const glue::Index& row, const glue::Index& scored,
                     const std::vector<glue::Index>& option, const std::vector<glue::Index>& is_first,
                     const std::vector<glue::Index>& shown, const std::vector<std::vector<double>>& outcome,
                     const Gain& rate_gain, const Loss& rate_loss, const Start& q0, std::ostream*) {
  glue::Operand gain(rate_gain), loss(rate_loss), start(q0);
  kernels::Lessons lessons{n_options, pattern, row, scored, option, is_first, shown, outcome};
  const double* rates[] = {gain.value, loss.value};
  double* errors = glue::scratch<double>(2 * row.size());
  Eigen::VectorXd learnt(pattern.size());
  kernels::learn(lessons, rates, start.value, learnt.data(), errors);
  if constexpr (stan::is_var<stan::scalar_type_t<Gain>>::value) {
    stan::arena_t<Eigen::Matrix<glue::var, -1, 1>> result = learnt;
    stan::math::reverse_pass_callback([=] {
      Eigen::VectorXd by_learnt = result.adj();
      double* by_rates[] = {gain.gradient, loss.gradient};
      kernels::learn_gradient(lessons, rates, errors, by_learnt.data(), by_rates, start.gradient);
      for (const glue::Operand& operand : {gain, loss, start}) operand.pass_back(1);
    });
    return Eigen::Matrix<glue::var, -1, 1>(result);
  } else {
    return learnt;
  }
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

template <typename A, typename B, typename C>
auto exp_between(const A& a, const B& b, const C& c, std::ostream*) {
  using Eigen::MatrixXd;
  if constexpr (stan::is_var<stan::return_type_t<A, B, C>>::value) {
    using Parameters = Eigen::Matrix<glue::var, -1, -1>;
    stan::arena_t<Parameters> left = a, middle = b, right = c;
    stan::arena_t<MatrixXd> left_value = left.val(), middle_value = middle.val(), right_value = right.val();
    stan::arena_t<MatrixXd> large = MatrixXd(left_value * middle_value).array().exp().matrix();
    stan::arena_t<Parameters> result = MatrixXd(large * right_value);
    stan::math::reverse_pass_callback([=]() mutable {
      MatrixXd by_result = result.adj(), by_exponent = (by_result * right_value.transpose()).cwiseProduct(large);
      left.adj() += MatrixXd(by_exponent * middle_value.transpose());
      middle.adj() += MatrixXd(left_value.transpose() * by_exponent);
      right.adj() += MatrixXd(large.transpose() * by_result);
    });
    return Parameters(result);
  } else {
    return MatrixXd(MatrixXd(a * b).array().exp().matrix() * c);
  }
}
