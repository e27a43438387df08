"""dynWEV and dynaViTE: confidence mixes the evidence since the trial began with a process of visibility."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.maths.normal import log_interval
from pystan2dsd.models.ddm import NATURAL_DECISION, Path
from pystan2dsd.models.dynamic_2dsd import ANSWERED, DynamicTwoStage
from pystan2dsd.models.protocols import Sum
from pystan2dsd.models.wev import VISIBILITY_WEIGHT
from pystan2dsd.observations import Rows, Values
from pystan2dsd.parameter import Parameter

_SD: dict[str, Any] = {"link": "log", "prior": (-0.7, 1), "domain": "0 or more", "moves_criteria": True}
VISIBILITY = [
    VISIBILITY_WEIGHT,
    Parameter("svis", "noise SD of visibility per √second", title="noise in visibility", **_SD),
    Parameter(
        "sigvis", "SD of visibility's drift between trials", title="variability of visibility's drift", **_SD
    ),
]
TIME_PENALTY = Parameter(
    "time_penalty",
    "power of elapsed time that divides confidence",
    "log",
    (-0.7, 0.7),
    0.5,
    "0 or more",
    neutral=0,
    title="penalty of time on confidence",
)
STAN = """
real dynwev_log_likelihood(real s, real r, real rt, real confidence_rt, real low, real high,
                           real k, real v0, real theta, real z, real t0, real omega, real sv, real sz, real st0,
                           real tau, real motor_delay, real w, real svis, real sigvis, real time_penalty,
                           int timing_simultaneous, int tau_from_confidence_rt, int bound_exponential,
                           int bound_linear, vector collapse_series) {
  real u = r * (v0 + k * s);
  real after = tau_from_confidence_rt ? measured_tau(confidence_rt, motor_delay) : tau;
  vector[n_paths(sz, st0)] time, height, start, log_density;
  (time, height, start, log_density) = paths(rt - t0 - timing_simultaneous * tau, u, r * z, theta, omega, sv,
                                             sz, st0, bound_exponential, bound_linear, collapse_series);
  for (i in 1:rows(time)) {
    real shrink = 1 / (1 + square(sv) * time[i]), distance = height[i] - start[i], elapsed = time[i] + after;
    real mean = (1 - w) * (distance + after * (u + square(sv) * distance) * shrink) + w * abs(u) * elapsed;
    real sd = sqrt(square(1 - w) * (after + square(after * sv) * shrink)
                   + square(w) * elapsed * (square(svis) + square(sigvis) * elapsed));
    real stretch = elapsed ^ time_penalty;
    log_density[i] += log_interval((low * stretch - mean) / sd, (high * stretch - mean) / sd);
  }
  return log_sum_exp(log_density);
}
real dynwev_criteria_centre(real theta, real w) { return (1 - w) * theta; }
real dynwev_criteria_unit(real tau, real w, real svis, real sigvis) {
  return sqrt(square(1 - w) * tau + square(w) * (square(svis) + square(sigvis)));
}
"""


class DynamicVisibility(DynamicTwoStage):
    name = "dynwev"
    title = "the dynamic weighted evidence and visibility model (dynWEV)"
    references: ClassVar[tuple[str, ...]] = ("hellmann2023",)
    time_penalty = TIME_PENALTY.absent()
    own_measures: ClassVar = {}  # 2DSD's do not apply, as confidence here is not the evidence alone.
    stan = (STAN, ANSWERED, NATURAL_DECISION)

    @property
    def parameters(self) -> list[Parameter]:
        return [*super().parameters, *VISIBILITY, self.time_penalty]

    def criteria_frame(self, p: Values) -> tuple[Array, Array]:
        w = p["w"]
        variance = (1 - w) ** 2 * p["tau"] + w**2 * (p["svis"] ** 2 + p["sigvis"] ** 2)
        return (1 - w) * p["theta"], np.sqrt(variance)

    def sums(self, rows: Rows) -> list[Sum]:
        return [
            *super().sums(rows),
            Sum("svis", "sigvis", power=2, weight=float(np.median(rows.rt[rows.rt > 0]))),
        ]

    def log_rating(self, rows: Rows, p: Values, path: Path) -> Array:
        gain, variance = self.gain(rows, p, path)
        w, elapsed = p["w"], path.time + self.tau(rows, p)
        mean = (1 - w) * (path.height - path.start + gain) + w * np.abs(path.u) * elapsed
        sd = np.sqrt((1 - w) ** 2 * variance + w**2 * elapsed * (p["svis"] ** 2 + p["sigvis"] ** 2 * elapsed))
        stretch = elapsed ** p["time_penalty"]
        return log_interval((p["low"] * stretch - mean) / sd, (p["high"] * stretch - mean) / sd)

    def after_choice(
        self, rows: Rows, p: Values, path: Path, drift: Array, rng: np.random.Generator
    ) -> Values:
        evidence = super().after_choice(rows, p, path, drift, rng)["confidence"] - path.start
        elapsed = path.time + self.tau(rows, p)
        visibility = rng.normal(
            rng.normal(np.abs(path.u), p["sigvis"]) * elapsed, p["svis"] * np.sqrt(elapsed)
        )
        return {"confidence": ((1 - p["w"]) * evidence + p["w"] * visibility) / elapsed ** p["time_penalty"]}


class TimedVisibility(DynamicVisibility):
    name = "dynavite"
    title = "the dynamic visibility, time and evidence model (dynaViTE)"
    references = ("hellmann2024",)
    time_penalty = replace(TIME_PENALTY, moves_criteria=True)
