"""Draws from the Laplace approximation itself: a quick look at a model, with no Stan and no guarantee."""

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.errors import InputError
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.laplace import Laplace
from pystan2dsd.sampling.settings import Settings


def approximate(design: Design, laplace: Laplace, settings: Settings) -> Draws:
    if design.spec.correlated or design.spec.prior_only:
        raise InputError("The approximate method offers neither correlations nor prior-only runs. Use NUTS.")
    if design.model.why_no_density:
        raise InputError(
            "The approximate method works on the exact density, which this model does not use. Use NUTS."
        )
    rng, n_draws = np.random.default_rng(settings.seed), settings.draws
    shift = (
        rng.standard_normal((n_draws, len(laplace.coefficient))) @ np.linalg.cholesky(laplace.covariance).T
    )
    spread = design.spread_floor + np.abs(
        rng.normal(laplace.spread_excess, laplace.spread_error, (n_draws, len(laplace.spread)))
    )
    deviation = np.empty((n_draws, *laplace.deviation.shape), dtype=np.float32)
    for draw in range(n_draws):
        deviation[draw] = laplace.place(
            shift[draw], spread[draw], rng.standard_normal(laplace.deviation.shape)
        )
    return Draws((laplace.coefficient + shift)[None], spread[None], deviation[None])  # type: ignore[arg-type]
