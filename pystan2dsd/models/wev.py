"""Weighted evidence and visibility: confidence mixes the decision's evidence with how strong the stimulus was."""

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.models.sdt import CRITERION, NOISE, NormalReadout, Readout
from pystan2dsd.observations import Values
from pystan2dsd.parameter import SENSITIVITY, Parameter

VISIBILITY_WEIGHT = Parameter(
    "w",
    "weight of visibility in confidence",
    "logit",
    (-0.5, 1.5),
    moves_criteria=True,
    title="weight of visibility",
    if_higher="confidence follows the stimulus's strength more, and the evidence for the choice less",
)


class WeightedVisibility(NormalReadout):
    name = "wev"
    title = "the weighted evidence and visibility model (WEV)"
    references = ("rausch2018",)
    parameters = (SENSITIVITY, CRITERION, VISIBILITY_WEIGHT, NOISE)
    stan = """
    real wev_log_likelihood(real s, real r, real low, real high, real k, real c, real w, real noise) {
      real mean = r * ((1 - w) * k * s - c) + 2 * w * abs(k * s);
      return log_readout(r * (k * s - c), mean, square(1 - w) + square(noise), 1 - w, low, high);
    }
    real wev_criteria_unit(real w, real noise) { return hypot(1 - w, noise); }
    vector wev_ridge_features(real w, real noise) { return [w, 1 - w]' / hypot(1 - w, noise); }
    """

    def readout(self, p: Values) -> Readout:
        return Readout(variance=(1 - p["w"]) ** 2 + p["noise"] ** 2, covariance=1 - p["w"])

    def mean_confidence(self, r: Array, mu: Array, p: Values) -> Array:
        return r * ((1 - p["w"]) * mu - p["c"]) + 2 * p["w"] * np.abs(mu)

    def ridge_features(self, p: Values) -> Values:
        sd = np.hypot(1 - p["w"], p["noise"])
        return {"w": p["w"] / sd, "noise": (1 - p["w"]) / sd}

    def confidence(self, x: Array, r: Array, mu: Array, p: Values, rng: np.random.Generator) -> Array:
        return rng.normal((1 - p["w"]) * r * x + p["w"] * 2 * np.abs(mu), p["noise"]) - r * p["c"]
