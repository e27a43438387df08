"""Lognormal noise: the confidence criteria vary from trial to trial, by more the further out they lie."""

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.maths.normal import log_between_noisy_criteria
from pystan2dsd.models.base import Rows, Values
from pystan2dsd.models.sdt import NOISE, OneSample, lead


class LognormalNoise(OneSample):
    name = "logn"
    title = "SDT with lognormal noise in the confidence criteria (logN)"
    variant = 3
    own = (NOISE,)
    positive_criteria = True

    def log_likelihood(self, rows: Rows, p: Values) -> Array:
        return log_between_noisy_criteria(lead(rows, p), p["low"], p["high"], p["noise"])

    def ridge_features(self, p: Values) -> Values:
        return {"noise": np.hypot(1, p["noise"])}

    def confidence(self, x: Array, r: Array, mu: Array, p: Values, rng: np.random.Generator) -> Array:
        return r * (x - p["c"]) / rng.lognormal(-(p["noise"] ** 2) / 2, p["noise"])
