"""The design's rows at other values of the predictors: had the fitted trials had a setting, or for new trials."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pystan2dsd.design.design import Design
from pystan2dsd.design.predictors import Predictors
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.maths import Array

Setting = dict[str, object]
"""A value for each of some predictors."""
MOST_LEVELS = 24


def of_terms(design: Design, columns_of: Callable[[Predictors], Array]) -> Array:
    """Each term's own among the formulas' columns, along the last axis. An intercept gets 0."""
    columns = {name: columns_of(predictors) for name, predictors in design.hierarchy.predictors.items()}
    shape = next(iter(columns.values()), np.zeros(1)).shape[:-1]
    return np.stack(
        [
            columns[term.source[0]][..., term.source[1]] if term.source else np.zeros(shape)
            for term in design.terms
        ],
        axis=-1,
    )


def average_row(design: Design, setting: Setting) -> Array:
    """Over all trials. A predictor changes in every formula at once."""
    intercepts = [term.source is None for term in design.terms]
    return of_terms(design, lambda predictors: predictors.average_with(setting)) + intercepts


def trial_rows(design: Design, setting: Setting) -> Array:
    """One for each fitted trial. What an adjustment was cleared of stays out."""
    x = design.x[design.trial_pattern]
    if not setting:
        return x
    return x + of_terms(
        design, lambda each: each.columns_of(each.data.assign(**setting)) - each.columns_of(each.data)
    )


def predictor_values(design: Design) -> pd.DataFrame:
    """Of every column that a formula uses."""
    formulas = design.hierarchy.predictors.values()
    return pd.DataFrame(
        {name: each.data[name] for each in formulas for name in each.data}, design.trials.table.index
    )


def of_stimulus(design: Design) -> set[str]:
    """The predictors that cannot change while the stimulus stays as it was."""
    columns = design.trials.reading.columns
    return {"stimulus", "strength", *(columns[role] for role in ("stimulus", "strength") if role in columns)}


def conditions(design: Design) -> dict[str, list[object]]:
    """The predictors that are categories or have two values, with their levels."""
    levels = {name: each.levels(name) for each in design.hierarchy.predictors.values() for name in each.data}
    return {name: own for name, own in levels.items() if own}


def levels_of(design: Design, column: str) -> list[object]:
    values = predictor_values(design)
    if column not in values:
        if column in design.trials.predictors:
            raise InputError(f"No formula uses '{column}', so the parameters are the same at all its levels.")
        raise unknown("column in the formulas called", column, values)
    levels = conditions(design).get(column) or sorted(values[column].unique())
    if len(levels) > MOST_LEVELS and column not in conditions(design):
        raise InputError(
            f"'{column}' has {len(levels):,} values, and parameters are given for up to {MOST_LEVELS}."
        )
    return levels
