"""Weighted evidence and visibility: confidence mixes the decision's evidence with how strong the stimulus was."""

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.models.base import Values
from pystan2dsd.models.parameter import Parameter
from pystan2dsd.models.sdt import NOISE, NormalReadout, Readout

VISIBILITY_WEIGHT = Parameter(
    "w", "weight of visibility in confidence", "logit", (-0.5, 1.5), domain="from 0 to 1", moves_criteria=True
)


class WeightedVisibility(NormalReadout):
    name = "wev"
    title = "the weighted evidence and visibility model (WEV)"
    variant = 8
    own = (VISIBILITY_WEIGHT, NOISE)

    def readout(self, p: Values) -> Readout:
        w = p["w"]
        return Readout(1 - w, 2 * w, -1, variance=(1 - w) ** 2 + p["noise"] ** 2, covariance=1 - w)

    def ridge_features(self, p: Values) -> Values:
        sd = np.hypot(1 - p["w"], p["noise"])
        return {"w": p["w"] / sd, "noise": (1 - p["w"]) / sd}

    def confidence(self, x: Array, r: Array, mu: Array, p: Values, rng: np.random.Generator) -> Array:
        return rng.normal((1 - p["w"]) * r * x + p["w"] * 2 * np.abs(mu), p["noise"]) - r * p["c"]
