"""The true values behind simulated data."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from pystan2dsd.design import Design
from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.posterior import posterior
from pystan2dsd.maths import Array
from pystan2dsd.sampling.draws import Draws


@dataclass(frozen=True, eq=False)
class Population:
    """A design with true coefficients and spreads, from which participants can be drawn."""

    design: Design
    coefficient: Array
    spread: Array
    correlation: Array | None = None

    @classmethod
    def fitted(cls, fit: Fit) -> "Population":
        """At the posterior means."""
        draws = fit.draws
        correlation = None if draws.correlation is None else draws.correlation.mean(axis=(0, 1))
        return cls(
            fit.design, draws.coefficient.mean(axis=(0, 1)), draws.spread.mean(axis=(0, 1)), correlation
        )

    def draw_people(self, rng: np.random.Generator) -> Array:
        """Each participant's deviations."""
        raw = rng.standard_normal((len(self.design.participants), len(self.spread)))
        if self.correlation is not None:
            raw = raw @ np.linalg.cholesky(self.correlation).T
        return raw * self.spread

    def truth(self, deviation: Array) -> xr.Dataset:
        """The true values under a fit's own names and in its units, as a posterior of one draw."""
        correlation = None if self.correlation is None else self.correlation[None, None]
        one_draw = Draws(
            self.coefficient[None, None], self.spread[None, None], deviation[None, None], correlation
        )
        return posterior(self.design, one_draw)
