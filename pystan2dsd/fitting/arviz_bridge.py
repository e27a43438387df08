"""The one module that talks to ArviZ, whose interface differs between 0.23 and 1.x."""

import warnings
from typing import Any

import numpy as np
import xarray as xr
from arviz_stats.base import array_stats
from scipy.special import log_softmax

from pystan2dsd.maths import Array

_FEWEST_DRAWS = 30
"""To fit a Pareto tail to."""


def for_installed_arviz(tree: xr.DataTree) -> Any:
    with warnings.catch_warnings():
        # 0.23 announces its successor on import.
        warnings.simplefilter("ignore", FutureWarning)
        import arviz

    return arviz.from_datatree(tree) if arviz.__version__.startswith("0.") else tree


def diagnostics(draws: Array) -> dict[str, Array]:
    """For draws of the shape (chain, draw, quantity). A single chain is compared with its own other half."""
    halves = draws if len(draws) > 1 else np.stack(np.split(draws[0, draws.shape[1] % 2 :], 2))
    return {
        "r_hat": array_stats.rhat(halves, chain_axis=0, draw_axis=1),
        "ess_bulk": array_stats.ess(draws, chain_axis=0, draw_axis=1),
        "ess_tail": array_stats.ess(draws, chain_axis=0, draw_axis=1, method="tail", prob=(0.05, 0.95)),
    }


def smoothed_log_weights(log_likelihood: Array) -> tuple[Array, Array]:
    """Normalised PSIS weights for leaving out each row of (rows, draws), and each row's Pareto k."""
    log_weights, pareto_k = log_softmax(-log_likelihood, axis=1), np.zeros(len(log_likelihood))
    # Equal largest weights leave no tail to fit. Vastly unequal ones underflow, and would get a harmless k.
    largest_apart = np.ptp(np.partition(log_likelihood, 4, axis=1)[:, :5], axis=1)
    hopeless = (largest_apart > 20) | (log_likelihood.shape[1] < _FEWEST_DRAWS)
    pareto_k[hopeless] = np.inf
    has_tail = (largest_apart > 1e-12) & ~hopeless
    if has_tail.any():
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            smoothed, pareto_k[has_tail] = array_stats.psislw(log_likelihood[has_tail], axis=-1)
        log_weights[has_tail] = np.where(
            np.isnan(smoothed).any(axis=1)[:, None], log_weights[has_tail], smoothed
        )
    return log_weights, pareto_k
