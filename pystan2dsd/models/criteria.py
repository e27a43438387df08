"""Between criteria and ratings. `g` has the shape (..., rows, sides, L − 1), with 1 side or 2."""

import numpy as np

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.models.base import Model, Rows, Values

FAR = 1e10
"""Stands for the ends of the scale, as in stan/functions/criteria.stan."""


def around_ratings(model: Model, g: Array, rows: Rows, cell: object) -> Values:
    """`low` and `high` for each row, whose criteria are g[..., cell, :, :]. No rating spans the whole scale."""
    ends = np.ones((*g.shape[:-1], 1))
    padded = np.concatenate([ends * (0 if model.positive_criteria else -FAR), g, ends * FAR], axis=-1)
    side = (rows.r > 0) * (g.shape[-2] - 1)
    below, above = np.maximum(rows.rating - 1, 0), np.where(rows.rating > 0, rows.rating, rows.n_ratings)
    flat = padded.reshape(*g.shape[:-3], -1)
    first = np.ravel_multi_index((np.asarray(cell), side, 0), padded.shape[-3:])
    return {"low": flat.take(first + below, axis=-1), "high": flat.take(first + above, axis=-1)}


def rate(confidence: Array, response: Array, g: Array, rng: np.random.Generator) -> Array:
    """The rating, from 1 to L."""
    own = np.where(response[..., None] > 0, g[..., -1, :], g[..., 0, :])
    rating = 1 + (confidence[..., None] > own).sum(axis=-1)
    at_random = np.isnan(confidence)
    rating[at_random] = rng.integers(1, g.shape[-1] + 2, at_random.sum())
    return rating


def checked_criteria(model: Model, given: object) -> Array:
    try:
        g = np.clip(np.atleast_1d(np.asarray(given, dtype=float)), -FAR, FAR)
    except (TypeError, ValueError):
        raise InputError(f"g must be a list of numbers, not {given!r}.") from None
    if np.isnan(g).any() or (np.diff(g) < 0).any():
        raise InputError(
            "The criteria g must be numbers that increase from the lowest rating to the highest."
        )
    if model.positive_criteria and (g < 0).any():
        raise InputError(f"In {model.name} the criteria g are distances from c, so none can be negative.")
    return g
