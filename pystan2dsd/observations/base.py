"""Trials as arrays, and what every kind of observation provides."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array, root_mean_square

Values = dict[str, Array]
"""Parameters in natural units. The last axis runs over rows, and any before it over draws."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Trials as arrays, with one value for each row. What is missing, or not part of the model, is 0."""

    s: Array
    """The signed strength."""
    r: Array
    """The response, −1 or 1."""
    rating: NDArray[np.int64]
    rt: Array
    confidence_rt: Array
    participant: NDArray[np.int64]
    typical: Array
    """The strength at which a curve leaves the sensitivity as it is."""
    n_ratings: int

    @classmethod
    def of(cls, table: pd.DataFrame, n_ratings: int) -> "Rows":
        columns = table.reindex(columns=["stimulus", "response", "rating", "rt", "confidence_rt"])
        s, r, rating, rt, confidence_rt = np.ascontiguousarray(columns.astype(float).fillna(0).to_numpy().T)
        one_person, typical = np.zeros(len(s), np.int64), np.full(len(s), root_mean_square(s))
        return cls(s, r, rating.astype(np.int64), rt, confidence_rt, one_person, typical, n_ratings)

    def take(self, index: Any) -> "Rows":
        arrays = {name: value[index] for name, value in vars(self).items() if name != "n_ratings"}
        return replace(self, **arrays)

    def __len__(self) -> int:
        return len(self.s)


@dataclass(frozen=True)
class Observation:
    column: str
    """In a tidy table."""
    field: str
    """In `Rows`, and as an argument of a model's Stan function."""
    words: str
    option: str
    """The command-line option that names its column in a file."""
    may_be_missing: ClassVar[bool] = False
    """Whether a trial without it can still be scored."""

    def coding(self, values: pd.Series, n_ratings: int) -> tuple[str, Any]:
        """How it is coded in a tidy table, and which of the values are."""
        raise NotImplementedError

    def quadrature(self, n_ratings: int) -> tuple[Any, Array]:
        """Increasing values and their weights, which sum or integrate over everything that could be observed."""
        raise NotImplementedError

    def contaminant_density(self, rows: Rows) -> Array:
        raise NotImplementedError

    def draw_contaminants(self, size: int, rng: np.random.Generator) -> Array:
        raise NotImplementedError

    def check_present(self, table: pd.DataFrame, n_ratings: int, model: str) -> None:
        if self.column not in table or not table[self.column].count():
            raise InputError(f"{model} needs {self.words} ({self.option}), and none were found in the data.")

    def check_fit_for_sampling(self, table: pd.DataFrame) -> None:
        """Refuse values that a model would fit without complaint, and get wrong."""
