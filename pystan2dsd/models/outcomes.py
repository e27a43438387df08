"""Scoring what is observed: the model's own process, mixed with the trials that went wrong."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.models.any_time import at_any_time
from pystan2dsd.models.base import Model
from pystan2dsd.models.curve import along_curve
from pystan2dsd.observations import CHOICE, CRITERIA, RATING, TIME, Rows, Values
from pystan2dsd.observations.base import take
from pystan2dsd.observations.choice import RESPONSES
from pystan2dsd.observations.rating import FAR, around_ratings
from pystan2dsd.observations.unanswered import Events, with_placeholders

Likelihood = Callable[[Rows, Values], Array]


def for_likelihood(model: Model, rows: Rows, p: Values, index: Any) -> Values:
    """What `log_density` takes, for rows whose values stand at these positions in `p`."""
    by_row = take({name: value for name, value in p.items() if name != CRITERIA.name}, index)
    if RATING in model.outcomes:
        criteria, positive = p[CRITERIA.name], model.positive_criteria
        by_row |= around_ratings(criteria, rows, index, positive)
        if model.slip and criteria.shape[-2] > 1:
            other = around_ratings(criteria, replace(rows, r=-rows.r), index, positive)
            by_row |= {f"other_{name}": value for name, value in other.items()}
    elif TIME not in model.outcomes:
        by_row |= _whole_scale(model)
    return along_curve(by_row, model.sensitivity, rows)


def log_density(model: Model, rows: Rows, p: Values, own: Likelihood | None = None) -> Array:
    """Of all that is known of each row. `own` stands in for the model's likelihood."""
    own = own or model.log_likelihood
    if TIME not in model.outcomes:
        return _with_contaminants(model, rows, p, _with_slips(model, rows, p, own))
    if rows.at_any_time:
        return _log_at_any_time(model, with_placeholders(rows), p)
    timed, omission = with_placeholders(rows), p[model.omission]
    found = _with_contaminants(model, timed, p, own(timed, p)) + np.log1p(-omission)
    if not len(events := Events.of(rows)):
        return found
    found, by_event = np.broadcast_arrays(found, _log_events(model, rows, p, events)[..., events.of_row])
    return np.where(events.of_row < 0, found, found - by_event if rows.truncated else by_event)


def _log_at_any_time(model: Model, rows: Rows, p: Values) -> Array:
    """Given that the trial was answered in time, which is all that a model without times knows of it."""
    first, of_row = (np.arange(len(rows)),) * 2 if model.inputs else rows.alike()
    rows, p = rows.take(first), take(p, first)
    share = p.get(model.contaminant, 0)
    in_time = np.where(rows.deadline > 0, TIME.contaminant_by(rows.deadline), 1) - TIME.contaminant_by(
        rows.earliest
    )
    guess = share * in_time * CHOICE.contaminant_density(rows) * RATING.contaminant_density(rows)
    found = (1 - share) * at_any_time(model, rows, p) + guess
    if rows.deadline.any() or rows.earliest:
        unrated = [replace(rows.without([RATING]), r=r + 0 * rows.r) for r in RESPONSES]
        answered = sum(at_any_time(model, each, p | _whole_scale(model)) for each in unrated)
        found = found / np.maximum((1 - share) * answered + share * in_time, 1e-300)
    return np.log(np.maximum(found, 1e-300))[..., of_row]


def _with_slips(model: Model, rows: Rows, p: Values, own: Likelihood) -> Array:
    if not np.any(slip := p[model.slip]):
        return own(rows, p)
    criteria = {name.removeprefix("other_"): p[name] for name in ("other_low", "other_high") if name in p}
    with np.errstate(divide="ignore"):
        slipped = np.log(slip) + own(replace(rows, r=-rows.r), p | criteria)
    return np.logaddexp(own(rows, p) + np.log1p(-slip), slipped)


def _with_contaminants(model: Model, rows: Rows, p: Values, log_likelihood: Array) -> Array:
    if not model.contaminant or not np.any(p[model.contaminant]):
        return log_likelihood
    return np.logaddexp(log_likelihood + np.log1p(-p[model.contaminant]), _log_contaminant(model, rows, p))


def _log_events(model: Model, rows: Rows, p: Values, events: Events) -> Array:
    """As in stan/blocks/unanswered/likelihood.stan."""
    own, at = events.base, events.row[events.term_event]
    if len(at):
        terms = replace(rows.take(at).without(model.outcomes), r=events.term_r, rt=events.term_rt)
        own = events.probability(model.answered(terms, take(p, at) | _whole_scale(model)))
    p = take(p, events.row)
    mixed, omission = own + p.get(model.contaminant, 0) * (events.if_contaminant - own), p[model.omission]
    return np.log(np.maximum(omission * (not rows.truncated) + (1 - omission) * mixed, 1e-12))


def _whole_scale(model: Model) -> Values:
    return {"low": np.array(0 if model.positive_criteria else -FAR), "high": np.array(FAR)}


def contaminant_probability(model: Model, rows: Rows, p: Values) -> Array:
    """For a model with times. It is NaN for a row without one."""
    timed = with_placeholders(rows)
    either = _with_contaminants(model, timed, p, model.log_likelihood(timed, p))
    return np.where(rows.rt > 0, np.exp(_log_contaminant(model, timed, p) - either), np.nan)


def contaminant_density(model: Model, rows: Rows) -> Array:
    """It has no parameter, so that it favours no model."""
    return reduce(np.multiply, (kind.contaminant_density(rows) for kind in model.outcomes))


def _log_contaminant(model: Model, rows: Rows, p: Values) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(p[model.contaminant]) + np.log(contaminant_density(model, rows))
