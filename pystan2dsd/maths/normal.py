"""Normal probabilities that stay right in the tails."""

from collections.abc import Callable

import numpy as np
from scipy.special import log_ndtr, logsumexp, ndtr, owens_t

from pystan2dsd.maths import Array, unit_quadrature

SMALLEST_PROBABILITY = 1e-13
"""Differences of probabilities are exact to about 1e-15. Below this, Stan holds them at this value, and
NumPy integrates in logs, which is too slow for sampling."""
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
    return _log_mass(mass, _rectangle_given, edge, low, high, rho)


def _rectangle_given(noise: Array, edge: Array, low: Array, high: Array, rho: Array) -> Array:
    """Given the part of Y that is independent of X."""
    shift, slope = noise * np.sqrt(np.maximum(1 - rho**2, 1e-16)), np.maximum(rho, 1e-9)
    return log_interval(np.maximum(edge, (low - shift) / slope), np.maximum(edge, (high - shift) / slope))


def _log_mass(mass: Array, log_given: Callable[..., Array], *arguments: Array) -> Array:
    """Where `mass` is too small to trust, the mean of exp(log_given) over a standard normal first argument."""
    result, tiny = np.log(np.maximum(mass, SMALLEST_PROBABILITY)), mass < SMALLEST_PROBABILITY
    if not tiny.any():
        return result
    own = [np.broadcast_to(each, mass.shape)[tiny][:, None] for each in arguments]
    first, last = np.full((2, tiny.sum()), [[-40.0], [40.0]])
    # Each pass narrows the grid to where the integrand is within e^-15 of its peak.
    for _ in range(3):
        grid, step = np.linspace(first, last, 41, retstep=True, axis=1)
        density = log_given(grid, *own) - grid**2 / 2
        matters = density >= density.max(axis=1, keepdims=True) - 15
        first, last = (
            first + step * (matters.argmax(axis=1) - 1),
            last - step * (matters[:, ::-1].argmax(axis=1) - 1),
        )
    result[tiny] = np.clip(
        logsumexp(density, axis=1) + np.log(step / np.sqrt(2 * np.pi)), -1000, result[tiny]
    )
    return result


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
    return _log_mass(mass, _between_given, lead, low, high, noise)


def _between_given(draw: Array, lead: Array, low: Array, high: Array, noise: Array) -> Array:
    factor = np.exp(np.minimum(noise * (draw - noise / 2), 100))
    return log_interval(low * factor - lead, high * factor - lead)


def _above_noisy_criterion(lead: Array, criterion: Array, noise: Array) -> Array:
    criterion, noise = np.clip(criterion, 1e-100, _FAR), np.maximum(noise, 1e-100)
    # The nodes stop where the criterion is out of X's reach, so that they stay dense on the step before it.
    span = 6 + np.clip(np.log((np.maximum(lead, 0) + 6) / criterion) / noise + noise / 2, -6, 6)
    total = np.zeros(span.shape)
    for node, weight in zip(*unit_quadrature(40), strict=True):
        draw = span * node - 6
        total += weight * np.exp(-(draw**2) / 2) * ndtr(lead - criterion * np.exp(noise * (draw - noise / 2)))
    return total * span / np.sqrt(2 * np.pi)
