"""The moments of eta, exactly and as the overcomplete paper has them, and the quadrature over the residual."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtri

from pystan2dsd.maths import Array, unit_quadrature
from pystan2dsd.maths.passage import log_drift_factor, log_driftless, share_left

NODES, WEIGHTS = unit_quadrature(20)
"""Over the log of the decision time."""
RESIDUAL_RULE = hermegauss(14)


class EtaMoments(NamedTuple):
    """Of eta toward a response, given that response, whose probability is `choice`."""

    choice: Array
    mean: Array
    variance: Array
    mean_time: Array
    covariance: Array
    """(rows, 3, 3): of the standardised eta, its square, and the decision time over its mean."""


def time_range(
    bound: str, weakest: Array, strongest: Array, start: Array, theta: Array, omega: Array
) -> tuple[Array, Array]:
    """The first and the last decision time that matter, for drifts whose sizes lie from weakest to strongest.

    Beyond them the density's exponent has fallen by about 5²/2.
    """
    distance, rate = theta - start, np.maximum(omega, 1e-9)
    first = (2 * distance / (5 + np.sqrt(25 + 4 * distance * (strongest + theta * omega)))) ** 2
    last = (25 + 4 * theta * weakest) / (weakest**2 + (np.pi / (2 * theta)) ** 2)
    if bound == "constant":
        return first, last
    # Bounds that collapse bring this late time on a constant bound's clock forward.
    closed = (10 + theta * strongest) * theta**2
    closed = closed / (1 + omega * closed) if bound == "linear" else np.log1p(2 * rate * closed) / (2 * rate)
    return first, np.minimum(last, closed)


def eta_moments(
    bound: str, u: Array, start: Array, theta: Array, omega: Array, first: Array, last: Array
) -> EtaMoments:
    """For the decisions from `first` to `last`. The drift u and the start are positive toward the response."""
    span = np.log(last / first)
    time = first * np.exp(span * NODES[:, None])
    distance = theta * share_left(bound, omega, time) - start
    log_density = log_driftless(bound, theta, omega, start, time)
    log_density = log_density + log_drift_factor(u, np.zeros(()), distance, time)
    mass = np.exp(np.maximum(log_density, -600)) * time * span * WEIGHTS[:, None]
    eta = (distance - u * time) / np.sqrt(time)
    mean, mean_time = np.average(eta, 0, mass), np.average(time, 0, mass)
    variance = np.average((eta - mean) ** 2, 0, mass)
    standard = (eta - mean) / np.sqrt(variance)
    centred = np.stack([standard, standard**2 - 1, time / mean_time - 1])
    covariance = np.einsum("atn,btn,tn->nab", centred, centred, mass / mass.sum(axis=0))
    return EtaMoments(mass.sum(axis=0), mean, variance, mean_time, covariance)


def no_barrier_moments(share: float) -> tuple[float, float]:
    """Eqs. 11 and 12: the mean and SD of eta toward the choice, for an outcome with this share of the trials.

    Were there no bounds, eta would be standard normal and the outcome would be its tail.
    """
    if share == 1:
        return 0.0, 1.0
    edge = ndtri(1 - share)
    mean = np.exp(-(edge**2) / 2) / np.sqrt(2 * np.pi) / share
    return mean, np.sqrt(1 + edge * mean - mean**2)


def decision_time_nodes(elapsed: Array, sd: Array, distance: Array, drift: Array) -> tuple[Array, Array]:
    """Times and log weights, along a new first axis, that average a first-passage density over
    Normal(elapsed, sd). The nodes lie where the product of the two has its mass."""
    sd = np.maximum(sd, 1e-7)
    # The product peaks near the root of T²(T − centre) = push, which Newton's method reaches from above.
    centre, push = elapsed - (drift * sd) ** 2 / 2, np.maximum(distance**2, 1e-4) * sd**2 / 2
    peak = np.minimum(np.maximum(centre, 0) + np.cbrt(push), np.sqrt(push / np.maximum(-centre, 1e-30)))
    for _ in range(3):
        peak = peak - (peak**2 * (peak - centre) - push) / (peak * (3 * peak - 2 * centre))
    width = sd / np.sqrt(peak**2 + 2 * push / peak)

    nodes, weights = (each.reshape(-1, *[1] * peak.ndim) for each in RESIDUAL_RULE)
    time = peak * np.exp(width * nodes)
    stretch = weights * time * width / (sd * np.sqrt(2 * np.pi))
    return time, np.log(stretch) + (nodes**2 - ((time - elapsed) / sd) ** 2) / 2
