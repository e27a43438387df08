"""A scene's trials as tidy tables: simulated by the model's own simulator, or as they were observed."""

from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.explorer.scene import Scene
from pystan2dsd.maths import Array
from pystan2dsd.models.replicates import replicate
from pystan2dsd.observations import CHOICE, CRITERIA, Values
from pystan2dsd.observations.rating import checked_criteria

SEED = 0
"""The same values always give the same picture."""
N_TRIALS = 60_000
_MOST_STRENGTHS = 6


def simulated(scene: Scene, values: Values) -> pd.DataFrame:
    rng = np.random.default_rng(SEED)
    index = np.resize(rng.permutation(len(scene.trials)), N_TRIALS)
    columns = replicate(scene.model, scene.trials.take(index), by_trial(scene, values, index), rng)
    return _table(scene, index, {kind.column: columns[kind.column] for kind in scene.model.outcomes})


def observed(scene: Scene) -> pd.DataFrame:
    columns = {kind.column: getattr(scene.trials, kind.field) for kind in scene.model.outcomes}
    blanked = {name: np.where(column == 0, np.nan, column) for name, column in columns.items()}
    return _table(scene, np.arange(len(scene.trials)), blanked)


def by_trial(scene: Scene, values: Values, index: Any) -> Values:
    """The values for these trials, as a simulator takes them. Those that the model cannot take are refused."""
    model, p = scene.model, values | scene.statistics
    if scene.levels:
        p[model.sensitivity] = p[model.sensitivity][level_numbers(scene)[index]]
    criteria = p.pop(CRITERIA.name, None)
    p = {name: np.broadcast_to(value, len(index)) for name, value in p.items()}
    model.check_values(p)
    if criteria is not None:
        criteria = checked_criteria(criteria, model.positive_criteria)
        p[CRITERIA.name] = np.broadcast_to(criteria, (len(index), *criteria.shape))
    return p


def difficulty_labels(scene: Scene) -> list[str]:
    """Where the fit has levels of difficulty, their numbers stand in for the strength on every axis."""
    return scene.levels.labels if scene.levels and scene.levels.axis == "difficulty" else []


def _table(scene: Scene, index: Any, outcomes: dict[str, Array]) -> pd.DataFrame:
    """`correct` is 1 or 0, and NaN without a response or a right answer. Missing outcomes are NaN too."""
    table = pd.DataFrame(outcomes, dtype=float)
    side = np.sign(scene.trials.s[index])
    correct = ((side * table[CHOICE.column] + 1) / 2).where(side != 0)
    return table.assign(side=side, strength=_plotted_strengths(scene)[index], correct=correct)


def _plotted_strengths(scene: Scene) -> Array:
    """Many strengths, as on a staircase, are put in bins with equal numbers of trials."""
    if difficulty_labels(scene):
        return level_numbers(scene)
    strength = pd.Series(np.abs(scene.trials.s))
    if strength.nunique() <= _MOST_STRENGTHS:
        return strength.to_numpy()
    bins = pd.qcut(strength, _MOST_STRENGTHS, labels=False, duplicates="drop")
    return strength.groupby(bins).transform("mean").to_numpy()


def level_numbers(scene: Scene) -> Any:
    assert scene.levels
    # A strength of 0 has no level. Any sensitivity will do there.
    return pd.Index(scene.levels.values).get_indexer(scene.levels.of_trial).clip(0)
