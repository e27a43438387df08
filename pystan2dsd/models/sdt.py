"""Signal detection theory, and what its rivals share: one sample x ~ Normal(k·s, 1) against c chooses."""

from typing import NamedTuple

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.maths.normal import log_interval, log_rectangle
from pystan2dsd.models.base import Model, Outcome
from pystan2dsd.observations import Rows, Values
from pystan2dsd.parameter import SENSITIVITY, Parameter

CRITERION = Parameter(
    "c",
    "criterion of the choice; above 0 favours −1",
    "identity",
    (0, 0.5),
    spread=0.5,
    neutral=0,
    favours_response=True,
    adds_to_drift=True,
    title="bias of the choice",
)
NOISE = Parameter(
    "noise",
    "noise in confidence",
    "log",
    (-0.5, 1),
    domain="0 or more",
    moves_criteria=True,
    if_higher="confidence tells right answers from wrong ones less well",
)


class OneSample(Model):
    def simulate(self, rows: Rows, p: Values, rng: np.random.Generator) -> Outcome:
        mu = p["k"] * rows.s
        x = rng.normal(mu)
        r = np.where(x > p["c"], 1.0, -1.0)
        return Outcome(r, self.confidence(x, r, mu, p, rng))

    def confidence(self, x: Array, r: Array, mu: Array, p: Values, rng: np.random.Generator) -> Array:
        """A draw of the variable that the criteria cut."""
        raise NotImplementedError


def lead(rows: Rows, p: Values) -> Array:
    """The mean of r·(x − c)."""
    return rows.r * (p["k"] * rows.s - p["c"])


class SignalDetection(OneSample):
    name = "sdt"
    title = "signal detection theory (SDT)"
    references = ("green1966",)
    parameters = (SENSITIVITY, CRITERION)
    positive_criteria = True
    stan = """
    real sdt_log_likelihood(real s, real r, real low, real high, real k, real c) {
      real lead = r * (k * s - c);
      return log_interval(low - lead, high - lead);
    }
    """

    def log_likelihood(self, rows: Rows, p: Values) -> Array:
        mean = lead(rows, p)
        return log_interval(p["low"] - mean, p["high"] - mean)

    def confidence(self, x: Array, r: Array, mu: Array, p: Values, rng: np.random.Generator) -> Array:
        return r * (x - p["c"])


class Readout(NamedTuple):
    """A confidence variable that is jointly normal with r·x, as for log_readout in stan/functions/normal.stan."""

    variance: Array | float
    covariance: Array | float


class NormalReadout(OneSample):
    typical_criterion = 0.8

    def readout(self, p: Values) -> Readout:
        raise NotImplementedError

    def mean_confidence(self, r: Array, mu: Array, p: Values) -> Array:
        raise NotImplementedError

    def criteria_frame(self, p: Values) -> tuple[float, Array]:
        return 0.0, np.sqrt(np.asarray(self.readout(p).variance))

    def log_likelihood(self, rows: Rows, p: Values) -> Array:
        (variance, covariance), mean = self.readout(p), self.mean_confidence(rows.r, p["k"] * rows.s, p)
        sd = np.sqrt(np.asarray(variance))
        return log_rectangle(-lead(rows, p), (p["low"] - mean) / sd, (p["high"] - mean) / sd, covariance / sd)
