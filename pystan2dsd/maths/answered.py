"""The probability that a diffusion with noise SD 1 has reached a bound by some time.

The start and the drift, which is Normal(u, sv), are positive toward that bound.
"""

import numpy as np
from scipy.special import log_ndtr

from pystan2dsd.maths import Array, unit_quadrature
from pystan2dsd.maths.passage import LAST_CLOCK, log_drift_factor, log_driftless, share_left


def reached_linear(limit: Array, u: Array, start: Array, theta: Array, omega: Array, sv: Array) -> Array:
    """For the bound theta·(1 − omega·t). Each image of the density integrates to two normal tails."""
    time = np.clip(limit, 1e-9, LAST_CLOCK * theta**2 / (1 + LAST_CLOCK * omega * theta**2))
    # Image j lies beyond 2j·theta. Those beyond this add less than 1e-8.
    reach = np.sqrt(36 * np.nan_to_num(time / (theta**2 * (1 - omega * time))).clip(0, LAST_CLOCK).max() + 4)
    distance, sd, total = np.maximum(theta - start, 1e-9), np.sqrt(time * (1 + sv**2 * time)), np.zeros(())
    for j in range(int(reach / 2) + 1):
        image = (2 * j + 2) * theta - distance if j % 2 else 2 * j * theta + distance
        for side in (-1, 1):
            lead = distance - side * image
            log_weight = omega * ((image - side * theta) ** 2 - start**2) / 2 + lead * (u + lead * sv**2 / 2)
            edge = (side * (u + theta * omega + lead * sv**2) * time - image) / sd
            total = total + (-1) ** j * np.exp(log_weight + log_ndtr(edge))
    return total


def reached_exponential(limit: Array, u: Array, start: Array, theta: Array, omega: Array, sv: Array) -> Array:
    """The density is summed over the range of log time where it is not negligible."""
    first, rate = np.log(np.maximum(theta - start, 1e-9) ** 2 / 60), np.maximum(omega, 1e-9)
    latest = np.log1p(2 * LAST_CLOCK * rate * theta**2) / (2 * rate)
    span = np.maximum(np.log(np.clip(limit, 1e-30, latest)) - first, 0)
    # The nodes get an axis of their own, so that the bound's correction is solved once for all of them.
    shape = (-1, *[1] * np.broadcast(span, u, sv).ndim)
    nodes, weights = (each.reshape(shape) for each in unit_quadrature(20))
    time = np.exp(first + span * nodes)
    distance = theta * share_left("exponential", omega, time) - start
    density = log_driftless("exponential", theta, omega, start, time) + log_drift_factor(
        u, sv, distance, time
    )
    return span * (weights * time * np.exp(density)).sum(axis=0)
