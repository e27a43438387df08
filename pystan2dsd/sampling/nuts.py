"""Sampling with NUTS: the pilots, the warm-up and the draws. docs/sampler.md gives the reasons."""

import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
from cmdstanpy import CmdStanModel

from pystan2dsd.design import Design
from pystan2dsd.errors import InputError
from pystan2dsd.observations import TIME
from pystan2dsd.sampling.build import executable, stan_version
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.evaluate import disagreement
from pystan2dsd.sampling.laplace import Laplace
from pystan2dsd.sampling.peaks import spread_over
from pystan2dsd.sampling.run import run_chains
from pystan2dsd.sampling.search import laplace_at
from pystan2dsd.sampling.settings import Settings
from pystan2dsd.sampling.stan_data import initial_metric, initial_values, stan_data

_FEWEST_DRAWS_FOR_PILOT = 600
_MOST_PILOTS = 3
_FAR = 2
"""In SDs of the coefficients."""


class Chains:
    """Chains that are run on being made, and can then be extended or started again.

    `stop` interrupts them in another thread, as Ctrl-C does in the main one.
    """

    def __init__(
        self, design: Design, laplace: Laplace, settings: Settings, stop: Event | None = None
    ) -> None:
        program = _checked_executable(design, laplace)
        if sys.platform == "win32":  # Otherwise cmdstanpy looks for a CmdStan, to find tbb.dll in it.
            os.environ.setdefault("STAN_TBB", str(program.parent))
        self._run = partial(run_chains, CmdStanModel(exe_file=program), design, stop)
        self._design, self.laplace, self.stan_version = design, laplace, stan_version(program)
        long_enough = settings.chains * settings.draws >= _FEWEST_DRAWS_FOR_PILOT
        if long_enough and design.varying and not design.spec.prior_only:
            self._pilot(settings)
        self.restart(settings)

    def restart(self, settings: Settings) -> None:
        """Warm-up has two parts. Between them, the chains pool what they have learnt of the metric."""
        self._settings, self._rng = settings, np.random.default_rng([settings.seed, 1])
        first, last = settings.warmup // 10, settings.warmup // 3
        start = self._from_laplace(settings) | _warm_up(settings, first, settings.warmup - first - last, 0)
        ends = self._run(self.laplace, settings, start | {"iter_sampling": 1}).ends
        metric = self.laplace.with_quicker_population(np.mean(ends["inv_metric"], axis=0))
        start = {"inits": ends["inits"], "inv_metric": metric} | _warm_up(settings, 0, 0, last)
        self.draws = self._sample(self._reseeded(), start)

    def extend(self, draws: int) -> None:
        """Each chain goes on from its last point, with the step size and metric that it had."""
        settings = replace(self._reseeded(), draws=draws)
        onward = self._ends | {"iter_warmup": 0, "adapt_engaged": False}
        self.draws = self.draws.followed_by(self._sample(settings, onward))

    def _pilot(self, settings: Settings) -> None:
        """Short runs of one chain, which improve the approximation where the posterior lies away from its peak."""
        timed = TIME in self._design.model.outcomes
        short = replace(settings, chains=1, draws=150 if timed else 20, adapt_delta=0.8, max_treedepth=6)
        for pilot in range(1, _MOST_PILOTS + 1):
            start = self._from_laplace(short) | _warm_up(short, 6, 39, 15)
            draws = self._run(self.laplace, short, start, ("deviation_raw", "deviation")).draws
            raw, deviation = np.split(draws.deviation[0], 2, axis=-1)
            coefficient, spread, design = draws.coefficient[0], draws.spread[0], self._design
            if draws.item is not None:
                items, effect = design.items, draws.item[0].astype(float)
                coefficient, mean = coefficient + items.in_common(effect), effect.mean(axis=0)
                design = design.given_items(items.rest_of(mean))
            if pilot == _MOST_PILOTS or self.laplace.distance(coefficient.mean(axis=0)) < _FAR:
                break
            if self.laplace.settled:
                # Stan's target is not the NumPy likelihood, so only the pilot knows its shape.
                corrected = self.laplace.corrected(design, coefficient, spread, raw)
                self.laplace = corrected.centred_on(coefficient.mean(axis=0))
                return
            means = (each.mean(axis=0, dtype=float) for each in (coefficient, deviation, spread))
            self.laplace = replace(laplace_at(design, *means), peaks=self.laplace.peaks)
        self.laplace = (
            self.laplace.corrected(design, coefficient, spread, raw)
            if timed
            else self.laplace.recentred(spread, raw)
        )

    def _reseeded(self) -> Settings:
        return replace(self._settings, seed=int(self._rng.integers(2**31)))

    def _sample(self, settings: Settings, start: dict[str, Any]) -> Draws:
        draws, peak_log_density, self._ends = self._run(self.laplace, settings, start)
        return spread_over(self.laplace.peaks, draws, peak_log_density, self._rng)

    def _from_laplace(self, settings: Settings) -> dict[str, Any]:
        rng = np.random.default_rng(settings.seed)
        return {
            "inits": [initial_values(self._design, self.laplace, rng) for _ in range(settings.chains)],
            "inv_metric": self.laplace.with_quicker_population(initial_metric(self._design, self.laplace)),
        }


def _warm_up(settings: Settings, before: int, window: int, after: int) -> dict[str, Any]:
    """Stan estimates the metric in the window, and tunes the step size throughout."""
    return {
        "step_size": 0.2,
        "adapt_delta": settings.adapt_delta,
        "iter_warmup": before + window + after,
        "adapt_init_phase": before,
        "adapt_metric_window": window,
        "adapt_step_size": after,
    }


def _checked_executable(design: Design, laplace: Laplace) -> Path:
    stan_data(design)  # An argument that nothing fills is refused before the compile.
    program, rng = executable(design.model), np.random.default_rng(0)
    # Away from the peak, where a parameter without information would stand at its neutral value.
    shift = 0.5 * np.sqrt(np.diag(laplace.covariance)) * rng.choice([-1, 1], len(design.terms))
    deviation = laplace.place(shift, laplace.spread, rng.uniform(-1, 1, laplace.deviation.shape))
    coefficient = np.concatenate([laplace.coefficient + shift, laplace.items.effect])
    if not design.spec.prior_only and (problem := disagreement(program, design, coefficient, deviation)):
        raise InputError(problem)
    return program
