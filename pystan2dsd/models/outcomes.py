"""Scoring and simulating what is observed: the model's own process, mixed with contaminants."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.models.base import Model, Outcome
from pystan2dsd.models.curve import along_curve
from pystan2dsd.observations import CHOICE, CRITERIA, RATING, TIME, Rows, Values
from pystan2dsd.observations.rating import around_ratings, position_on_scale


def for_likelihood(model: Model, rows: Rows, p: Values, index: Any) -> Values:
    """What `log_density` takes, for rows whose values stand at these positions in `p`."""
    by_row = {
        name: value.take(index, axis=-1) if value.ndim else value
        for name, value in p.items()
        if name != CRITERIA.name
    }
    if RATING in model.outcomes:
        by_row |= around_ratings(p[CRITERIA.name], rows, index, model.positive_criteria)
    return along_curve(by_row, model.sensitivity, rows)


def log_density(model: Model, rows: Rows, p: Values) -> Array:
    return with_contaminants(model, rows, p, model.log_likelihood(rows, p))


def with_contaminants(model: Model, rows: Rows, p: Values, log_likelihood: Array) -> Array:
    if not model.contaminant:
        return log_likelihood
    return np.logaddexp(log_likelihood + np.log1p(-p[model.contaminant]), _log_contaminant(model, rows, p))


def contaminant_probability(model: Model, rows: Rows, p: Values) -> Array:
    return np.exp(_log_contaminant(model, rows, p) - log_density(model, rows, p))


def contaminant_density(model: Model, rows: Rows) -> Array:
    """It has no parameter, so that it favours no model."""
    return reduce(np.multiply, (kind.contaminant_density(rows) for kind in model.outcomes))


def _log_contaminant(model: Model, rows: Rows, p: Values) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(p[model.contaminant]) + np.log(contaminant_density(model, rows))


def replicate(
    model: Model,
    rows: Rows,
    p: Values,
    rng: np.random.Generator,
    simulator: Callable[[Rows, Values, np.random.Generator], Outcome] | None = None,
) -> dict[str, Array]:
    """New outcomes as tidy columns, and the latent ones. `p` has a value for each row.

    With ratings, `position` is the confidence before it was cut, so that it can be binned in other ways.
    """
    own = {name: value for name, value in p.items() if name != CRITERIA.name}
    outcome = (simulator or model.simulate)(rows, along_curve(own, model.sensitivity, rows), rng)
    made: dict[Any, Any] = {CHOICE: outcome.response, RATING: outcome.confidence, TIME: outcome.rt}
    for kind in model.outcomes:
        if np.shape(made[kind]) != (len(rows),):
            raise InputError(f"The simulator of {model.name} gave no {kind.words}, or not one for each row.")
    if np.any(np.abs(outcome.response) != 1):
        raise InputError(f"The responses that {model.name} simulates must be -1 or 1.")
    columns = {kind.column: made[kind] for kind in model.outcomes} | outcome.latent
    if model.contaminant:
        guess = rng.random(len(rows)) < p[model.contaminant]
        others = {kind.column: kind.draw_contaminants(len(rows), rng) for kind in model.outcomes}
        columns = {name: np.where(guess, others.get(name, np.nan), own) for name, own in columns.items()}
    if RATING in model.outcomes:
        position = position_on_scale(columns[RATING.column], columns[CHOICE.column], p[CRITERIA.name], rng)
        columns |= {
            RATING.column: np.ceil(position).clip(1, rows.n_ratings).astype(int),
            "position": position,
        }
    return columns | {CHOICE.column: columns[CHOICE.column].astype(int)}
