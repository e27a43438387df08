"""Stan's seven-parameter `wiener_lpdf`: the time of a value and its gradient."""

import cmdstanpy
import pandas as pd
from cases import VARIABILITY, variability_trials
from cmdstan_program import build, seconds_per_gradient, select_cmdstan
from worker import Folders, Result

REPEATS = 20


def prepare(folders: Folders) -> None:
    build("wiener", folders.work)


def time_gradient(folders: Folders) -> Result:
    table = variability_trials().drop(columns="participant")
    cmdstanpy.write_stan_json(folders.work / "trials.json", {"N": len(table), **table.to_dict("list")})
    point = [VARIABILITY[name] for name in ("k", "theta", "z", "t0", "sv", "sz", "st0")]
    seconds = seconds_per_gradient(folders.work / "wiener", folders.work, point, REPEATS)
    return {
        "version": select_cmdstan(),
        "gradient": True,
        "seconds_per_trial": seconds / len(table),
        "log_likelihood": float(pd.read_csv(folders.work / "values.csv", comment="#")["lp__"].iloc[0]),
    }
