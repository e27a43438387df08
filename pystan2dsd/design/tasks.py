"""Several tasks. Each has a design of its own, and they are joined by correlating each deviation with itself."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from pystan2dsd.data import Trials
from pystan2dsd.design.design import Design
from pystan2dsd.design.hierarchy import Hierarchy
from pystan2dsd.design.priors import Priors
from pystan2dsd.design.spec import Spec
from pystan2dsd.design.terms import Slot
from pystan2dsd.errors import InputError, in_task, unknown
from pystan2dsd.maths import Array
from pystan2dsd.models.base import Model
from pystan2dsd.observations import CRITERIA, TIME, Rows
from pystan2dsd.parameter import LINKS

CORRELATION = "correlation"
_FAR = 40
"""On a link scale, it stands for the end of a parameter's range."""


@dataclass(frozen=True, eq=False)
class Place:
    """Where one task's things stand among all."""

    trials: Any
    people: Any
    terms: Any
    varying: Any
    items: Any
    groupings: Any
    patterns: Any
    rows: Any
    columns: Any
    """Of the linear predictor."""


class Tasks(Design):
    """It can be sampled and scored as one design. All else is done task by task, through `parts`."""

    def __init__(self, trials: Trials, kind: type[Model], spec: Spec) -> None:
        if spec.correlated:
            raise InputError(
                "With tasks, each parameter is correlated with itself across them. Leave out --correlated."
            )
        self.parts = parts = _designs(trials, kind, spec)
        first = parts[0]
        self.model, self.lessons, self.order = first.model, None, None
        self.all_trials, self.trials = (
            Trials.of_tasks(
                {part.task: getattr(part, name) for part in parts}, trials.reading, _index(trials)
            )
            for name in ("all_trials", "trials")
        )
        own = {
            part.task: {name: getattr(part.spec, name) for name in ("careless", "easy_trials", "priors")}
            for part in parts
        }
        self.spec = replace(spec, options=first.spec.options, tasks=own)
        trials_of = self.trials_of_parts
        self.hierarchy, slots_of, criteria_before = _joined(parts, trials_of, spec)
        self._lay_out(_stacked([part.trial_rows for part in parts], trials_of))

        self.places, self.linear_base = [], np.zeros((len(self.x), len(self.free_slots)))
        self.criteria_before, counts = np.zeros(len(self.rows), int), np.zeros(4, int)
        for part, own_trials, slots, before in zip(parts, trials_of, slots_of, criteria_before, strict=True):
            sizes = len(part.terms), len(part.varying), len(part.items), len(part.items.groupings)
            terms, varying, items, groupings = (
                start + np.arange(size) for start, size in zip(counts, sizes, strict=True)
            )
            patterns, rows = np.empty(len(part.x), int), np.empty(len(part.rows), int)
            patterns[part.trial_pattern], rows[part.row_of_trial] = (
                self.trial_pattern[own_trials],
                self.row_of_trial[own_trials],
            )
            columns = np.searchsorted(self.free_slots, [slots[index] for index in part.free_slots])
            people = np.searchsorted(self.participants, part.participants)
            self.places.append(
                Place(own_trials, people, terms, varying, items, groupings, patterns, rows, columns)
            )
            self.criteria_before[rows], counts = before, counts + sizes
            for column, slot in enumerate(self.hierarchy.slots[index] for index in self.free_slots):
                if slot.parameter in part.hierarchy.fixed:
                    with np.errstate(divide="ignore"):
                        linked = LINKS[slot.link].forward(np.array(part.hierarchy.fixed[slot.parameter]))
                    self.linear_base[patterns, column] = np.clip(linked, -_FAR, _FAR)

    def placed(self) -> Iterator[tuple[Design, Place]]:
        return zip(self.parts, self.places, strict=True)

    def split(self, coefficient: Array, deviation: Array) -> Iterator[tuple[Design, Place, Array, Array]]:
        """With each task's own coefficients and deviations."""
        for part, place in self.placed():
            items = (
                len(self.terms) + place.items[: len(place.items) * (coefficient.shape[-1] > len(self.terms))]
            )
            yield (
                part,
                place,
                coefficient[..., [*place.terms, *items]],
                deviation[..., place.people[:, None], place.varying],
            )

    def log_likelihood(self, linear: Array) -> Array:
        found = np.empty((*linear.shape[:-2], len(self.rows)))
        for part, place in self.placed():
            found[..., place.rows] = part.log_likelihood(linear[..., place.patterns[:, None], place.columns])
        return found

    def person_log_likelihood(self, person: int, coefficient: Array, deviation: Array) -> Array:
        total = np.zeros(len(deviation))
        for part, place, own, _ in self.split(
            coefficient, np.empty((len(self.participants), len(self.varying)))
        ):
            for position in np.flatnonzero(place.people == person):
                total += part.person_log_likelihood(int(position), own, deviation[:, place.varying])
        return total

    def settled_at(self, coefficient: Array, deviation: Array) -> None:
        return None

    def trials_with(self, columns: Any) -> Trials:
        tasks = {
            part.task: part.trials_with({name: np.asarray(columns[name])[place.trials] for name in columns})
            for part, place in self.placed()
        }
        return Trials.of_tasks(tasks, self.trials.reading, self.trials.table.index)

    @property
    def kept_columns(self) -> list[str]:
        return list(self.all_trials.predictors)

    @property
    def notes(self) -> list[str]:
        return []

    def __str__(self) -> str:
        across = [f"Across tasks: {name} ~ {prior} on {on}" for name, prior, on in self.priors.to_numpy()]
        return "\n\n".join([*(f"In the task '{part.task}', {part}" for part in self.parts), *across])

    __repr__ = __str__


def designed(trials: Trials, kind: type[Model], spec: Spec) -> Design:
    return (Tasks if trials.tasks else Design)(trials, kind, spec)


def _index(trials: Trials) -> Any:
    """With the unanswered trials too."""
    index = trials.table.index
    for own in trials.tasks.values():
        index = index.union((own.for_times or own).table.index, sort=False)
    return index.sort_values() if trials.table.index.is_monotonic_increasing else index


def _designs(trials: Trials, kind: type[Model], spec: Spec) -> list[Design]:
    def design(task: str, own: Trials, **changes: Any) -> Design:
        with in_task(task):
            found = Design(
                own, kind, replace(spec, tasks={}, **spec.tasks.get(task, {"priors": {}}) | changes)
            )
        found.task = task
        return found

    parts = [design(task, own) for task, own in trials.tasks.items()]
    # One program scores them all. Where it truncates one task's times, it takes the answered trials of each.
    if any(part.rows.truncated for part in parts):
        parts = [
            design(part.task, replace(own := part.all_trials, reading=replace(own.reading, truncated=True)))
            for part in parts
        ]
    known = [CORRELATION, *(name for part in parts for name in part.hierarchy.priors.names)]
    for name in spec.priors.keys() - known:
        raise unknown("prior", name, known)
    for i, part in enumerate(parts):
        if not spec.tasks and (
            priors := {name: spec.priors[name] for name in part.hierarchy.priors.names if name in spec.priors}
        ):
            parts[i] = design(part.task, part.all_trials, priors=priors)
    _check_alike(parts)
    return parts


def _check_alike(parts: list[Design]) -> None:
    first, *others = parts
    if first.model.why_no_density:
        raise InputError(
            f"With these options, {first.model.name} takes one task at a time. Keep one with --where."
        )
    for other in others:
        links = [
            {name: each.link for name, each in own.hierarchy.parameters.items()} for own in (first, other)
        ]
        differences = {
            "whether they have ratings": first.model.outcomes != other.model.outcomes,
            "whether one response gave choice and confidence": str(first.model.options)
            != str(other.model.options),
            "whether they have a right answer": links[0] | links[1] != links[1] | links[0],
            "their withheld response or their shortest time": TIME in first.model.outcomes
            and (first.rows.withheld, first.rows.earliest) != (other.rows.withheld, other.rows.earliest),
        }
        for what in filter(differences.get, differences):
            raise InputError(
                f"The tasks '{first.task}' and '{other.task}' differ in {what}, so they cannot be fitted together."
            )


def _joined(
    parts: list[Design], trials_of: list[Any], spec: Spec
) -> tuple[Hierarchy, list[list[int]], list[int]]:
    """Also each task's slots among all, and the criteria before its own. Tasks share the slots that mean the same."""
    n_trials, joined = sum(map(len, trials_of)), copy(parts[0].hierarchy)
    slots: dict[tuple[str, int, int], Slot] = {}
    stacks = {part.rows.n_ratings: part.hierarchy.stack for part in parts}
    keys_of = []
    for part in parts:
        keys = [
            (slot.parameter, *((part.rows.n_ratings, i) if slot.parameter == CRITERIA.name else (0, 0)))
            for i, slot in enumerate(part.hierarchy.slots)
        ]
        slots |= {
            key: slot
            for key, slot in zip(keys, part.hierarchy.slots, strict=True)
            if key not in slots or slot.fixed is None
        }
        keys_of.append(keys)
    slots_of = [[list(slots).index(key) for key in keys] for keys in keys_of]

    def among_all(values: Any, own: Any, elsewhere: Any) -> Any:
        found = np.full(n_trials, elsewhere)
        found[own] = values
        return found

    joined.slots, joined.stack, joined.terms, joined.groupings = (
        list(slots.values()),
        block_diag(*stacks.values()),
        [],
        [],
    )
    for part, own, to in zip(parts, trials_of, slots_of, strict=True):
        joined.terms += [
            replace(
                term,
                task=part.task,
                slots=[to[i] for i in term.slots],
                column=among_all(term.column, own, 0.0),
            )
            for term in part.terms
        ]
        joined.groupings += [
            replace(each, slots=[to[i] for i in each.slots], of_trial=among_all(each.of_trial, own, -1))
            for each in part.items.groupings
        ]
    joined.varying = [index for index, term in enumerate(joined.terms) if term.spread_prior is not None]
    joined.parameters = {name: each for part in parts for name, each in part.hierarchy.parameters.items()}
    joined.fixed = {slot.parameter: slot.fixed for slot in joined.slots if slot.fixed is not None}
    joined.curved = any(part.hierarchy.curved for part in parts)

    # The criteria of different scales are different things, and each person's own bins say nothing of them.
    alike: dict[tuple[str, tuple[int, ...]], list[int]] = {}
    for position, term in enumerate(joined.terms[index] for index in joined.varying):
        if not term.spread_floor:
            alike.setdefault((term.name, tuple(term.slots)), []).append(position)
    joined.blocks = [block for block in alike.values() if len(block) > 1]
    joined.priors = Priors({name: given for name, given in spec.priors.items() if name == CORRELATION})
    (joined.lkj_shape,) = joined.priors.get(
        CORRELATION, "lkj", (1,), "each parameter's correlations with itself"
    )
    joined.priors.optional = [name for part in parts for name in part.hierarchy.priors.names]
    before = dict(zip(stacks, np.cumsum([0, *map(len, stacks.values())]), strict=False))
    return joined, slots_of, [before[part.rows.n_ratings] for part in parts]


def _stacked(each: list[Rows], trials_of: list[Any]) -> Rows:
    """The number of ratings is then by row."""
    order = np.argsort(np.concatenate(trials_of))
    names = [name for name, value in vars(each[0]).items() if np.ndim(value) or name == "n_ratings"]
    stacked: dict[str, Any] = {
        name: np.concatenate([np.broadcast_to(getattr(own, name), len(own)) for own in each])[order]
        for name in names
    }
    return replace(each[0], **stacked)
