"""The one factor of the exponential bound's density that has no closed form.

Measured in units of the shrinking bound, a driftless path lives between −1 and 1 and runs on the clock
∫dt/bound². Its density is then the constant bound's, times known factors, times

    C = E[exp(½ ∫ omega² X² dt)]   over the paths that end there.

C depends only on the steepness omega·theta², the clock and the relative start. So it is solved once for
all participants, by scripts/solve_collapse.py, and stored as a Chebyshev series in those three.
"""

import json
from functools import cache

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from pystan2dsd.maths import Array
from pystan2dsd.paths import STAN

STEEPEST = 40.0
"""The series covers steepness up to here. There a bound has all but closed before a decision could be made."""
SERIES_FILE = STAN / "collapse_series.json"


@cache
def series() -> Array:
    """Coefficients over (steepness, start, clock)."""
    return np.array(json.loads(SERIES_FILE.read_text())["collapse_series"])


def steepness_axis(steepness: Array) -> Array:
    return 2 * np.log1p(np.minimum(steepness, STEEPEST)) / np.log1p(STEEPEST) - 1


def clock_axis(clock: Array) -> Array:
    return 2 * np.sqrt(clock / (clock + 1)) - 1


def largest_log_correction(steepness: Array, clock: Array) -> Array:
    """ln C for a path that hugs the bound. The series gives the share of this that real paths reach."""
    return steepness**2 * clock / (2 + 4 * steepness * clock)


def log_correction(steepness: Array, clock: Array, start: Array) -> Array:
    """ln C, for a start in (−1, 1) that is positive toward the bound reached."""
    n_steepness, n_start, n_clock = series().shape
    # Contract the two axes that are constant within a participant before the one that varies by trial.
    by_start = np.tensordot(chebvander(steepness_axis(steepness), n_steepness - 1), series(), axes=1)
    by_clock = np.einsum("...j,...jk->...k", chebvander(start, n_start - 1), by_start)
    share = np.einsum("...k,...k->...", chebvander(clock_axis(clock), n_clock - 1), by_clock)
    return largest_log_correction(steepness, clock) * share
