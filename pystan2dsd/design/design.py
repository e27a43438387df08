"""A model laid over trials: every parameter is link⁻¹(design row × coefficients + the person's deviation)."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data import Trials
from pystan2dsd.design.hierarchy import Hierarchy
from pystan2dsd.design.spec import Spec
from pystan2dsd.errors import InputError, listing
from pystan2dsd.maths import Array
from pystan2dsd.models import model_named
from pystan2dsd.models.base import Model, Rows, Values
from pystan2dsd.models.criteria import around_ratings
from pystan2dsd.models.curve import CURVE, along_curve
from pystan2dsd.models.parameter import LINKS
from pystan2dsd.models.tables import as_columns

MEDIAN_PARTICIPANT = -1
MAX_COEFFICIENTS = 200
MAX_DEVIATIONS = 150_000
MAX_DESIGN_NUMBERS = 20_000_000
_NEEDS = {
    "rating": "ratings (--confidence)",
    "rt": "response times (--rt)",
    "confidence_rt": "ratings' times (--confidence-rt)",
}


class Design:
    """Print it to see the links and priors.

    Trials with the same participant and predictors form a cell, and identical trials in a cell form one row
    with a count. Cells are sorted by participant and rows by cell, as in stan/blocks/data.stan. In the methods,
    `coefficient` has the shape (..., K) and `deviation` (..., J, Q).
    """

    def __init__(self, trials: Trials, spec: Spec) -> None:
        kind = model_named(spec.model)
        timing = (
            {"timing": "simultaneous"} if trials.reading.simultaneous and "timing" in kind.choices else {}
        )
        self.model = kind(**timing | spec.options)
        self.all_trials, self.trials = trials, _usable(trials, self.model)
        self.participants = self.trials.participants
        self.hierarchy = hierarchy = Hierarchy(self.trials, self.model, spec)
        priors = {name: numbers for name, (_, numbers, _) in hierarchy.priors.used.items()}
        self.spec = replace(spec, options=self.model.options, priors=priors)
        """With the defaults written out, so that a later change to them does not alter a saved fit."""

        self.terms, self.varying = hierarchy.terms, hierarchy.varying
        self.free_slots = [index for index, slot in enumerate(hierarchy.slots) if slot.held is None]
        self.feeds = np.array([np.isin(self.free_slots, term.slots) for term in self.terms], dtype=float)
        self.prior_mean, self.prior_sd = np.array([term.prior for term in self.terms]).T
        self.spread_prior = np.array([self.terms[index].spread_prior for index in self.varying], dtype=float)
        self.spread_floor = np.array([self.terms[index].spread_floor for index in self.varying], dtype=float)
        _check_size(len(self.terms), MAX_COEFFICIENTS, "coefficients")
        _check_size(len(self.participants) * len(self.varying), MAX_DEVIATIONS, "individual parameters")
        self._collapse()

    def _collapse(self) -> None:
        table, model = self.trials.table, self.model
        self.trial_owner = pd.Categorical(table["participant"], self.participants).codes.astype(int)
        changing = [np.asarray(term.column) for term in self.terms if np.ndim(term.column)]
        self.trial_cell, first = _groups([self.trial_owner, *changing])
        _check_size(len(first) * len(self.terms), MAX_DESIGN_NUMBERS, "numbers in its design matrix")
        self.owner = self.trial_owner[first]
        self.first_cell = np.searchsorted(self.owner, np.arange(len(self.participants)))
        self.x = np.column_stack([np.broadcast_to(term.column, len(table))[first] for term in self.terms])
        n_ratings = self.trials.reading.n_ratings if "rating" in model.outcomes else 0
        each = Rows.of(table[list({"stimulus", *model.outcomes, *model.needs})], n_ratings)
        self.trial_rows = each = replace(each, typical=self.hierarchy.typical_strength)
        apart = [np.arange(len(each))] if model.per_trial else []
        self.row_of_trial, first = _groups(
            [self.trial_cell, each.r, each.rating, each.s, each.rt, each.confidence_rt, *apart]
        )
        self.rows, self.cell = each.take(first), self.trial_cell[first]
        self.count = np.bincount(self.row_of_trial).astype(float)
        self.first_row = np.searchsorted(self.owner[self.cell], np.arange(len(self.participants) + 1))
        """Participant j has the rows from first_row[j] up to first_row[j + 1]."""
        people = [model.landmarks(self.rows.take(slice(*ends))) for ends in pairwise(self.first_row)]
        each_own = {name: [own[name] for own in people] for name in people[0]}
        self._landmarks = {name: np.array([*own, np.median(own)]) for name, own in each_own.items()}

    def linear(self, coefficient: Array, deviation: Array, x: Array | None = None) -> Array:
        """The free slots on their link scales, as (..., cells, P). With `x`, deviations are one for each row of it."""
        if x is None:
            x, deviation = self.x, deviation[..., self.owner, :]
        shared = x @ (coefficient[..., :, None] * self.feeds)
        return shared + (x[:, self.varying] * deviation) @ self.feeds[self.varying]

    def values(self, linear: Array, owner: Any = None) -> Values:
        """Natural values by cell, or single numbers where held. g has the shape (..., cells, sides, L − 1).

        `owner` says whose the cells are, by number or MEDIAN_PARTICIPANT. Without it they are all the cells.
        """
        free = iter(np.moveaxis(linear, -1, 0))
        slots = [
            LINKS[slot.link].inverse(next(free)) if slot.held is None else np.array(slot.held)
            for slot in self.hierarchy.slots
        ]
        names = [each.name for each in self.model.parameters]
        landmarks = {
            name: own[self.owner if owner is None else owner] for name, own in self._landmarks.items()
        }
        p = dict(zip(names, slots, strict=False)) | landmarks
        p = self.model.natural(p, self.hierarchy.parameters)
        if self.hierarchy.curved:
            p |= {each.name: slots.pop() for each in reversed(CURVE)}
        if steps := slots[len(names) :]:
            g = np.stack(steps, axis=-1) @ self.hierarchy.stack
            if "g" in self.hierarchy.parameters:
                centre, unit = self.model.criteria_frame(p)
                g = np.expand_dims(centre, -1) + np.expand_dims(unit, -1) * g
            g = np.broadcast_to(g, (*linear.shape[:-1], len(steps)))
            p["g"] = g.reshape(*linear.shape[:-1], self.hierarchy.sides, -1)
        return p

    def row_values(self, linear: Array, rows: Rows, cell: Any, owner: Any = None) -> Values:
        """What the model's likelihood takes, for rows whose cells are at these positions in `linear`."""
        p = self.values(linear, owner)
        by_row = {
            name: value.take(cell, axis=-1) if value.ndim else value
            for name, value in p.items()
            if name != "g"
        }
        by_row = along_curve(by_row, rows.s, rows.typical)
        return by_row | (around_ratings(self.model, p["g"], rows, cell) if "g" in p else {})

    def log_likelihood(self, linear: Array) -> Array:
        """One value for each row, not multiplied by its count."""
        return self.model.log_likelihood(self.rows, self.row_values(linear, self.rows, self.cell))

    def pieces(
        self, coefficient: Array, deviation: Array, size: int = 60_000
    ) -> Iterator[tuple[slice, Rows, Values]]:
        """A few rows at a time with their values under every draw, so that memory stays small."""
        step = max(size // len(coefficient), 1)
        for start in range(0, len(self.rows), step):
            part = slice(start, start + step)
            rows, (cells, cell) = self.rows.take(part), np.unique(self.cell[part], return_inverse=True)
            linear = self.linear(coefficient, deviation[:, self.owner[cells]], self.x[cells])
            yield part, rows, self.row_values(linear, rows, cell, self.owner[cells])

    def trial_values(self, coefficient: Array, deviation: Array) -> Values:
        """One draw's natural values for every trial, with k still at the typical strength."""
        return {
            name: value[self.trial_cell] if value.ndim else np.full(len(self.trial_rows), value)
            for name, value in self.values(self.linear(coefficient, deviation)).items()
        }

    def simulate(self, coefficient: Array, deviation: Array, rng: np.random.Generator) -> dict[str, Any]:
        """New outcomes for every trial, from one draw. A rating that is missing in the data is NaN here too."""
        rows = self.trial_rows
        p = along_curve(self.trial_values(coefficient, deviation), rows.s, rows.typical)
        g = p.pop("g", None)
        columns = as_columns(self.model.simulate(rows, p, rng), g, rng)
        return columns | (
            {"rating": np.where(rows.rating > 0, columns["rating"], np.nan)} if g is not None else {}
        )

    @property
    def priors(self) -> pd.DataFrame:
        """Each prior under the name by which it can be replaced."""
        return self.hierarchy.priors.table()

    @property
    def used_columns(self) -> list[str]:
        """The columns of the file that the design rests on, beyond the tidy ones."""
        used = {*self.hierarchy.predictor_names, self.trials.reading.columns.get("difficulty")}
        return [name for name in self.trials.predictors if name in used]

    @property
    def notes(self) -> list[str]:
        lost = len(self.all_trials) - len(self.trials)
        gone = sorted(set(self.all_trials.participants) - set(self.participants))
        times = " or ".join(self.model.needs[1:])
        return [
            *([f"Trials without {times} are left out of this model: {lost:,}."] if lost else []),
            *([f"That leaves out these participants: {listing(gone, 50)}."] if gone else []),
            *(["The data are ignored: these are draws from the prior."] if self.spec.prior_only else []),
            *self.hierarchy.notes,
            *filter(None, [self.hierarchy.slope_warning]),
            *self.model.notes,
        ]

    def __str__(self) -> str:
        hierarchy = self.hierarchy
        held = {
            each.name: hierarchy.held.get(each.name)
            for each in self.model.parameters
            if each.status != "absent"
        }
        fixed = {name: value for name, value in held.items() if value is not None} | self.spec.fixed
        width = max(map(len, hierarchy.priors.used))
        return "\n".join(
            [
                f"{self.model.name}: {len(self.trials):,} trials, {len(self.participants):,} participants",
                "Options: " + ", ".join(f"{name}={value}" for name, value in self.model.options.items()),
                *(f"Formula: {text}" for text in self.spec.formulas),
                "Fixed: " + (", ".join(f"{name}={value}" for name, value in fixed.items()) or "nothing"),
                "Priors:",
                *(f"  {name:{width}} ~ {prior:20} on {on}" for name, prior, on in self.priors.to_numpy()),
                *self.notes,
            ]
        )

    __repr__ = __str__


def _usable(trials: Trials, model: Model) -> Trials:
    for column in [*model.outcomes, *model.needs]:
        if column not in trials.table or not trials.table[column].count():
            raise InputError(f"{model.name} needs {_NEEDS[column]}, and none were found in the data.")
    if "rating" in model.outcomes and trials.reading.n_ratings < 2:
        raise InputError(f"{model.name} needs at least two levels of rating, and the data have one.")
    keep = trials.table[model.needs].notna().all(axis=1)
    return trials if keep.all() else Trials(trials.table[keep], trials.predictors[keep], trials.reading)


def _groups(keys: list[Any]) -> tuple[Any, Any]:
    """Each row's group, numbered in sorted order, and each group's first row."""
    group = pd.DataFrame(dict(enumerate(keys))).groupby(list(range(len(keys)))).ngroup().to_numpy()
    return group, np.unique(group, return_index=True)[1]


def _check_size(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(
            f"This model has {count:,} {things}, and the limit is {limit:,}. Use fewer terms or ratings, make "
            "some parameters the same for everyone with --pooled, or leave out the adjustments with --adjust none."
        )
