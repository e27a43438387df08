// The models without times, as in their own Stan functions, with slips and contaminants.
#pragma once
#include "normal.hpp"
#include "rows.hpp"

// Differences of probabilities are exact to about 1e-15, so smaller ones are not resolved.
inline Mass resolved(const Num& difference) { return {at_least(difference, 1e-13)}; }

// The response that was given, or the other one, with its criteria.
struct Response {
  bool given;
  const Num &low, &high;

  // From a quantity that is positive toward the response that was given.
  Num toward(const Num& x) const { return given ? x : -1 * x; }
};

// `model` takes the response r, the strength times r, and the model's parameters. It works out what both responses
// share, and returns the function that gives the probability of one.
template <typename Model>
double sum_with_slips(const kernels::Rows& rows, Model model) {
  enum Argument { SLIP = N_TRIAL_COLUMNS, PARAMETERS };
  // The criteria come last. The other response has two of its own only if they differ.
  const int other_low = rows.columns.size() - 2, low = rows.columns[other_low - 1].pick ? other_low - 2 : other_low;
  return sum_over(rows, [=](const Num* x) {
    const auto probability = model(x[R], toward_response(x), x + PARAMETERS);
    const Mass meant = probability(Response{true, x[low], x[low + 1]});
    const bool slips = any(x[SLIP].value > 0);
    if (!slips && !any(x[CONTAMINANT].value > 0)) return log(meant);
    Num mass = meant.value();
    if (slips) mass = mix(mass, probability(Response{false, x[other_low], x[other_low + 1]}).value(), x[SLIP]);
    return log(at_least(mix(mass, x[GUESS], x[CONTAMINANT]), 1e-250));
  });
}

// That a path with drift u reaches 1 before -1 from `start`, and that it does not.
inline std::array<Mass, 2> choice(const Num& u, const Num& start) {
  Mask against = u.value < 0;
  Lanes speed = abs(u.value), behind = 1 + select(against, -start.value, start.value), ahead = 2 - behind;
  const Exprel first(-2 * speed * behind), second(-2 * speed * ahead);
  // The odds are `with` to `without` * first.grown, for the bound that the drift points to.
  Lanes with = max(behind * first.value, all(1e-100)), without = max(ahead * second.value, all(1e-100));
  Lanes inverse = 1 / (with + without * first.grown), by_with = 1 / with, by_without = 1 / without;
  Lanes by_u = 2 * (behind - behind * behind * first.slope * by_with + ahead * ahead * second.slope * by_without);
  Lanes by_start = first.grown * by_with + second.grown * by_without + 2 * speed;

  Lanes log_scale = Mass::log_scale_for(-2 * speed * behind), likely = with * inverse;
  Lanes unlikely = without * inverse * max(first.grown, all(std::exp(-150.0)));
  auto of = [&](Mask is_unlikely, double sign) {
    Lanes slope = sign * likely * select(is_unlikely, unlikely, without * inverse * first.grown);
    return Mass{tape.record(select(is_unlikely, unlikely, likely), u, slope * by_u, start, slope * by_start),
                select(is_unlikely, log_scale, 0)};
  };
  return {of(against, 1), of(!against, -1)};
}

double kernels::two_stage(const Rows& rows) {
  return sum_with_slips(rows, [](const Num& r, const Num& r_s, const Num* p) {
    const Num &k = p[0], &v0 = p[1], &z = p[2], &tau = p[3];
    Num u = r * v0 + k * r_s, gain = u * tau, precision = inverse_sqrt(tau);
    return [=, chosen = choice(u, r * z)](const Response& x) {
      return chosen[!x.given] * interval(x.low, x.high, x.toward(gain) + 1, precision);
    };
  });
}

// In the models that rest on one sample, the first two parameters are k and c.
double kernels::sdt(const Rows& rows) {
  return sum_with_slips(rows, [](const Num& r, const Num& r_s, const Num* p) {
    return [lead = p[0] * r_s - p[1] * r](const Response& x) { return interval(x.low, x.high, x.toward(lead)); };
  });
}

double kernels::logn(const Rows& rows) {
  return sum_with_slips(rows, [](const Num& r, const Num& r_s, const Num* p) {
    return [lead = p[0] * r_s - p[1] * r, noise = p[2]](const Response& x) {
      Num own = x.toward(lead);
      return resolved(above_noisy_criterion(own, x.low, noise) - above_noisy_criterion(own, x.high, noise));
    };
  });
}

double kernels::meta_d(const Rows& rows) {
  return sum_with_slips(rows, [](const Num& r, const Num& r_s, const Num* p) {
    const Num &m_ratio = p[2], &scaled_cut = p[3], &plain_cut = p[4], &m_bias = p[5];
    Num r_mu = p[0] * r_s, lead = r_mu - p[1] * r, beyond = m_ratio * (r_mu - scaled_cut * r), cut = plain_cut * r;
    return [=, tilt = 0.5 * r * m_bias](const Response& x) {
      Num own = at_most(at_least(x.toward(exp(x.toward(tilt)) * beyond - cut), -300), 300);
      return interval(0, 1e10, x.toward(lead)) * (interval(x.low, x.high, own) / interval(0, 1e10, own));
    };
  });
}

double kernels::readout(const Rows& rows) {
  return sum_with_slips(rows, [](const Num& r, const Num& r_s, const Num* p) {
    const Num &by_evidence = p[2], &by_strength = p[3], &by_response = p[4], &variance = p[5], &covariance = p[6];
    Num r_mu = p[0] * r_s, behind = p[1] * r - r_mu, precision = inverse_sqrt(variance), rho = covariance * precision;
    Num signed_mean = by_evidence * r_mu - by_response * r, common_mean = by_strength * abs(r_mu);
    return [=](const Response& x) {
      Num edge = x.toward(behind), mean = common_mean + x.toward(signed_mean);
      return resolved(upper_quadrant(edge, (x.low - mean) * precision, rho) - upper_quadrant(edge, (x.high - mean) * precision, rho));
    };
  });
}
