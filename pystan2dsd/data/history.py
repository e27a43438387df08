"""The predictor lag(COLUMN): the previous trial's value, in the data and in a replicate.

A rating is taken relative to the person's mean so far. Its plain value would bias the effect wherever a fit has
to learn that mean, by about one over the number of trials: quantile bins, for one, make a high rating use up a
share that the later ones then lack. Less the mean so far, it says nothing of the next rating unless order matters.
"""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import label_key
from pystan2dsd.data.learning import OUTCOMES
from pystan2dsd.data.order import Order
from pystan2dsd.data.trials import Reading
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.maths import Array
from pystan2dsd.words import level_label

_OUTCOMES = {"confidence": "rating", "accuracy": "correct"} | {
    role: role for role in ("rating", "response", "correct", "rt", "confidence_rt", "reward")
}


def outcome_of(made: Any, outcome: str) -> Array:
    """From tidy columns, as numbers. It is NaN where they lack it."""
    response = np.asarray(made["response"], float)
    if outcome == "correct":
        agreement = np.sign(made["stimulus"]) * response
        return np.where(agreement == 0, np.nan, (agreement + 1) / 2)
    if outcome == "reward":
        return np.where(response > 0, made[OUTCOMES[1]], made[OUTCOMES[0]]) + 0 * response
    return np.asarray(made[outcome], float) if outcome in made else np.nan * response


class Lag:
    def __init__(self, column: str, order: Order, reading: Reading) -> None:
        self.name, self._order = f"lag({column})", order
        roles = {name: role for role, name in reading.columns.items() if role in _OUTCOMES}
        self.outcome = roles.get(column) or _OUTCOMES.get(column, "") * (column not in order.predictors)
        """The outcome that it is of, if any, which a replicate feeds back."""
        self.column = "" if self.outcome else column
        self.labels: dict[float, str] = {}
        """Where there are two values."""
        values = pd.Series(self._of_outcome(reading) if self.outcome else self._of_column())
        self._range = values.min(), values.max()
        self._take(order, values.to_numpy(), values.mean())

    @property
    def observed(self) -> Array:
        """For each fitted trial."""
        own, person = self._own, self._order.person
        sums = pd.DataFrame({"total": own.fillna(0), "count": own.notna() * 1.0}).groupby(person).cumsum()
        before = sums.assign(previous=own).groupby(person).shift().to_numpy()
        return self.value(np.arange(len(own)), *before.T)[self._order.step]

    def value(self, step: Any, total: Array, count: Array, previous: Array) -> Array:
        """`total` and `count` are of the person's earlier values. An unknown one is the person's average."""
        previous = np.where(self._order.after_gap[step], np.nan, previous)
        if self.outcome == "rating":
            # Rounded, so that many trials stay equal and the fit quick.
            return np.nan_to_num(previous - (total / np.maximum(count, 1)).round(1)).round(1)
        # A replicate's time may be far longer than any that the effect was estimated from.
        return np.where(np.isnan(previous), self._average[step], previous.clip(*self._range))

    def for_new(self, order: Order) -> "Lag":
        """Over other trials, which may have no outcomes yet."""
        new = copy(self)
        codes = {label_key(label): code for code, label in self.labels.items()}
        if self.outcome:
            own = pd.Series(outcome_of(order.table, self.outcome))
        else:
            values = _column(self.column, order)
            own = (
                values.astype(object).map(label_key).map(codes)
                if codes
                else pd.to_numeric(values, errors="coerce")
            )
        new._take(order, own.to_numpy(float), self._own.mean())
        return new

    def _take(self, order: Order, values: Array, otherwise: float) -> None:
        self._order, self._own = order, pd.Series(values)
        self._average = self._own.groupby(order.person).transform("mean").fillna(otherwise).to_numpy()

    def _of_outcome(self, reading: Reading) -> Array:
        table = self._order.table
        if self.outcome == "reward" and not reading.about_learning:
            raise InputError(f"{self.name} needs rewards. Name their column with --reward.")
        if self.outcome == "correct" and reading.coding == "response":
            raise InputError(f"{self.name} needs a right answer, and the data have no stimulus or accuracy.")
        self.labels = {
            "response": dict(zip((-1.0, 1.0), reading.labels, strict=True)),
            "correct": {0.0: "error", 1.0: "correct"},
        }.get(self.outcome, {})
        return outcome_of(table, self.outcome)

    def _of_column(self) -> Array:
        values = _column(self.column, self._order)
        levels = pd.Categorical(values).remove_unused_categories().categories.tolist()
        codes = levels if pd.api.types.is_numeric_dtype(values) else range(len(levels))
        if len(levels) <= 2:
            self.labels = {float(code): level_label(level) for code, level in zip(codes, levels, strict=True)}
        elif not pd.api.types.is_numeric_dtype(values):
            raise InputError(
                f"{self.name} needs numbers or two labels, and '{self.column}' has {len(levels):,} labels."
            )
        return values.map(dict(zip(levels, codes, strict=True))).to_numpy(float)


def _column(name: str, order: Order) -> pd.Series:
    s = order.table["stimulus"]
    available = {"stimulus": s, "strength": s.abs()} | dict(order.predictors.items())
    if name not in available:
        raise unknown("column", name, [*_OUTCOMES, *available])
    return available[name]
