"""Positive evidence: two channels' difference chooses, and the chosen channel alone is rated."""

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.models.base import Values
from pystan2dsd.models.sdt import NormalReadout, Readout


class PositiveEvidence(NormalReadout):
    name = "pe"
    title = "the positive evidence model (PE)"
    variant = 9

    def readout(self, p: Values) -> Readout:
        return Readout(0.5, 0.5, 0, variance=0.5, covariance=0.5)

    def confidence(self, x: Array, r: Array, mu: Array, p: Values, rng: np.random.Generator) -> Array:
        # x is the channels' difference. Their sum is independent of it.
        return (rng.normal(np.abs(mu)) + r * x) / 2
