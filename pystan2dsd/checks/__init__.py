"""Predictive checks: the same statistics of the data and of replicates of it.

Replicates have the same participants, stimuli and missing ratings as the data, so a statistic that is biased
in small samples is biased alike in both.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from pystan2dsd.checks.splits import model_splits, split_trials
from pystan2dsd.checks.statistics import Statistics
from pystan2dsd.checks.tallies import Computed, Outcomes, Statistic
from pystan2dsd.fitting import Fit
from pystan2dsd.maths import Array

REPLICATES = 100
_CLEARLY_OFF = 3.5


@dataclass(frozen=True, eq=False)
class Check:
    """`observed` has the shape (series, points) and `replicated` (replicates, series, points)."""

    statistic: Statistic
    observed: Array
    replicated: Array

    @property
    def band(self) -> Array:
        """The replicates' 2.5%, 50% and 97.5% points. NaN where most replicates have too few trials."""
        enough = np.isfinite(self.replicated).mean(axis=0) > 0.5
        points = np.nanquantile(np.where(enough, self.replicated, 0), [0.025, 0.5, 0.975], axis=0)
        return np.where(enough, points, np.nan)

    @property
    def misfit(self) -> Array:
        """Model less data in SDs of the replicates where that is clear and large enough to matter, else 0."""
        lower, median, upper = self.band
        gap, sd = median - self.observed, np.maximum((upper - lower) / 3.92, 1e-9)
        beyond_all = (self.observed < np.fmin.reduce(self.replicated)) | (
            self.observed > np.fmax.reduce(self.replicated)
        )
        clear = beyond_all & (np.abs(gap) > np.maximum(_CLEARLY_OFF * sd, self.statistic.matters))
        return np.where(clear, gap / sd, 0)

    @property
    def clearest_miss(self) -> tuple[int, int]:
        """Its series and its point."""
        return divmod(int(np.abs(self.misfit).argmax()), self.observed.shape[1])


@dataclass(frozen=True, eq=False)
class Checks:
    group: dict[str, Check]
    people: dict[str, Check]
    """These have an axis of `participants` before that of the series."""
    participants: list[str]

    def worst(self, most: int) -> list[int]:
        """By how far their counts lie from the model's, in SDs of the replicates' own distances."""
        observed, by_chance = self._distances
        distance = (observed - by_chance.mean(axis=0)) / np.maximum(by_chance.std(axis=0), 1e-9)
        return np.argsort(-distance, kind="stable")[:most].tolist()

    @property
    def beyond_all(self) -> Array:
        """Whether each participant's distance is larger than any replicate's."""
        return self._distances[0] > self._distances[1].max(axis=0)

    def of_person(self, name: str, person: int) -> Check:
        check = self.people[name]
        return Check(check.statistic, check.observed[person], check.replicated[:, person])

    @cached_property
    def _distances(self) -> tuple[Any, Any]:
        observed: Any = 0
        by_chance: Any = 0
        for check in self.people.values():
            # Square roots give rare and common counts about the same noise.
            expected = np.sqrt(check.replicated).mean(axis=0)
            observed += ((np.sqrt(check.observed) - expected) ** 2).sum(axis=(1, 2))
            by_chance += ((np.sqrt(check.replicated) - expected) ** 2).sum(axis=(2, 3))
        return observed, by_chance


# All plots of a fit share one set of replicates, of which only these statistics are kept.
_computed: WeakKeyDictionary[Fit, dict[str | None, dict[str, Checks]]] = WeakKeyDictionary()


def checks_of(fit: Fit) -> Checks:
    """Of all trials together."""
    return split_checks(fit, None)[""]


def split_checks(fit: Fit, column: str | None) -> dict[str, Checks]:
    """For each level of the column, under its label."""
    known = _computed.setdefault(fit, {})
    if column not in known:
        # The replicates take the longest, so the splits that a report shows are made along with this one.
        wanted = [
            each for each in dict.fromkeys([column, None, *model_splits(fit.design)]) if each not in known
        ]
        parts = {each: split_trials(fit.design, each) for each in wanted}
        predicted = fit.predict(REPLICATES)
        for each, levels in parts.items():
            known[each] = {label: _run(fit, trials, predicted) for label, trials in levels.items()}
    return known[column]


def _run(fit: Fit, trials: Any, predicted: dict[str, Any]) -> Checks:
    available = Statistics(fit.design, trials)
    replicates = [
        Outcomes(**{outcome: values[i, trials] for outcome, values in predicted.items()})
        for i in range(len(predicted["response"]))
    ]

    def run(statistics: dict[str, Computed], precision: Any) -> dict[str, Check]:
        return {
            name: Check(shown, compute(available.data), np.array([compute(o) for o in replicates], precision))
            for name, (shown, compute) in statistics.items()
        }

    ids = [fit.design.participants[j] for j in available.people]
    return Checks(run(available.of_group(), float), run(available.of_people(), np.float32), ids)
