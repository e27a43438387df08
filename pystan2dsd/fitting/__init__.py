"""Fitting a design, and what can be asked of the result."""

import os
import sys
import time
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from threading import Event
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from pystan2dsd import __version__
from pystan2dsd.data import Trials
from pystan2dsd.design import Design, build
from pystan2dsd.errors import InputError
from pystan2dsd.fitting import storage
from pystan2dsd.fitting.attempts import sample_until_converged
from pystan2dsd.fitting.outcome_checks import check_outcomes
from pystan2dsd.fitting.posterior import posterior
from pystan2dsd.fitting.result import Fit
from pystan2dsd.models import AnyModel
from pystan2dsd.models.rules import Rule
from pystan2dsd.sampling.approximate import approximate
from pystan2dsd.sampling.search import find_laplace
from pystan2dsd.sampling.settings import Settings

__all__ = ["Fit", "check_outcomes", "fit", "fit_design", "fit_each", "load"]


def fit(trials: Trials | pd.DataFrame, model: AnyModel, **options: Any) -> Fit:
    """Fit a hierarchical model. Print the result for the verdict and the population's parameters.

    `options` are those of `build`, and these:

    Parameters
    ----------
    seed
        The same seed gives the same draws on the same machine. By default one is drawn, and saved with the fit.
    chains, warmup, draws, adapt_delta, max_treedepth
        For NUTS. Warm-up and draws are per chain. One that is given is obeyed, and the last four otherwise
        adapt until the fit has converged.
    cores
        How many to use; by default all that this process may.
    method
        "nuts", or "approximate" for a quick look that needs no Stan.
    progress
        Whether to show progress, and to say so if the fit did not converge. How a DataFrame was read is shown
        either way if there are notes on it.
    """
    settings = Settings.take_from(options)
    design = build(trials, model, **options)
    if isinstance(trials, pd.DataFrame) and (settings.progress or design.all_trials.reading.notes):
        # Whoever calls read_trials can print the trials. Here nobody else could.
        print(design.all_trials, end="\n\n", file=sys.stderr)
    check_outcomes(design)
    result = fit_design(design, settings)
    if settings.progress and not result.convergence.converged:
        print(f"{result.name}: {result.convergence}", file=sys.stderr)
    return result


def fit_design(design: Design, settings: Settings, stop: Event | None = None) -> Fit:
    started = time.perf_counter()
    # Small matrices gain nothing from threads, and their number would change the last digits and so the draws.
    with threadpool_limits(1):
        laplace = find_laplace(design)
        if settings.method == "nuts":
            result = sample_until_converged(design, laplace, settings, stop)
        else:
            draws = approximate(design, laplace, settings)
            result = Fit(design, draws, posterior(design, draws), settings)
    versions = {"pystan2dsd": __version__} | {
        name: version(name) for name in ("cmdstanpy", "arviz-stats", "numpy")
    }
    result.record |= {
        "versions": versions | result.record.get("versions", {}),
        "date": f"{datetime.now(UTC):%Y-%m-%d}",
        "seconds": time.perf_counter() - started,
    }
    return result


def fit_each(designs: list[Design], settings: Settings) -> Generator[Fit, None, None]:
    """Fits as they finish. Models run side by side where there are cores for all their chains."""
    at_once = min(settings.cores // settings.chains, len(designs))
    if at_once < 2:
        yield from (fit_design(design, settings) for design in designs)
        return
    stop, shared = Event(), replace(settings, cores=settings.cores // at_once)
    with threadpool_limits(1), ThreadPoolExecutor(at_once) as pool:
        try:
            running = {pool.submit(fit_design, design, shared, stop) for design in designs}
            while running:
                # An endless wait would sleep through a signal that the system gave to another thread.
                finished, running = wait(running, timeout=0.2)
                yield from (each.result() for each in finished)
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def load(
    path: str | os.PathLike[str], model: AnyModel | None = None, learning: Rule | type[Rule] | None = None
) -> Fit:
    """Open a saved fit. This runs no code from the file and needs no Stan.

    A fit of your own model gives its tables as it is. To predict, compare or report with it, give that `model`.
    The same goes for a rule of `learning`.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a saved fit, not a {type(path).__name__}.")
    return Fit(*storage.read(Path(path).expanduser(), model, learning))
