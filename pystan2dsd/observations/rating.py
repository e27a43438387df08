"""An ordinal rating, from 1 to L: criteria cut a model's confidence variable.

Criteria have the shape (..., rows, sides, L − 1), with one side, or one for each response.
"""

from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.observations.base import Observation, Rows, Values
from pystan2dsd.parameter import Parameter

CRITERIA = Parameter("g", "criteria between ratings", "identity", (0, 1), title="criteria for confidence")
FAR = 1e10
"""Stands for the ends of the scale, as in stan/functions/hierarchy.stan."""


class Rating(Observation):
    def coding(self, values: pd.Series, n_ratings: int) -> tuple[str, Any]:
        return f"a whole number from 1 to {n_ratings}", values.isin(range(1, n_ratings + 1))

    def quadrature(self, n_ratings: int, n_times: int) -> tuple[Any, Array]:
        return np.arange(1, n_ratings + 1), np.ones(n_ratings)

    def contaminant_density(self, rows: Rows) -> Array:
        return 1 / np.where(rows.rating > 0, rows.n_ratings, 1)

    def draw_contaminants(self, size: int, rng: np.random.Generator) -> Array:
        """A confidence of NaN, which `position_on_scale` puts anywhere."""
        return np.full(size, np.nan)

    def check_present(self, table: pd.DataFrame, n_ratings: int, model: str) -> None:
        super().check_present(table, n_ratings, model)
        if n_ratings < 2:
            raise InputError(f"{model} needs at least two levels of rating, and the data have one.")


RATING = Rating("rating", "rating", "ratings", "--confidence", may_be_missing=True)


def around_ratings(criteria: Array, rows: Rows, index: Any, positive: bool) -> Values:
    """`low` and `high` for rows whose criteria are criteria[..., index, :, :]. No rating spans the whole scale."""
    ends = np.ones((*criteria.shape[:-1], 1))
    padded = np.concatenate([ends * (0 if positive else -FAR), criteria, ends * FAR], axis=-1)
    side = (rows.r > 0) * (criteria.shape[-2] - 1)
    below, above = np.maximum(rows.rating - 1, 0), np.where(rows.rating > 0, rows.rating, rows.n_ratings)
    flat = padded.reshape(*criteria.shape[:-3], -1)
    first = np.ravel_multi_index((np.asarray(index), side, 0), padded.shape[-3:])
    return {"low": flat.take(first + below, axis=-1), "high": flat.take(first + above, axis=-1)}


def position_on_scale(confidence: Array, response: Array, criteria: Array, rng: np.random.Generator) -> Array:
    """Confidence with criterion j at j: linear between criteria, and beyond the outer ones at their average gap."""
    own = np.where(response[:, None] > 0, criteria[:, -1], criteria[:, 0])
    n_criteria, gaps = own.shape[1], np.maximum(np.diff(own), 1e-12)
    outer_gap = gaps.mean(axis=1) if n_criteria > 1 else 1.0
    inside = np.clip((confidence[:, None] - own[:, :-1]) / gaps, 0, 1).sum(axis=1)
    outside = (confidence - np.clip(confidence, own[:, 0], own[:, -1])) / outer_gap
    return np.where(np.isnan(confidence), rng.uniform(0, n_criteria + 1, len(inside)), 1 + inside + outside)


def checked_criteria(given: object, positive: bool) -> Array:
    try:
        g = np.clip(np.atleast_1d(np.asarray(given, dtype=float)), -FAR, FAR)
    except (TypeError, ValueError):
        raise InputError(f"g must be a list of numbers, not {given!r}.") from None
    if np.isnan(g).any() or (np.diff(g) < 0).any():
        raise InputError(
            "The criteria g must be numbers that increase from the lowest rating to the highest."
        )
    if positive and (g < 0).any():
        raise InputError("In this model the criteria g are distances, so none can be negative.")
    return g
