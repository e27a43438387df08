"""Our fits of the peers' own models, to the same trials."""

from typing import Any

import studies
from worker import Folders, Result

import pystan2dsd as p2
from pystan2dsd.data import Trials
from pystan2dsd.models import PROGRAMS
from pystan2dsd.sampling.build import compiled
from pystan2dsd.sampling.compose import Program

_AS_THE_PEERS = {
    "sensitivity": "linear",
    "adjust": "none",
    "careless": "keep",
    "draws": 1000,
    "adapt_delta": 0.9,
    "warmup": 200,
}


def prepare(folders: Folders) -> None:
    for program in PROGRAMS:
        compiled(Program.shared(program))


def fit_2dsd(folders: Folders) -> Result:
    return _fit(studies.space_observer(folders.data), "2dsd", fixed={"slip": 0, "contaminant": 0})


def fit_ddm(folders: Folders) -> Result:
    return _fit(studies.rouault(folders.data), "ddm")


def fit_cavanagh(folders: Folders) -> Result:
    return _fit(studies.cavanagh(folders.data), "ddm", formulas=["k ~ stim + (1 | participant)"])


def _fit(trials: Trials, model: str, **options: Any) -> Result:
    fit = p2.fit(trials, model, seed=1, cores=1, progress=False, **_AS_THE_PEERS | options)
    return {
        "version": p2.__version__,
        "chains": fit.settings.chains,
        "smallest_ess": float(fit.convergence.smallest_ess),
        "largest_rhat": float(fit.convergence.largest_rhat),
        "divergences": int(fit.convergence.divergences),
    }
