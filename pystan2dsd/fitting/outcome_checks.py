"""Outcomes that a model would fit without complaint, and get wrong."""

from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.design import Design
from pystan2dsd.errors import InputError, in_task
from pystan2dsd.maths import Array
from pystan2dsd.models.lessons import Lessons
from pystan2dsd.models.rules import STARTING_VALUE
from pystan2dsd.observations import Observation

_NEAR_CHANCE = 0.55
_MOST_LEVELS = 24


def check_outcomes(design: Design) -> None:
    if design.spec.prior_only:
        return
    for part in design.parts:
        with in_task(part.task):
            _check_direction(part)
            for kind in part.model.outcomes:
                kind.check_fit_for_sampling(part.trials.table)
            for time, delays in part.model.delays_of.items():
                _check_fixed_delay(part, time, delays)


def _check_direction(design: Design) -> None:
    """A sensitivity that must be positive would be pressed against 0 where people choose against the stimulus."""
    k, table = design.hierarchy.parameters.get(design.model.sensitivity), design.trials.table
    stimulus = table["stimulus"]
    if design.lessons:
        stimulus = _learnt(design, design.lessons)
        _check_sides(design, stimulus, _learnt(design, design.lessons.with_sides_swapped()))
    agreement = (np.sign(stimulus) * table["response"]).dropna().loc[lambda each: each != 0]
    if not k or k.link != "log" or agreement.empty:
        return
    share, signed = agreement.gt(0).mean(), f"let sensitivity be negative with --link {k.name}=identity"
    if design.lessons and _opposes(agreement.sum(), len(agreement)):
        raise InputError(
            f"Only {share:.0%} of responses choose the option that has paid more. Check that --reward is each trial's "
            "own outcome, higher being better, and that --context and --offered tell all the options apart."
        )
    # A column that no formula names matters only if it could hide all sensitivity.
    unnamed = list(design.trials.predictors) if share < _NEAR_CHANCE and not design.lessons else []
    for columns in [*_conditions(design), *([name] for name in unnamed)]:
        if reversal := _reversal(design, agreement, columns):
            raise InputError(
                f"{reversal} If people did choose against it there, {signed}, and give {k.name} a formula with "
                f"{' * '.join(columns)}. If the coding differs there, mend the file."
            )
    if _opposes(agreement.sum(), len(agreement)):
        raise InputError(
            f"Only {share:.0%} of responses agree with the stimulus, so its sign and the response labels seem to be "
            f"opposed. Name the response that a positive stimulus favours with --positive, or {signed}."
        )


def _learnt(design: Design, lessons: Lessons) -> Array:
    """Each trial's difference in value, for a typical learner."""
    typical = {each.name: np.array(each.typical) for each in design.model.learning}
    return lessons.differences(
        typical | {STARTING_VALUE.name: np.array(lessons.middle)}, np.arange(len(design.trials))
    )


def _check_sides(design: Design, as_read: Array, swapped: Array) -> None:
    """With the sides mixed up, each reward goes to the option that was passed over, and something is still learnt."""
    gain = design.trial_rows.r * (np.sign(swapped.round(9)) - np.sign(as_read.round(9)))
    if gain.sum() > 4 * np.sqrt(gain @ gain):
        raise InputError(
            f"The choices follow the rewards far better if '{design.trials.reading.labels[1]}' chooses the first of "
            "the offered options, and it was taken to choose the second. Swap the columns of --offered, or name the "
            "response that chooses the second with --positive. Costs in place of rewards look like this too."
        )


def _conditions(design: Design) -> list[list[str]]:
    """The columns by which k may differ, singly and as the formulas cross them."""
    formulas = [each.formula for each in design.hierarchy.predictors.values()]
    crossed = [sorted({factor.column for factor in term}) for formula in formulas for term in formula.terms]
    return [[name] for name in design.used_columns] + [
        columns for columns in crossed if len(columns) > 1 and set(columns) <= set(design.used_columns)
    ]


def _reversal(design: Design, agreement: pd.Series, columns: list[str]) -> str:
    """Describes a condition that is clearly below chance while another is not, if there is one."""
    trials = design.trials
    keys = [_levels(trials.predictors[name])[agreement.index] for name in columns]
    groups, people = agreement.groupby(keys), trials.table["participant"][agreement.index].groupby(keys)
    total, count = groups.sum(), groups.size()
    against = _opposes(total, count)
    # One person's reversed keys are no condition, and a column that is wrong on every trial is accuracy itself.
    found = against & (people.nunique() >= min(2, len(design.participants))) & (total > -count)
    if not found.any() or (total < 0).all():
        return ""
    level = found.idxmax()
    values = level if len(columns) > 1 else [level]
    where = " and ".join(f"'{name}' is {value}" for name, value in zip(columns, values, strict=True))
    return f"Where {where}, only {(total[level] / count[level] + 1) / 2:.0%} of responses agree with the stimulus."


def _levels(values: pd.Series) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(values):
        return values
    if values.nunique() > _MOST_LEVELS:
        return pd.qcut(values, 5, duplicates="drop").map(lambda band: f"from {band.left:g} to {band.right:g}")
    return values.map({value: f"{value:g}" for value in values.dropna().unique()})


def _opposes(total: Any, count: Any) -> Any:
    return total < -3 * np.sqrt(count)


def _check_fixed_delay(design: Design, time: Observation, names: list[str]) -> None:
    delay = sum(design.hierarchy.fixed.get(name, 0) for name in names)
    if delay >= (slowest := getattr(design.rows, time.field).max()):
        raise InputError(
            f"{' + '.join(names)} is fixed at {delay:g} s or more, and the slowest time is "
            f"{slowest:g} s, so no trial could be a decision. Fixed values are in seconds."
        )
