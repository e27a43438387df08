"""Unequal-variance SDT: the evidence has an SD of 1 for stimulus −1 (new), and sd_ratio for +1 (old)."""

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.maths.normal import log_interval
from pystan2dsd.models.base import Model, Outcome
from pystan2dsd.models.sdt import CRITERION, lead
from pystan2dsd.observations import Rows, Values
from pystan2dsd.parameter import SENSITIVITY, Parameter

SD_RATIO = Parameter(
    "sd_ratio",
    "SD of the evidence for stimulus +1 over that for −1",
    "log",
    (0, 0.5),
    spread=0.3,
    neutral=1,
    needs_both_stimuli=True,
    title="ratio of SDs of evidence",
)


def evidence_sd(rows: Rows, p: Values) -> Array:
    """A strength of 0 is on neither side, so it gets the geometric mean of the two SDs."""
    return np.where(rows.s > 0, p["sd_ratio"], np.where(rows.s < 0, 1.0, np.sqrt(p["sd_ratio"])))


class UnequalVariance(Model):
    name = "uvsd"
    title = "unequal-variance SDT"
    references = ("maniscalco2014",)
    parameters = (SENSITIVITY, CRITERION, SD_RATIO)
    positive_criteria = True
    stan = """
    real uvsd_log_likelihood(real s, real r, real low, real high, real k, real c, real sd_ratio) {
      real lead = r * (k * s - c);
      real sigma = s > 0 ? sd_ratio : (s < 0 ? 1.0 : sqrt(sd_ratio));
      return log_interval((low - lead) / sigma, (high - lead) / sigma);
    }
    """

    def log_likelihood(self, rows: Rows, p: Values) -> Array:
        mean, sd = lead(rows, p), evidence_sd(rows, p)
        return log_interval((p["low"] - mean) / sd, (p["high"] - mean) / sd)

    def simulate(self, rows: Rows, p: Values, rng: np.random.Generator) -> Outcome:
        x = rng.normal(p["k"] * rows.s, evidence_sd(rows, p))
        r = np.where(x > p["c"], 1.0, -1.0)
        return Outcome(r, confidence=r * (x - p["c"]))
