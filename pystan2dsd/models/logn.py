"""Lognormal noise: the confidence criteria vary from trial to trial, by more the further out they lie."""

from typing import Any

import numpy as np

from pystan2dsd.maths import Array, unit_quadrature
from pystan2dsd.maths.normal import log_between_noisy_criteria
from pystan2dsd.models.sdt import CRITERION, NOISE, OneSample, lead
from pystan2dsd.observations import Rows, Values
from pystan2dsd.parameter import SENSITIVITY


class LognormalNoise(OneSample):
    name = "logn"
    title = "SDT with lognormal noise in the confidence criteria (logN)"
    references = ("shekhar2021",)
    parameters = (SENSITIVITY, CRITERION, NOISE)
    positive_criteria = True
    stan = """
    real logn_log_likelihood(real s, real r, real low, real high, real k, real c, real noise,
                             vector nodes, vector weights) {
      real lead = r * (k * s - c);
      return log_mass(above_noisy_criterion(lead, low, noise, nodes, weights)
                      - above_noisy_criterion(lead, high, noise, nodes, weights));
    }
    vector logn_ridge_features(real noise) { return [hypot(1, noise)]'; }
    """

    def stan_constants(self, rows: Rows) -> dict[str, Any]:
        return dict(zip(["nodes", "weights"], unit_quadrature(40), strict=True))

    def log_likelihood(self, rows: Rows, p: Values) -> Array:
        return log_between_noisy_criteria(lead(rows, p), p["low"], p["high"], p["noise"])

    def ridge_features(self, p: Values) -> Values:
        return {"noise": np.hypot(1, p["noise"])}

    def confidence(self, x: Array, r: Array, mu: Array, p: Values, rng: np.random.Generator) -> Array:
        return r * (x - p["c"]) / rng.lognormal(-(p["noise"] ** 2) / 2, p["noise"])
