"""Our fits of the peers' own models, to the same trials."""

from pathlib import Path

import studies
from worker import Folders, Result

import pystan2dsd as p2
from pystan2dsd.design import Design
from pystan2dsd.fitting import fit_design
from pystan2dsd.sampling.build import compiled
from pystan2dsd.sampling.compose import Program
from pystan2dsd.sampling.settings import Settings

_AS_THE_PEERS = {"sensitivity": "linear", "adjust": "none", "careless": "keep"}
_NO_LAPSES = {"slip": 0, "contaminant": 0}


def two_stage(data: Path) -> Design:
    return p2.build(studies.space_observer(data), "2dsd", fixed=_NO_LAPSES, **_AS_THE_PEERS)


def meta_d(data: Path) -> Design:
    return p2.build(studies.space_observer(data), "meta-d", fixed=_NO_LAPSES, **_AS_THE_PEERS)


def rouault(data: Path) -> Design:
    return p2.build(studies.rouault(data), "ddm", fixed={"contaminant": 0}, **_AS_THE_PEERS)


def cavanagh(data: Path) -> Design:
    return p2.build(studies.cavanagh(data), "ddm", formulas=["k ~ stim + (1 | participant)"], **_AS_THE_PEERS)


DESIGNS = {each.__name__: each for each in (two_stage, meta_d, rouault, cavanagh)}


def prepare(folders: Folders) -> None:
    for program in ("static", "diffusion"):
        compiled(Program.shared(program))


def fit(folders: Folders, design: str) -> Result:
    settings = Settings.take_from({"draws": 1000, "seed": 1, "cores": 1, "progress": False})
    fitted = fit_design(DESIGNS[design](folders.data), settings)
    return {
        "version": p2.__version__,
        "chains": fitted.settings.chains,
        "smallest_ess": float(fitted.convergence.smallest_ess),
        "largest_rhat": float(fitted.convergence.largest_rhat),
        "divergences": int(fitted.convergence.divergences),
    }
