"""Meta-d′: confidence comes from a second sample, m_ratio times as sensitive, on the chosen side."""

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from pystan2dsd.maths import Array
from pystan2dsd.maths.normal import log_interval
from pystan2dsd.models.base import Option
from pystan2dsd.models.sdt import CRITERION, OneSample, lead
from pystan2dsd.observations import Rows, Values
from pystan2dsd.parameter import SENSITIVITY, Parameter

M_RATIO = Parameter(
    "m_ratio",
    "meta-d′ over d′",
    "log",
    (-0.2, 0.7),
    domain="0 or more",
    moves_criteria=True,
    title="metacognitive efficiency",
    if_higher="confidence tells right answers from wrong ones better, for the same sensitivity",
)
M_BIAS = Parameter(
    "m_bias",
    "log of the M-ratio after response +1 over that after −1",
    "identity",
    (0, 0.7),
    spread=0.5,
    neutral=0,
    status="off",
    favours_response=True,
    moves_criteria=True,
    title="difference in efficiency between responses",
)
TRUNCATION = Option(
    "truncation",
    "where the second sample is cut: at m_ratio·c, as meta-d′ was defined, or at c",
    {"scaled": "", "hmeta-d": "a second sample truncated at the criterion of the choice, as in HMeta-d"},
)


class MetaD(OneSample):
    name = "meta-d"
    title = "the meta-d′ model"
    references = ("maniscalco2012", "fleming2017")
    parameters = (SENSITIVITY, CRITERION, M_RATIO, M_BIAS)
    choices = (TRUNCATION,)
    positive_criteria = True
    stan = """
    real meta_d_log_likelihood(real s, real r, real low, real high, real k, real c, real m_ratio, real m_bias,
                               int truncation_scaled) {
      real own = m_ratio * exp(r * m_bias / 2);
      real second = fmin(fmax(r * (own * k * s - (truncation_scaled ? own * c : c)), -300), 300);
      return log_lower_tail(r * (k * s - c)) + log_interval(low - second, high - second) - log_lower_tail(second);
    }
    """

    def second_lead(self, r: Array, mu: Array, p: Values) -> Array:
        own = p["m_ratio"] * np.exp(r * p["m_bias"] / 2)
        edge = own * p["c"] if self.options["truncation"] == "scaled" else p["c"]
        # Further out nothing changes, but the terms would grow until rounding swallowed the other rows.
        return np.clip(r * (own * mu - edge), -300, 300)

    def log_likelihood(self, rows: Rows, p: Values) -> Array:
        second = self.second_lead(rows.r, p["k"] * rows.s, p)
        return (
            log_ndtr(lead(rows, p)) + log_interval(p["low"] - second, p["high"] - second) - log_ndtr(second)
        )

    def confidence(self, x: Array, r: Array, mu: Array, p: Values, rng: np.random.Generator) -> Array:
        second = self.second_lead(r, mu, p)
        return second - ndtri_exp(log_ndtr(second) - rng.standard_exponential(x.shape))
