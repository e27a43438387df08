"""dynWEV and dynaViTE: confidence mixes the evidence since the trial began with a process of visibility."""

from dataclasses import replace

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.maths.normal import log_interval
from pystan2dsd.models.base import Rows, Sum, Values
from pystan2dsd.models.ddm import Path
from pystan2dsd.models.dynamic_2dsd import DynamicTwoStage
from pystan2dsd.models.parameter import Parameter
from pystan2dsd.models.wev import VISIBILITY_WEIGHT

VISIBILITY = [
    VISIBILITY_WEIGHT,
    Parameter(
        "svis",
        "noise SD of visibility per √second",
        "log",
        (-0.7, 1),
        domain="0 or more",
        moves_criteria=True,
    ),
    Parameter(
        "sigvis",
        "SD of visibility's drift between trials",
        "log",
        (-0.7, 1),
        domain="0 or more",
        moves_criteria=True,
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
)


class DynamicVisibility(DynamicTwoStage):
    name = "dynwev"
    title = "the dynamic weighted evidence and visibility model (dynWEV)"
    time_penalty = TIME_PENALTY.absent()

    @property
    def parameters(self) -> list[Parameter]:
        return [*super().parameters, *VISIBILITY, self.time_penalty]

    def criteria_frame(self, p: Values) -> tuple[Array, Array]:
        w = p["w"]
        variance = (1 - w) ** 2 * p["tau"] + w**2 * (p["svis"] ** 2 + p["sigvis"] ** 2)
        return (1 - w) * p["theta"], np.sqrt(variance)

    def sums(self, rows: Rows) -> list[Sum]:
        return [*super().sums(rows), Sum("svis", "sigvis", power=2, weight=float(np.median(rows.rt)))]

    def log_rating(self, rows: Rows, p: Values, path: Path) -> Array:
        gain, variance = self.gain(rows, p, path)
        w, elapsed = p["w"], path.time + self.tau(rows, p)
        mean = (1 - w) * (path.height - path.start + gain) + w * np.abs(path.u) * elapsed
        sd = np.sqrt((1 - w) ** 2 * variance + w**2 * elapsed * (p["svis"] ** 2 + p["sigvis"] ** 2 * elapsed))
        stretch = elapsed ** p["time_penalty"]
        return log_interval((p["low"] * stretch - mean) / sd, (p["high"] * stretch - mean) / sd)

    def confidence(self, rows: Rows, p: Values, path: Path, drift: Array, rng: np.random.Generator) -> Array:
        evidence = super().confidence(rows, p, path, drift, rng) - path.start
        elapsed = path.time + self.tau(rows, p)
        visibility = rng.normal(
            rng.normal(np.abs(path.u), p["sigvis"]) * elapsed, p["svis"] * np.sqrt(elapsed)
        )
        return ((1 - p["w"]) * evidence + p["w"] * visibility) / elapsed ** p["time_penalty"]

    def measures(self, rows: Rows, p: Values) -> Values:
        """2DSD's own do not apply, as confidence here is not the evidence alone."""
        return {}


class TimedVisibility(DynamicVisibility):
    name = "dynavite"
    title = "the dynamic visibility, time and evidence model (dynaViTE)"
    time_penalty = replace(TIME_PENALTY, moves_criteria=True)
