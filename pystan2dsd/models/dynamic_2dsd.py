"""Dynamic 2DSD: the diffusion goes on for tau after the choice, and where it ends is rated."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array, unit_quadrature
from pystan2dsd.maths.normal import log_interval
from pystan2dsd.models.base import Measure, Option
from pystan2dsd.models.ddm import BOUND, NATURAL_DECISION, Diffusion, Path
from pystan2dsd.models.protocols import Sum
from pystan2dsd.models.two_stage import POST_DECISION_TIME, TWO_STAGE_MEASURES, two_stage_measures
from pystan2dsd.observations import CHOICE, RATING, RATING_TIME, TIME, Observation, Rows, Values
from pystan2dsd.observations.rating import FAR
from pystan2dsd.parameter import Parameter

TIMING = Option(
    "timing",
    "whether one response gave choice and confidence",
    {
        "separate": "confidence given after the choice",
        "simultaneous": "choice and confidence given in one response",
    },
)
TAU_FROM = Option(
    "tau_from",
    "whether each trial's tau is its rating's time",
    {"estimate": "", "confidence-rt": "tau taken from each rating's time"},
)
MOTOR_DELAY = Parameter(
    "motor_delay",
    "the part of the rating's time that adds no evidence",
    "log",
    (-1.6, 0.7),
    0.5,
    "0 or more",
    title="motor delay of the rating",
)
ANSWERED = """
vector two_stage_answered(array[] int pattern, vector bent_s, vector r, vector rt, vector k, vector v0, vector theta,
                          vector z, vector t0, vector omega, vector sv, vector sz, vector st0, vector tau,
                          int timing_simultaneous, int bound_exponential, vector collapse_series) {
  vector[rows(k)] delay = t0 + timing_simultaneous * tau;
  return decision_answered(pattern, bent_s, r, rt - delay[pattern], k, v0, theta, z, omega, sv, sz, st0,
                           bound_exponential, collapse_series);
}
"""
STAN = """
real dynamic_2dsd_log_likelihood(real s, real r, real rt, real confidence_rt, real low, real high,
                                 real k, real v0, real theta, real z, real t0, real omega, real sv, real sz,
                                 real st0, real tau, real motor_delay, int timing_simultaneous,
                                 int tau_from_confidence_rt, int bound_exponential, int bound_linear,
                                 vector collapse_series) {
  real u = r * (v0 + k * s);
  real after = tau_from_confidence_rt ? measured_tau(confidence_rt, motor_delay) : tau;
  vector[n_paths(sz, st0)] time, height, start, log_density;
  (time, height, start, log_density) = paths(rt - t0 - timing_simultaneous * tau, u, r * z, theta, omega, sv,
                                             sz, st0, bound_exponential, bound_linear, collapse_series);
  for (i in 1:rows(time)) {
    real shrink = 1 / (1 + square(sv) * time[i]);
    real mean = height[i] + after * (u + square(sv) * (height[i] - start[i])) * shrink;
    real sd = sqrt(after + square(after * sv) * shrink);
    log_density[i] += log_interval((low - mean) / sd, (high - mean) / sd);
  }
  return log_sum_exp(log_density);
}
real dynamic_2dsd_criteria_centre(real theta) { return theta; }
real dynamic_2dsd_criteria_unit(real tau) { return sqrt(tau); }
"""


class DynamicTwoStage(Diffusion):
    name = "dynamic-2dsd"
    title = "the dynamic two-stage signal detection model (dynamic 2DSD)"
    references: ClassVar[tuple[str, ...]] = ("pleskac2010",)
    outcomes = (CHOICE, RATING, TIME)
    choices = (BOUND, TIMING, TAU_FROM)
    own_measures: ClassVar[Mapping[str, Measure]] = TWO_STAGE_MEASURES
    stan = (STAN, ANSWERED, NATURAL_DECISION)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.simultaneous = self.options["timing"] == "simultaneous"
        self.measured = self.options["tau_from"] == "confidence-rt"
        if self.simultaneous and self.measured:
            raise InputError("With simultaneous timing the rating has no time of its own to take tau from.")

    @property
    def parameters(self) -> list[Parameter]:
        if self.measured:
            return [*super().parameters, POST_DECISION_TIME.absent(1), MOTOR_DELAY]
        # One response leaves t0 to be told from tau by the ratings alone, and they often put it near 0.
        decision = [
            replace(each, prior=(-1.5, 1.5)) if each.name == "t0" and self.simultaneous else each
            for each in super().parameters
        ]
        tau = replace(POST_DECISION_TIME, role="delay" if self.simultaneous else None)
        return [*decision, tau, MOTOR_DELAY.absent(0)]

    def lacks(self) -> set[str]:
        return super().lacks() | {"sigma"}

    @property
    def inputs(self) -> tuple[Observation, ...]:
        return (RATING_TIME,) if self.measured else ()

    def criteria_frame(self, p: Values) -> tuple[Array, Array]:
        return p["theta"], np.sqrt(p["tau"])

    def starting_values(self, rows: Rows) -> dict[str, float]:
        start = super().starting_values(rows)
        return start | {"t0": start["t0"] / 2, "tau": start["t0"] / 2} if self.simultaneous else start

    def sums(self, rows: Rows) -> list[Sum]:
        return [Sum("t0", "tau")] if self.simultaneous else []

    def tau(self, rows: Rows, p: Values) -> Array:
        if not self.measured:
            return p["tau"]
        # A rating faster than the motor delay gets a tau of about a millisecond, with no kink on the way.
        return 0.001 + 0.01 * np.logaddexp(0, 100 * (rows.confidence_rt - p["motor_delay"] - 0.001))

    def gain(self, rows: Rows, p: Values, path: Path) -> tuple[Array, Array]:
        """Mean and variance of the evidence gained after the choice."""
        tau, (drift, variance) = self.tau(rows, p), path.drift_given(p["sv"])
        return tau * drift, tau + tau**2 * variance

    def log_rating(self, rows: Rows, p: Values, path: Path) -> Array:
        gain, variance = self.gain(rows, p, path)
        mean, sd = path.height + gain, np.sqrt(variance)
        return log_interval((p["low"] - mean) / sd, (p["high"] - mean) / sd)

    def after_choice(
        self, rows: Rows, p: Values, path: Path, drift: Array, rng: np.random.Generator
    ) -> Values:
        tau = self.tau(rows, p)
        return {"confidence": rng.normal(path.height + drift * tau, np.sqrt(tau))}

    def measures(self, rows: Rows, p: Values) -> Values:
        found = two_stage_measures(p["v0"] + p["k"] * rows.s, p["theta"], p["z"], self.tau(rows, p))
        if any(np.any(p[name]) for name in ("omega", "sv", "sz")):
            found["change_of_mind"] = self._change_of_mind(rows, p)
        return found

    def _change_of_mind(self, rows: Rows, p: Values) -> Array:
        """The density of decisions whose evidence ends below 0, over the density of all, summed over log time."""
        nothing, far = np.zeros(()), np.array(FAR)
        p = p | {"st0": nothing, "t0": nothing, "low": -far, "high": far}
        drift, room = (
            np.abs(p["v0"] + p["k"] * rows.s) + 2 * p["sv"],
            p["theta"] - np.abs(p["z"]) - p["sz"] / 3,
        )
        earliest = np.log(np.minimum(room**2 / 20, room / (1e-9 + 5 * (drift + p["omega"] * p["theta"]))))
        latest = -np.log(
            1 / (8 * p["theta"] ** 2) + p["omega"] / (1 if self.options["bound"] == "linear" else 4)
        )
        changed = total = nothing
        for node, weight in zip(*unit_quadrature(40), strict=True):
            time = np.exp(earliest + node * (latest - earliest))
            for r in (-1.0, 1.0):
                ending = replace(rows, r=np.full(len(rows), r), rt=time + self.delay(p))
                for path, log_density in self.paths(ending, p):
                    mass = weight * time * np.exp(log_density)
                    changed = changed + mass * np.exp(self.log_rating(ending, p | {"high": nothing}, path))
                    total = total + mass
        return changed / total
