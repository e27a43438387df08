"""Dynamic 2DSD: the diffusion goes on for tau after the choice, and where it ends is rated."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.maths.normal import log_interval
from pystan2dsd.models.base import Rows, Values
from pystan2dsd.models.ddm import BOUNDS, Diffusion, Path
from pystan2dsd.models.parameter import POST_DECISION_TIME, Parameter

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

    def summed(self) -> tuple[str, ...]:
        return ("t0", "tau") if self.simultaneous else ()

    def delay(self, p: Values) -> Array:
        return p["t0"] + p["tau"] if self.simultaneous else p["t0"]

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
