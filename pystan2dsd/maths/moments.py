"""Exact moments of the decision time between constant bounds, with noise SD 1."""

from math import factorial

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.special import comb, zeta

from pystan2dsd.maths import Array
from pystan2dsd.maths.passage import log_choice

_POWERS = np.arange(12)
_SERIES = [
    factorial(n - 1) * 2**n * (-1) ** _POWERS * comb(n + _POWERS - 1, _POWERS)
    * zeta(2 * (n + _POWERS)) / np.pi ** (2 * (n + _POWERS))
    for n in (1, 2, 3)
]  # fmt: skip


def decision_moments(r: Array | float, drift: Array | float, theta: Array | float, z: Array | float) -> Array:
    """The probability of response r, then its decision time's mean, variance and third central moment."""
    r, drift, theta, z = np.broadcast_arrays(r, drift, theta, z)
    share = np.exp(log_choice(r * drift * theta, r * z / theta))
    # The time's Laplace transform is a ratio of two sinh's, so its cumulants are differences.
    return np.stack([share, *(_cumulants(drift, 2 * theta) - _cumulants(drift, theta + r * z))])


def _cumulants(drift: Array, length: Array) -> Array:
    """The first three, for the Laplace transform 1 / sinh(length·√(drift² + 2s)) less its pole."""
    small = np.abs(drift * length) < 0.5
    x = np.where(small, 1, np.abs(drift * length))
    coth, csch2 = x / np.tanh(x), (x / np.sinh(np.minimum(x, 300))) ** 2
    closed = [coth - 1, coth + csch2 - 2, 3 * coth + 3 * csch2 + 2 * coth * csch2 - 8]
    # Near zero drift those lose every digit.
    series = [polyval(np.where(small, drift * length, 0) ** 2, terms) for terms in _SERIES]
    return np.stack(
        [length ** (2 * n) * np.where(small, series[n - 1], closed[n - 1] / x ** (2 * n)) for n in (1, 2, 3)]
    )


def pooled_moments(r: float, drift: Array, theta: Array | float, z: Array | float) -> Array:
    """Over trials of several drifts: the share of response r, and its time's mean, variance and skewness."""
    share, mean, variance, third = decision_moments(r, np.atleast_1d(drift), theta, z)
    weight = (share + 1e-300) / (share + 1e-300).sum()
    apart = mean - weight @ mean
    spread = weight @ (variance + apart**2)
    skewness = weight @ (third + 3 * variance * apart + apart**3) / spread**1.5
    return np.array([share.mean(), weight @ mean, spread, skewness])
