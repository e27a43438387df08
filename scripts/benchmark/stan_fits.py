"""The hand-written Stan programs, under CmdStan's default sampler settings."""

from typing import Any

import numpy as np
import pandas as pd
import studies
from cmdstan_program import build, sample
from worker import Folders, Result


def build_2dsd(folders: Folders) -> None:
    build("static_2dsd", folders.work)


def build_ddm(folders: Folders) -> None:
    build("ddm", folders.work)


def fit_2dsd(folders: Folders) -> Result:
    return sample(
        folders.work / "static_2dsd", _stan_data(_rated_rows(folders)), folders.work, "location", chains=4
    )


def write_rated_rows(folders: Folders) -> None:
    """For a peer whose Python lacks our reader."""
    _rated_rows(folders).to_csv(folders.work / "rows.csv", index=False)


def fit_ddm(folders: Folders) -> Result:
    table = _scaled(studies.rouault(folders.data).table)[["participant", "stimulus", "response", "rt"]]
    data = _stan_data(table) | {"fastest": table.groupby("participant")["rt"].min().to_numpy()}
    # At 8 ms a gradient, four chains take too long. ESS and time both grow with their number.
    return sample(folders.work / "ddm", data, folders.work, "location", chains=2)


def _rated_rows(folders: Folders) -> pd.DataFrame:
    table = _scaled(studies.space_observer(folders.data).table).dropna().astype({"rating": int})
    return table.value_counts(sort=False).reset_index()


def _scaled(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(
        participant=pd.factorize(table["participant"])[0] + 1,
        stimulus=table["stimulus"] / np.sqrt(np.mean(table["stimulus"] ** 2)),
    )


def _stan_data(rows: pd.DataFrame) -> dict[str, Any]:
    columns = {name: rows[name].to_numpy() for name in rows}
    return {"N": len(rows), "J": rows["participant"].max(), **columns}
