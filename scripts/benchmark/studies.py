"""The trials that a baseline and our fit share."""

from pathlib import Path

import pandas as pd

from pystan2dsd.data import read_trials
from pystan2dsd.data.trials import Trials


def space_observer(data: Path) -> Trials:
    table = _first(pd.read_csv(data / "space_observer.csv"), "participant", 200)
    # Read again as levels, so that the criteria are pooled between people, as the peers have them.
    return read_trials(
        read_trials(table, bins=4, binning="quantile").table.rename(columns={"rating": "confidence"})
    )


def rouault(data: Path) -> Trials:
    table = _first(pd.read_csv(data / "rouault_2018_expt1.csv"), "Subj_idx", 30)
    return read_trials(
        table[table["RT_dec"].between(0.25, 4, inclusive="neither")], strength="DotDiff", deadline="none"
    )


def cavanagh(data: Path) -> Trials:
    # `conf` is conflict, not confidence.
    return read_trials(pd.read_csv(data / "cavanagh_2011.csv")[["subj_idx", "stim", "rt", "response"]])


def _first(table: pd.DataFrame, column: str, count: int) -> pd.DataFrame:
    return table[table[column].isin(table[column].unique()[:count])]
