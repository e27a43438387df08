"""One likelihood of an exponential bound in PyDDM, at its default grid. It has no gradient."""

import timeit
from time import process_time

import numpy as np
import pandas as pd
import paranoid.settings
import pyddm
import volterra
from cases import COLLAPSE, collapse_trials
from worker import Folders, Result


class TrialDrift(pyddm.Drift):
    name = "k × stimulus"
    required_parameters = ["k"]  # noqa: RUF012
    required_conditions = ["stimulus"]  # noqa: RUF012

    def get_drift(self, conditions: dict[str, float], **_: object) -> float:
        return self.k * conditions["stimulus"]


def time_likelihood(folders: Folders) -> Result:
    # PyDDM turns these run-time checks off while it fits.
    paranoid.settings.Settings.set(enabled=False)
    table, model = decisions(), build_model()
    sample = pyddm.Sample.from_pandas_dataframe(table, rt_column_name="time", choice_column_name="upper")
    loss = pyddm.LossLikelihood(sample, required_conditions=["stimulus"], dt=model.dt, T_dur=model.T_dur)
    seconds = np.median(timeit.repeat(lambda: loss.loss(model), timer=process_time, number=1, repeat=5))
    return {
        "version": pyddm.__version__,
        "gradient": False,
        "seconds_per_trial": seconds / len(table),
        "log_likelihood": -float(loss.loss(model)),
        **volterra.errors(log_densities(model, table)),
    }


def decisions() -> pd.DataFrame:
    """Decision times, which spare PyDDM the work of shifting each solution by t0."""
    table = collapse_trials()
    return table[["stimulus"]].assign(time=table["rt"] - COLLAPSE["t0"], upper=1 * (table["response"] > 0))


def build_model(**grid: float) -> pyddm.Model:
    return pyddm.Model(
        drift=TrialDrift(k=COLLAPSE["k"]),
        bound=pyddm.BoundCollapsingExponential(B=COLLAPSE["theta"], tau=COLLAPSE["omega"]),
        IC=pyddm.ICPoint(x0=COLLAPSE["z"]),
        choice_names=("upper", "lower"),
        **grid,
    )


def log_densities(model: pyddm.Model, table: pd.DataFrame) -> np.ndarray:
    densities = [
        model.solve({"stimulus": stimulus}).pdf("upper" if upper else "lower")[round(time / model.dt)]
        for stimulus, time, upper in table.itertuples(index=False)
    ]
    return np.log(densities)
