"""The probability of a response and a rating at whatever time, to compare a model of times with one without."""

from dataclasses import replace

import numpy as np

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.models.base import Model
from pystan2dsd.observations import Rows, Values

_LOG_TIMES = np.arange(-9, 9.1, 0.5)
_HALVINGS = 5
_TOLERANCE = 1e-3
"""The mean share by which the last halving may change a probability. What error is left is far smaller."""


def at_any_time(model: Model, rows: Rows, p: Values) -> Array:
    """Within the times that were allowed, and without contaminants.

    The density is summed over even steps in the log of the time since the delay, squeezed in before any deadline.
    """
    start = np.maximum(sum((p[name] for name in model.delays), np.zeros(())), rows.earliest)
    squeeze = np.where(rows.deadline > 0, 1 / np.maximum(rows.deadline - start, 1e-9), 0)

    def term(log_time: float) -> Array:
        left = 1 / (1 + squeeze * np.exp(log_time))
        timed = replace(rows, rt=start + np.exp(log_time) * left)
        return np.nan_to_num(np.exp(model.log_likelihood(timed, p) + log_time) * left**2)

    terms, step = np.array([term(each) for each in _LOG_TIMES]), _LOG_TIMES[1] - _LOG_TIMES[0]
    total = step * terms.sum(axis=0)
    matter = _LOG_TIMES[(terms > 1e-7 * total + 1e-12).reshape(len(terms), -1).any(axis=1)]
    if not len(matter):
        return total
    first, last = matter[0] - step, matter[-1] + step
    for _ in range(_HALVINGS):
        before, step = total, step / 2
        total = before / 2 + step * sum(map(term, np.arange(first + step, last, 2 * step)))
        if np.mean(np.abs(total - before) / (total + 1e-4)) < _TOLERANCE:
            return total
    raise InputError(
        f"The density of {model.name} is too sharp to be summed over its times accurately, so it can be compared only "
        "with other models of times."
    )
