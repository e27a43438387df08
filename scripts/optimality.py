"""How close a bound comes to the best accuracy per second."""

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.maths.moments import decision_moments


def optimality(drift: Array, theta: float, z: float, t0: float, sigma: float = 1.0) -> float:
    """Accuracy per second on trials with these drifts, as a share of the most that any theta would give.

    The start keeps its place relative to the bounds. At zero drift, either response is half right.
    """
    drift = np.atleast_1d(drift) / sigma
    heights = theta / sigma * np.append(np.geomspace(1e-3, 30, 400), 1)[:, None]
    accuracy, seconds = np.zeros(len(heights)), np.full(len(heights), float(t0))
    for r in (-1, 1):
        share, mean, *_ = decision_moments(r, drift, heights, heights * z / theta)
        accuracy += (share * (1 + r * np.sign(drift)) / 2).mean(axis=1)
        seconds += (share * mean).mean(axis=1)
    return float(accuracy[-1] / seconds[-1] / np.max(accuracy / seconds))
