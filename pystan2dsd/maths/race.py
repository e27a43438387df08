"""A race of two accumulators with noise SD 1, opposite drifts, and a correlation `rho` of 0 or −½.

The winner drifts at u toward its threshold `own`. The loser drifts at −u toward its threshold `other`.
"""

import numpy as np

from pystan2dsd.maths import Array, unit_quadrature
from pystan2dsd.maths.normal import SMALLEST_PROBABILITY, log_interval
from pystan2dsd.maths.passage import IMPOSSIBLE
from pystan2dsd.maths.walk import crossing

_OUT_OF_REACH = 4.5
"""In SDs of a step."""


def log_win(
    time: Array, u: Array, own: Array, other: Array, rho: float, near: Array | float, far: Array | float
) -> Array:
    """ln density of winning at this time, with the loser between `near` and `far` from its threshold.

    Had the loser no threshold, its distance would be normal. Mirror images of that normal take away the paths on which
    it had won before. Each is taken relative to the first, so that they cancel without underflow.
    """
    variance = (1 - rho**2) * time
    mean, sd = other - rho * own + (1 + rho) * u * time, np.sqrt(variance)
    possible = (far - near > 1e-9 * sd) & (time > 1e-9)
    far = np.where(possible, far, near + 1)

    def log_mass(shift: Array | float) -> Array:
        return log_interval((near - mean + shift) / sd, (far - mean + shift) / sd)

    images = [(-1 - other / own, 1.5 * other), (other / own, 1.5 * (own + other))]
    first, share = log_mass(0), np.ones(())
    for weight, shift in images if rho else [(-1, 2 * other)]:
        share = share + weight * np.exp(log_mass(shift) - first - shift * (mean - shift / 2) / variance)
    alone = np.log(own / np.sqrt(2 * np.pi * time**3)) - (own - u * time) ** 2 / (2 * time)
    return np.where(possible, alone + first + np.log(np.maximum(share, SMALLEST_PROBABILITY)), IMPOSSIBLE)


def won_by(longest: Array, st0: Array, u: Array, own: Array, other: Array, rho: float) -> Array:
    """The probability of having won within `longest`, less a time that is uniform from 0 to `st0`."""
    # Outside these times, the winner would have to be six SDs from its mean.
    reach = 6 + np.sqrt(36 + 4 * np.abs(u) * own)
    first, last = (2 * own / reach) ** 2, (reach / (2 * np.abs(u) + 1e-3)) ** 2
    edges = [np.log(np.clip(end, first, last)) for end in (first, longest - st0, longest)]
    total = np.zeros(())
    for part in range(1 + bool(np.any(st0))):
        span = edges[part + 1] - edges[part]
        for node, weight in zip(*unit_quadrature(24), strict=True):
            time = np.exp(edges[part] + span * node)
            in_time = np.clip((longest - time) / np.maximum(st0, 1e-100), 0, 1) if part else 1
            total = total + weight * span * in_time * time * np.exp(
                log_win(time, u, own, other, rho, 0, 1e10)
            )
    return total


def race(drift: Array, thresholds: Array, rho: float, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """The winner, −1 or 1, its time, and the loser's distance. `thresholds` has a row for −1 and one for +1.

    A step is so short that only the nearer accumulator can win, and whether and when it does is drawn exactly.
    """
    gaps, time, going = thresholds.astype(float), np.zeros(len(drift)), np.arange(len(drift))
    while len(going):
        nearer = gaps[:, going].argmin(axis=0)
        near, far, v = gaps[nearer, going], gaps[1 - nearer, going], (2 * nearer - 1) * drift[going]
        step = (2 * far / (_OUT_OF_REACH + np.sqrt(_OUT_OF_REACH**2 + 4 * np.abs(v) * far))) ** 2
        following = near - rng.normal(v * step, np.sqrt(step))
        share = crossing(near, following, step, rng)
        elapsed, following = np.minimum(share, 1) * step, np.where(np.isinf(share), following, 0)
        noise = rng.normal(rho * (near - following - v * elapsed), np.sqrt((1 - rho**2) * elapsed))
        gaps[nearer, going], gaps[1 - nearer, going] = following, np.abs(far + v * elapsed - noise)
        time[going] += elapsed
        going = going[following > 0]
    return 2.0 * gaps.argmin(axis=0) - 1, time, gaps.max(axis=0)
