"""Maximum-likelihood meta-d′ for many tables at once.

Meta-d′ is the sensitivity with which an SDT observer would give these ratings, given the stimulus and the
response, if their criterion stood at the same multiple of d′ as the real one. Each response has its own
criteria for the ratings.
"""

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from pystan2dsd.maths import Array

_SIGNS = np.array([-1.0, 1.0])
_MOST_STEPS = 200
_LARGEST = 10.0


def fit_meta_d(tables: Array, relative_criterion: Array) -> Array:
    """For tables (n, stimulus, response, rating) and each one's c / d′. NaN without a finite maximum."""
    meta_d = np.full(len(tables), np.nan)
    usable = np.flatnonzero(np.isfinite(relative_criterion) & (tables.sum(axis=(1, 2, 3)) > 0))
    size = 200_000 // tables.shape[-1] ** 2
    for start in range(0, len(usable), size):
        part = usable[start : start + size]
        # A trace in every count keeps the criteria of an unused rating apart.
        shares = tables[part] / tables[part].sum(axis=(1, 2, 3), keepdims=True) + 1e-8
        # The mean evidence beyond the criterion, toward the response, per unit of meta-d′.
        slope = _SIGNS * (_SIGNS[:, None] / 2 - relative_criterion[part, None, None])
        meta_d[part] = _maximise(shares, slope[..., None])
    return meta_d


def _maximise(shares: Array, slope: Array) -> Array:
    """Fisher scoring. A step that does not help is tried again at a shorter length."""
    guess = _start(shares, slope)
    best, step, gain = _score(guess, shares, slope)
    length = np.ones(len(guess))
    for _ in range(_MOST_STEPS):
        going = np.flatnonzero((gain > 1e-10) & (np.abs(guess[:, 0]) < _LARGEST))
        if not len(going):
            break
        trial = guess[going] + length[going, None] * step[going]
        value, next_step, next_gain = _score(trial, shares[going], slope[going])
        better = value > best[going]
        length[going] = np.where(better, np.minimum(1.5 * length[going], 1), length[going] / 3)
        moved = going[better]
        guess[moved], best[moved] = trial[better], value[better]
        step[moved], gain[moved] = next_step[better], next_gain[better]
    return np.where((gain < 1e-7) & (np.abs(guess[:, 0]) < _LARGEST), guess[:, 0], np.nan)


def _start(shares: Array, slope: Array) -> Array:
    """Meta-d′ and the log gaps between each response's criteria, for about the right use of the scale."""
    meta_d = 1 / (1 + np.abs(slope).max(axis=(1, 2, 3)))
    by_response = shares.sum(axis=1)
    total = by_response.sum(axis=-1, keepdims=True)
    lead = meta_d[:, None, None] * (slope * shares).sum(axis=(1, 3))[..., None] / total
    above = 1 - by_response.cumsum(axis=-1)[..., :-1] / total
    gaps = np.diff(lead - ndtri(above * ndtr(lead)), prepend=0)
    return np.column_stack([meta_d, np.log(np.maximum(gaps, 1e-9)).reshape(len(shares), -1)])


def _score(guess: Array, shares: Array, slope: Array) -> tuple[Array, Array, Array]:
    """The log-likelihood, the next step, and twice what that step should gain."""
    n, n_ratings = len(guess), shares.shape[-1]
    gaps = np.exp(guess[:, 1:]).reshape(n, 1, 2, n_ratings - 1)
    lead = guess[:, 0, None, None, None] * slope
    beyond = lead - np.insert(gaps.cumsum(axis=-1), 0, 0, axis=-1)
    log_chosen = log_ndtr(lead)
    at_least = np.exp(log_ndtr(beyond) - log_chosen)
    density = np.exp(-(beyond**2) / 2 - log_chosen) / np.sqrt(2 * np.pi)
    probability = np.maximum(-np.diff(at_least, append=0), 1e-14)

    # The derivatives of `at_least`. A gap moves every criterion above it, for its own response only.
    by_meta_d = slope * (density - at_least * density[..., :1])
    by_own_gap = -density[..., None] * gaps[..., None, :] * np.tri(n_ratings, n_ratings - 1, -1)
    by_gap = [by_own_gap * is_own[:, None, None] for is_own in np.eye(2)]
    derivative = -np.diff(np.concatenate([by_meta_d[..., None], *by_gap], axis=-1), axis=-2, append=0)
    derivative = derivative.reshape(n, 4 * n_ratings, -1)

    across = derivative.transpose(0, 2, 1)
    gradient = across @ (shares / probability).reshape(n, -1, 1)
    weight = (shares.sum(axis=-1, keepdims=True) / probability).reshape(n, -1, 1)
    information = across @ (weight * derivative)
    ridge = 1e-12 * (1 + information.max(axis=(1, 2), keepdims=True)) * np.eye(guess.shape[1])
    step = np.linalg.solve(information + ridge, gradient)[..., 0]
    gain = (step * gradient[..., 0]).sum(axis=1)
    step /= np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
    return (shares * np.log(probability)).sum(axis=(1, 2, 3)), step, gain
