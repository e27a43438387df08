"""A study's typical strength, and its levels where each has its own sensitivity."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pystan2dsd.data import Trials
from pystan2dsd.errors import InputError
from pystan2dsd.maths import root_mean_square

MAX_STRENGTHS = 24


class Levels(NamedTuple):
    """The levels that each have their own sensitivity."""

    axis: str
    values: list[Any]
    of_trial: Any

    @property
    def labels(self) -> list[str]:
        return [value if isinstance(value, str) else f"{value:.12g}" for value in self.values]


def typical_strength(trials: Trials) -> float:
    return root_mean_square(trials.table["stimulus"].to_numpy())


def difficulty(trials: Trials) -> pd.Series | None:
    column = trials.reading.columns.get("difficulty")
    return None if column is None else trials.predictors[column]


def sensitivity_levels(trials: Trials, per_level: bool) -> Levels | None:
    strength = trials.table["stimulus"].abs().to_numpy()
    found = np.unique(strength[strength != 0])
    if (level := difficulty(trials)) is not None:
        if per_level and len(found) > 1:
            raise InputError(
                "Each level of difficulty has its own sensitivity already, so each strength cannot have one too. "
                "Leave out --sensitivity per-level or --difficulty."
            )
        values = pd.Categorical(level).remove_unused_categories().categories.tolist()
        return Levels("difficulty", values, level.to_numpy())
    if per_level and not 0 < len(found) <= MAX_STRENGTHS:
        raise InputError(
            f"Sensitivity per level takes 1 to {MAX_STRENGTHS} strengths, and there are {len(found):,}. "
            "Use the default curve."
        )
    return Levels("strength", found.tolist(), strength) if per_level else None
