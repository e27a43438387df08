"""Draws from the Laplace approximation itself: a quick look at a model, with no Stan and no guarantee."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from pystan2dsd.design import Design
from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.laplace import Laplace
from pystan2dsd.sampling.settings import Settings

_GRID = np.tanh(np.linspace(-3.5, 3.5, 57))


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
    correlation = _correlations(design, laplace, n_draws, rng) if design.hierarchy.blocks else None
    deviation = np.empty((n_draws, *laplace.deviation.shape), dtype=np.float32)
    for draw in range(n_draws):
        raw, own = (
            rng.standard_normal(laplace.deviation.shape),
            None if correlation is None else correlation[0, draw],
        )
        deviation[draw] = laplace.place(shift[draw], spread[draw], raw, own)
    draws = Draws((laplace.coefficient + shift)[None], spread[None], deviation[None], correlation)  # type: ignore[arg-type]
    if not len(items := design.items):
        return draws
    spread = np.abs(
        rng.normal(laplace.items.spread, laplace.items.spread_error, (1, n_draws, len(items.groupings)))
    )
    effect = np.array(
        [[laplace.items.place(items, own, rng.standard_normal(len(items))) for own in spread[0]]]
    )
    coefficient = draws.coefficient - items.in_common(effect)
    return replace(draws, coefficient=coefficient, item=effect.astype(np.float32), item_spread=spread)


def _correlations(design: Design, laplace: Laplace, n_draws: int, rng: np.random.Generator) -> Array:
    """Each block's partial correlations are drawn from a grid, one by one, with the others at their means."""
    found = np.tile(np.eye(len(laplace.spread)), (1, n_draws, 1, 1))
    covariance = laplace.deviation_covariance
    for block in design.hierarchy.blocks:
        # Each person's likelihood of these deviations in their SDs, with their other deviations integrated out.
        sd, size = laplace.spread[block], len(block)
        precision = np.linalg.inv(covariance[:, np.c_[block], block] / np.outer(sd, sd))
        gradient = precision @ ((covariance @ laplace.gradient[..., None])[:, block] / sd[:, None])
        mean, drawn = np.zeros((size, size)), np.zeros((n_draws, size, size))
        for i, j in [*zip(*np.tril_indices(size, -1), strict=True)] * min(size - 1, 2):
            partial = np.tile(mean, (len(_GRID), 1, 1))
            partial[:, i, j] = _GRID
            population = _from_partial(partial)[:, None]
            both = precision - np.eye(size) + np.linalg.inv(population)
            each = (gradient.mT @ np.linalg.solve(both, gradient))[..., 0, 0] - np.linalg.slogdet(
                population @ both
            )[1]
            # The LKJ prior, times the spacing of the grid.
            prior = (design.hierarchy.lkj_shape + (size - 2 - j) / 2) * np.log1p(-(_GRID**2))
            weights = softmax(each.sum(axis=1) / 2 + prior)
            mean[i, j] = weights @ _GRID
            drawn[:, i, j] = np.interp(rng.random(n_draws), weights.cumsum() - weights / 2, _GRID)
        found[:, :, np.c_[block], block] = _from_partial(drawn)
    return found


def _from_partial(partial: Array) -> Array:
    """Correlation matrices from canonical partial correlations, which stand below the diagonal."""
    left = np.cumprod(np.sqrt(1 - partial**2), axis=-1) / np.sqrt(1 - partial**2)
    root = (partial + np.eye(partial.shape[-1])) * left
    return root @ root.mT
