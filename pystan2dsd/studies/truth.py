"""The true values behind simulated data."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from scipy.optimize import least_squares

from pystan2dsd.design import Design
from pystan2dsd.design.simulation import simulate
from pystan2dsd.errors import InputError
from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.posterior import median_participant, posterior
from pystan2dsd.maths import Array
from pystan2dsd.observations import CRITERIA
from pystan2dsd.sampling.draws import Draws


@dataclass(frozen=True, eq=False)
class Truth:
    """A design with true coefficients and spreads, from which participants can be drawn."""

    design: Design
    coefficient: Array
    spread: Array
    correlation: Array | None = None
    item_spread: Array | None = None

    @classmethod
    def fitted(cls, fit: Fit) -> "Truth":
        """At the posterior means."""
        draws = fit.draws
        correlation = None if draws.correlation is None else draws.correlation.mean(axis=(0, 1))
        # A spread with a floor only keeps criteria from being pooled. It does not say how people differ.
        spread = draws.spread.mean(axis=(0, 1)) * (fit.design.spread_floor == 0)
        item_spread = None if draws.item_spread is None else draws.item_spread.mean(axis=(0, 1))
        return cls(fit.design, draws.coefficient.mean(axis=(0, 1)), spread, correlation, item_spread)

    def draw_people(self, rng: np.random.Generator) -> Array:
        """Each participant's deviations."""
        raw = rng.standard_normal((len(self.design.participants), len(self.spread)))
        if self.correlation is not None:
            raw = raw @ np.linalg.cholesky(self.correlation).T
        return raw * self.spread

    def draw_items(self, rng: np.random.Generator) -> Array | None:
        return None if self.item_spread is None else rng.normal(0, self.item_spread[self.design.items.group])

    def as_draw(self, deviation: Array, item: Array | None = None) -> Draws:
        given = {
            name: getattr(self, name) for name in ("coefficient", "spread", "correlation", "item_spread")
        }
        given |= {"deviation": deviation, "item": item}
        return Draws(**{name: own[None, None] for name, own in given.items() if own is not None})

    def values(self, deviation: Array, item: Array | None = None) -> xr.Dataset:
        """The true values under a fit's own names and in its units, as a posterior of one draw."""
        return posterior(self.design, self.as_draw(deviation, item))


def model_fingerprint(design: Design) -> list[Any]:
    """It changes with an edit to a model, wherever that model's code lies."""
    if design.trials.tasks:
        return list(map(model_fingerprint, design.parts))
    centre, nobody = (
        design.prior_mean + design.prior_sd / 7,
        np.zeros((len(design.participants), len(design.varying))),
    )
    simulated = simulate(design, np.r_[centre, np.zeros(len(design.items))], nobody, np.random.default_rng(0))
    numbers = [design.log_likelihood(design.linear(centre, nobody)), *simulated.values()]
    return [
        design.model.stan,
        repr([*design.model.parameters, *design.model.learning]),
        [f"{np.nansum(each):.9g}" for each in numbers],
    ]


def without_criteria(truth: xr.Dataset) -> xr.Dataset:
    """Where a slider is cut into quantiles, the bins set the criteria, and these have no true value."""
    return truth.drop_vars(
        [
            name
            for name in truth.data_vars
            if re.fullmatch(f"{CRITERIA.name}(_group|_coef|_slope|(_common|_slope)?_sd)?", str(name))
        ]
    )


def intercepts_for(design: Design, values: dict[str, Any]) -> Array:
    """The coefficients at which the median participant has these values.

    Some parameters are sampled relative to others, which only the model knows, so they are solved for.
    """
    wanted = {name: np.array(values[name]) for name in design.hierarchy.parameters if name in values}
    x = np.array([term.source is None for term in design.terms], dtype=float)
    solved = np.array([term.source is None and term.parameter in wanted for term in design.terms])
    coefficient = design.prior_mean * x

    def misses(guess: Array) -> Array:
        coefficient[solved] = guess
        found = median_participant(design, coefficient, x)
        return np.concatenate([np.ravel(_miss(design, name, found[name], wanted[name])) for name in wanted])

    best = least_squares(misses, coefficient[solved], xtol=1e-14, ftol=1e-14, gtol=1e-14)
    if np.abs(misses(best.x)).max() > 1e-5:
        raise InputError(f"{design.model.name} cannot have these values together: {values}.")
    return coefficient


def _miss(design: Design, name: str, found: Array, wanted: Array) -> Array:
    if design.hierarchy.parameters[name].link not in ("log", "logit"):
        return found - wanted
    if np.any(wanted <= 0):
        raise InputError(f"{name} must be positive in a population, not {wanted}.")
    return np.log(found / wanted)
