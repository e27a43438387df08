"""A rough normal picture of the posterior, found in NumPy before sampling.

Stan samples in coordinates that make this picture a standard normal, and starts from draws of it, so warm-up
is short.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.sampling.peaks import Peak


@dataclass(frozen=True, eq=False)
class Guide:
    coefficient: Array
    covariance: Array
    """Of the coefficients, with the deviations integrated out."""
    spread: Array
    spread_excess: Array
    """Over its floor, which is usually 0."""
    spread_error: Array
    deviation: Array
    information: Array
    """Each person's, over their deviations: (J, Q, Q)."""
    pull: Array
    """The slope of each person's log-likelihood where their deviations are 0: (J, Q)."""
    pull_slope: Array
    """How that falls as the coefficients rise: (J, Q, K)."""
    peaks: tuple[Peak, ...] = ()
    """Of the people who have several. The rest of the picture is of their highest."""

    def place(self, shift: Array, spread: Array, raw: Array) -> Array:
        """Deviations from standard normal numbers, as in stan/functions/primitives/deviations.stan."""
        precision = self.information + np.diag(spread**-2.0)
        pull = (self.pull - self.pull_slope @ shift)[..., None]
        noise: Any = np.linalg.cholesky(precision) @ raw[..., None]
        return np.linalg.solve(precision, pull + noise)[..., 0]

    def corrected(self, coefficient: Array, spread: Array, raw: Array) -> "Guide":
        """With each person's picture moved and reshaped to fit a pilot run, where it is clearly off.

        The search finds a peak, and with response times that is often a narrow, local one.
        """
        n_draws, _, n_deviations = raw.shape
        shift, spread = coefficient.mean(axis=0) - self.coefficient, spread.mean(axis=0)
        population = np.diag(spread**-2.0)
        root = np.linalg.cholesky(self.information + population)

        # Sampling noise alone spreads the log variances and the means about this far from 0.
        offset, centred = raw.mean(axis=0), (raw - raw.mean(axis=0)).transpose(1, 0, 2)
        variance, axes = np.linalg.eigh(centred.mT @ centred / n_draws)
        noise = 3 * np.sqrt((n_deviations + 2) / n_draws)
        variance = np.where(
            np.abs(np.log(np.maximum(variance, 1e-12))) > noise, np.maximum(variance, 0.05), 1
        )
        mean = self.place(shift, spread, np.where(np.abs(offset) > 5 / np.sqrt(n_draws), offset, 0))

        precision = root @ (axes / variance[:, None]) @ axes.mT @ root.mT
        excess, axes = np.linalg.eigh((precision - population) * np.outer(spread, spread))
        information = (axes * np.maximum(excess, 0)[:, None]) @ axes.mT / np.outer(spread, spread)
        pull_slope = information @ np.linalg.solve(self.information + 1e-6 * population, self.pull_slope)
        pull = np.einsum("jab,jb->ja", information + population, mean) + pull_slope @ shift
        return replace(self, information=information, pull=pull, pull_slope=pull_slope)

    def stan_data(self) -> dict[str, Any]:
        variance = np.diag(self.covariance)
        following = np.linalg.solve(self.information + np.diag(self.spread**-2.0), self.pull_slope)
        slope = ((following @ self.covariance) ** 2).sum(axis=0).T / self.spread**4
        n_people, n_deviations, n_coefficients = self.pull_slope.shape
        return {
            "coefficient_centre": self.coefficient,
            "coefficient_root": np.linalg.cholesky(self.covariance / np.sqrt(np.outer(variance, variance))),
            "variance_floor": np.maximum(variance - slope @ self.spread**2, 1e-3 * variance),
            "variance_slope": slope,
            "spread_unit": self.spread_unit,
            "information": self.information.reshape(n_people, n_deviations**2),
            "pull": self.pull.T.ravel(),
            "pull_slope": self.pull_slope.transpose(1, 0, 2).reshape(n_people * n_deviations, n_coefficients),
        }

    @property
    def spread_unit(self) -> Array:
        return np.maximum(self.spread_excess, self.spread_error)
