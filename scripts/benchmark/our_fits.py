"""Our default fits, on the same trials as the peers'."""

from importlib.metadata import version
from typing import Any

import studies
from worker import Folders, Result

import pystan2dsd as p2
from pystan2dsd.data import Trials
from pystan2dsd.sampling import build


def prepare(folders: Folders) -> None:
    for program in ("static", "diffusion"):
        build.executable(program)


def fit_2dsd(folders: Folders) -> Result:
    return _fit(studies.space_observer(folders.data), "2dsd")


def fit_ddm(folders: Folders) -> Result:
    return _fit(studies.rouault(folders.data), "ddm")


def fit_cavanagh(folders: Folders) -> Result:
    return _fit(studies.cavanagh(folders.data), "ddm", formulas=["k ~ stim"])


def _fit(trials: Trials, model: str, **options: Any) -> Result:
    fit = p2.fit(trials, model, seed=1, cores=1, **options)
    return {
        "version": version("pystan2dsd"),
        "chains": fit.idata.posterior.sizes["chain"],
        "smallest_ess": float(fit.convergence.smallest_ess),
        "largest_rhat": float(fit.convergence.largest_rhat),
        "divergences": int(fit.convergence.divergences),
    }
