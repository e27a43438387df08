"""Trials as arrays, and what every kind of observation provides."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data import Reading
from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array, Indices, root_mean_square

Values = dict[str, Array]
"""Parameters in natural units. The last axis runs over rows, and any before it over draws."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Trials as arrays, with one value for each row. What is missing, or not part of the model, is 0."""

    s: Array
    """The signed strength."""
    r: Array
    """The response, −1 or 1."""
    rating: Indices
    rt: Array
    confidence_rt: Array
    participant: Indices
    typical: Array
    """The strength at which a curve leaves the sensitivity as it is."""
    deadline: Array
    condition: Indices
    """Rows with the same number have the same stimulus, parameters and deadline."""
    n_ratings: int
    truncated: bool = False
    """Whether only trials with a time from `earliest` to the deadline are kept."""
    earliest: float = 0.0
    withheld: int = 0
    """In go/no-go, the response that has no time."""
    at_any_time: bool = False
    """Whether the rest of an answered trial is scored without its time."""

    @classmethod
    def of(cls, table: pd.DataFrame, kinds: Iterable["Observation"], reading: Reading) -> "Rows":
        """With only these kinds of observation."""
        names = ["stimulus", *(kind.column for kind in kinds)]
        timed, rated = "rt" in names, "rating" in names
        used = table.filter(names + ["deadline"] * timed)
        columns = used.reindex(columns=["stimulus", "response", "rating", "rt", "confidence_rt", "deadline"])
        s, r, rating, rt, confidence_rt, deadline = np.ascontiguousarray(
            columns.astype(float).fillna(0).to_numpy().T
        )
        return cls(
            s,
            r,
            (rating * (rt > 0) if timed else rating).astype(np.int64),
            rt,
            confidence_rt,
            participant=np.zeros(len(s), np.int64),
            typical=np.full(len(s), root_mean_square(s)),
            deadline=deadline,
            condition=np.arange(len(s)),
            n_ratings=reading.n_ratings * rated,
            **{name: getattr(reading, name) for name in ("truncated", "earliest", "withheld") if timed},
        )

    def take(self, index: Any) -> "Rows":
        return replace(self, **{name: value[index] for name, value in vars(self).items() if np.ndim(value)})

    def without(self, kinds: Iterable["Observation"]) -> "Rows":
        """With those of these kinds missing that may be."""
        return replace(
            self, **{kind.field: 0 * getattr(self, kind.field) for kind in kinds if kind.may_be_missing}
        )

    def alike(self) -> tuple[Any, Any]:
        """One of each kind of row that differs in more than its times, and which of those each row is."""
        key = (2 * self.condition + (self.r > 0)) * (self.rating.max() + 1) + self.rating
        return np.unique(key, return_index=True, return_inverse=True)[1:]

    def __len__(self) -> int:
        return len(self.s)


def take(p: Values, index: Any) -> Values:
    """The values of these rows."""
    return {name: value.take(index, axis=-1) if value.ndim else value for name, value in p.items()}


@dataclass(frozen=True)
class Observation:
    column: str
    """In a tidy table."""
    field: str
    """In `Rows`, and as an argument of a model's Stan function."""
    words: str
    option: str
    """The command-line option that names its column in a file."""
    may_be_missing: bool = False
    """Whether a trial without it can still be scored by a model that explains it."""
    delay_role: str = ""
    """For a time: the role of the parameters that no process can be faster than."""

    def coding(self, values: pd.Series, n_ratings: int) -> tuple[str, Any]:
        """How it is coded in a tidy table, and which of the values are."""
        raise NotImplementedError

    def quadrature(self, n_ratings: int, n_times: int) -> tuple[Any, Array]:
        """Increasing values and their weights, which sum or integrate over everything that could be observed."""
        raise NotImplementedError

    def contaminant_density(self, rows: Rows) -> Array:
        raise NotImplementedError

    def draw_contaminants(self, size: int, rng: np.random.Generator) -> Array:
        raise NotImplementedError

    def is_missing(self, rows: Rows) -> Any:
        """Which answered trials lack it. Their replicates lack it too."""
        return (getattr(rows, self.field) == 0) & (rows.r != 0) & self.may_be_missing

    def check_present(self, table: pd.DataFrame, n_ratings: int, model: str) -> None:
        if self.column not in table or not table[self.column].count():
            raise InputError(f"{model} needs {self.words} ({self.option}), and none were found in the data.")

    def check_fit_for_sampling(self, table: pd.DataFrame) -> None:
        """Refuse values that a model would fit without complaint, and get wrong."""
