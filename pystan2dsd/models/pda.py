"""Post-decisional accumulation: more evidence is added to the decision's before it is rated."""

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.models.sdt import CRITERION, NormalReadout, Readout
from pystan2dsd.observations import Values
from pystan2dsd.parameter import SENSITIVITY, Parameter

LATER_EVIDENCE = Parameter(
    "b",
    "evidence after the choice, relative to that before",
    "log",
    (-0.7, 1),
    domain="0 or more",
    moves_criteria=True,
    title="evidence after the choice",
    if_higher="confidence tells right answers from wrong ones better",
)


class PostDecisional(NormalReadout):
    name = "pda"
    title = "the post-decisional accumulation model (PDA)"
    references = ("rausch2018",)
    parameters = (SENSITIVITY, CRITERION, LATER_EVIDENCE)
    stan = """
    real pda_log_likelihood(real s, real r, real low, real high, real k, real c, real b) {
      return log_readout(r * (k * s - c), r * ((1 + b) * k * s - c), 1 + b, 1, low, high);
    }
    real pda_criteria_unit(real b) { return sqrt(1 + b); }
    """

    def readout(self, p: Values) -> Readout:
        return Readout(variance=1 + p["b"], covariance=1)

    def mean_confidence(self, r: Array, mu: Array, p: Values) -> Array:
        return r * ((1 + p["b"]) * mu - p["c"])

    def confidence(self, x: Array, r: Array, mu: Array, p: Values, rng: np.random.Generator) -> Array:
        return rng.normal(r * (x - p["c"] + mu * p["b"]), np.sqrt(p["b"]))
