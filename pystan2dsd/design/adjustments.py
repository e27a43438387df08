"""The columns by which a formula's predictors may also change the parameters that nobody asked about."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from pystan2dsd.data import Trials
from pystan2dsd.design.predictors import Column, Predictors
from pystan2dsd.design.strengths import MAX_STRENGTHS, difficulty, typical_strength
from pystan2dsd.errors import listing
from pystan2dsd.maths import Array
from pystan2dsd.maths.regression import fitted, fitted_by_group, less_group_means

_BY_CHANCE = 0.001
_NOTHING_LEFT = 0.01
"""A share of a column's variance."""


class Adjustments:
    """Every formula's columns, each once.

    A criterion that could follow the stimulus would let any model mimic any other. So a column that changes from
    trial to trial is cleared of what the stimulus and its strength explain. One that is constant within blocks
    is kept whole, because people do set their criteria by the block.
    """

    def __init__(self, formulas: Iterable[Predictors], trials: Trials) -> None:
        self._trials, self._person = trials, pd.factorize(trials.table["participant"])[0]
        self.columns: list[Column] = []
        cleared, dropped = [], []
        # Of two formulas with one predictor, the one that gives it a slope comes first.
        written = [column for predictors in formulas for column in predictors.columns]
        for column in distinct(sorted(written, key=lambda column: not column.sloped), []):
            rest = self._unexplained(column.values) if column.trialwise else column.values
            if rest is column.values:
                self.columns.append(column)
            elif self._within(rest).var() > _NOTHING_LEFT * self._within(column.values).var():
                # Rounded, so that equal trials stay equal.
                self.columns.append(column._replace(values=rest.round(8)))
                cleared.append(column.words)
            else:
                dropped.append(column.words)
        self.notes = [
            f"The stimulus and its strength explain {part} of {listing(labels)} from trial to trial, so {result}."
            for labels, part, result in [
                (cleared, "a part", "only the rest may change the other parameters"),
                (dropped, "all", "the other parameters are not adjusted for that"),
            ]
            if labels
        ]

    def _within(self, values: Array) -> Array:
        return less_group_means(values, self._person)

    def _unexplained(self, values: Array) -> Array:
        """First what is explained alike for everyone, then what is explained in each person's own way."""
        s = self._trials.table["stimulus"].to_numpy() / typical_strength(self._trials)
        size = np.abs(s)
        band = size if len(np.unique(size)) <= MAX_STRENGTHS else pd.qcut(size, 12, False, duplicates="drop")
        kinds = [np.sign(s) * (1 + band), difficulty(self._trials)]
        indicators = [pd.get_dummies(kind, dtype=float) for kind in kinds if kind is not None]
        shared = self._within(np.column_stack([s, size, *indicators]))
        own = np.column_stack([np.sign(s), s, size, np.sqrt(size), size**2, *indicators[1:]])

        n_people = self._person.max() + 1
        explained, used = fitted(self._within(values), shared)
        values = self._less(values, explained, used - 1)
        explained, used = fitted_by_group(self._within(values), own, self._person)
        return self._less(values, explained, used - n_people)

    def _less(self, values: Array, explained: Array, used: int) -> Array:
        """Without what is explained, unless chance would explain as much."""
        left = len(values) - (self._person.max() + 1) - used
        if used < 1 or left < 1:
            return values
        error = max(np.sum((self._within(values) - explained) ** 2), 1e-12)
        beyond_chance = fdtrc(used, left, np.sum(explained**2) / used / (error / left)) < _BY_CHANCE
        return values - explained if beyond_chance else values


def distinct(columns: list[Column], present: list[Column]) -> list[Column]:
    """Those that do not follow from the present or the earlier ones, as age does from scale(age)."""
    kept = list(present)
    for column in columns:
        if column.label in [other.label for other in kept]:
            continue
        # The columns of one formula are known to be independent.
        if any(other.source[0] != column.source[0] for other in kept):
            rest = column.values - fitted(column.values, np.column_stack([each.values for each in kept]))[0]
            if rest.var() < 1e-10 * column.values.var():
                continue
        kept.append(column)
    return kept[len(present) :]
