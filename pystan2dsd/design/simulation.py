"""New outcomes for a design's trials, or for others like them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from pystan2dsd.data.history import Lag
from pystan2dsd.data.order import Order
from pystan2dsd.design.design import Design
from pystan2dsd.design.what_if import Setting, trial_rows
from pystan2dsd.maths import Array
from pystan2dsd.models.in_turn import replicate_in_turn
from pystan2dsd.models.lessons import Lessons
from pystan2dsd.models.replicates import replicate
from pystan2dsd.observations import Rows, Values

_TRIALS_AT_ONCE = 1_500_000


@dataclass(frozen=True, eq=False)
class Schedule:
    """Trials to simulate. `coefficient` and `deviation` have draws along their first axis."""

    design: Design
    rows: Rows
    x_at: Callable[[Setting], Array]
    """Each trial's design row, had some lags these values."""
    item: Any
    person: Any
    """Whose deviations each trial has."""
    owner: Any
    """As for `Design.values`."""
    order: Order | None
    lags: list[Lag]
    """Those of the outcomes that a replicate makes."""
    lessons: Lessons | None

    @classmethod
    def of(cls, design: Design, setting: Setting | None = None) -> "Schedule":
        """The fitted trials, had they had this setting."""
        given, owner = setting or {}, design.trial_owner
        lags = [lag for lag in fed_back(design) if lag.name not in given]
        return cls(
            design,
            design.trial_rows,
            lambda values: trial_rows(design, given | values),
            design.items.of_trial,
            owner,
            owner,
            design.order,
            lags,
            design.lessons,
        )

    def values(
        self, coefficient: Array, deviation: Array, draw: Any, trial: Any, x: Array | None = None
    ) -> Values:
        """For trials (n, m) under the draws (n,), as one flat list."""
        design, n_terms = self.design, len(self.design.terms)
        own = deviation[draw[:, None], self.person[trial]]
        linear = design.linear(coefficient[draw, :n_terms], own, self._x[trial] if x is None else x)
        if len(design.items):
            linear += design.items.linear(coefficient[:, n_terms:], self.item[trial], draw[:, None])
        return {
            name: value.reshape(trial.size, *value.shape[2:]) if value.ndim else np.full(trial.size, value)
            for name, value in design.values(linear, self.owner[trial]).items()
        }

    def replicates(
        self, coefficient: Array, deviation: Array, rng: np.random.Generator
    ) -> Iterator[dict[str, Array]]:
        """The columns of `replicate` for all trials, under each draw."""
        everything = np.arange(len(self.rows))[None]
        if not (self.order and (self.lags or self.lessons)):
            for draw in np.arange(len(coefficient))[:, None]:
                yield replicate(
                    self.design.model, self.rows, self.values(coefficient, deviation, draw, everything), rng
                )
            return
        # A turn costs little more for many draws than for one.
        n_people, step = len(self.order.steps), max(_TRIALS_AT_ONCE // len(self.rows), 1)
        for first in range(0, len(coefficient), step):
            draws = np.arange(first, min(first + step, len(coefficient)))
            made = self.runs(
                coefficient,
                deviation,
                np.repeat(draws, n_people),
                np.tile(np.arange(n_people), len(draws)),
                rng,
            )
            for own in np.lexsort([made.pop("trial"), made.pop("run") // n_people]).reshape(len(draws), -1):
                yield {name: values[own] for name, values in made.items()}

    def runs(
        self, coefficient: Array, deviation: Array, draw: Any, person: Any, rng: np.random.Generator
    ) -> dict[str, Array]:
        """Each of these people's trials in turn, under the draw beside them."""

        def values_at(run: Any, trial: Any, lags: list[Array]) -> Values:
            # A design row is linear in each lag, so it follows from the rows where each is 0 or 1.
            x = sum(
                np.prod([lag if end else 1 - lag for lag, end in zip(lags, ends, strict=True)], axis=0)[
                    ..., None
                ]
                * at[trial]
                for ends, at in self._corners.items()
            )
            return self.values(coefficient, deviation, draw[run], trial[:, None], np.asarray(x)[:, None])

        assert self.order
        return replicate_in_turn(
            self.design.model, self.rows, self.order, person, values_at, rng, self.lags, self.lessons
        )

    @cached_property
    def _x(self) -> Array:
        return self.x_at({})

    @cached_property
    def _corners(self) -> dict[tuple[float, ...], Array]:
        names = [lag.name for lag in self.lags]
        return {
            ends: self.x_at(dict(zip(names, ends, strict=True)))
            for ends in product((0.0, 1.0), repeat=len(names))
        }


def fed_back(design: Design) -> list[Lag]:
    made = (
        {kind.column for kind in design.model.outcomes}
        | {"correct"}
        | ({"reward"} if design.lessons else set())
    )
    return [lag for lag in design.hierarchy.lags.values() if lag.outcome in made]


def replicates(
    design: Design, coefficient: Array, deviation: Array, rng: np.random.Generator
) -> Iterator[dict[str, Array]]:
    """Of the fitted trials, under each draw. What an answer in the data lacks is NaN here too."""
    for columns in Schedule.of(design).replicates(coefficient, deviation, rng):
        for kind in design.model.outcomes:
            if kind.may_be_missing:
                columns[kind.column] = np.where(
                    kind.is_missing(design.trial_rows), np.nan, columns[kind.column]
                )
        yield columns


def simulate(
    design: Design, coefficient: Array, deviation: Array, rng: np.random.Generator
) -> dict[str, Array]:
    """The same from one draw."""
    return next(replicates(design, coefficient[None], deviation[None], rng))
