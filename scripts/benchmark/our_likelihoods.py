"""The time of a value and gradient from our whole diffusion program, priors and CmdStan's output included."""

from dataclasses import replace
from typing import Any

import cases
import cmdstanpy
import numpy as np
import pandas as pd
import volterra
from cmdstan_program import seconds_per_gradient
from worker import Folders, Result

import pystan2dsd as p2
from pystan2dsd.sampling.build import executable
from pystan2dsd.sampling.search import find_laplace
from pystan2dsd.sampling.stan_data import stan_data


def time_collapse(folders: Folders) -> Result:
    table = cases.collapse_trials()
    # The tests hold Stan's values to NumPy's, which come one for each trial.
    errors = volterra.errors(p2.log_likelihood(table, "ddm", bound="exponential", **cases.COLLAPSE))
    return _time(folders, table, 30_000, bound="exponential") | errors


def time_one_drift(folders: Folders) -> Result:
    table = cases.collapse_trials()
    # A nudge keeps equal times from being counted as one row.
    table = table.assign(
        rt=table["rt"] + 1e-9 * table.index, response=table["response"] * np.sign(table["stimulus"])
    )
    return _time(folders, table.assign(stimulus=1.0), 30_000, bound="exponential")


def time_variability(folders: Folders) -> Result:
    table = cases.variability_trials()
    total = p2.log_likelihood(table, "ddm", **cases.VARIABILITY).sum()
    rated = table.assign(rating=1 + table.index % 4)
    return _time(folders, rated, 1_000, "dynamic-2dsd", free=["sv", "sz", "st0"]) | {"log_likelihood": total}


def _time(folders: Folders, table: pd.DataFrame, repeats: int, model: str = "ddm", **options: Any) -> Result:
    trials = p2.read_trials(cases.collapse_trials(), deadline="none")
    trials = replace(trials, table=table, reading=replace(trials.reading, n_ratings=4))
    design = p2.build(trials, model, sensitivity="linear", **options)
    cmdstanpy.write_stan_json(folders.work / "trials.json", stan_data(design, find_laplace(design)))
    seconds = seconds_per_gradient(executable(design.model), folders.work, [0.0] * len(design.terms), repeats)
    return {"version": p2.__version__, "gradient": True, "seconds_per_trial": seconds / len(design.rows)}
