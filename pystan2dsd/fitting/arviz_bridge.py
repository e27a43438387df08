"""The one module that talks to ArviZ, whose interface differs between 0.23 and 1.x."""

import warnings
from typing import Any

import numpy as np
import xarray as xr
from arviz_stats import psense
from arviz_stats.base import array_stats

from pystan2dsd.maths import Array


def for_installed_arviz(tree: xr.DataTree) -> Any:
    with warnings.catch_warnings():
        # 0.23 announces its successor on import.
        warnings.simplefilter("ignore", FutureWarning)
        import arviz

    return arviz.from_datatree(tree) if arviz.__version__.startswith("0.") else tree


def prior_sensitivity(draws: Array, log_prior: Array) -> float:
    """How far the draws' distribution moves as the prior is raised to a power near 1. Both are (chain, draw)."""
    groups = {"posterior": draws, "log_prior": log_prior}
    tree = xr.DataTree.from_dict(
        {name: xr.Dataset({"x": (("chain", "draw"), own)}) for name, own in groups.items()}
    )
    with warnings.catch_warnings():
        # Weights this even have no tail to smooth, and it says so.
        warnings.simplefilter("ignore")
        return float(psense(tree, group="prior")["x"])


def diagnostics(draws: Array) -> dict[str, Array]:
    """For draws of the shape (chain, draw, quantity). A single chain is compared with its own other half."""
    halves = draws if len(draws) > 1 else np.stack(np.split(draws[0, draws.shape[1] % 2 :], 2))
    return {
        "r_hat": array_stats.rhat(halves, chain_axis=0, draw_axis=1),
        "ess_bulk": array_stats.ess(draws, chain_axis=0, draw_axis=1),
        "ess_tail": array_stats.ess(draws, chain_axis=0, draw_axis=1, method="tail", prob=(0.05, 0.95)),
    }
