"""Races with confidence: it comes from how far behind the loser was, and from the time that the race took."""

from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from typing import Any, ClassVar

import numpy as np

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.maths.passage import time_nodes
from pystan2dsd.maths.race import log_win, race, won_by
from pystan2dsd.models.base import Model, Outcome
from pystan2dsd.models.ddm import DECISION, rough_walk
from pystan2dsd.models.dynamic_2dsd import TIMING
from pystan2dsd.observations import CHOICE, RATING, TIME, Rows, Values
from pystan2dsd.parameter import Parameter

_DECISION = {each.name: each for each in DECISION}
_WEIGHT: dict[str, Any] = {
    "link": "logit",
    "moves_criteria": True,
    "relative": True,
}
PARAMETERS = [
    *(_DECISION[name] for name in ("k", "v0")),
    replace(_DECISION["theta"], meaning="mean of the two thresholds", title="height of the thresholds"),
    replace(_DECISION["z"], sampled_as="z / theta"),
    *(_DECISION[name] for name in ("t0", "contaminant", "st0")),
    Parameter(
        "w_time",
        "weight of speed in confidence",
        prior=(-1, 1.5),
        title="weight of speed",
        if_higher="confidence follows the time taken more, and how far behind the loser was less",
        **_WEIGHT,
    ),
    Parameter(
        "w_ratio",
        "weight in confidence of the loser's distance over the root of time",
        prior=(0, 1.5),
        sampled_as="w_ratio / (1 − w_time)",
        title="weight of distance over time",
        if_higher="the same lead gives less confidence if it took longer to build",
        **_WEIGHT,
    ),
]
STAN = """
/** As log_win in pystan2dsd/maths/race.py. */
real log_win(real time, real u, real own, real other, real rho, real near, real far) {
  real variance = (1 - square(rho)) * fmax(time, 1e-9), sd = sqrt(variance);
  if (time <= 1e-9 || far - near <= 1e-9 * sd) return -1e100;
  real mean = other - rho * own + (1 + rho) * u * time;
  real first = log_interval((near - mean) / sd, (far - mean) / sd), share = 1;
  for (image in 1:(rho == 0 ? 1 : 2)) {
    real weight = rho == 0 ? -1 : image == 1 ? -1 - other / own : other / own;
    real shift = rho == 0 ? 2 * other : 1.5 * (other + (image - 1) * own);
    share += weight * exp(log_interval((near - mean + shift) / sd, (far - mean + shift) / sd) - first
                          - shift * (mean - shift / 2) / variance);
  }
  return log(own) - log(2 * pi() * time ^ 3) / 2 - square(own - u * time) / (2 * time) + first + log_mass(share);
}
real race_log_likelihood(real s, real r, real rt, real low, real high, real k, real v0, real theta, real z, real t0,
                         real st0, real w_time, real w_ratio, real rho) {
  matrix[st0 > 0 ? 14 : 1, 2] times = decision_times(rt - t0, rt - t0, st0);
  vector[rows(times)] log_density;
  for (i in 1:rows(times)) {
    real root = sqrt(fmax(times[i, 1], 1e-9)), per_distance = fmax((1 - w_time - w_ratio) * root + w_ratio, 1e-12);
    real near = fmax(low * root - w_time, 0) / per_distance, far = fmax(high * root - w_time, 0) / per_distance;
    log_density[i] = log_win(times[i, 1], r * (v0 + k * s), theta - r * z, theta + r * z, rho, near, far);
  }
  return log_sum_exp(log(times[:, 2]) + log_density);
}
/** As won_by in pystan2dsd/maths/race.py. */
vector race_answered(array[] int pattern, vector bent_s, vector r, vector rt, vector k, vector v0, vector theta,
                     vector z, vector t0, vector st0, real rho) {
  matrix[24, 2] rule = unit_quadrature(24);
  vector[rows(r)] total = zeros_vector(rows(r));
  for (n in 1:rows(r)) {
    int i = pattern[n];
    real u = r[n] * (v0[i] + k[i] * bent_s[n]), own = theta[i] - r[n] * z[i], longest = rt[n] - t0[i];
    real reach = 6 + sqrt(36 + 4 * abs(u) * own), first = square(2 * own / reach), from = log(first);
    for (part in 0:(st0[i] > 0)) {
      real to = log(fmin(fmax(longest - (1 - part) * st0[i], first), square(reach / (2 * abs(u) + 1e-3))));
      for (node in 1:24) {
        real time = exp(from + (to - from) * rule[node, 1]);
        total[n] += rule[node, 2] * (to - from) * (part ? fmin(fmax((longest - time) / st0[i], 0), 1) : 1) * time
                    * exp(log_win(time, u, own, 2 * theta[i] - own, rho, 0, 1e10));
      }
      from = to;
    }
  }
  return total;
}
real race_natural_z(real z, real theta) { return theta * z; }
real race_natural_w_time(real w_time, real w_ratio, int w_ratio_column) {
  return w_ratio_column > 0 ? w_time : (1 - w_ratio) * w_time;
}
real race_natural_w_ratio(real w_ratio, real w_time) { return (1 - w_time) * w_ratio; }
real race_criteria_unit(real theta, real w_time, real w_ratio) {
  return 2 * (1 - w_time - w_ratio) * theta + 1.5 * w_time / theta + 2.5 * w_ratio;
}
vector race_ridge_features(real w_time, real w_ratio) { return [w_time, (1 - w_time) * w_ratio]'; }
"""


class IndependentRace(Model):
    name = "irm"
    title = "the independent race model with time-dependent confidence (IRM)"
    references: ClassVar[tuple[str, ...]] = ("hellmann2023",)
    outcomes = (CHOICE, RATING, TIME)
    # Confidence is known as soon as the choice is, so both timings have the same likelihood.
    choices = (TIMING,)
    parameters = PARAMETERS
    positive_criteria = True
    stan = STAN
    rho = 0.0

    def stan_constants(self, rows: Rows) -> dict[str, Any]:
        return {"rho": self.rho}

    def natural(self, p: Values, estimated: Collection[str]) -> Values:
        """w_ratio is a share of what w_time leaves. The other way round is a trap for the many who have all w_ratio."""
        p = p | {"z": p["theta"] * p["z"]} if "z" in estimated else p
        if "w_ratio" in estimated:
            return p | {"w_ratio": (1 - p["w_time"]) * p["w_ratio"]}
        return p | {"w_time": (1 - p["w_ratio"]) * p["w_time"]} if "w_time" in estimated else p

    def criteria_frame(self, p: Values) -> tuple[float, Array]:
        """The unit is about the confidence of a typical race."""
        theta, w_time, w_ratio = p["theta"], p["w_time"], p["w_ratio"]
        return 0.0, 2 * (1 - w_time - w_ratio) * theta + 1.5 * w_time / theta + 2.5 * w_ratio

    def ridge_features(self, p: Values) -> Values:
        return {"w_time": p["w_time"], "w_ratio": (1 - p["w_time"]) * p["w_ratio"]}

    def starting_values(self, rows: Rows) -> dict[str, float]:
        return dict(zip(("t0", "theta"), rough_walk(rows.rt), strict=True))

    def check_values(self, p: Values) -> None:
        if np.any(np.abs(p["z"]) >= p["theta"]):
            raise InputError("Both thresholds must be above 0: abs(z) must be below theta.")
        if np.any(p["w_time"] + p["w_ratio"] > 1 + 1e-9):
            raise InputError("w_time and w_ratio are weights, so their sum cannot be above 1.")

    def check_fixed(self, fixed: dict[str, float]) -> None:
        lenient = {"theta": np.inf, "z": 0.0, "w_time": 0.0, "w_ratio": 0.0}
        self.check_values({name: np.array(value) for name, value in (lenient | fixed).items()})

    def log_likelihood(self, rows: Rows, p: Values) -> Array:
        terms = []
        for time, log_weight in time_nodes(rows.rt - p["t0"], p["st0"], np.inf):
            time = np.maximum(time, 1e-9)
            at_threshold, per_distance = _confidence_line(time, p)
            near, far = (np.maximum(p[edge] - at_threshold, 0) / per_distance for edge in ("low", "high"))
            terms.append(log_weight + log_win(time, *_runners(rows, p), self.rho, near, far))
        return reduce(np.logaddexp, terms)

    def answered(self, rows: Rows, p: Values) -> Array:
        return won_by(rows.rt - p["t0"], p["st0"], *_runners(rows, p), self.rho)

    def simulate(self, rows: Rows, p: Values, rng: np.random.Generator) -> Outcome:
        thresholds = np.stack([p["theta"] + p["z"], p["theta"] - p["z"]])
        r, time, distance = race(p["v0"] + p["k"] * rows.s, thresholds, self.rho, rng)
        at_threshold, per_distance = _confidence_line(time, p)
        return Outcome(
            r, at_threshold + per_distance * distance, time + p["t0"] + p["st0"] * rng.random(len(r))
        )


class CorrelatedRace(IndependentRace):
    name = "pcrm"
    title = "the partially anticorrelated race model with time-dependent confidence (PCRM)"
    references = ("morenobote2010", "hellmann2023")
    rho = -0.5


def _runners(rows: Rows, p: Values) -> tuple[Array, Array, Array]:
    """The winner's drift, its threshold, and the loser's."""
    return rows.r * (p["v0"] + p["k"] * rows.s), p["theta"] - rows.r * p["z"], p["theta"] + rows.r * p["z"]


def _confidence_line(time: Array, p: Values) -> tuple[Array, Array]:
    """Confidence after a dead heat, and its rise with the loser's distance."""
    root = np.sqrt(time)
    return p["w_time"] / root, np.maximum(1 - p["w_time"] - p["w_ratio"] + p["w_ratio"] / root, 1e-12)
