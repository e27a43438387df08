"""How far a DDM with constant bounds misses the moments of one person's times, for the classical estimators.

Parameters are in natural units, and errors in units of their SDs where nothing else is said.
"""

from collections.abc import Callable

import numpy as np
from scipy.stats import skew

from pystan2dsd.maths import Array
from pystan2dsd.maths.moments import decision_moments, pooled_moments
from pystan2dsd.models.ddm import in_noise_units
from pystan2dsd.observations import Rows, Values

_FEWEST_FOR_MOMENTS = 5


def moment_errors(rows: Rows) -> Callable[[Values], Array]:
    """In the share of each response, and in the mean, variance and skewness of its times."""
    n_up = np.sum(rows.r > 0)
    share_error = np.sqrt((n_up + 1) * (len(rows) - n_up + 1) / len(rows) ** 3)
    times = {r: rows.rt[rows.r == r] for r in (-1, 1)}
    observed = {
        r: (len(rt), rt.mean(), rt.var(ddof=1), skew(rt, bias=False))
        for r, rt in times.items()
        if len(rt) >= _FEWEST_FOR_MOMENTS and np.ptp(rt) > 0
    }

    def misfit(p: Values) -> Array:
        p = in_noise_units(p)
        expected = {r: pooled_moments(r, p["v0"] + p["k"] * rows.s, p["theta"], p["z"]) for r in (-1, 1)}
        errors = [(n_up / len(rows) - expected[1][0]) / share_error]
        for r, (n, mean, variance, skewness) in observed.items():
            # The last two standard errors are those of an exponential distribution, which is close in shape.
            errors += [
                (mean - p["t0"].item() - expected[r][1]) / np.sqrt(variance / n),
                np.log(variance / expected[r][2]) / np.sqrt(8 / n),
                (skewness - expected[r][3]) / np.sqrt(72 / n),
            ]
        return np.array(errors)

    return misfit


def time_errors(rows: Rows, p: Values) -> Array:
    """Each time less its expected value, in seconds."""
    p = in_noise_units(p)
    return rows.rt - p["t0"] - decision_moments(rows.r, p["v0"] + p["k"] * rows.s, p["theta"], p["z"])[1]
