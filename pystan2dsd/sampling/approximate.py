"""Draws from the guide itself: a quick look at a model, with no Stan and no guarantee."""

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.errors import InputError
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.guide import Guide
from pystan2dsd.sampling.settings import Settings


def approximate(design: Design, guide: Guide, settings: Settings) -> Draws:
    if design.spec.correlated or design.spec.prior_only:
        raise InputError("The approximate method offers neither correlations nor prior-only runs. Use NUTS.")
    if design.model.not_comparable():
        raise InputError(
            "The approximate method works on the exact density, which this model does not use. Use NUTS."
        )
    rng, n_draws = np.random.default_rng(settings.seed), settings.draws
    shift = rng.standard_normal((n_draws, len(guide.coefficient))) @ np.linalg.cholesky(guide.covariance).T
    spread = design.spread_floor + np.abs(
        rng.normal(guide.spread_excess, guide.spread_error, (n_draws, len(guide.spread)))
    )
    deviation = np.empty((n_draws, *guide.deviation.shape), dtype=np.float32)
    for draw in range(n_draws):
        deviation[draw] = guide.place(shift[draw], spread[draw], rng.standard_normal(guide.deviation.shape))
    return Draws((guide.coefficient + shift)[None], spread[None], deviation[None])  # type: ignore[arg-type]
