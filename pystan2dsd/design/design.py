"""A model laid over trials: every parameter is link⁻¹(design row × coefficients + the person's deviation)."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data import Trials
from pystan2dsd.data.learning import OUTCOMES
from pystan2dsd.data.order import Order
from pystan2dsd.design.hierarchy import Hierarchy
from pystan2dsd.design.items import Items
from pystan2dsd.design.lapses import has_easy_trials
from pystan2dsd.design.sample import Sample
from pystan2dsd.design.spec import Spec
from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.models.base import Model
from pystan2dsd.models.curve import CURVE
from pystan2dsd.models.lessons import Lessons
from pystan2dsd.models.outcomes import for_likelihood, log_density
from pystan2dsd.models.protocols import HasTrialParameters, Settled
from pystan2dsd.observations import CRITERIA, TIME, Rows, Values
from pystan2dsd.parameter import LINKS

MEDIAN_PARTICIPANT = -1
MAX_COEFFICIENTS = 200
MAX_DEVIATIONS = 150_000
MAX_DESIGN_NUMBERS = 20_000_000


class Design:
    """Print it to see the links and priors.

    Trials with the same participant and predictors share a pattern, and identical trials with one pattern form
    one row with a count. Patterns are sorted by participant and rows by pattern, as in stan/blocks/data.stan. In
    the methods, `deviation` has the shape (..., J, Q), and `coefficient` (..., K), which the items' effects may follow.
    """

    task = ""
    """Its name, where this is one of several tasks."""
    criteria_before: Any = 0
    """For each row, how many of the criteria are of other tasks' scales."""
    linear_base: Any = 0.0
    _parts: list["Design"] | None = None

    def __init__(self, trials: Trials, kind: type[Model], spec: Spec) -> None:
        timing = (
            {"timing": "simultaneous"}
            if trials.reading.simultaneous and "timing" in kind.all_choices()
            else {}
        )
        self.model = model = kind(**timing | spec.options)
        if TIME in model.outcomes:
            trials = trials.for_times or trials
        self.all_trials, self.sample = trials, Sample(trials, model, spec)
        self.trials = self.sample.trials
        self.lessons = Lessons.of(self.trials, model)
        easy = (
            not model.rule and has_easy_trials(self.trials) if spec.easy_trials is None else spec.easy_trials
        )
        spec = replace(spec, careless=self.sample.careless, easy_trials=easy)
        self.hierarchy = hierarchy = Hierarchy(self.trials, model, spec, self.lessons)
        priors = {name: numbers for name, (_, numbers, _) in hierarchy.priors.used.items()}
        self.spec = replace(spec, options=model.options, priors=priors)
        """With the defaults written out, so that a later change to them does not alter a saved fit."""
        self.order = self.lessons.order if self.lessons else Order(self.trials) if hierarchy.lags else None
        """Where it matters."""
        each = Rows.of(self.trials.table, (*model.outcomes, *model.inputs), self.trials.reading)
        self._lay_out(replace(each, typical=hierarchy.typical_strength))

    @property
    def parts(self) -> list["Design"]:
        """A design for each task."""
        return self._parts or [self]

    @parts.setter
    def parts(self, parts: list["Design"]) -> None:
        self._parts = parts

    @property
    def trials_of_parts(self) -> list[Any]:
        """The positions of their trials."""
        return [self.trials.table.index.get_indexer(part.trials.table.index) for part in self.parts]

    def _lay_out(self, each: Rows) -> None:
        hierarchy, self.participants = self.hierarchy, self.trials.participants
        self.terms, self.varying = hierarchy.terms, hierarchy.varying
        self.free_slots = [index for index, slot in enumerate(hierarchy.slots) if slot.fixed is None]
        self.incidence = np.array([np.isin(self.free_slots, term.slots) for term in self.terms], dtype=float)
        self.prior_mean, self.prior_sd = np.array([term.prior for term in self.terms]).T
        self.spread_prior = np.array([self.terms[index].spread_prior for index in self.varying], dtype=float)
        self.spread_floor = np.array([self.terms[index].spread_floor for index in self.varying], dtype=float)
        _check_size(len(self.terms), MAX_COEFFICIENTS, "coefficients")
        _check_size(len(self.participants) * len(self.varying), MAX_DEVIATIONS, "individual parameters")
        self.items = Items(hierarchy.groupings, self.terms, self.free_slots, len(each))
        self.item_effect = np.zeros(len(self.items))
        """For coefficients that come without the items' own."""
        self._collapse(each)

    def _collapse(self, each: Rows) -> None:
        table, model = self.trials.table, self.model
        self.trial_owner = pd.Categorical(table["participant"], self.participants).codes.astype(int)
        changing = [np.asarray(term.column) for term in self.terms if np.ndim(term.column)]
        self.trial_pattern, first = _groups([self.trial_owner, *changing, *self.items.of_trial.T])
        _check_size(len(first) * len(self.terms), MAX_DESIGN_NUMBERS, "numbers in its design matrix")
        self.owner, self.item = self.trial_owner[first], self.items.of_trial[first]
        self.first_pattern = np.searchsorted(self.owner, np.arange(len(self.participants)))
        self.x = np.column_stack([np.broadcast_to(term.column, len(table))[first] for term in self.terms])
        # What was learnt differs on every trial, so each is a condition of its own.
        condition = (
            np.arange(len(each)) if model.rule else _groups([self.trial_pattern, each.s, each.deadline])[0]
        )
        self.trial_rows = each = replace(each, participant=self.trial_owner, condition=condition)
        apart = [np.arange(len(each))] if model.rule or isinstance(model, HasTrialParameters) else []
        # Rows without the rating's time are slow to score, so they are kept together.
        keys = [self.trial_pattern, each.confidence_rt == 0, each.r, each.rating, each.s]
        keys += [each.rt, each.confidence_rt, each.deadline]
        self.row_of_trial, first = _groups([*keys, *apart])
        self.rows, self.pattern = each.take(first), self.trial_pattern[first]
        if model.rule:
            self.rows = replace(self.rows, s=np.ones(len(first)))
        self.count = np.bincount(self.row_of_trial).astype(float)
        self.first_row = np.searchsorted(self.owner[self.pattern], np.arange(len(self.participants) + 1))
        """Participant j has the rows from first_row[j] up to first_row[j + 1]."""
        own = {name: list(map(of, self.answered_rows())) for name, of in model.participant_statistics.items()}
        self.participant_statistics = {name: np.array([*each, np.median(each)]) for name, each in own.items()}
        """The last of each is the median participant's."""

    def answered_rows(self) -> Iterator[Rows]:
        """Each participant's, without those that lack a time. Someone who has no time at all gets everyone's."""
        answered = np.flatnonzero(self.rows.rt > 0 if TIME in self.model.outcomes else self.rows.r)
        for start, end in pairwise(np.searchsorted(answered, self.first_row)):
            yield self.rows.take(answered[start:end] if end > start else answered)

    def linear(self, coefficient: Array, deviation: Array, x: Array | None = None, item: Any = None) -> Array:
        """The free slots on their link scales, as (..., patterns, P).

        With `x`, each row of it has a deviation, and is of the typical item unless it has an `item`.
        """
        if x is None:
            x, deviation, item = self.x, deviation[..., self.owner, :], self.item
        coefficient, effect = np.split(coefficient, [len(self.terms)], axis=-1)
        linear = x @ (coefficient[..., :, None] * self.incidence)
        linear = linear + (x[..., self.varying] * deviation) @ self.incidence[self.varying]
        if item is None or not len(self.items):
            return linear
        return linear + self.items.linear(effect if effect.size else self.item_effect, item)

    def at_patterns(self, coefficient: Array, deviation: Array, patterns: Any) -> Array:
        """`linear` for these alone."""
        return self.linear(
            coefficient, deviation[..., self.owner[patterns], :], self.x[patterns], self.item[patterns]
        )

    def given_items(self, effect: Array) -> "Design":
        given = copy(self)
        given.item_effect = effect
        return given

    def values(self, linear: Array, owner: Any = None) -> Values:
        """Natural values by pattern, or single numbers where fixed. g has the shape (..., patterns, sides, L − 1).

        `owner` says whose the patterns are, by number or MEDIAN_PARTICIPANT. Without it they are all the patterns.
        """
        free = iter(np.moveaxis(linear, -1, 0))
        slots = [
            LINKS[slot.link].inverse(next(free)) if slot.fixed is None else np.array(slot.fixed)
            for slot in self.hierarchy.slots
        ]
        names = [each.name for each in self.model.all_parameters]
        statistics = {
            name: own[self.owner if owner is None else owner]
            for name, own in self.participant_statistics.items()
        }
        p = dict(zip(names, slots, strict=False)) | statistics
        p = self.model.natural(p, self.hierarchy.parameters)
        if self.hierarchy.curved:
            p |= {each.name: slots.pop() for each in reversed(CURVE)}
        if steps := slots[len(names) :]:
            g = np.stack(steps, axis=-1) @ self.hierarchy.stack
            if CRITERIA.name in self.hierarchy.parameters:
                centre, unit = self.model.criteria_frame(p)
                g = np.expand_dims(centre, -1) + np.expand_dims(unit, -1) * g
            g = np.broadcast_to(g, (*linear.shape[:-1], len(steps)))
            p[CRITERIA.name] = g.reshape(*linear.shape[:-1], self.hierarchy.sides, -1)
        return p

    def row_values(self, linear: Array, rows: Rows, pattern: Any, owner: Any = None) -> Values:
        """What the model's likelihood takes, for rows whose patterns are at these positions in `linear`.

        With learning, the rows must be all of some people's.
        """
        p, k = for_likelihood(self.model, rows, self.values(linear, owner), pattern), self.model.sensitivity
        return p | {k: p[k] * self.lessons.differences(p, rows.condition)} if self.lessons else p

    def log_likelihood(self, linear: Array) -> Array:
        """One value for each row, not multiplied by its count."""
        return log_density(self.model, self.rows, self.row_values(linear, self.rows, self.pattern))

    def person_log_likelihood(self, person: int, coefficient: Array, deviation: Array) -> Array:
        """Of all their trials, for each of their deviations (draws, Q)."""
        part = slice(self.first_row[person], self.first_row[person + 1])
        rows, (patterns, pattern) = self.rows.take(part), np.unique(self.pattern[part], return_inverse=True)
        totals = []
        for some in np.array_split(deviation, min(len(deviation), 1 + len(deviation) * len(rows) // 60_000)):
            linear = self.linear(coefficient, some[:, None], self.x[patterns], self.item[patterns])
            totals.append(
                log_density(self.model, rows, self.row_values(linear, rows, pattern, person))
                @ self.count[part]
            )
        return np.concatenate(totals)

    def settled_at(self, coefficient: Array, deviation: Array) -> Settled | None:
        if not isinstance(self.model, HasTrialParameters):
            return None
        p = self.row_values(self.linear(coefficient, deviation), self.rows, self.pattern)
        return self.model.settled_at(self.rows, p, self.x[self.pattern])

    @property
    def n_trial_parameters(self) -> int:
        """Those that Stan samples."""
        return len(self.rows) * (isinstance(self.model, HasTrialParameters) and self.model.samples_trials)

    def pieces(
        self, coefficient: Array, deviation: Array, size: int = 60_000
    ) -> Iterator[tuple[slice, Rows, Values]]:
        """A few rows at a time with their values under every draw, so that memory stays small."""
        starts = np.arange(0, len(self.rows), max(size // len(coefficient), 1))
        if self.lessons:
            starts = np.unique(self.first_row[self.rows.participant[starts]])
        for start, end in pairwise([*starts, len(self.rows)]):
            part = slice(start, end)
            rows, (patterns, pattern) = (
                self.rows.take(part),
                np.unique(self.pattern[part], return_inverse=True),
            )
            linear = self.at_patterns(coefficient, deviation, patterns)
            yield part, rows, self.row_values(linear, rows, pattern, self.owner[patterns])

    def trial_values(self, coefficient: Array, deviation: Array) -> Values:
        """One draw's natural values for every trial, with k still at the typical strength."""
        return {
            name: value[self.trial_pattern] if value.ndim else np.full(len(self.trial_rows), value)
            for name, value in self.values(self.linear(coefficient, deviation)).items()
        }

    def with_outcomes(self, columns: Any) -> "Design":
        """The same model over the same trials, with these outcomes and, if given, this stimulus."""
        return type(self)(self.trials_with(columns), type(self.model), self.spec)

    def trials_with(self, columns: Any) -> Trials:
        table, run = self.trials.table, self.trials.as_run
        names = ["stimulus", *(kind.column for kind in self.model.outcomes), *OUTCOMES]
        new = pd.DataFrame(
            {name: np.asarray(columns[name]) for name in names if name in columns}, table.index
        )
        timeline = None
        if self.order:
            earlier = run.table.astype(dict.fromkeys(new, float))
            earlier.loc[new.index, new.columns] = new.astype(float)
            timeline = replace(run, table=earlier)
        table = table.assign(**new.drop(columns=OUTCOMES, errors="ignore"))
        return Trials(table, self.trials.predictors, self.trials.reading, timeline=timeline)

    @property
    def priors(self) -> pd.DataFrame:
        """Each prior under the name by which it can be replaced."""
        return self.hierarchy.priors.table()

    @property
    def used_columns(self) -> list[str]:
        """The columns of the file that the design rests on, beyond the tidy ones, the items and the lagged."""
        used = {*self.hierarchy.predictor_names, self.trials.reading.columns.get("difficulty")}
        return [name for name in self.trials.predictors if name in used]

    @property
    def kept_columns(self) -> list[str]:
        """All that a saved fit needs."""
        needed = {*self.used_columns, *(each.column for each in self.items.groupings)}
        needed |= {lag.column for lag in self.hierarchy.lags.values()} | {
            self.order.counter if self.order else ""
        }
        return [name for name in self.all_trials.predictors if name in needed]

    @property
    def notes(self) -> list[str]:
        return [
            *self.sample.notes,
            *(["The data are ignored: these are draws from the prior."] if self.spec.prior_only else []),
            *(self.order.notes if self.order else []),
            *self.hierarchy.notes,
            *filter(None, [self.hierarchy.slope_warning]),
            *self.model.notes,
        ]

    def __str__(self) -> str:
        hierarchy = self.hierarchy
        own = {
            each.name: hierarchy.fixed.get(each.name)
            for each in self.model.all_parameters
            if each.status != "absent" and each.name != self.model.omission
        }
        fixed = {name: value for name, value in own.items() if value is not None} | self.spec.fixed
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
