"""Gaussian noise: confidence reads the decision's evidence with noise added."""

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.models.sdt import CRITERION, NOISE, NormalReadout, Readout
from pystan2dsd.observations import Values
from pystan2dsd.parameter import SENSITIVITY


class GaussianNoise(NormalReadout):
    name = "gn"
    title = "SDT with Gaussian noise in confidence (GN)"
    references = ("maniscalco2016",)
    parameters = (SENSITIVITY, CRITERION, NOISE)
    stan = """
    real gn_log_likelihood(real s, real r, real low, real high, real k, real c, real noise) {
      real lead = r * (k * s - c);
      return log_readout(lead, lead, 1 + square(noise), 1, low, high);
    }
    real gn_criteria_unit(real noise) { return sqrt(1 + square(noise)); }
    """

    def readout(self, p: Values) -> Readout:
        return Readout(variance=1 + p["noise"] ** 2, covariance=1)

    def mean_confidence(self, r: Array, mu: Array, p: Values) -> Array:
        return r * (mu - p["c"])

    def confidence(self, x: Array, r: Array, mu: Array, p: Values, rng: np.random.Generator) -> Array:
        return rng.normal(r * (x - p["c"]), p["noise"])
