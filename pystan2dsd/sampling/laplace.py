"""A Laplace approximation to the posterior, found in NumPy before sampling. docs/sampler.md derives its use.

Stan samples in coordinates that make it a standard normal, and starts from draws of it, so warm-up
is short.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.models.protocols import Settled
from pystan2dsd.sampling.item_laplace import ItemLaplace
from pystan2dsd.sampling.peaks import Peak


@dataclass(frozen=True, eq=False)
class Laplace:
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
    gradient: Array
    """The gradient of each person's log-likelihood where their deviations are 0: (J, Q)."""
    cross_information: Array
    """How that falls as the coefficients rise: (J, Q, K)."""
    peaks: tuple[Peak, ...] = ()
    """Of the people who have several. The rest is of their highest."""
    settled: Settled | None = None
    """What the model takes from the first search. Pilots leave it as it is."""
    items: ItemLaplace = field(default_factory=ItemLaplace.none)
    """The rest is given their effects, and its coefficients include what those share."""

    @property
    def deviation_covariance(self) -> Any:
        """Each person's, given the coefficients and the spreads."""
        return np.linalg.inv(self.information + np.diag(self.spread**-2.0))

    def place(self, shift: Array, spread: Array, raw: Array, correlation: Array | None = None) -> Array:
        """Deviations from standard normal numbers, as in stan/functions/primitives.stan."""
        independent = np.eye(len(spread)) if correlation is None else np.linalg.inv(correlation)
        precision = self.information + independent / np.outer(spread, spread)
        gradient = (self.gradient - self.cross_information @ shift)[..., None]
        noise: Any = np.linalg.cholesky(precision) @ raw[..., None]
        return np.linalg.solve(precision, gradient + noise)[..., 0]

    def distance(self, coefficient: Array) -> float:
        """Of the coefficient that lies furthest from the centre, in its SDs."""
        return float(np.max(np.abs(coefficient - self.coefficient) / np.sqrt(np.diag(self.covariance))))

    def centred_on(self, coefficient: Array) -> "Laplace":
        """Each person's approximation stays as it is, given the coefficients."""
        gradient = self.gradient - self.cross_information @ (coefficient - self.coefficient)
        return replace(self, coefficient=coefficient, gradient=gradient)

    def recentred(self, spread: Array, raw: Array) -> "Laplace":
        """Less the offset from a pilot run that everyone shares. It is too small to see in any one person."""
        offset, root = (
            raw.mean(axis=(0, 1)),
            np.linalg.cholesky(self.information + np.diag(spread.mean(axis=0) ** -2.0)),
        )
        clear = np.abs(offset) > 3 / np.sqrt(raw[..., 0].size)
        return replace(self, gradient=self.gradient + root @ (offset * clear))

    def corrected(self, design: Design, coefficient: Array, spread: Array, raw: Array) -> "Laplace":
        """With each person's approximation moved and reshaped to fit a pilot run, where it is clearly off.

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
        # Where a coefficient does what a deviation does, their information is one. The rest moves the mean as before.
        same = _same_as_deviations(design)
        following = np.linalg.solve(
            self.information + population, self.cross_information - self.information @ same
        )
        cross_information = information @ same + (information + population) @ following
        gradient = np.einsum("jab,jb->ja", information + population, mean) + cross_information @ shift
        return replace(self, information=information, gradient=gradient, cross_information=cross_information)

    def stan_data(self) -> dict[str, Any]:
        variance = np.diag(self.covariance)
        following = np.linalg.solve(self.information + np.diag(self.spread**-2.0), self.cross_information)
        slope = ((following @ self.covariance) ** 2).sum(axis=0).T / self.spread**4
        n_people, n_deviations, n_coefficients = self.cross_information.shape
        return {
            "coefficient_centre": self.coefficient,
            "coefficient_root": np.linalg.cholesky(self.covariance / np.sqrt(np.outer(variance, variance))),
            "variance_floor": np.maximum(variance - slope @ self.spread**2, 1e-3 * variance),
            "variance_slope": slope,
            "spread_unit": self.spread_unit,
            "information": self.information.reshape(n_people, n_deviations**2),
            "gradient": self.gradient.T.ravel(),
            "cross_information": self.cross_information.transpose(1, 0, 2).reshape(
                n_people * n_deviations, n_coefficients
            ),
        }

    @property
    def spread_unit(self) -> Array:
        return np.maximum(self.spread_excess, self.spread_error) / self.leeway

    @property
    def leeway(self) -> float:
        """How much stiffer than the deviations the population's few parameters may be, without shortening the step."""
        n_population = len(self.coefficient) + len(self.spread)
        return float(np.clip(np.sqrt(self.deviation.size / n_population) / 2, 1, 2.5))

    def with_quicker_population(self, metric: Array) -> Array:
        n_population = len(self.coefficient) + len(self.spread)
        return np.concatenate([self.leeway * metric[:n_population], metric[n_population:]])


def _same_as_deviations(design: Design) -> Array:
    """For each person, the deviations that come nearest to doing what each coefficient does: (J, Q, K)."""
    products = [x[:, design.varying].T @ x for x in np.split(design.x, design.first_pattern[1:])]
    products = np.array(products) * (design.incidence[design.varying] @ design.incidence.T)
    return np.linalg.pinv(products[:, :, design.varying], hermitian=True) @ products
