"""Our `meta-d`, written for PyMC: the same links and priors, non-centred, on collapsed rows, sampled by nutpie."""

import time

import numpy as np
import nutpie
import pandas as pd
import pymc
import pytensor.tensor as pt
from nutpie_result import summarised
from worker import Folders, Result

CHAINS = 4
# log k, c, log m_ratio, and the logs of three gaps between criteria.
MEANS = np.array([0, 0, -0.2, *[np.log(0.5)] * 3])
SDS = np.array([1, 0.5, 0.7, 1, 1, 1])
SPREADS = np.array([1, 0.5, 1, 1, 1, 1])


def fit(folders: Folders) -> Result:
    model, start = _model(pd.read_csv(folders.work / "rows.csv")), time.process_time()
    compiled = nutpie.compile_pymc_model(model, var_names=["location", "spread"])
    compile_seconds = time.process_time() - start
    draws = nutpie.sample(compiled, chains=CHAINS, cores=1, seed=1, progress_bar=False)
    return summarised(draws, ["location", "spread"], "pymc", folders) | {"compile_seconds": compile_seconds}


def _model(rows: pd.DataFrame) -> pymc.Model:
    person, n_people = rows["participant"].to_numpy() - 1, rows["participant"].max()
    s, r, rating, count = (rows[name].to_numpy() for name in ("stimulus", "response", "rating", "count"))
    with pymc.Model() as model:
        location, spread = pymc.Normal("location", MEANS, SDS), pymc.HalfNormal("spread", SPREADS)
        p = location + spread * pymc.Normal("deviation", shape=(n_people, len(MEANS)))
        ends = np.zeros((n_people, 1)), np.full((n_people, 1), 40.0)
        edges = pt.concatenate([ends[0], pt.exp(p[:, 3:]).cumsum(axis=1), ends[1]], axis=1).ravel()
        lead = r * (pt.exp(p[:, 0])[person] * s - p[:, 1][person])
        second = pt.exp(p[:, 2])[person] * lead
        rated = _below(second - edges[5 * person + rating - 1]) - _below(second - edges[5 * person + rating])
        pymc.Potential("trials", pt.dot(count, pt.log(_below(lead) * rated / _below(second))))
    return model


def _below(x: pt.TensorVariable) -> pt.TensorVariable:
    return pt.erfc(-x / np.sqrt(2)) / 2
