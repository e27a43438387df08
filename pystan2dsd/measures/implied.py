"""What a model implies for each participant, had they repeated their own trials without end.

`coefficient` (D, K) and `deviation` (D, J, Q) are posterior draws. Results have the axes (D, units, ...).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.design import Design
from pystan2dsd.design.simulation import replicates
from pystan2dsd.maths import Array, Mask
from pystan2dsd.measures.tables import count
from pystan2dsd.measures.units import Units
from pystan2dsd.models.curve import along_curve
from pystan2dsd.models.replicates import replicate
from pystan2dsd.observations import RATING, Rows

_AT_ONCE = 100_000
_FEWEST_SIMULATED = 200


@dataclass(frozen=True, eq=False)
class Implied:
    design: Design
    units: Units
    coefficient: Array
    deviation: Array

    def exact_tables(self) -> Array:
        """From the likelihood of every response and rating, without slips or contaminants. For models without times."""
        design, n_draws, n_ratings = self.design, len(self.coefficient), self.design.rows.n_ratings
        r, rating = np.repeat([-1.0, 1.0], n_ratings), np.tile(np.arange(1, n_ratings + 1), 2)
        tables = np.zeros((n_draws, len(self.units), 2, 2, n_ratings + 1))
        for unit, share, rows, linear, owner in self._conditions(len(r)):
            condition = np.repeat(np.arange(len(rows)), len(r))
            every = replace(rows.take(condition), r=np.tile(r, len(rows)), rating=np.tile(rating, len(rows)))
            p = design.row_values(linear, every, condition, owner)
            probability = np.exp(design.model.log_likelihood(every, p)).reshape(n_draws, -1, 2, n_ratings)
            for i in np.flatnonzero(rows.s):
                tables[:, unit[i], int(rows.s[i] > 0), :, 1:] += share[i] * probability[:, i]
        return tables

    def simulated_tables(self, rng: np.random.Generator) -> Array:
        """From simulated trials, where the likelihood would have to be integrated over time or over what was learnt."""
        design, n_draws, of_trial = self.design, len(self.coefficient), self.units.of_trial
        repeats = np.ceil(_FEWEST_SIMULATED / np.bincount(of_trial)).astype(int)
        trials = np.repeat(np.arange(len(of_trial)), repeats[of_trial])
        batches = np.array_split(np.arange(n_draws), min(n_draws, 1 + n_draws * len(trials) // _AT_ONCE))
        if design.lessons:
            tables = np.array(
                [self._counted(made) for made in replicates(design, self.coefficient, self.deviation, rng)]
            )
        else:
            tables = np.concatenate([self._simulate(draws, trials, rng) for draws in batches])
        for unit, trial in enumerate(np.unique(of_trial, return_index=True)[1]):
            own = self.coefficient[:, : len(design.terms)].copy()
            own[:, design.varying] += self.deviation[:, design.trial_owner[trial]]
            tables[:, unit] = _smoothed(tables[:, unit], own)
        return tables

    def own_measures(self) -> dict[str, Array]:
        """The model's own, averaged over each unit's trials."""
        model = self.design.model
        means = {name: np.zeros((len(self.coefficient), len(self.units))) for name in model.own_measures}
        for unit, share, rows, linear, owner in self._conditions() if means else ():
            p = along_curve(self.design.values(linear, owner), model.sensitivity, rows)
            for name, values in model.measures(rows, p).items():
                np.add.at(means[name].T, unit, (share * values).T)
        return {
            name: 1 / np.where(mean > 0, mean, np.nan) if model.own_measures[name].reciprocal else mean
            for name, mean in means.items()
        }

    def opposed(self) -> Mask:
        """Whether a unit has a clearly positive sensitivity on a tenth of its trials, and a negative one on another."""
        design, shares = self.design, np.zeros((2, len(self.units)))
        k = design.hierarchy.parameters.get(design.model.sensitivity)
        for unit, share, _, linear, owner in self._conditions() if k and k.link == "identity" else ():
            positive = np.mean(design.values(linear, owner)[design.model.sensitivity] > 0, axis=0)
            np.add.at(shares.T, unit, (share * [positive > 0.9, positive < 0.1]).T)
        return shares.min(axis=0) > 0.1

    def _counted(self, made: dict[str, Array]) -> Array:
        rows, response = self.design.trial_rows, np.nan_to_num(made["response"])
        rating = made.get(RATING.column, 0 * response)
        return count(
            self.units.of_trial, len(self.units), rows.s * (response != 0), response, rating, rows.n_ratings
        )

    def _simulate(self, draws: Any, trials: Any, rng: np.random.Generator) -> Array:
        """The counts of these trials under each of these draws."""
        design, n_units = self.design, len(self.units)
        draw, trial = np.repeat(np.arange(len(draws)), len(trials)), np.tile(trials, len(draws))
        rows, pattern = design.trial_rows.take(trial), design.trial_pattern[trial]
        by_pattern = design.values(design.linear(self.coefficient[draws], self.deviation[draws]))
        p = {
            name: own[draw, pattern] if own.ndim else np.full(len(rows), own)
            for name, own in by_pattern.items()
        }
        unhurried = replace(rows, deadline=0 * rows.deadline, truncated=False, earliest=0.0, withheld=0)
        made = replicate(design.model, unhurried, p | {design.model.omission: np.zeros(len(rows))}, rng)
        table, rating = (
            draw * n_units + self.units.of_trial[trial],
            made.get(RATING.column, np.zeros(len(rows))),
        )
        counts = count(table, len(draws) * n_units, rows.s, made["response"], rating, rows.n_ratings)
        return counts.reshape(len(draws), n_units, *counts.shape[1:])

    def _conditions(self, outcomes_each: int = 1) -> Iterator[tuple[Any, Array, Rows, Array, Any]]:
        """The distinct combinations of unit, pattern and what a trial is given, a few at a time.

        Each comes with its unit, its share of that unit, one of its trials, its linear predictors and its
        participant.
        """
        design, given = self.design, self.design.trial_rows
        keys = {
            "unit": self.units.of_trial,
            "pattern": design.trial_pattern,
            "s": given.s,
            "wait": given.confidence_rt,
        }
        distinct = pd.DataFrame(keys).reset_index().groupby(list(keys))["index"].agg(["first", "size"])
        trial, n_trials = distinct.to_numpy().T
        unit, pattern = self.units.of_trial[trial], design.trial_pattern[trial]
        share = n_trials / np.bincount(unit, n_trials)[unit]
        step = max(_AT_ONCE // (len(self.coefficient) * outcomes_each), 1)
        for start in range(0, len(trial), step):
            part = slice(start, start + step)
            owner = design.owner[pattern[part]]
            linear = design.at_patterns(self.coefficient, self.deviation, pattern[part])
            yield unit[part], share[part], given.take(trial[part]), linear, owner


def _smoothed(tables: Array, parameters: Array) -> Array:
    """One unit's tables, regressed on its participant's parameters over the draws.

    This keeps what the parameters explain and drops most of the simulation's noise, which would widen every
    interval and bias meta-I upward.
    """
    predictors = np.column_stack([np.ones(len(parameters)), parameters - parameters.mean(axis=0)])
    basis = np.linalg.qr(predictors).Q
    fitted = basis @ (basis.T @ tables.reshape(len(tables), -1))
    return np.maximum(fitted, 0).reshape(tables.shape)
