"""Static 2DSD: a diffusion to a bound at ±1 chooses, and the evidence that arrives afterwards is rated."""

from typing import Any

import numpy as np
from scipy.special import ndtr

from pystan2dsd.maths import Array
from pystan2dsd.maths.normal import log_interval
from pystan2dsd.maths.passage import log_choice
from pystan2dsd.maths.walk import first_passage
from pystan2dsd.models.base import Model, Outcome, Rows, Values
from pystan2dsd.models.parameter import DRIFT_BIAS, POST_DECISION_TIME, SENSITIVITY, Parameter

START = Parameter(
    "z",
    "starting point, toward +1",
    "atanh",
    (0, 0.5),
    spread=0.5,
    domain="between -1 and 1",
    neutral=0,
    favours_response=True,
)


class TwoStage(Model):
    name = "2dsd"
    title = "the static two-stage dynamic signal detection model (2DSD)"
    program = "static"

    @property
    def parameters(self) -> list[Parameter]:
        return [SENSITIVITY, DRIFT_BIAS, START, POST_DECISION_TIME]

    def stan_data(self, rows: Rows) -> dict[str, Any]:
        return {"variant": 1}

    def criteria_frame(self, p: Values) -> tuple[float, Array]:
        return 1.0, np.sqrt(p["tau"])

    def log_likelihood(self, rows: Rows, p: Values) -> Array:
        u = rows.r * (p["v0"] + p["k"] * rows.s)
        mean, sd = 1 + u * p["tau"], np.sqrt(p["tau"])
        return log_choice(u, rows.r * p["z"]) + log_interval((p["low"] - mean) / sd, (p["high"] - mean) / sd)

    def simulate(self, rows: Rows, p: Values, rng: np.random.Generator) -> Outcome:
        v = p["v0"] + p["k"] * rows.s
        r = np.where(rng.random(v.shape) < np.exp(log_choice(v, p["z"])), 1.0, -1.0)
        return Outcome(r, rng.normal(1 + r * v * p["tau"], np.sqrt(p["tau"])))

    def walk(self, rows: Rows, p: Values, rng: np.random.Generator) -> Outcome:
        v = p["v0"] + p["k"] * rows.s
        r, _ = first_passage("constant", np.ones_like(v), np.zeros_like(v), p["z"], v, rng)
        position, n_steps = r.copy(), 10
        for _step in range(n_steps):
            position += rng.normal(v * p["tau"] / n_steps, np.sqrt(p["tau"] / n_steps))
        return Outcome(r, r * position)

    def measures(self, rows: Rows, p: Values) -> Values:
        return two_stage_measures(p["v0"] + p["k"] * rows.s, 1.0, p["z"], p["tau"])


def two_stage_measures(v: Array, theta: Array | float, z: Array, tau: Array) -> Values:
    """Of a walk with one drift and start, between constant bounds."""
    up, root_tau = np.exp(log_choice(v * theta, z / theta)), np.sqrt(tau)
    changes = up * ndtr(-theta / root_tau - v * root_tau) + (1 - up) * ndtr(-theta / root_tau + v * root_tau)
    # G is the inverse of this mean, because a single trial may have no drift.
    return {"change_of_mind": changes, "1/G": np.abs(v) * root_tau}
