"""The sets of trials that a column splits a fit's checks into."""

from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.design import Design
from pystan2dsd.design.predictors import MAX_TERMS
from pystan2dsd.design.what_if import conditions, of_stimulus
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.words import level_label, rounded

_MOST_NUMBERS = 6
"""A number with more values than this is split in thirds."""


def model_splits(design: Design) -> list[str]:
    """Every predictor but the stimulus, which the plots have on their axes already."""
    return [name for name in design.used_columns if name not in of_stimulus(design)]


def split_trials(design: Design, column: str | None) -> dict[str, Any]:
    """The positions of each level's trials, under its label. Without a column, all trials are under ""."""
    trials = design.trials
    if column is None:
        return {"": slice(None)}
    available = {"participant": trials.table["participant"], "strength": trials.table["stimulus"].abs()}
    available |= dict(trials.predictors.items())
    if column not in available:
        raise unknown("column", column, available)
    values = available[column].reset_index(drop=True)
    if not pd.api.types.is_numeric_dtype(values):
        levels = values
    elif values.nunique() <= _MOST_NUMBERS or column in conditions(design):
        levels = pd.Series(pd.Categorical(values).rename_categories(lambda value: level_label(float(value))))
    else:
        levels = _thirds(values)
    parts = values.groupby(levels, observed=True).indices
    if not 0 < len(parts) <= MAX_TERMS:
        raise InputError(f"'{column}' has {len(parts):,} levels, and checks are split by up to {MAX_TERMS}.")
    return {f"{column}: {level}": own for level, own in parts.items()}


def _thirds(values: pd.Series) -> pd.Series:
    third = values.quantile([1 / 3, 2 / 3], interpolation="lower").to_numpy()
    ranges = values.groupby(np.searchsorted(third, values).astype(float) + 0 * values).agg(["min", "max"])
    labels = [" to ".join(dict.fromkeys(rounded(ends, values.std()))) for ends in ranges.to_numpy()]
    return pd.cut(values, [-np.inf, *ranges["max"]], labels=labels)
