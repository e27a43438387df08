"""Gaussian noise: confidence reads the decision's evidence with noise added."""

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.models.base import Values
from pystan2dsd.models.sdt import NOISE, NormalReadout, Readout


class GaussianNoise(NormalReadout):
    name = "gn"
    title = "SDT with Gaussian noise in confidence (GN)"
    variant = 6
    own = (NOISE,)

    def readout(self, p: Values) -> Readout:
        return Readout(1, 0, -1, variance=1 + p["noise"] ** 2, covariance=1)

    def confidence(self, x: Array, r: Array, mu: Array, p: Values, rng: np.random.Generator) -> Array:
        return rng.normal(r * (x - p["c"]), p["noise"])
