"""A fitted design laid over other trials, of its own people or of new ones."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from pystan2dsd.data import Trials
from pystan2dsd.data.cells import label_key
from pystan2dsd.design.design import MEDIAN_PARTICIPANT, Design
from pystan2dsd.design.strengths import typical_strength
from pystan2dsd.design.what_if import conditions, of_terms, predictor_values
from pystan2dsd.errors import InputError, listing
from pystan2dsd.maths import Array
from pystan2dsd.models.replicates import replicate

_APART = 1e6
"""Further than any two trials of one person lie from each other."""


class NewTrials:
    def __init__(self, design: Design, new: pd.DataFrame | Trials) -> None:
        self._design, self._columns = design, design.trials.reading.columns
        if isinstance(new, Trials):
            self._table, self._columns = new.predictors.assign(**new.table), {}
        elif isinstance(new, pd.DataFrame) and len(new):
            self._table = new
        else:
            raise InputError(f"new must be a DataFrame with at least one row, not {new!r:.60}.")
        self._table = self._table.reset_index(drop=True)
        s, (self._owner, self._person) = self._stimulus(), self._people()
        data = pd.DataFrame(
            {name: self._predictor(name, s) for name in predictor_values(design)}, self._table.index
        )
        columns = np.broadcast_to(
            of_terms(design, lambda each: each.columns_of(data)), (len(s), len(design.terms))
        )

        # What the design worked out for each trial, such as its deadline, comes from the most similar fitted trial.
        fitted = np.broadcast_to(
            of_terms(design, lambda each: each.columns_of(each.data)), (len(design.trials), len(design.terms))
        )
        like = self._most_similar(s, columns, fitted)
        self._x = design.x[design.trial_pattern[like]] + columns - fitted[like]
        self._set_levels(s)
        rows, is_new = design.trial_rows.take(like), self._owner == MEDIAN_PARTICIPANT
        given: dict[str, Any] = {kind.field: self._seconds(kind.column) for kind in design.model.inputs}
        given |= {"deadline": self._numbers("deadline")} if "deadline" in self._table else {}
        typical = np.where(is_new, typical_strength(design.trials), rows.typical)
        self._rows = replace(rows, s=s, typical=typical, **given)

    def simulate(
        self, coefficient: Array, deviation: Array, root: Array, rng: np.random.Generator
    ) -> dict[str, Any]:
        """From one draw. `root` is the Cholesky factor of the population's covariance."""
        n_new = max(self._person.max() + 1 - len(deviation), 0)
        everyone = np.vstack([deviation, rng.standard_normal((n_new, len(root))) @ root.T])
        values = self._design.values(
            self._design.linear(coefficient, everyone[self._person], self._x), self._owner
        )
        p = {name: value if value.ndim else np.full(len(self._x), value) for name, value in values.items()}
        return replicate(self._design.model, self._rows, p, rng)

    def _column(self, name: str) -> pd.Series:
        if name not in self._table:
            raise InputError(f"The new trials need a column '{name}'. They have: {listing(self._table, 20)}.")
        if missing := self._table[name].isna().sum():
            raise InputError(f"'{name}' is missing on {missing:,} of the new trials.")
        return self._table[name]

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

    def _positions(self, name: str, levels: list[Any]) -> Any:
        keys = self._column(name).map(label_key)
        position = keys.map({label_key(level): i for i, level in enumerate(levels)})
        if position.hasnans:
            raise InputError(
                f"In the new trials, '{name}' has the level '{self._table[name][position.isna()].iloc[0]}', which "
                f"the fit never saw. Its levels are: {listing(levels, 20)}."
            )
        return position.to_numpy(int)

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
            signed = 2.0 * self._positions(side, list(reading.stimulus_labels)) - 1
        else:
            signed = self._numbers(side)
        return np.sign(signed) * self._numbers(strength) if strength else signed

    def _people(self) -> tuple[Any, Any]:
        """Each trial's fitted participant or MEDIAN_PARTICIPANT, and a number that tells the new people apart too."""
        known = self._design.participants
        name = next(
            (each for each in (self._columns.get("participant"), "participant") if each in self._table), None
        )
        ids = (
            self._column(name).astype(str)
            if name
            else pd.Series(known[0] * (len(known) == 1), self._table.index)
        )
        # A spreadsheet may have turned 007 into 7.
        loosely = ids.map(label_key).map({label_key(person): j for j, person in enumerate(known)})
        owner = ids.map({person: j for j, person in enumerate(known)}).fillna(loosely)
        newcomer = len(known) + pd.factorize(ids.where(owner.isna()))[0]
        return owner.fillna(MEDIAN_PARTICIPANT).to_numpy(int), np.where(owner.isna(), newcomer, owner).astype(
            int
        )

    def _predictor(self, name: str, s: Array) -> Any:
        if name in ("stimulus", "strength") and name not in self._design.trials.predictors:
            return s if name == "stimulus" else np.abs(s)
        formulas = [each for each in self._design.hierarchy.predictors.values() if name in each.data]
        if not any(each.has_categories(name) for each in formulas):
            return self._numbers(name)
        levels = conditions(self._design)[name]
        return pd.Series(levels).to_numpy()[self._positions(name, levels)]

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
        self._x[:, own] = np.eye(len(levels.values))[self._positions(name, levels.values)]
