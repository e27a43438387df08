"""The gradient and curvature of each person's log-likelihood, by finite differences, and steps of ascent."""

from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.maths import Array


class Ascent:
    """Levenberg–Marquardt for many people at once: a step that fails is tried again, shorter."""

    def __init__(self, n_people: int) -> None:
        self._damping = np.full(n_people, 0.1)

    def step(
        self,
        log_density_at: Callable[[Array], Array],
        point: Array,
        log_density: Array,
        gradient: Array,
        precision: Array,
    ) -> tuple[Array, Array]:
        waiting = np.full(len(point), point.size > 0)
        for _attempt in range(4):
            if not waiting.any():
                break
            damped = precision * (1 + self._damping[:, None, None] * np.eye(point.shape[1]))
            moved = point + np.linalg.solve(damped, gradient[..., None])[..., 0]
            moved_density = log_density_at(moved)
            better = waiting & (moved_density > log_density - 1e-6)
            point, log_density = (
                np.where(better[:, None], moved, point),
                np.where(better, moved_density, log_density),
            )
            self._damping = np.clip(self._damping * np.where(better, 0.2, np.where(waiting, 8, 1)), 1e-4, 1e4)
            waiting &= ~better
        return point, log_density


def each_log_likelihood(design: Design, linear: Array) -> Array:
    return np.add.reduceat(design.count * _log_likelihood(design, linear), design.first_row[:-1])


def derivatives(design: Design, linear: Array) -> tuple[Array, Array]:
    """Each person's gradient (J, K) and information (J, K, K) for the coefficients.

    The information is the outer product of the trials' scores, which is cheap and never negative.
    """
    steps = 1e-6 * _slot_units(design)
    here = _log_likelihood(design, linear)
    by_slot = np.array([_log_likelihood(design, linear + step) - here for step in np.diag(steps)]).T / steps
    score = (by_slot @ design.incidence.T) * design.x[design.pattern]
    weighted = score * design.count[:, None]
    ends = zip(design.first_row, design.first_row[1:], strict=False)
    information = np.array([weighted[start:end].T @ score[start:end] for start, end in ends])
    gradient = np.add.reduceat(weighted, design.first_row[:-1])

    # Data that press a positive parameter toward 0 have scores near 0, yet its link curves their likelihood sharply.
    for index, term in enumerate(design.terms):
        if term.role == "intercept" and design.hierarchy.slots[term.slots[0]].link in ("log", "logit"):
            total = np.add.reduceat(design.x * design.x[:, [index]], design.first_pattern)
            typical = total / np.maximum(total[:, [index]], 1) * (design.incidence @ design.incidence[index])
            information += (
                np.maximum(-gradient[:, index, None, None], 0) * typical[:, :, None] * typical[:, None]
            )
    return gradient, information


def item_log_likelihood(design: Design, linear: Array) -> Array:
    return _by_item(design, [_log_likelihood(design, linear)] * len(design.items.groupings))


def item_derivatives(design: Design, linear: Array) -> tuple[Array, Array]:
    """Each item's gradient and information.

    An item has few trials. So its information is the mean of two estimates, and drawn toward that of the other items.
    """
    items, here = design.items, _log_likelihood(design, linear)
    steps = 1e-3 * items.spread_prior[:, None]
    up, down = (
        [_log_likelihood(design, linear + step) for step in sign * steps * items.incidence]
        for sign in (1, -1)
    )
    score, curvature = np.subtract(up, down) / (2 * steps), (2 * here - up - down) / steps**2
    information = (_by_item(design, score**2) + np.maximum(_by_item(design, curvature), 0)) / 2
    count = _by_item(design, np.ones(score.shape))
    typical = (np.bincount(items.group, information) / np.bincount(items.group, count))[items.group]
    return _by_item(design, score), count * (information + 3 * typical) / (count + 3)


def _by_item(design: Design, by_grouping_and_row: Any) -> Array:
    weights = np.ravel(np.asarray(by_grouping_and_row) * design.count)
    return np.bincount(design.item[design.pattern].T.ravel(), weights, len(design.items) + 1)[:-1].astype(
        float
    )


def with_curvature(design: Design, linear: Array, information: Array, prior_sd: Array) -> Array:
    """The information, raised to the true curvature in the directions where that is over twice as large.

    An outcome that never happened, such as a rating that a person did not use, has no trial to give a score.
    It still rules out the values that would make it likely.
    """
    root = np.linalg.cholesky(information + np.diag(prior_sd**-2.0))
    missed = np.linalg.solve(root, np.linalg.solve(root, _curvature(design, linear) - information).mT)
    excess, axes = np.linalg.eigh(missed)
    return information + (root @ axes * np.where(excess > 1, excess, 0)[:, None]) @ (root @ axes).mT


def _curvature(design: Design, linear: Array) -> Array:
    """Minus each person's Hessian for the coefficients: (J, K, K)."""

    def by_pattern(step: Array | float) -> Array:
        return np.add.reduceat(design.count * _log_likelihood(design, linear + step), pattern_starts)

    pattern_starts = np.searchsorted(design.pattern, np.arange(len(linear)))
    steps = np.diag(1e-4 * _slot_units(design))
    here, along = by_pattern(0), [by_pattern(step) for step in steps]
    curvature = np.zeros((len(design.participants), *[len(design.terms)] * 2))
    for a, b in combinations_with_replacement(range(len(steps)), 2):
        bend = (along[a] + along[b] - here - by_pattern(steps[a] + steps[b])) / (steps[a, a] * steps[b, b])
        of_b = np.flatnonzero(design.incidence[:, b])
        for term in np.flatnonzero(design.incidence[:, a]):
            products = (bend * design.x[:, term])[:, None] * design.x[:, of_b]
            curvature[:, term, of_b] += np.add.reduceat(products, design.first_pattern) / (1 + (a == b))
    return curvature + curvature.mT


def _slot_units(design: Design) -> Array:
    return (design.prior_sd[:, None] * design.incidence).max(axis=0)


def _log_likelihood(design: Design, linear: Array) -> Array:
    if design.spec.prior_only:
        return np.zeros(len(design.rows))
    # A trial step may land anywhere, and is then rejected.
    with np.errstate(all="ignore"):
        return np.fmax(design.log_likelihood(linear), -1e6)
