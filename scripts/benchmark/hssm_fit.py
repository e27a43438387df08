"""HSSM at the fastest of the set-ups tried: nutpie, on JAX's gradients, in double precision.

In short runs NumPyro took over three times as long, and a gradient from Numba nearly twice as long as JAX's.
In single precision every transition diverged, under either sampler.
"""

import time
from typing import Any

import hssm
from hssm_model import build_model
from nutpie_result import summarised
from worker import Folders, Result

CHAINS = 4
ITERATIONS = 1000


def prepare(folders: Folders) -> Result:
    """HSSM compiles anew inside every fit, so a fit of almost no steps tells what to leave out."""
    model = build_model(folders.data)
    start = time.process_time()
    _sample(model, chains=1, tune=10, draws=4, nuts={"max_treedepth": 1})
    return {"compile_seconds": time.process_time() - start}


def fit(folders: Folders) -> Result:
    draws = _sample(build_model(folders.data), chains=CHAINS, tune=ITERATIONS, draws=ITERATIONS)
    population = [name for name, values in draws.posterior.items() if values.dims == ("chain", "draw")]
    return summarised(draws, population, "hssm", folders)


def _sample(model: hssm.HSSM, **settings: Any) -> Any:
    return model.sample(
        sampler="nutpie",
        backend="jax",
        compile_kwargs={"gradient_backend": "jax"},
        cores=1,
        random_seed=1,
        progressbar=False,
        # Our fit does not compute each trial's likelihood either.
        idata_kwargs={"log_likelihood": False},
        **settings,
    )
