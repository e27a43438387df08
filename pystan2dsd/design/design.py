"""A model laid over trials: every parameter is link⁻¹(design row × coefficients + the person's deviation)."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data import Trials
from pystan2dsd.design.hierarchy import Hierarchy
from pystan2dsd.design.lapses import has_easy_trials
from pystan2dsd.design.sample import Sample
from pystan2dsd.design.spec import Spec
from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.models.base import Model
from pystan2dsd.models.curve import CURVE
from pystan2dsd.models.outcomes import for_likelihood, log_density
from pystan2dsd.models.protocols import HasTrialParameters, Settled
from pystan2dsd.models.replicates import replicate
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
    the methods, `coefficient` has the shape (..., K) and `deviation` (..., J, Q).
    """

    def __init__(self, trials: Trials, kind: type[Model], spec: Spec) -> None:
        timing = (
            {"timing": "simultaneous"}
            if trials.reading.simultaneous and "timing" in kind.all_choices()
            else {}
        )
        self.model = kind(**timing | spec.options)
        if TIME in self.model.outcomes:
            trials = trials.for_times or trials
        self.all_trials, self.sample = trials, Sample(trials, self.model, spec)
        self.trials = self.sample.trials
        easy = has_easy_trials(self.trials) if spec.easy_trials is None else spec.easy_trials
        spec = replace(spec, careless=self.sample.careless, easy_trials=easy)
        self.participants = self.trials.participants
        self.hierarchy = hierarchy = Hierarchy(self.trials, self.model, spec)
        priors = {name: numbers for name, (_, numbers, _) in hierarchy.priors.used.items()}
        self.spec = replace(spec, options=self.model.options, priors=priors)
        """With the defaults written out, so that a later change to them does not alter a saved fit."""

        self.terms, self.varying = hierarchy.terms, hierarchy.varying
        self.free_slots = [index for index, slot in enumerate(hierarchy.slots) if slot.fixed is None]
        self.incidence = np.array([np.isin(self.free_slots, term.slots) for term in self.terms], dtype=float)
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
        self.trial_pattern, first = _groups([self.trial_owner, *changing])
        _check_size(len(first) * len(self.terms), MAX_DESIGN_NUMBERS, "numbers in its design matrix")
        self.owner = self.trial_owner[first]
        self.first_pattern = np.searchsorted(self.owner, np.arange(len(self.participants)))
        self.x = np.column_stack([np.broadcast_to(term.column, len(table))[first] for term in self.terms])
        each = Rows.of(table, (*model.outcomes, *model.inputs), self.trials.reading)
        self.trial_rows = each = replace(
            each,
            participant=self.trial_owner,
            typical=self.hierarchy.typical_strength,
            condition=_groups([self.trial_pattern, each.s, each.deadline])[0],
        )
        apart = [np.arange(len(each))] if isinstance(model, HasTrialParameters) else []
        self.row_of_trial, first = _groups(
            [
                self.trial_pattern,
                each.r,
                each.rating,
                each.s,
                each.rt,
                each.confidence_rt,
                each.deadline,
                *apart,
            ]
        )
        self.rows, self.pattern = each.take(first), self.trial_pattern[first]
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

    def linear(self, coefficient: Array, deviation: Array, x: Array | None = None) -> Array:
        """The free slots on their link scales, as (..., patterns, P). With `x`, each row of it has a deviation."""
        if x is None:
            x, deviation = self.x, deviation[..., self.owner, :]
        shared = x @ (coefficient[..., :, None] * self.incidence)
        return shared + (x[..., self.varying] * deviation) @ self.incidence[self.varying]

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
        """What the model's likelihood takes, for rows whose patterns are at these positions in `linear`."""
        return for_likelihood(self.model, rows, self.values(linear, owner), pattern)

    def log_likelihood(self, linear: Array) -> Array:
        """One value for each row, not multiplied by its count."""
        return log_density(self.model, self.rows, self.row_values(linear, self.rows, self.pattern))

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
        step = max(size // len(coefficient), 1)
        for start in range(0, len(self.rows), step):
            part = slice(start, start + step)
            rows, (patterns, pattern) = (
                self.rows.take(part),
                np.unique(self.pattern[part], return_inverse=True),
            )
            linear = self.linear(coefficient, deviation[:, self.owner[patterns]], self.x[patterns])
            yield part, rows, self.row_values(linear, rows, pattern, self.owner[patterns])

    def trial_values(self, coefficient: Array, deviation: Array) -> Values:
        """One draw's natural values for every trial, with k still at the typical strength."""
        return {
            name: value[self.trial_pattern] if value.ndim else np.full(len(self.trial_rows), value)
            for name, value in self.values(self.linear(coefficient, deviation)).items()
        }

    def simulate(self, coefficient: Array, deviation: Array, rng: np.random.Generator) -> dict[str, Any]:
        """New outcomes for every trial, from one draw. A rating that an answer in the data lacks is NaN here too."""
        columns = replicate(self.model, self.trial_rows, self.trial_values(coefficient, deviation), rng)
        for kind in self.model.outcomes:
            if kind.may_be_missing:
                lacking = (getattr(self.trial_rows, kind.field) == 0) & (self.trial_rows.r != 0)
                columns[kind.column] = np.where(lacking, np.nan, columns[kind.column])
        return columns

    def with_outcomes(self, columns: Any) -> "Design":
        """The same model over the same trials, with these outcomes and, if given, this stimulus."""
        names = [
            name for name in ("stimulus", *(kind.column for kind in self.model.outcomes)) if name in columns
        ]
        table = self.trials.table.assign(**{name: np.asarray(columns[name]) for name in names})
        return Design(Trials(table, self.trials.predictors, self.trials.reading), type(self.model), self.spec)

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
        return [
            *self.sample.notes,
            *(["The data are ignored: these are draws from the prior."] if self.spec.prior_only else []),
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
