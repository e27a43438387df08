"""Pareto-smoothed importance weights (Vehtari, Gelman & Gabry, 2017), for many rows at once.

The tests hold them to ArviZ's, which are made one row at a time and would take most of a comparison's time.
"""

import numpy as np
from scipy.special import log_softmax, softmax

from pystan2dsd.maths import Array

_FEWEST_DRAWS = 30
"""To fit a Pareto tail to."""


def smoothed_log_weights(log_likelihood: Array) -> tuple[Array, Array]:
    """Normalised weights for leaving out each row of (rows, draws), and each row's Pareto k."""
    log_weights, n_draws = log_likelihood.min(axis=1, keepdims=True) - log_likelihood, log_likelihood.shape[1]
    if n_draws < _FEWEST_DRAWS:
        return log_softmax(log_weights, axis=1), np.full(len(log_weights), np.inf)
    size = int(min(n_draws / 5, 3 * np.sqrt(n_draws)))
    largest = np.argsort(log_weights, axis=1)[:, -size - 1 :]
    raw = np.take_along_axis(log_weights, largest, axis=1)
    # Equal largest weights leave no tail to fit. Vastly unequal ones underflow, and would get a harmless k.
    tied, hopeless = raw[:, -5] >= -1e-12, raw[:, -5] < -20
    with np.errstate(all="ignore"):
        cutoff = np.exp(raw[:, :1])
        k, scale = _generalised_pareto(np.exp(raw[:, 1:]) - cutoff)
        quantiles = scale * np.expm1(-k * np.log1p(-(np.arange(size) + 0.5) / size)) / k
        smoothed = np.minimum(np.log(cutoff + quantiles), 0)
    as_they_were = tied | hopeless | np.isnan(smoothed).any(axis=1)
    np.put_along_axis(
        log_weights, largest[:, 1:], np.where(as_they_were[:, None], raw[:, 1:], smoothed), axis=1
    )
    return log_softmax(log_weights, axis=1), np.select([tied, hopeless], [0, np.inf], k[:, 0])


def _generalised_pareto(excess: Array) -> tuple[Array, Array]:
    """The shape k and the scale of each sorted row, from the mean of k / scale over its profile likelihood."""
    size = excess.shape[1]
    n_points, quartile = 30 + int(np.sqrt(size)), excess[:, [int(size / 4 + 0.5) - 1]]
    ratios = (np.sqrt(n_points / (np.arange(n_points) + 0.5)) - 1) / (3 * quartile) - 1 / excess[:, -1:]
    shapes = np.log(1 + ratios[..., None] * excess[:, None]).mean(axis=-1)
    ratio = (softmax(size * (np.log(ratios / shapes) - shapes), axis=1) * ratios).sum(axis=1, keepdims=True)
    k = np.log1p(ratio * excess).mean(axis=1, keepdims=True)
    # Ten imagined draws with a k of 0.5 steady a short tail.
    return (size * k + 5) / (size + 10), k / ratio
