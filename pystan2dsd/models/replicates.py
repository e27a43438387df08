"""Simulating what is observed: the model's own process, mixed with the trials that went wrong."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.models.base import Model, Outcome
from pystan2dsd.models.curve import along_curve
from pystan2dsd.observations import CHOICE, CRITERIA, RATING, RATING_TIME, TIME, Rows, Values
from pystan2dsd.observations.rating import position_on_scale

Simulator = Callable[[Rows, Values, np.random.Generator], Outcome]
_MOST_REDRAWS = 200


def replicate(
    model: Model, rows: Rows, p: Values, rng: np.random.Generator, simulator: Simulator | None = None
) -> dict[str, Array]:
    """New outcomes as tidy columns, and the latent ones. `p` has a value for each row.

    With ratings, `position` is the confidence before it was cut, so that it can be binned in other ways.
    With contaminants, `guess` marks them. With the rating's time, `rating_guess` marks every random rating.
    An unanswered trial is NaN throughout, and a withheld one in all but its response.
    """
    columns = _answers(model, rows, p, rng, simulator)
    if TIME not in model.outcomes:
        return columns
    deadline = np.where(rows.deadline > 0, rows.deadline, np.inf)

    def out_of_time() -> Any:
        return (columns[TIME.column] > deadline) | (columns[TIME.column] < (rows.earliest or -np.inf))

    for _ in range(_MOST_REDRAWS * rows.truncated):
        if not len(again := np.flatnonzero(out_of_time())):
            break
        redrawn = _answers(model, rows.take(again), {name: p[name][again] for name in p}, rng, simulator)
        for name, values in redrawn.items():
            columns[name][again] = values
    lost = out_of_time() | (columns[CHOICE.column] == rows.withheld)
    if np.any(p[model.omission]) and not rows.truncated:
        lost |= rng.random(len(rows)) < p[model.omission]
    if not lost.any():
        return columns
    blanks = {CHOICE.column: rows.withheld} if rows.withheld else {}
    return {name: np.where(lost, blanks.get(name, np.nan), values) for name, values in columns.items()}


def _answers(
    model: Model, rows: Rows, p: Values, rng: np.random.Generator, simulator: Simulator | None
) -> dict[str, Array]:
    own = {name: value for name, value in p.items() if name != CRITERIA.name}
    outcome = (simulator or model.simulate)(rows, along_curve(own, model.sensitivity, rows), rng)
    made: dict[Any, Any] = {
        CHOICE: outcome.response,
        RATING: outcome.confidence,
        TIME: outcome.rt,
        RATING_TIME: outcome.confidence_rt,
    }
    for kind in model.outcomes:
        if np.shape(made[kind]) != (len(rows),):
            raise InputError(f"The simulator of {model.name} gave no {kind.words}, or not one for each row.")
    if np.any(np.abs(outcome.response) != 1):
        raise InputError(f"The responses that {model.name} simulates must be -1 or 1.")
    columns = {kind.column: made[kind] for kind in model.outcomes} | outcome.latent
    if model.contaminant and np.any(p[model.contaminant]):
        guess = rng.random(len(rows)) < p[model.contaminant]
        others = {kind.column: kind.draw_contaminants(len(rows), rng) for kind in model.outcomes}
        columns = {name: np.where(guess, others.get(name, np.nan), own) for name, own in columns.items()}
        columns["guess"] = guess
    if RATING_TIME in model.outcomes:
        columns["rating_guess"] = np.isnan(columns[RATING.column])
    if RATING in model.outcomes:
        position = position_on_scale(columns[RATING.column], columns[CHOICE.column], p[CRITERIA.name], rng)
        columns |= {
            RATING.column: np.ceil(position).clip(1, rows.n_ratings).astype(int),
            "position": position,
        }
    response = columns[CHOICE.column].astype(int)
    if model.slip and np.any(p[model.slip]):
        response = np.where(rng.random(len(rows)) < p[model.slip], -response, response)
    return columns | {CHOICE.column: response}
