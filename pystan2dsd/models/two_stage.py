"""Static 2DSD: a diffusion to a bound at ±1 chooses, and the evidence that arrives afterwards is rated."""

import numpy as np
from scipy.special import ndtr

from pystan2dsd.maths import Array
from pystan2dsd.maths.normal import log_interval
from pystan2dsd.maths.passage import log_choice
from pystan2dsd.maths.walk import first_passage
from pystan2dsd.models.base import Measure, Model, Outcome
from pystan2dsd.observations import Rows, Values
from pystan2dsd.parameter import SENSITIVITY, Parameter

DRIFT_BIAS = Parameter(
    "v0",
    "drift toward +1, whatever the stimulus",
    "identity",
    (0, 1),
    spread=0.5,
    neutral=0,
    status="off",
    favours_response=True,
    adds_to_drift=True,
    title="bias of the drift",
    explains=("choices",),
)
START = Parameter(
    "z",
    "starting point, toward +1",
    "atanh",
    (0, 0.5),
    0.5,
    neutral=0,
    favours_response=True,
    title="starting point",
)
POST_DECISION_TIME = Parameter(
    "tau",
    "how long evidence keeps arriving after the choice",
    "log",
    (-0.7, 1),
    moves_criteria=True,
    title="time for evidence after the choice",
    if_higher="confidence tells right answers from wrong ones better, so it is a measure of metacognition. "
    "It is in seconds only in a model with response times",
)
TWO_STAGE_MEASURES = {
    "change_of_mind": Measure("change of mind", "chance that the evidence ends on the side not chosen"),
    # Its reciprocal is averaged, because a single trial may have no drift.
    "G": Measure("G", "noise in the evidence after the choice, relative to its signal", reciprocal=True),
}


class TwoStage(Model):
    name = "2dsd"
    title = "the static two-stage dynamic signal detection model (2DSD)"
    references = ("pleskac2010",)
    parameters = (SENSITIVITY, DRIFT_BIAS, START, POST_DECISION_TIME)
    own_measures = TWO_STAGE_MEASURES
    stan = """
    real two_stage_log_likelihood(real s, real r, real low, real high, real k, real v0, real z, real tau) {
      real u = r * (v0 + k * s);
      real mean = 1 + u * tau;
      return log_choice(u, r * z) + log_interval((low - mean) / sqrt(tau), (high - mean) / sqrt(tau));
    }
    real two_stage_criteria_centre() { return 1; }
    real two_stage_criteria_unit(real tau) { return sqrt(tau); }
    """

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
    return {"change_of_mind": changes, "G": np.abs(v) * root_tau}
