"""Running a compiled program at chosen points, and holding it to the NumPy likelihood."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cmdstanpy import write_stan_json

from pystan2dsd.design import Design
from pystan2dsd.errors import StanError
from pystan2dsd.maths import Array
from pystan2dsd.models.protocols import HasTrialParameters
from pystan2dsd.sampling.stan_data import non_centred_point, stan_data

_UNRESOLVED = np.log(1e-9)
"""Rows less likely than this are left out. Sound code may floor their probability, or lose its digits."""
_TOLERANCE = 1e-6
"""For each trial, in nats."""


def log_density_and_gradient(program: Path, data: dict[str, Any], points: Any) -> tuple[Array, Array]:
    """At each of these unconstrained points."""
    arguments = ["log_prob", "unconstrained_params=point.json"]
    table = _run(program, arguments, data, {"params_r": np.atleast_2d(points)}).to_numpy()
    return table[:, 0], table[:, 1:]


def variables_at(program: Path, data: dict[str, Any], point: dict[str, Any]) -> pd.Series:
    """Everything that the program would write for a draw at these values of its parameters."""
    once = "sample algorithm=fixed_param num_samples=1 num_warmup=0 adapt engaged=0 init=point.json"
    return _run(program, once.split(), data, point).iloc[0]


def disagreement(program: Path, design: Design, coefficient: Array, deviation: Array) -> str:
    """How the Stan and NumPy log-likelihoods differ at this point. It is empty if they agree."""
    model, rows, point = design.model, design.rows, non_centred_point(design, coefficient, deviation)
    linear, count = design.linear(coefficient, deviation), design.count
    settled = design.settled_at(coefficient, deviation)
    with np.errstate(all="ignore"):
        if isinstance(model, HasTrialParameters) and model.why_no_density:
            point["trial_raw"] = raw = np.random.default_rng(0).uniform(-1, 1, design.n_trial_parameters)
            ours = model.log_target(rows, design.row_values(linear, rows, design.pattern), raw, settled)
        else:
            by_row = design.log_likelihood(linear)
            unresolved = by_row < min(_UNRESOLVED, np.median(by_row))
            count = count * ~unresolved
            ours = float(count @ np.where(unresolved, 0, by_row))
    stan = variables_at(program, stan_data(design, count=count, settled=settled), point)["log_likelihood"]
    if abs(ours - stan) <= _TOLERANCE * count.sum() + 1e-9 * abs(stan):
        return ""
    return (
        f"The two likelihoods of {model.name} differ. For the same {count.sum():,.0f} trials and parameters, the "
        f"log-likelihood is {stan:,.4f} in Stan and {ours:,.4f} in NumPy. Stan would sample one model, and another "
        "would be scored and simulated. Make `stan` and `log_likelihood` the same, constant terms included."
    )


def _run(program: Path, arguments: list[str], data: dict[str, Any], point: dict[str, Any]) -> pd.DataFrame:
    with tempfile.TemporaryDirectory(prefix="pystan2dsd-") as scratch:
        for name, content in (("data.json", data), ("point.json", point)):
            write_stan_json(str(Path(scratch) / name), content)
        command = [
            str(program),
            *arguments,
            "data",
            "file=data.json",
            "output",
            "file=out.csv",
            "sig_figs=17",
        ]
        result = subprocess.run(command, cwd=scratch, capture_output=True, text=True, errors="replace")
        if result.returncode:
            reason = " ".join(
                (result.stdout.partition("Rejecting initial value:")[2] + result.stderr).split()
            )
            raise StanError(f"Stan could not evaluate the model. {reason[:600]}")
        return pd.read_csv(Path(scratch) / "out.csv", comment="#")
