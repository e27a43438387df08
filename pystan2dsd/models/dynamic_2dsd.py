"""Dynamic 2DSD: the diffusion goes on for tau after the choice, and where it ends is rated."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array, unit_quadrature
from pystan2dsd.maths.normal import log_interval
from pystan2dsd.models.base import Rows, Sum, Values
from pystan2dsd.models.criteria import FAR
from pystan2dsd.models.ddm import BOUNDS, Diffusion, Path
from pystan2dsd.models.parameter import POST_DECISION_TIME, Parameter
from pystan2dsd.models.two_stage import two_stage_measures

MOTOR_DELAY = Parameter(
    "motor_delay", "the part of the rating's time that adds no evidence", "log", (-1.6, 0.7), 0.5, "0 or more"
)


class DynamicTwoStage(Diffusion):
    name = "dynamic-2dsd"
    title = "the dynamic two-stage signal detection model (dynamic 2DSD)"
    outcomes = ("response", "rating", "rt")
    choices: ClassVar = {
        "bound": BOUNDS,
        "timing": ("separate", "simultaneous"),
        "tau_from": ("estimate", "confidence-rt"),
    }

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
        return [*decision, POST_DECISION_TIME, MOTOR_DELAY.absent(0)]

    def lacks(self) -> set[str]:
        return super().lacks() | {"sigma"}

    @property
    def needs(self) -> list[str]:
        return super().needs + ["confidence_rt"] * self.measured

    def stan_data(self, rows: Rows) -> dict[str, Any]:
        return super().stan_data(rows) | {
            "simultaneous": int(self.simultaneous),
            "measured": int(self.measured),
            "confidence_rt": rows.confidence_rt if self.measured else [],
        }

    def criteria_frame(self, p: Values) -> tuple[Array, Array]:
        return p["theta"], np.sqrt(p["tau"])

    def starting_values(self, rows: Rows) -> dict[str, float]:
        start = super().starting_values(rows)
        return start | {"t0": start["t0"] / 2, "tau": start["t0"] / 2} if self.simultaneous else start

    def delays(self) -> tuple[str, ...]:
        return ("t0", "tau") if self.simultaneous else ("t0",)

    def sums(self, rows: Rows) -> list[Sum]:
        return [Sum("t0", "tau")] if self.simultaneous else []

    def tau(self, rows: Rows, p: Values) -> Array:
        if not self.measured:
            return p["tau"]
        # A rating faster than the motor delay gets a tau of about a millisecond, with no kink on the way.
        return 0.001 + 0.01 * np.logaddexp(0, 100 * (rows.confidence_rt - p["motor_delay"] - 0.001))

    def gain(self, rows: Rows, p: Values, path: Path) -> tuple[Array, Array]:
        """Mean and variance of the evidence gained after the choice. A fast choice speaks for a strong drift."""
        tau, sv2 = self.tau(rows, p), p["sv"] ** 2
        shrink = 1 / (1 + sv2 * path.time)
        return tau * (path.u + sv2 * (path.height - path.start)) * shrink, tau + tau**2 * sv2 * shrink

    def log_rating(self, rows: Rows, p: Values, path: Path) -> Array:
        gain, variance = self.gain(rows, p, path)
        mean, sd = path.height + gain, np.sqrt(variance)
        return log_interval((p["low"] - mean) / sd, (p["high"] - mean) / sd)

    def confidence(self, rows: Rows, p: Values, path: Path, drift: Array, rng: np.random.Generator) -> Array:
        tau = self.tau(rows, p)
        return rng.normal(path.height + drift * tau, np.sqrt(tau))

    def measures(self, rows: Rows, p: Values) -> Values:
        found = two_stage_measures(p["v0"] + p["k"] * rows.s, p["theta"], p["z"], self.tau(rows, p))
        if any(np.any(p[name]) for name in ("omega", "sv", "sz")):
            found["change_of_mind"] = self._change_of_mind(rows, p)
        return found

    def _change_of_mind(self, rows: Rows, p: Values) -> Array:
        """The density of decisions whose evidence ends below 0, over the density of all, summed over log time."""
        nothing, far = np.zeros(()), np.array(FAR)
        p = p | {"st0": nothing, "contaminant": nothing, "t0": nothing, "low": -far, "high": far}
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
