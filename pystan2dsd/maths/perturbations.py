"""The overcomplete paper's picture of eta, and the quadrature that integrates its residual out."""

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtri

from pystan2dsd.maths import Array

_NODES, _WEIGHTS = hermegauss(14)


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

    nodes, weights = (each.reshape(-1, *[1] * peak.ndim) for each in (_NODES, _WEIGHTS))
    time = peak * np.exp(width * nodes)
    stretch = weights * time * width / (sd * np.sqrt(2 * np.pi))
    return time, np.log(stretch) + (nodes**2 - ((time - elapsed) / sd) ** 2) / 2
