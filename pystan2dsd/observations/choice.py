"""A choice between two responses, coded −1 and +1."""

from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.maths import Array
from pystan2dsd.observations.base import Observation, Rows

RESPONSES = np.array([-1.0, 1.0])


class Choice(Observation):
    def coding(self, values: pd.Series, n_ratings: int) -> tuple[str, Any]:
        return "-1 or 1", values.isin(RESPONSES)

    def quadrature(self, n_ratings: int, n_times: int) -> tuple[Any, Array]:
        return RESPONSES, np.ones(len(RESPONSES))

    def contaminant_density(self, rows: Rows) -> Array:
        return np.full(len(rows), 1 / len(RESPONSES))

    def draw_contaminants(self, size: int, rng: np.random.Generator) -> Array:
        return rng.choice(RESPONSES, size)


CHOICE = Choice("response", "r", "choices", "--response")
