// The models without times, as in their own Stan functions, with slips and contaminants.
#pragma once
#include "normal.hpp"
#include "rows.hpp"

// Differences of probabilities are exact to about 1e-15, so smaller ones are not resolved.
inline Num log_mass(const Num& mass) { return log(at_least(mass, 1e-13)); }

// `r_s` is the strength times the response, and `p` has the model's parameters.
struct Rated {
  Num r_s, r, low, high;
  const Num* p;

  // In the models that rest on one sample, the first two parameters are k and c.
  Num r_mu() const { return p[0] * r_s; }
  Num lead() const { return r_mu() - p[1] * r; }

  Num log_readout(const Num& lead, const Num& mean, const Num& variance, const Num& covariance) const {
    Num precision = 1 / sqrt(variance), edge = -1 * lead, rho = covariance * precision;
    return log_mass(upper_quadrant(edge, (low - mean) * precision, rho) - upper_quadrant(edge, (high - mean) * precision, rho));
  }
};

template <typename LogLikelihood>
double sum_with_slips(const kernels::Rows& rows, LogLikelihood own) {
  enum Argument { R, GUESS, S, LOW, HIGH, SLIP, CONTAMINANT, PARAMETERS };
  // The other response's two criteria come last, and only if they differ.
  const int other_low = rows.columns.back().index ? int(LOW) : int(rows.columns.size()) - 2;
  return sum_over(rows, [=](const Num* x) {
    Num r_s = x[R] * x[S], meant = own(Rated{r_s, x[R], x[LOW], x[HIGH], x + PARAMETERS});
    const bool slips = any(x[SLIP].value > 0);
    if (!slips && !any(x[CONTAMINANT].value > 0)) return meant;
    Num mass = exp(meant);
    if (slips) {
      Num other = own(Rated{-1 * r_s, -x[R].value, x[other_low], x[other_low + 1], x + PARAMETERS});
      mass = mass + x[SLIP] * (exp(other) - mass);
    }
    return log(at_least(mass + x[CONTAMINANT] * (x[GUESS] - mass), 1e-250));
  });
}

double kernels::two_stage(const Rows& rows) {
  return sum_with_slips(rows, [](const Rated& x) {
    const Num &k = x.p[0], &v0 = x.p[1], &z = x.p[2], &tau = x.p[3];
    Num u = x.r * v0 + k * x.r_s, speed = abs(u), lead = x.r * z + 1;
    Num choice = log(0.5 * lead * exprel(-2 * speed * lead) / exprel(-4 * speed)) + (u - speed) * (2 - lead);
    Num mean = u * tau + 1, precision = 1 / sqrt(tau);
    return choice + log_interval((x.low - mean) * precision, (x.high - mean) * precision);
  });
}

double kernels::sdt(const Rows& rows) {
  return sum_with_slips(rows, [](const Rated& x) {
    Num lead = x.lead();
    return log_interval(x.low - lead, x.high - lead);
  });
}

double kernels::logn(const Rows& rows) {
  return sum_with_slips(rows, [](const Rated& x) {
    Num lead = x.lead(), noise = x.p[2];
    return log_mass(above_noisy_criterion(lead, x.low, noise) - above_noisy_criterion(lead, x.high, noise));
  });
}

double kernels::meta_d(const Rows& rows) {
  return sum_with_slips(rows, [](const Rated& x) {
    const Num &m_ratio = x.p[2], &cut = x.p[3];
    Num second = at_most(at_least(m_ratio * x.r_mu() - cut * x.r, -300), 300);
    return log_interval(-1 * x.lead(), 1e10) + log_interval(x.low - second, x.high - second) - log_interval(-1 * second, 1e10);
  });
}

double kernels::readout(const Rows& rows) {
  return sum_with_slips(rows, [](const Rated& x) {
    const Num &by_evidence = x.p[2], &by_strength = x.p[3], &by_response = x.p[4], &variance = x.p[5], &covariance = x.p[6];
    Num r_mu = x.r_mu(), mean = by_evidence * r_mu + by_strength * abs(r_mu) - by_response * x.r;
    return x.log_readout(r_mu - x.p[1] * x.r, mean, variance, covariance);
  });
}
