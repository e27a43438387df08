"""What each trial teaches, and the values that a rule makes of it. stan/blocks/learning/data.stan has the same."""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data import Trials
from pystan2dsd.data.learning import BOTH, CHOSEN, OPTIONS, OUTCOMES
from pystan2dsd.data.order import Order
from pystan2dsd.errors import InputError, listing
from pystan2dsd.maths import Array
from pystan2dsd.models.base import Model
from pystan2dsd.models.rules import STARTING_VALUE, Rule
from pystan2dsd.observations import Values
from pystan2dsd.observations.choice import RESPONSES

_NEAREST = 3
"""An outcome that the data lack is drawn from so many of that option's on either side."""


class Lessons:
    """Arrays run over the order's steps, and then over the two options."""

    def __init__(self, order: Order, rule: Rule) -> None:
        self.order, self.rule, table = order, rule, order.table
        names = table[OPTIONS].to_numpy(object)
        self.option = _numbered(np.repeat(order.chain, 2), names.ravel())
        self.is_first = ~pd.Series(self.option.ravel()).duplicated().to_numpy().reshape(-1, 2)
        self.outcome, self._feedback = table[OUTCOMES].to_numpy(float), table["feedback"].to_numpy()
        self.chosen, self.shown = self.seen(slice(None), table["response"].to_numpy(float), self.outcome)
        self._turn = pd.Series(order.chain).groupby(order.chain).cumcount().to_numpy()
        self._by_turn = np.argsort(self._turn, kind="stable")
        self._pool, self._low, self._high = self._pools(
            _numbered(np.repeat(table["context"].to_numpy(), 2), names.ravel())
        )
        # Practice may pay otherwise, and so may one person's version of the task.
        known = pd.DataFrame(self.outcome[order.fitted], order.person[order.fitted]).stack().dropna()
        self._ranges = known.groupby(level=0).agg(["min", "max"])
        """Of the rewards, by person."""
        low, high = self._ranges.median()
        self.middle, self.sd = (low + high) / 2, np.sort(known).std()
        self.half_range = max((high - low) / 2, self.sd)

    @classmethod
    def of(cls, trials: Trials, model: Model) -> "Lessons | None":
        if not model.rule:
            return None
        if not trials.reading.about_learning:
            raise InputError(
                "Learning needs each trial's outcome. Name its column with --reward (reward= in Python)."
            )
        return cls(Order(trials), model.rule)

    @property
    def about_start(self) -> str:
        low, high = self._ranges.median()
        middles = self._ranges.mean(axis=1)
        apart = middles.index[(middles - self.middle).abs() > (high - low or self.sd)]
        people = self.order.table["participant"].groupby(self.order.person).first()[apart]
        return (
            f"Values start at {self.middle:g}, the middle of the rewards' range ({STARTING_VALUE.name})."
            + (f" These participants' rewards lie far from it, so check their unit: {listing(people, 20)}.")
            * bool(len(people))
        )

    def with_sides_swapped(self) -> "Lessons":
        """As if each response had chosen the other option."""
        swapped = copy(self)
        swapped.option, swapped.is_first = self.option[:, ::-1], self.is_first[:, ::-1]
        return swapped

    def seen(self, step: Any, response: Array, outcome: Array) -> tuple[Any, Any]:
        """Which options were chosen, and whose outcomes shown."""
        chosen, feedback = response[:, None] == RESPONSES, self._feedback[step, None]
        return chosen, ~np.isnan(outcome) & ((feedback == BOTH) | ((feedback == CHOSEN) & chosen))

    def values(self, p: Values, trials: Any) -> tuple[Any, Array]:
        """The steps of these trials, which are all of some people's, and the values before them: (steps, 2, ...).

        `p` has a value for each of the trials along its last axis.
        """
        position = np.full(len(self.order.step), -1)
        position[trials] = np.arange(len(trials))
        steps = self._by_turn[position[self.order.trial[self._by_turn]] >= 0]
        names = [each.name for each in (*self.rule.parameters, STARTING_VALUE)]
        given = np.broadcast_arrays(np.empty(len(trials)), *(p[name] for name in names))[1:]
        own = {name: np.moveaxis(value, -1, 0)[:, None] for name, value in zip(names, given, strict=True)}
        draws = given[0].shape[:-1]
        learnt, before = np.empty((self.option.max() + 1, *draws)), []
        for now in np.split(steps, np.flatnonzero(np.diff(self._turn[steps])) + 1):
            at = {name: value[position[self.order.trial[now]]] for name, value in own.items()}
            is_first, outcome, shown, chosen = (
                each[now].reshape(-1, 2, *[1] * len(draws))
                for each in (self.is_first, self.outcome, self.shown, self.chosen)
            )
            before.append(value := np.where(is_first, at[STARTING_VALUE.name], learnt[self.option[now]]))
            learnt[self.option[now]] = self.rule.update(value, np.where(shown, outcome, 0), shown, chosen, at)
        return steps, np.concatenate(before)

    def differences(self, p: Values, trials: Any) -> Array:
        """The second option's value less the first's, for each of those trials along the last axis."""
        steps, values = self.values(p, trials)
        position = np.empty(len(self.option), int)
        position[steps] = np.arange(len(steps))
        return np.moveaxis((values[:, 1] - values[:, 0])[position[self.order.step[trials]]], 0, -1)

    def draw_outcomes(self, step: Any, rng: np.random.Generator) -> Array:
        """Both options', for a replicate. Those that the data have stay as they are."""
        return self._pool[rng.integers(self._low[step], self._high[step])]

    @property
    def better(self) -> Array:
        """The response that chooses the option with the higher mean outcome for that person, or 0, by step.

        Where the outcomes reverse or drift, the means are of those nearest in time.
        """
        totals = np.concatenate([[0], self._pool.cumsum()])
        expected = pd.Series(((totals[self._high] - totals[self._low]) / (self._high - self._low)).ravel())
        option, outcome = self.option.ravel(), pd.Series(self.outcome.ravel())
        means = outcome.groupby(option).transform("mean")
        surprise = (outcome - means).dropna()
        products = (surprise * surprise.groupby(option[surprise.index]).shift()).dropna()
        if products.sum() > 4 * np.sqrt(products @ products):
            near = (
                outcome.dropna()
                .groupby(option[surprise.index])
                .rolling(2 * _NEAREST + 1, 1, center=True)
                .mean()
            )
            means = near.droplevel(0).reindex(outcome.index).fillna(expected)
        both = means.fillna(expected.groupby(option).transform("mean")).to_numpy().reshape(-1, 2)
        return np.sign((both[:, 1] - both[:, 0]).round(6))

    @property
    def times_offered(self) -> Any:
        """How often each step's pair has been offered, up to and including it."""
        pairs = pd.DataFrame(np.sort(self.option, axis=1))
        return pairs.groupby([0, 1]).cumcount().to_numpy() + 1

    def _pools(self, shared: Any) -> tuple[Array, Any, Any]:
        """Outcomes, and each step's ranges among them. An option that its person never saw gets other people's."""
        outcome, known = self.outcome.ravel(), ~np.isnan(self.outcome.ravel())
        place = self.option.ravel() * len(outcome) + np.arange(len(outcome))
        own, others = np.argsort(place[known]), np.argsort(shared.ravel()[known], kind="stable")
        near, start = np.searchsorted(place[known][own], [place, self.option.ravel() * len(outcome)])
        end = np.searchsorted(place[known][own], (self.option.ravel() + 1) * len(outcome))
        low = np.where(known, near, np.maximum(near - _NEAREST, start))
        high = np.where(known, near + 1, np.minimum(near + _NEAREST, end))
        anyones = len(own) + np.searchsorted(
            shared.ravel()[known][others], [shared.ravel(), shared.ravel() + 1]
        )
        anyones = np.where(anyones[0] < anyones[1], anyones, [[0], [len(own)]])
        low, high = np.where(low < high, [low, high], anyones).reshape(2, -1, 2)
        return np.concatenate([outcome[known][own], outcome[known][others]]), low, high


def _numbered(group: Any, name: Any) -> Any:
    return pd.Series(name).groupby([group, name]).ngroup().to_numpy().reshape(-1, 2)
