"""Normal probabilities that stay right in the tails."""

import numpy as np
from scipy.special import log_ndtr, ndtr, owens_t

from pystan2dsd.maths import Array, unit_quadrature

SMALLEST_PROBABILITY = 1e-13
"""Differences of probabilities are exact to about 1e-15, so smaller ones are not resolved."""
_FAR = 1e10


def log_interval(low: Array | float, high: Array | float) -> Array:
    """ln P(low < Z < high)."""
    # Reflected into the lower tail, where small probabilities keep their digits.
    near, far = np.broadcast_arrays(np.minimum(high, -low), np.minimum(low, -high))
    with np.errstate(divide="ignore", invalid="ignore"):
        result = np.log(ndtr(near) - ndtr(far))
        remote = (near < -30) & (near > far)
        if remote.any():
            log_near = log_ndtr(near[remote])
            result[remote] = log_near + np.log(-np.expm1(log_ndtr(far[remote]) - log_near))
    return result


def log_rectangle(edge: Array, low: Array, high: Array, rho: Array) -> Array:
    """ln P(X > edge, low < Y < high) for standard normals with correlation rho."""
    mass = _upper_quadrant(edge, low, rho) - _upper_quadrant(edge, high, rho)
    return np.log(np.maximum(mass, SMALLEST_PROBABILITY))


def _upper_quadrant(x: Array, y: Array, rho: Array) -> Array:
    """P(X > x, Y > y), through Owen's T function."""
    h, k = (np.where(np.abs(edge) < 1e-14, 1e-14, np.clip(edge, -_FAR, _FAR)) for edge in (x, y))
    apart = np.sqrt(np.maximum(1 - rho**2, 1e-16))
    tails = np.sign(h) * ndtr(-np.abs(h)) + np.sign(k) * ndtr(-np.abs(k))
    wedges = owens_t(h, (k - rho * h) / (h * apart)) + owens_t(k, (h - rho * k) / (k * apart))
    return tails / 2 - wedges + (np.maximum(h, k) < 0)


def log_between_noisy_criteria(lead: Array, low: Array, high: Array, noise: Array) -> Array:
    """ln P(low·L < X < high·L) for X ~ Normal(lead, 1) and a lognormal L with mean 1 and log SD `noise`."""
    mass = _above_noisy_criterion(lead, low, noise) - _above_noisy_criterion(lead, high, noise)
    return np.log(np.maximum(mass, SMALLEST_PROBABILITY))


def _above_noisy_criterion(lead: Array, criterion: Array, noise: Array) -> Array:
    criterion, noise = np.clip(criterion, 1e-100, _FAR), np.maximum(noise, 1e-100)
    # The nodes stop where the criterion is out of X's reach, so that they stay dense on the step before it.
    span = 6 + np.clip(np.log((np.maximum(lead, 0) + 6) / criterion) / noise + noise / 2, -6, 6)
    total = np.zeros(span.shape)
    for node, weight in zip(*unit_quadrature(40), strict=True):
        draw = span * node - 6
        total += weight * np.exp(-(draw**2) / 2) * ndtr(lead - criterion * np.exp(noise * (draw - noise / 2)))
    return total * span / np.sqrt(2 * np.pi)
