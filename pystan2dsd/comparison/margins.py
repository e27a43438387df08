"""What quantile bins give away.

They fix how often each person uses each rating, so those counts are no evidence for any model. Dividing their
probability out also removes the cost of the criteria's wide prior, which differs between models.
"""

from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from pystan2dsd.design import Design
from pystan2dsd.design.tasks import Tasks
from pystan2dsd.maths import Array, Mask
from pystan2dsd.models.outcomes import log_density


def log_margins(design: Design, coefficient: Array, deviation: Array, variance: Array) -> Array:
    """Each person's log probability of their rating counts, with the criteria integrated out by Laplace's
    method around `deviation`. It is 0 where the ratings were not binned for each participant."""
    if isinstance(design, Tasks):
        total = np.zeros(len(deviation))
        for part, place, *own in design.split(coefficient, deviation):
            total[place.people] += log_margins(part, own[0], own[1], variance[place.varying])
        return total
    if not design.hierarchy.binned:
        return np.zeros(len(deviation))
    # Criteria per response move together here, since the bins know nothing of the response.
    steps = np.flatnonzero(design.spread_floor).reshape(design.hierarchy.sides, -1)
    position, prior_variance = deviation[:, steps].mean(axis=1), variance[steps].mean(axis=0) / len(steps)
    nudges = 1e-5 * np.eye(len(variance))[steps].sum(axis=0)

    levels = np.arange(1, design.rows.n_ratings + 1)
    observed = _by_person(design, design.rows.rating == levels[:, None])
    expected = _expected_counts(design, coefficient, deviation)
    slope = (
        np.stack([_expected_counts(design, coefficient, deviation + each) - expected for each in nudges], -1)
        / 1e-5
    )

    gradient = np.einsum("jl,jld->jd", observed / expected, slope) - position / prior_variance
    precision = slope.mT @ (slope / expected[..., None]) + np.diag(1 / prior_variance)
    return (
        xlogy(observed, expected / expected.sum(axis=1, keepdims=True)).sum(axis=1)
        - (position**2 / prior_variance).sum(axis=1) / 2
        + (gradient * np.linalg.solve(precision, gradient[..., None])[..., 0]).sum(axis=1) / 2
        - np.linalg.slogdet(precision * prior_variance)[1] / 2
    )


def _expected_counts(design: Design, coefficient: Array, deviation: Array) -> Array:
    """Of each rating, given the responses and times: (J, L)."""
    linear = design.linear(coefficient, deviation)
    each = [
        replace(design.rows, rating=np.full(len(design.rows), level))
        for level in range(design.rows.n_ratings + 1)
    ]
    unrated, *rated = (
        log_density(design.model, rows, design.row_values(linear, rows, design.pattern)) for rows in each
    )
    return _by_person(design, np.exp(np.array(rated) - unrated)) + 1e-12


def _by_person(design: Design, by_level_and_row: Array | Mask) -> Array:
    counted = by_level_and_row * design.count * (design.rows.rating > 0)
    return np.add.reduceat(counted.T, design.first_row[:-1])
