"""The hand-written Stan programs, under CmdStan's default sampler settings."""

from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np
import pandas as pd
import studies
from arviz_stats.base import array_stats
from cmdstan_program import build, select_cmdstan
from worker import Folders, Result


def build_2dsd(folders: Folders) -> None:
    build("static_2dsd", folders.work)


def build_ddm(folders: Folders) -> None:
    build("ddm", folders.work)


def fit_2dsd(folders: Folders) -> Result:
    table = _scaled(studies.space_observer(folders.data).table).dropna().astype({"rating": int})
    rows = table.value_counts(sort=False).reset_index()
    return _sample(folders.work / "static_2dsd", _stan_data(rows), chains=4)


def fit_ddm(folders: Folders) -> Result:
    table = _scaled(studies.rouault(folders.data).table)[["participant", "stimulus", "response", "rt"]]
    data = _stan_data(table) | {"fastest": table.groupby("participant")["rt"].min().to_numpy()}
    # At 8 ms a gradient, four chains take too long. ESS and time both grow with their number.
    return _sample(folders.work / "ddm", data, chains=2)


def _scaled(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(
        participant=pd.factorize(table["participant"])[0] + 1,
        stimulus=table["stimulus"] / np.sqrt(np.mean(table["stimulus"] ** 2)),
    )


def _stan_data(rows: pd.DataFrame) -> dict[str, Any]:
    columns = {name: rows[name].to_numpy() for name in rows}
    return {"N": len(rows), "J": rows["participant"].max(), **columns}


def _sample(program: Path, data: dict[str, Any], chains: int) -> Result:
    version = select_cmdstan()
    fit = cmdstanpy.CmdStanModel(exe_file=program).sample(
        data, chains=chains, parallel_chains=1, seed=1, output_dir=program.parent, show_progress=False
    )
    population = [name.startswith(("location", "spread")) for name in fit.column_names]
    draws = fit.draws()[:, :, population]
    return {
        "version": version,
        "rows": data["N"],
        "chains": chains,
        "smallest_ess": float(array_stats.ess(draws, chain_axis=1, draw_axis=0, method="bulk").min()),
        "largest_rhat": float(array_stats.rhat(draws, chain_axis=1, draw_axis=0).max()),
        "divergences": int(fit.divergences.sum()),
    }
