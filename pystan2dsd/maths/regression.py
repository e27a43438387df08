"""Least squares, for finding what one column of a design explains of another."""

from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.maths import Array

_NEGLIGIBLE = 1e-9


def fitted(values: Array, columns: Array) -> tuple[Array, int]:
    """The fit to an intercept and these columns, and how many independent columns that used."""
    basis = np.column_stack([np.ones(len(values)), columns])
    solution, _, rank, _ = np.linalg.lstsq(basis, values, rcond=_NEGLIGIBLE)
    return basis @ solution, int(rank)


def fitted_by_group(values: Array, columns: Array, group: Any) -> tuple[Array, int]:
    """The same with coefficients of its own for each group."""
    result, used = np.empty(len(values)), 0
    for own in pd.Series(group).groupby(group).indices.values():
        result[own], rank = fitted(values[own], columns[own])
        used += rank
    return result, used


def less_group_means(values: Array, group: Any) -> Array:
    return values - pd.DataFrame(values).groupby(group).transform("mean").to_numpy().reshape(values.shape)
