"""Solve the exponential bound's correction C, and store it as stan/collapse_series.json.

pystan2dsd/maths/collapse.py defines C. With p the driftless density of the surviving paths at position y
and clock u, the same expectation over the paths that are now at y obeys

    dc/du = ½ c″ + (p′/p) c′ + ½ (steepness·y / (1 + 2·steepness·u))² c,     C = c at y = 1.

Solving for this ratio, not for the density, keeps the relative accuracy far into both tails.
"""

import json

import numpy as np
from numpy.polynomial import chebyshev
from scipy.interpolate import CubicSpline
from scipy.special import logit

from pystan2dsd.maths import collapse

SHAPE = (8, 16, 16)
POSITIONS = chebyshev.chebpts1(48)
LOG_CLOCK = np.arange(np.log(1e-11), np.log(1e4), 0.02)


def survivor_slope(clock: float, start: float) -> np.ndarray:
    """p′/p at each position: images at short times, sines at long ones."""
    if clock > 0.5:
        waves = np.arange(1, 12)[:, None] * np.pi / 2
        weights = np.exp(-(waves**2 - waves[0] ** 2) * clock / 2) * np.sin(waves * (start + 1))
        phase = waves * (POSITIONS + 1)
        return (weights * waves * np.cos(phase)).sum(0) / (weights * np.sin(phase)).sum(0)
    order = np.arange(-4, 5)[:, None]
    sign = (-1.0) ** order
    gap = POSITIONS - (2 * order + sign * start)
    weights = sign * np.exp(-(gap**2 - (POSITIONS - start) ** 2) / (2 * clock))
    return -(weights * gap).sum(0) / weights.sum(0) / clock


def solve(steepness: np.ndarray, start: float) -> CubicSpline:
    """The share of the largest ln C, for each steepness, as a function of ln clock."""
    identity = np.eye(len(POSITIONS))
    to_series = np.linalg.inv(chebyshev.chebvander(POSITIONS, len(POSITIONS) - 1))
    derivative = chebyshev.chebval(POSITIONS, chebyshev.chebder(to_series)).T
    step = LOG_CLOCK[1] - LOG_CLOCK[0]
    # Second-order backward differences on c − 1, which is tiny at first.
    older = old = np.zeros((len(steepness), len(POSITIONS)))
    shares = []
    for clock in np.exp(LOG_CLOCK):
        potential = np.outer(steepness / (1 + 2 * steepness * clock), POSITIONS) ** 2 / 2
        motion = derivative @ derivative / 2 + survivor_slope(clock, start)[:, None] * derivative
        system = 1.5 * identity - step * clock * (motion + potential[:, :, None] * identity)
        known = 2 * old - older / 2 + step * clock * potential
        older, old = old, np.linalg.solve(system, known[..., None])[..., 0]
        shares.append(np.log1p(old @ to_series.sum(0)) / collapse.largest_log_correction(steepness, clock))
    return CubicSpline(LOG_CLOCK, shares)


def chebyshev_series() -> np.ndarray:
    """Interpolate on a grid twice as fine as the series, then truncate."""
    axes = [chebyshev.chebpts1(2 * size) for size in SHAPE]
    steepness = np.expm1((axes[0] + 1) / 2 * np.log1p(collapse.STEEPEST))
    log_clock = logit(((axes[2] + 1) / 2) ** 2)
    values = np.array([solve(steepness, start)(log_clock) for start in axes[1]])
    fits = [np.linalg.pinv(chebyshev.chebvander(x, size - 1)) for x, size in zip(axes, SHAPE, strict=True)]
    return np.einsum("ai,bj,ck,jki->abc", *fits, values, optimize=True)


if __name__ == "__main__":
    collapse.SERIES_FILE.write_text(json.dumps({"collapse_series": chebyshev_series().round(9).tolist()}))
