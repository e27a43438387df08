"""When and where a diffusion first reaches a bound. `start` and `u` are positive toward that bound."""

from collections.abc import Iterator

import numpy as np
from scipy.special import exprel

from pystan2dsd.maths import Array, collapse, unit_quadrature

IMPOSSIBLE = -1e100
"""The log density of what cannot happen. It is finite, so that sums and gradients are."""
LAST_CLOCK = 14
"""Between bounds at ±1, fewer than one path in ten million is still going then."""


def log_choice(u: Array, start: Array) -> Array:
    """ln P(reaching 1 before −1), for drift u."""
    speed, lead = np.abs(u) + 1e-100, 1 + start
    return np.log(np.expm1(-2 * speed * lead) / np.expm1(-4 * speed)) + (u - speed) * (2 - lead)


def log_unit_passage(clock: Array, start: Array) -> Array:
    """ln density of a driftless path reaching 1, before −1, at time `clock`. Four terms of either series
    are exact to 1e-10 on its side of clock = 1."""
    distance, rate = 1 - start, 1 / clock
    images = distance + sum(
        (distance + shift) * np.exp(-shift * (distance + shift / 2) * rate) for shift in (-8, -4, 4)
    )
    sines = sum(
        n * np.sin(n * np.pi / 2 * distance) * np.exp(-(n**2 - 1) * np.pi**2 / 8 * clock) for n in range(1, 5)
    )
    early = clock < 1
    series = np.where(early, images * rate * np.sqrt(rate / (2 * np.pi)), np.pi / 4 * sines)
    return np.log(np.maximum(series, 1e-300)) - np.where(early, distance**2 * rate / 2, np.pi**2 / 8 * clock)


def share_left(bound: str, omega: Array, time: Array) -> Array:
    """The bound's height as a share of its first."""
    if bound == "exponential":
        # Held where the density is long since 0, because the clock would overflow.
        return np.exp(-np.minimum(omega * time, 100))
    return np.maximum(1 - omega * time, 0) if bound == "linear" else np.ones(())


def log_driftless(bound: str, theta: Array, omega: Array, start: Array, time: Array) -> Array:
    """ln density of the first passage without drift, for a time at which the bound is still open."""
    clock, relative = time / theta**2, start / theta
    if bound == "constant":
        return log_unit_passage(clock, relative) - 2 * np.log(theta)
    left, steepness = share_left(bound, omega, time), omega * theta**2
    if bound == "linear":
        clock = clock / left
        tilt = steepness * left / 2
    else:
        clock = clock * exprel(-2 * np.log(left))
        tilt = steepness * left**2 / 2 + collapse.log_correction(steepness, clock, relative)
    scale = -2 * np.log(theta) - 1.5 * np.log(left)
    return log_unit_passage(clock, relative) + scale + tilt - omega * start**2 / 2


def log_drift_factor(u: Array, sv: Array, distance: Array, time: Array) -> Array:
    """What a Normal(u, sv) drift multiplies the driftless density by, whatever the bound's shape."""
    spread = 1 + sv**2 * time
    return (2 * distance * u + (distance * sv) ** 2 - u**2 * time) / (2 * spread) - np.log(spread) / 2


def time_nodes(longest: Array, width: Array, closes: Array | float) -> Iterator[tuple[Array, Array | float]]:
    """Decision times and log weights that average over (longest − width, longest), before the bounds close."""
    if not np.any(width):
        yield longest, 0.0
        return
    # Nodes are even in the fourth root of time, which puts them on the density's steep rise.
    first = np.maximum(longest - width, 1e-12) ** 0.25
    span = np.maximum(np.clip(longest, 1e-12, closes) ** 0.25 - first, 1e-50)
    for node, weight in zip(*unit_quadrature(14), strict=True):
        root = first + span * node
        share = np.where(width > 0, 4 * span * root**3 / np.maximum(width, 1e-100), 1)
        yield np.where(width > 0, root**4, longest), np.log(weight * share)
