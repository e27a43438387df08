"""Meta-d′: confidence comes from a second sample, m_ratio times as sensitive, on the chosen side."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from pystan2dsd.maths import Array
from pystan2dsd.maths.normal import log_interval
from pystan2dsd.models.base import Rows, Values
from pystan2dsd.models.parameter import Parameter
from pystan2dsd.models.sdt import OneSample, lead


class MetaD(OneSample):
    name = "meta-d"
    title = "the meta-d′ model"
    own = (
        Parameter("m_ratio", "meta-d′ over d′", "log", (-0.2, 0.7), domain="0 or more", moves_criteria=True),
    )
    # The second sample is truncated at m·c, as meta-d′ was defined, or at c, as in HMeta-d.
    choices: ClassVar = {"truncation": ("scaled", "hmeta-d")}
    positive_criteria = True

    def stan_data(self, rows: Rows) -> dict[str, Any]:
        return {"variant": 4 if self.options["truncation"] == "scaled" else 5}

    def second_lead(self, r: Array, mu: Array, p: Values) -> Array:
        edge = p["m_ratio"] * p["c"] if self.options["truncation"] == "scaled" else p["c"]
        # Held within bounds as in stan/functions/rivals.stan.
        return np.clip(r * (p["m_ratio"] * mu - edge), -300, 300)

    def log_likelihood(self, rows: Rows, p: Values) -> Array:
        second = self.second_lead(rows.r, p["k"] * rows.s, p)
        return (
            log_ndtr(lead(rows, p)) + log_interval(p["low"] - second, p["high"] - second) - log_ndtr(second)
        )

    def confidence(self, x: Array, r: Array, mu: Array, p: Values, rng: np.random.Generator) -> Array:
        second = self.second_lead(r, mu, p)
        return second - ndtri_exp(log_ndtr(second) - rng.standard_exponential(x.shape))
