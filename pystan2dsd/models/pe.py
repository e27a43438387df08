"""Positive evidence: two channels' difference chooses, and the chosen channel alone is rated."""

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.models.sdt import CRITERION, NormalReadout, Readout
from pystan2dsd.observations import Values
from pystan2dsd.parameter import SENSITIVITY


class PositiveEvidence(NormalReadout):
    name = "pe"
    title = "the positive evidence model (PE)"
    references = ("peters2017",)
    parameters = (SENSITIVITY, CRITERION)
    stan = """
    real pe_log_likelihood(real s, real r, real low, real high, real k, real c) {
      return log_readout(r * (k * s - c), (r * k * s + abs(k * s)) / 2, 0.5, 0.5, low, high);
    }
    real pe_criteria_unit() { return sqrt(0.5); }
    """

    def readout(self, p: Values) -> Readout:
        return Readout(variance=0.5, covariance=0.5)

    def mean_confidence(self, r: Array, mu: Array, p: Values) -> Array:
        return (r * mu + np.abs(mu)) / 2

    def confidence(self, x: Array, r: Array, mu: Array, p: Values, rng: np.random.Generator) -> Array:
        # x is the channels' difference. Their sum is independent of it.
        return (rng.normal(np.abs(mu)) + r * x) / 2
