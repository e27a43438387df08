"""Measures of a table of counts or probabilities.

A table has the axes (..., stimulus, response, rating). Stimulus and response run −1, +1. Ratings run from
0, which holds the trials that have none, to L.
"""

from typing import Any

import numpy as np
from scipy.special import entr, expit, ndtr, ndtri

from pystan2dsd.maths import Array, unit_quadrature
from pystan2dsd.measures.meta_d import fit_meta_d

SMALLEST_D_PRIME = 0.2
"""Nearer to 0 than this, whatever divides by d′ is undefined."""


def count(owner: Any, n_owners: int, s: Array, response: Any, rating: Any, n_ratings: int) -> Array:
    """Each owner's table. Trials with s = 0 have no right answer and are left out."""
    shape = (n_owners, 2, 2, n_ratings + 1)
    index = np.ravel_multi_index((owner, s > 0, response > 0, np.nan_to_num(rating).astype(int)), shape)
    return np.bincount(index, s != 0, np.prod(shape)).reshape(shape).astype(float)


def measures_of(tables: Array, coding: str, *, padded: bool) -> dict[str, Array]:
    """Those that the design allows, NaN where undefined. Counts need to be `padded`, probabilities do not."""
    if coding == "response":
        return {}
    if coding == "accuracy":
        # The sides are unknown, so each is given half the trials.
        tables = (tables + tables[..., ::-1, ::-1, :]) / 2
    d_prime, criterion = _type_one(tables.sum(axis=-1), 0.5 if padded else 1e-8)
    found = {"d_prime": d_prime} | ({} if coding == "accuracy" else {"criterion": criterion})
    if tables.shape[-1] == 1:
        return found

    correct, errors = by_accuracy(tables)
    divisor = np.where(np.abs(d_prime) >= SMALLEST_D_PRIME, d_prime, np.nan)
    meta_d = _meta_d(tables, criterion / divisor, padded, np.ones(2))
    information = meta_i(correct, errors)
    accuracy_entropy = _entropy(np.stack([correct.sum(axis=-1), errors.sum(axis=-1)], axis=-1))
    return found | {
        "meta_d_prime": meta_d,
        "m_ratio": meta_d / divisor,
        "auroc2": auroc2(correct, errors),
        "meta_i": information,
        "meta_i1r": _ratio(information, ideal_meta_i(divisor)),
        "meta_i2r": _ratio(information, accuracy_entropy),
    }


def by_response(tables: Array, *, padded: bool) -> dict[str, Array]:
    """Meta-d′ and the M-ratio from each response's ratings alone, along a new last axis."""
    d_prime, criterion = _type_one(tables.sum(axis=-1), 0.5 if padded else 1e-8)
    divisor = np.where(np.abs(d_prime) >= SMALLEST_D_PRIME, d_prime, np.nan)[..., None]
    meta_d = np.stack(
        [_meta_d(tables, criterion / divisor[..., 0], padded, own) for own in np.eye(2)], axis=-1
    )
    return {"meta_d_prime": meta_d, "m_ratio": meta_d / divisor}


def _meta_d(tables: Array, relative_criterion: Array, padded: bool, responses: Array) -> Array:
    """`responses` has a 1 for each whose ratings count."""
    correct, errors = by_accuracy(tables * responses[:, None])
    # Without errors, or with one rating throughout, meta-d′ would come from the padding alone.
    informed = correct.any(axis=-1) & errors.any(axis=-1) & (np.count_nonzero(correct + errors, axis=-1) > 1)
    counts = (tables[..., 1:] + padded / (2 * correct.shape[-1])) * responses[:, None]
    relative_criterion = np.where(informed, relative_criterion, np.nan)
    return fit_meta_d(counts.reshape(-1, *counts.shape[-3:]), relative_criterion.ravel()).reshape(
        informed.shape
    )


def by_accuracy(tables: Array) -> tuple[Array, Array]:
    """The ratings, from 1 to L, of correct trials and of errors."""
    return tables[..., 0, 0, 1:] + tables[..., 1, 1, 1:], tables[..., 0, 1, 1:] + tables[..., 1, 0, 1:]


def auroc2(correct: Array, errors: Array) -> Array:
    """The chance that a correct trial is rated above an error, with ties as half."""
    below = errors.cumsum(axis=-1) - errors / 2
    return _ratio((correct * below).sum(axis=-1), correct.sum(axis=-1) * errors.sum(axis=-1))


def meta_i(correct: Array, errors: Array) -> Array:
    """The mutual information of accuracy and rating, in bits."""
    accuracy = np.stack([correct.sum(axis=-1), errors.sum(axis=-1)], axis=-1)
    joint = np.concatenate([correct, errors], axis=-1)
    return np.maximum(_entropy(accuracy) + _entropy(correct + errors) - _entropy(joint), 0)


def ideal_meta_i(d_prime: Array) -> Array:
    """Of an unbiased Gaussian observer whose confidence is the size of the evidence itself."""
    d, remaining = np.abs(d_prime), np.zeros(np.shape(d_prime))
    nodes, weights = unit_quadrature(48)
    for x, weight in zip(7 * nodes, 7 * weights, strict=True):
        density = (np.exp(-((x - d / 2) ** 2) / 2) + np.exp(-((x + d / 2) ** 2) / 2)) / np.sqrt(2 * np.pi)
        remaining = remaining + weight * density * (entr(expit(d * x)) + entr(expit(-d * x)))
    return (entr(ndtr(d / 2)) + entr(ndtr(-d / 2)) - remaining) / np.log(2)


def _type_one(choices: Array, padding: float) -> tuple[Array, Array]:
    shown = choices.sum(axis=-1)
    z = np.where(shown > 0, ndtri((choices[..., 1] + padding) / (shown + 2 * padding)), np.nan)
    return z[..., 1] - z[..., 0], -(z[..., 1] + z[..., 0]) / 2


def _entropy(counts: Array) -> Array:
    return entr(_ratio(counts, counts.sum(axis=-1, keepdims=True))).sum(axis=-1) / np.log(2)


def _ratio(numerator: Array, denominator: Array) -> Array:
    return numerator / np.where(denominator > 0, denominator, np.nan)
