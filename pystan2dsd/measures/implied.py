"""What a model implies for each participant, had they repeated their own trials without end.

`coefficient` (D, K) and `deviation` (D, J, Q) are posterior draws. Results have the axes (D, J, ...).
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.measures.tables import count
from pystan2dsd.models.base import Rows
from pystan2dsd.models.tables import as_columns

_AT_ONCE = 100_000
_FEWEST_SIMULATED = 200


def exact_tables(design: Design, coefficient: Array, deviation: Array) -> Array:
    """From the likelihood of every response and rating. For models without times."""
    n_ratings = design.rows.n_ratings
    r, rating = np.repeat([-1.0, 1.0], n_ratings), np.tile(np.arange(1, n_ratings + 1), 2)
    tables = np.zeros((*deviation.shape[:2], 2, 2, n_ratings + 1))
    for owner, share, rows, linear in _conditions(design, coefficient, deviation, len(r)):
        condition = np.repeat(np.arange(len(rows)), len(r))
        every = replace(rows.take(condition), r=np.tile(r, len(rows)), rating=np.tile(rating, len(rows)))
        log_probability = design.model.log_likelihood(every, design.row_values(linear, every, condition))
        probability = np.exp(log_probability).reshape(len(coefficient), len(rows), 2, n_ratings)
        for i in np.flatnonzero(rows.s):
            tables[:, owner[i], int(rows.s[i] > 0), :, 1:] += share[i] * probability[:, i]
    return tables


def simulated_tables(design: Design, coefficient: Array, deviation: Array, rng: np.random.Generator) -> Array:
    """From simulated trials, for models whose likelihood would have to be integrated over time."""
    n_draws, n_people = deviation.shape[:2]
    repeats = -(-_FEWEST_SIMULATED // np.bincount(design.trial_owner))
    trials = np.repeat(np.arange(len(design.trial_owner)), repeats[design.trial_owner])
    parts = []
    for draws in np.array_split(np.arange(n_draws), min(n_draws, 1 + n_draws * len(trials) // _AT_ONCE)):
        draw, trial = np.repeat(np.arange(len(draws)), len(trials)), np.tile(trials, len(draws))
        rows, cell = design.trial_rows.take(trial), design.trial_cell[trial]
        by_cell = design.values(design.linear(coefficient[draws], deviation[draws]))
        p = {name: v[draw, cell] if v.ndim else np.full(len(rows), v) for name, v in by_cell.items()}
        g = p.pop("g", None)
        made = as_columns(design.model.simulate(rows, p, rng), g, rng)
        owner = draw * n_people + design.trial_owner[trial]
        rating = made.get("rating", np.zeros(len(rows)))
        parts.append(count(owner, len(draws) * n_people, rows.s, made["response"], rating, rows.n_ratings))
    tables = np.concatenate(parts).reshape(n_draws, n_people, *parts[0].shape[1:])
    for person in range(n_people):
        own = coefficient.copy()
        own[:, design.varying] += deviation[:, person]
        tables[:, person] = _smoothed(tables[:, person], own)
    return tables


def _smoothed(tables: Array, parameters: Array) -> Array:
    """One person's tables, regressed on their parameters over the draws.

    This keeps what the parameters explain and drops most of the simulation's noise, which would widen every
    interval and bias meta-I upward.
    """
    predictors = np.column_stack([np.ones(len(parameters)), parameters - parameters.mean(axis=0)])
    basis = np.linalg.qr(predictors).Q
    fitted = basis @ (basis.T @ tables.reshape(len(tables), -1))
    return np.maximum(fitted, 0).reshape(tables.shape)


def own_measures(design: Design, coefficient: Array, deviation: Array) -> dict[str, Array]:
    """The model's own, averaged over each participant's trials. One named "1/G" is reported as G."""
    means: dict[str, Array] = {}
    for owner, share, rows, linear in _conditions(design, coefficient, deviation):
        if not (found := design.model.measures(rows.s, design.values(linear))):
            break
        for name, values in found.items():
            so_far = means.setdefault(name, np.zeros(deviation.shape[:2]))
            np.add.at(so_far, (slice(None), owner), share * values)
    return {
        name.removeprefix("1/"): 1 / np.where(mean > 0, mean, np.nan) if name.startswith("1/") else mean
        for name, mean in means.items()
    }


def _conditions(
    design: Design, coefficient: Array, deviation: Array, outcomes_each: int = 1
) -> Iterator[tuple[Any, Array, Rows, Array]]:
    """The distinct pairs of a cell and a stimulus, a few at a time.

    Each comes with its owner, its share of that owner's trials, one of its rows, and its linear predictors.
    """
    table = pd.DataFrame({"cell": design.cell, "s": design.rows.s, "n": design.count}).reset_index()
    distinct = table.groupby(["cell", "s"]).agg(row=("index", "first"), n=("n", "sum"))
    row, n_trials = distinct["row"].to_numpy(), distinct["n"].to_numpy()
    cell = design.cell[row]
    owner = design.owner[cell]
    share = n_trials / np.bincount(owner, n_trials)[owner]
    step = max(_AT_ONCE // (len(coefficient) * outcomes_each), 1)
    for start in range(0, len(row), step):
        part = slice(start, start + step)
        linear = design.linear(coefficient, deviation[:, owner[part]], design.x[cell[part]])
        yield owner[part], share[part], design.rows.take(row[part]), linear
