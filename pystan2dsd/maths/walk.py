"""Simulating a diffusion to its first passage, with no bias from the size of the steps."""

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.maths.passage import share_left


def first_passage(
    bound: str, theta: Array, omega: Array, start: Array, drift: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The bound reached, −1 or 1, and the time. The arrays have one shape, and the noise SD is 1.

    Between two steps the path is a Brownian bridge and the bound all but straight, so whether and when it
    crossed there can be drawn exactly.
    """
    response, time = np.zeros(drift.size), np.zeros(drift.size)
    going, position = np.arange(drift.size), start.flatten()
    theta, omega, v = theta.ravel(), omega.ravel(), drift.ravel()
    while len(going):
        now = time[going]
        height = theta * share_left(bound, omega, now)
        # Short enough that no step touches both bounds, and that the bound barely bends or closes.
        step = height**2 / 8
        if bound != "constant":
            reach = 0.02 if bound == "exponential" else height / theta / 2
            step = np.minimum(step, reach / np.maximum(omega, 1e-12))
        following = position + v * step + np.sqrt(step) * rng.standard_normal(len(going))
        next_height = theta * share_left(bound, omega, now + step)
        up, down = (crossing(height - r * position, next_height - r * following, step, rng) for r in (1, -1))
        first = np.minimum(up, down)
        time[going] += np.minimum(first, 1) * step
        response[going] = np.where(up < down, 1, -1)
        inside = np.isinf(first)
        going, position = going[inside], following[inside]
        theta, omega, v = theta[inside], omega[inside], v[inside]
    return response.reshape(drift.shape), time.reshape(drift.shape)


def crossing(gap_before: Array, gap_after: Array, step: Array, rng: np.random.Generator) -> Array:
    """The share of the step that had passed at the crossing, or infinity where there was none."""
    crossed = 2 * gap_before * gap_after / step < rng.standard_exponential(len(step))
    before, after = np.maximum(gap_before[crossed], 1e-12), np.maximum(np.abs(gap_after[crossed]), 1e-12)
    odds = rng.wald(before / after, before**2 / step[crossed])
    share = np.full(len(step), np.inf)
    share[crossed] = odds / (1 + odds)
    return share
