"""Stan's seven-parameter `wiener_lpdf`: the time of a value and its gradient."""

import resource
import subprocess

import cmdstanpy
import pandas as pd
from cases import VARIABILITY, variability_trials
from cmdstan_program import build, select_cmdstan
from worker import Folders, Result

REPEATS = 20


def prepare(folders: Folders) -> None:
    build("wiener", folders.work)


def time_gradient(folders: Folders) -> Result:
    table = variability_trials().drop(columns="participant")
    cmdstanpy.write_stan_json(folders.work / "trials.json", {"N": len(table), **table.to_dict("list")})
    # The difference leaves out starting the program and reading the data.
    seconds = _evaluate(folders, 1 + REPEATS) - _evaluate(folders, 1)
    return {
        "version": select_cmdstan(),
        "gradient": True,
        "seconds_per_trial": seconds / REPEATS / len(table),
        "log_likelihood": float(pd.read_csv(folders.work / "values.csv", comment="#")["lp__"].iloc[0]),
    }


def _evaluate(folders: Folders, count: int) -> float:
    point = [VARIABILITY[name] for name in ("k", "theta", "z", "t0", "sv", "sz", "st0")]
    cmdstanpy.write_stan_json(folders.work / "points.json", {"params_r": [point] * count})
    arguments = "log_prob unconstrained_params=points.json data file=trials.json output file=values.csv"
    start = _children_seconds()
    subprocess.run(
        [folders.work / "wiener", *arguments.split()], cwd=folders.work, check=True, stdout=subprocess.DEVNULL
    )
    return _children_seconds() - start


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
