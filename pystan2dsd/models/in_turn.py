"""Replicates in which each trial depends on the earlier ones, through lags or through what was learnt."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data.history import Lag, outcome_of
from pystan2dsd.data.learning import OUTCOMES
from pystan2dsd.data.order import Order
from pystan2dsd.maths import Array
from pystan2dsd.models.base import Model
from pystan2dsd.models.lessons import Lessons
from pystan2dsd.models.replicates import replicate
from pystan2dsd.models.rules import STARTING_VALUE
from pystan2dsd.observations import Rows, Values

ValuesAt = Callable[[Any, Any, list[Array]], Values]
"""From runs, their trials and the value of each lag, to the parameters."""


def replicate_in_turn(
    model: Model,
    rows: Rows,
    order: Order,
    person: Any,
    values_at: ValuesAt,
    rng: np.random.Generator,
    lags: Sequence[Lag] = (),
    lessons: Lessons | None = None,
) -> dict[str, Array]:
    """A run is one replicate of one `person`. The columns of `replicate` come with each row's `run` and `trial`.

    A trial that is not fitted goes as it did in the data.
    """
    names = ["stimulus", *(kind.column for kind in model.outcomes), *OUTCOMES]
    data = dict(zip(names, order.table.reindex(columns=names).to_numpy(float).T, strict=True))
    memory = np.zeros((len(lags), 3, len(person)))
    memory[:, 2] = np.nan
    if lessons:
        option = (
            lessons.option
            - pd.Series(lessons.option.min(axis=1)).groupby(order.person).transform("min").to_numpy()[:, None]
        )
        learnt = np.zeros((len(person), option.max() + 1))
    turns = []
    for steps in order.steps.T:
        if not len(run := np.flatnonzero(steps[person] >= 0)):
            break
        step = steps[person[run]]
        trial, fitted = order.trial[step], order.fitted[step]
        p = values_at(
            run, trial, [lag.value(step, *own[:, run]) for lag, own in zip(lags, memory, strict=True)]
        )
        given = rows.take(trial)
        if lessons:
            offered = run[:, None], option[step]
            value = np.where(lessons.is_first[step], p[STARTING_VALUE.name][:, None], learnt[offered])
            p[model.sensitivity] = p[model.sensitivity] * (value[:, 1] - value[:, 0])
            given = replace(given, s=np.ones(len(run)))
        made = replicate(model, given, p, rng)
        made |= dict(zip(OUTCOMES, lessons.draw_outcomes(step, rng).T, strict=True)) if lessons else {}
        went = {name: np.where(fitted, made.get(name, own[step]), own[step]) for name, own in data.items()}
        for kind in model.outcomes:
            went[kind.column][kind.is_missing(given) & fitted] = np.nan
        if lessons:
            outcome = np.column_stack([went[name] for name in OUTCOMES])
            chosen, shown = lessons.seen(step, went["response"], outcome)
            own = {each.name: p[each.name][:, None] for each in lessons.rule.parameters}
            learnt[offered] = lessons.rule.update(value, np.where(shown, outcome, 0), shown, chosen, own)
        for lag, (total, count, previous) in zip(lags, memory, strict=True):
            previous[run] = latest = outcome_of(went, lag.outcome)
            total[run] += np.nan_to_num(latest)
            count[run] += ~np.isnan(latest)
        turns.append({name: own[fitted] for name, own in (made | {"run": run, "trial": trial}).items()})
    return {name: np.concatenate([turn[name] for turn in turns]) for name in turns[0]}
