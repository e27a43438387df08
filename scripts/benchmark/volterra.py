"""Reference densities for the exponential bound, from Volterra's equation (Buonocore et al. 1990).

It shares no code and no method with either of the programs that it judges.
"""

import numpy as np
from cases import COLLAPSE, collapse_trials
from worker import Result

STEP = 0.005 / 16


def errors(log_density: np.ndarray) -> Result:
    """How far log densities of `collapse_trials` are from the reference, and how sure that is itself."""
    coarse, middle, fine = (_log_density(STEP * factor) for factor in (4, 2, 1))
    reference = _extrapolated(middle, fine)
    error = np.abs(log_density - reference)
    return {
        "median_error": float(np.median(error)),
        "largest_error": float(error.max()),
        "reference_error": float(np.abs(_extrapolated(coarse, middle) - reference).max()),
    }


def _extrapolated(coarse: np.ndarray, fine: np.ndarray) -> np.ndarray:
    # The kernel vanishes as a square root, so the sum's error goes as the step to the power 1.5.
    return fine + (fine - coarse) / (2**1.5 - 1)


def _log_density(step: float) -> np.ndarray:
    table = collapse_trials()
    k, theta, z, t0, omega = (COLLAPSE[name] for name in ("k", "theta", "z", "t0", "omega"))
    r, v, time = table["response"].to_numpy(), k * table["stimulus"].to_numpy(), table["rt"].to_numpy() - t0
    index = np.rint(time / step).astype(int) - 1
    driftless = _driftless(theta, z, omega, step * np.arange(1, index.max() + 2))
    # Girsanov's factor gives each trial its own drift.
    distance = r * theta * np.exp(-omega * time) - z
    return np.log(driftless[(r < 0).astype(int), index]) + v * distance - v**2 * time / 2


def _driftless(theta: float, z: float, omega: float, times: np.ndarray) -> np.ndarray:
    """The density at the upper bound and at the lower, at evenly spaced times."""
    bound = theta * np.exp(-omega * times)

    def flux(now: int, origin: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        gap = bound[now] - origin
        free = np.exp(-(gap**2) / (2 * elapsed)) / np.sqrt(2 * np.pi * elapsed)
        return free * (gap / elapsed + omega * bound[now])

    density = np.zeros((2, times.size))
    for now, time in enumerate(times):
        past, elapsed = density[:, :now], time - times[:now]
        returning = past @ flux(now, bound[:now], elapsed) + past[::-1] @ flux(now, -bound[:now], elapsed)
        density[:, now] = flux(now, np.array([z, -z]), time) - times[0] * returning
    return density
