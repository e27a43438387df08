"""A fitted design laid over other trials, of its own people or of new ones."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from pystan2dsd.data import Trials
from pystan2dsd.data.cells import label_key
from pystan2dsd.data.learning import lessons_of
from pystan2dsd.data.order import Order
from pystan2dsd.design.design import MEDIAN_PARTICIPANT, Design
from pystan2dsd.design.simulation import Schedule, fed_back
from pystan2dsd.design.strengths import typical_strength
from pystan2dsd.design.what_if import conditions, of_terms, predictor_values
from pystan2dsd.errors import InputError, listing
from pystan2dsd.frames import TEXT
from pystan2dsd.maths import Array
from pystan2dsd.models.lessons import Lessons

_APART = 1e6
"""Further than any two trials of one person lie from each other."""


def by_task(
    design: Design, new: pd.DataFrame | Trials
) -> tuple[Any, dict[str, tuple[Any, pd.DataFrame | Trials]]]:
    """Each trial's person, numbered on from the fitted ones, and each task's trials with their positions."""
    if not isinstance(new, Trials) and not (isinstance(new, pd.DataFrame) and len(new)):
        raise InputError(f"new must be a DataFrame with at least one row, not {new!r:.60}.")
    table, columns = _table_of(new), design.trials.reading.columns
    person, names = _people(design, table)[1], [part.task for part in design.parts]
    if not design.trials.tasks:
        return person, {"": (np.arange(len(table)), new)}
    position = _positions(table, columns["task"], names)
    return person, {
        name: (
            own,
            new.tasks.get(name) or new.where(pd.Series(position == i, new.table.index))
            if isinstance(new, Trials)
            else new.iloc[own],
        )
        for i, name in enumerate(names)
        if len(own := np.flatnonzero(position == i))
    }


class NewTrials:
    """`person` says whose deviations each trial has."""

    def __init__(self, design: Design, new: pd.DataFrame | Trials, person: Any) -> None:
        self._design, self._table = design, _table_of(new)
        self._columns = {} if isinstance(new, Trials) else design.trials.reading.columns
        s, owner = (
            np.ones(len(person)) if design.lessons else self._stimulus(),
            _people(design, self._table)[0],
        )
        self._owner, order = owner, Order(self._as_trials(new, s, person)) if design.order else None
        lags = {name: lag.for_new(order) for name, lag in design.hierarchy.lags.items()} if order else {}
        data = pd.DataFrame(
            {
                name: lags[name].observed if name in lags else self._predictor(name, s)
                for name in predictor_values(design)
            },
            self._table.index,
        )

        def columns_of(data: pd.DataFrame) -> Array:
            return np.broadcast_to(
                of_terms(design, lambda each: each.columns_of(data)), (len(data), len(design.terms))
            )

        # What the design worked out for each trial, such as its deadline, comes from the most similar fitted trial.
        columns, fitted = columns_of(data), columns_of(predictor_values(design))
        like = self._most_similar(s, columns, fitted)
        self._x = design.x[design.trial_pattern[like]] - fitted[like]
        self._set_levels(s)
        rows = design.trial_rows.take(like)
        given: dict[str, Any] = {kind.field: self._seconds(kind.column) for kind in design.model.inputs}
        given |= {"deadline": self._numbers("deadline")} if "deadline" in self._table else {}
        typical = np.where(owner == MEDIAN_PARTICIPANT, typical_strength(design.trials), rows.typical)
        item, self._new_items = self._items()
        self._schedule = Schedule(
            design,
            # No rating is missing, whatever the most similar trial lacked.
            replace(rows, s=s, typical=typical, r=0 * rows.r, **given),
            lambda values: self._x + columns_of(data.assign(**values)),
            item,
            person,
            owner,
            order,
            [lags[lag.name] for lag in fed_back(design)],
            Lessons(order, design.lessons.rule) if order and design.lessons else None,
        )

    def replicates(
        self, coefficient: Array, deviation: Array, item_spread: Array, rng: np.random.Generator
    ) -> Iterator[dict[str, Array]]:
        """An item that the fit never saw is drawn from the population of items."""
        new = rng.normal(0, item_spread[:, self._new_items])
        return self._schedule.replicates(np.hstack([coefficient, new]), deviation, rng)

    def _as_trials(self, new: pd.DataFrame | Trials, s: Array, person: Any) -> Trials:
        if isinstance(new, Trials):
            return new
        reading, table = self._design.trials.reading, self._table
        tidy = pd.DataFrame({"participant": person.astype(str), "stimulus": s, "response": np.nan})
        made = [lag.outcome for lag in fed_back(self._design)]
        for lag in self._design.hierarchy.lags.values():
            if lag.outcome not in ("", *made) or (lag.outcome == "correct" and self._design.lessons):
                raise InputError(f"{lag.name} needs outcomes of the new trials. Read them with read_trials.")
        if self._design.lessons:
            tidy = tidy.join(lessons_of(table, reading.options or {}, tidy["response"]))
        return Trials(tidy, table, reading)

    def _items(self) -> tuple[Any, list[int]]:
        """Each trial's, with new ones numbered on from the fitted, and the grouping of each of those."""
        items, new = self._design.items, list[int]()
        found = np.empty((len(self._table), len(items.groupings)), int)
        for g, each in enumerate(items.groupings):
            keys, first = self._column(each.column).map(label_key), np.searchsorted(items.group, g)
            known = keys.map({label_key(label): first + i for i, label in enumerate(each.labels)})
            number, unseen = pd.factorize(keys.where(known.isna()))
            found[:, g] = np.where(known.isna(), len(items) + len(new) + number, known)
            new += [g] * len(unseen)
        return found, new

    def _column(self, name: str) -> pd.Series:
        return _column(self._table, name)

    def _numbers(self, name: str) -> Array:
        numbers = pd.to_numeric(self._column(name), errors="coerce").to_numpy(float)
        if (odd := ~np.isfinite(numbers)).any():
            raise InputError(
                f"In the new trials, '{name}' must be a number, not '{self._table[name][odd].iloc[0]}'."
            )
        return numbers

    def _seconds(self, role: str) -> Array:
        if self._columns.get(role) not in self._table:
            return self._numbers(role)
        return self._numbers(self._columns[role]) / (
            1000 if self._design.trials.reading.time_units[role] == "ms" else 1
        )

    def _stimulus(self) -> Array:
        """From the columns that the fitted file had, or else from a signed `stimulus`, as in a tidy table."""
        reading, side, strength = (
            self._design.trials.reading,
            *map(self._columns.get, ("stimulus", "strength")),
        )
        # A column that is called stimulus in the file too has the file's coding.
        is_tidy = "stimulus" in self._table and side != "stimulus" and side not in self._table
        if is_tidy or (side is None and reading.coding == "stimulus"):
            return self._numbers("stimulus")
        if side is None:
            signed = np.ones(len(self._table))
        elif reading.stimulus_labels:
            signed = 2.0 * _positions(self._table, side, list(reading.stimulus_labels)) - 1
        else:
            signed = self._numbers(side)
        return np.sign(signed) * self._numbers(strength) if strength else signed

    def _predictor(self, name: str, s: Array) -> Any:
        if name in ("stimulus", "strength") and name not in self._design.trials.predictors:
            return s if name == "stimulus" else np.abs(s)
        formulas = [each for each in self._design.hierarchy.predictors.values() if name in each.data]
        if not any(each.has_categories(name) for each in formulas):
            return self._numbers(name)
        levels = conditions(self._design)[name]
        return pd.Series(levels).to_numpy()[_positions(self._table, name, levels)]

    def _most_similar(self, s: Array, columns: Array, fitted: Array) -> Any:
        design, unit = self._design, typical_strength(self._design.trials)
        theirs, ours = (
            np.column_stack([fitted, design.trial_rows.s / unit]),
            np.column_stack([columns, s / unit]),
        )
        anyones = KDTree(theirs).query(ours)[1]
        own = KDTree(np.column_stack([theirs, _APART * design.trial_owner]))
        return np.where(self._owner < 0, anyones, own.query(np.column_stack([ours, _APART * self._owner]))[1])

    def _set_levels(self, s: Array) -> None:
        """Where each level has its own sensitivity."""
        design, levels = self._design, self._design.hierarchy.levels
        if levels is None:
            return
        if levels.axis == "strength":
            self._table = self._table.assign(strength=np.where(s == 0, levels.values[0], np.abs(s)))
        name = "strength" if levels.axis == "strength" else design.trials.reading.columns[levels.axis]
        own = [
            term.parameter == design.model.sensitivity and term.role == "intercept" for term in design.terms
        ]
        self._x[:, own] = np.eye(len(levels.values))[_positions(self._table, name, levels.values)]


def _table_of(new: pd.DataFrame | Trials) -> pd.DataFrame:
    return (new.predictors.assign(**new.table) if isinstance(new, Trials) else new).reset_index(drop=True)


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    if name not in table:
        raise InputError(f"The new trials need a column '{name}'. They have: {listing(table, 20)}.")
    if missing := table[name].isna().sum():
        raise InputError(f"'{name}' is missing on {missing:,} of the new trials.")
    return table[name]


def _positions(table: pd.DataFrame, name: str, levels: list[Any]) -> Any:
    keys = _column(table, name).astype(object).map(label_key)
    position = keys.map({label_key(level): i for i, level in enumerate(levels)})
    if position.hasnans:
        raise InputError(
            f"In the new trials, '{name}' has the level '{table[name][position.isna()].iloc[0]}', which "
            f"the fit never saw. Its levels are: {listing(levels, 20)}."
        )
    return position.to_numpy(int)


def _people(design: Design, table: pd.DataFrame) -> tuple[Any, Any]:
    """Each trial's fitted participant or MEDIAN_PARTICIPANT, and a number that tells the new people apart too."""
    known, names = design.participants, (design.trials.reading.columns.get("participant"), "participant")
    name = next((each for each in names if each in table), None)
    ids = _column(table, name).astype(TEXT) if name else pd.Series(known[0] * (len(known) == 1), table.index)
    # A spreadsheet may have turned 007 into 7.
    loosely = ids.map(label_key).map({label_key(person): j for j, person in enumerate(known)})
    owner = ids.map({person: j for j, person in enumerate(known)}).fillna(loosely)
    newcomer = len(known) + pd.factorize(ids.where(owner.isna()))[0]
    return owner.fillna(MEDIAN_PARTICIPANT).to_numpy(int), np.where(owner.isna(), newcomer, owner).astype(int)
