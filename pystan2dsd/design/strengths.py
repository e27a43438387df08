"""What the strengths of a study allow: a sensitivity for each level, or a curve."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pystan2dsd.data import Trials
from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.maths.regression import fitted, fitted_by_group
from pystan2dsd.models.curve import BEND, SATURATION, log_cosh, log_ratio, root_mean_square

MAX_STRENGTHS = 24
_LEAST_VARIATION = 0.02
"""An SD of log strength. Below it, no plausible bend changes a drift by more than a percent or two."""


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


def own_typical_strengths(trials: Trials, columns: list[Array]) -> tuple[Array, list[str]]:
    """For each trial, the strength at which the curve leaves k as it is; and the bends that the data can show.

    Where strengths were calibrated to equal accuracy, weaker people got stronger stimuli, and a flat curve would
    explain them all. So the typical strength follows each person's own strengths, in each of their conditions.
    What k's predictors, the `columns`, explain of those stays on the curve: their coefficients compete for it,
    so it teaches the curve nothing, and their effects are then at equal strength.
    """
    stimulus, typical = trials.table["stimulus"].to_numpy(), typical_strength(trials)
    shown = stimulus != 0
    if len(np.unique(np.abs(stimulus[shown]))) < 2:
        return np.full(len(stimulus), typical), []
    person = pd.factorize(trials.table["participant"])[0][shown]
    predictors = np.column_stack([np.zeros(len(stimulus)), *columns])[shown]
    x = log_ratio(stimulus[shown], typical)
    explained, own = fitted(x, predictors)[0], fitted_by_group(x, predictors, person)[0]
    shift = np.zeros(len(stimulus))
    # Rounded, so that the order of the trials changes no digit.
    shift[shown] = (own - explained).round(8)

    curvature = log_cosh(x - shift[shown])
    straight = fitted_by_group(curvature, np.column_stack([predictors, x]), person)[0]
    varies = {BEND.name: np.std(x - own), SATURATION.name: np.std(curvature - straight)}
    return typical * np.exp(shift), [name for name, sd in varies.items() if sd > _LEAST_VARIATION]
