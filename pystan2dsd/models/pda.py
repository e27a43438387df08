"""Post-decisional accumulation: more evidence is added to the decision's before it is rated."""

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.models.base import Values
from pystan2dsd.models.parameter import Parameter
from pystan2dsd.models.sdt import NormalReadout, Readout


class PostDecisional(NormalReadout):
    name = "pda"
    title = "the post-decisional accumulation model (PDA)"
    variant = 7
    own = (
        Parameter(
            "b",
            "evidence after the choice, relative to that before",
            "log",
            (-0.7, 1),
            domain="0 or more",
            moves_criteria=True,
        ),
    )

    def readout(self, p: Values) -> Readout:
        return Readout(1 + p["b"], 0, -1, variance=1 + p["b"], covariance=1)

    def confidence(self, x: Array, r: Array, mu: Array, p: Values, rng: np.random.Generator) -> Array:
        return rng.normal(r * (x - p["c"] + mu * p["b"]), np.sqrt(p["b"]))
