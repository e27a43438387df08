"""Running NUTS, through cmdstanpy."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import psutil
from cmdstanpy import CmdStanModel, write_stan_json

from pystan2dsd.design import Design
from pystan2dsd.errors import InputError, StanError
from pystan2dsd.maths import Array
from pystan2dsd.observations import TIME
from pystan2dsd.sampling.build import executable
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.evaluate import disagreement
from pystan2dsd.sampling.laplace import Laplace
from pystan2dsd.sampling.peaks import spread_over
from pystan2dsd.sampling.settings import Settings
from pystan2dsd.sampling.stan_csv import Output, read_output
from pystan2dsd.sampling.stan_data import initial_metric, initial_values, stan_data

_FEWEST_DRAWS_FOR_PILOT = 600
_BYTES_PER_NUMBER = 12
PILOT, LAST, BOOST, FEWEST_DRAWS, FIRST = False, 1 / 3, 2.5, 20, 0
_THREAD = "pystan2dsd-chains"


class Chains:
    """Chains that are run on being made, and can then be extended or started again.

    `stop` interrupts them in another thread, as Ctrl-C does in the main one.
    """

    def __init__(
        self, design: Design, laplace: Laplace, settings: Settings, stop: Event | None = None
    ) -> None:
        self._program = CmdStanModel(exe_file=_checked_executable(design, laplace))
        self._design, self._laplace, self._stop = design, laplace, stop
        rough = TIME in design.model.outcomes and design.varying and not design.spec.prior_only
        if (rough or PILOT) and settings.chains * settings.draws >= _FEWEST_DRAWS_FOR_PILOT:
            short = replace(settings, chains=1, draws=150, adapt_delta=0.8, max_treedepth=6)
            start = self._from_laplace(short) | _warm_up(short, 6, 39, 15)
            pilot = self._run(short, start, "deviation_raw").draws
            self._laplace = laplace.corrected(pilot.coefficient[0], pilot.spread[0], pilot.deviation[0])
        self.restart(settings)

    def restart(self, settings: Settings) -> None:
        """Warm-up has two parts. Between them, the chains pool what they have learnt of the metric."""
        self._settings, self._rng = settings, np.random.default_rng([settings.seed, 1])
        first, last = settings.warmup // 10, int(settings.warmup * LAST)
        start = self._from_laplace(settings) | _warm_up(settings, first, settings.warmup - first - last, 0)
        ends = self._run(replace(settings, draws=FEWEST_DRAWS, adapt_delta=FIRST or settings.adapt_delta), start, "deviation", 1).ends
        start = {"inits": ends["inits"], "inv_metric": self._hastened(np.mean(ends["inv_metric"], axis=0))}
        self.draws = self._sample(self._reseeded(), start | _warm_up(settings, 0, 0, last))

    def extend(self, draws: int) -> None:
        """Each chain goes on from its last point, with the step size and metric that it had."""
        settings = replace(self._reseeded(), draws=draws)
        onward = self._ends | {"iter_warmup": 0, "adapt_engaged": False}
        self.draws = self.draws.followed_by(self._sample(settings, onward))

    def _reseeded(self) -> Settings:
        return replace(self._settings, seed=int(self._rng.integers(2**31)))

    def _hastened(self, metric: Array) -> Array:
        n = len(self._design.terms) + len(self._design.varying)
        return np.concatenate([BOOST * metric[:n], metric[n:]])

    def _sample(self, settings: Settings, start: dict[str, Any]) -> Draws:
        draws, peak_log_density, self._ends = self._run(settings, start, "deviation")
        return spread_over(self._laplace.peaks, draws, peak_log_density, self._rng)

    def _from_laplace(self, settings: Settings) -> dict[str, Any]:
        rng = np.random.default_rng(settings.seed)
        return {
            "inits": [initial_values(self._design, self._laplace, rng) for _ in range(settings.chains)],
            "inv_metric": self._hastened(initial_metric(self._design, self._laplace)),
        }

    def _run(self, settings: Settings, start: dict[str, Any], deviation: str, n: int = 0) -> Output:
        design, n_parameters = self._design, np.shape(start["inv_metric"])[-1]
        with tempfile.TemporaryDirectory(prefix="pystan2dsd-") as scratch, _quiet_thread() as thread:
            _check_room(scratch, 2 * n_parameters * settings.chains * settings.draws * _BYTES_PER_NUMBER)
            data = str(Path(scratch) / "data.json")
            write_stan_json(data, stan_data(design, self._laplace))
            running = thread.submit(
                self._program.sample, data=data, output_dir=scratch, **_arguments(settings) | ({'iter_sampling': n} if n else {}), **start
            )
            try:
                while not wait([running], timeout=0.2).done:
                    if self._stop and self._stop.is_set():
                        raise KeyboardInterrupt
                return read_output(design, running.result().csv_files, deviation)
            except (RuntimeError, ValueError) as error:
                _check_room(scratch, 1_000_000)
                reason = " ".join(str(error).split("Command and output files")[0].split())[:1000]
                raise StanError(
                    f"Stan stopped while sampling {design.model.name}. If no reason follows, the system killed a "
                    f"chain, usually for want of memory. {reason}"
                ) from error
            finally:
                # After an interrupt, cmdstanpy would wait for its chains and then start those still queued.
                while not running.done():
                    _kill_chains(data)
                    wait([running], timeout=0.02)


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
    if not design.spec.prior_only and (
        problem := disagreement(program, design, laplace.coefficient + shift, deviation)
    ):
        raise InputError(problem)
    return program


@contextmanager
def _quiet_thread() -> Iterator[ThreadPoolExecutor]:
    """cmdstanpy's messages about our chains repeat the verdict. The user's own use of it is logged as ever."""

    def is_not_ours(record: logging.LogRecord) -> bool:
        return not (str(record.threadName).startswith(_THREAD) or record.funcName == "_run_cmdstan")

    logging.getLogger("cmdstanpy").addFilter(is_not_ours)
    try:
        with ThreadPoolExecutor(1, _THREAD) as thread:
            yield thread
    finally:
        logging.getLogger("cmdstanpy").removeFilter(is_not_ours)


def _arguments(settings: Settings) -> dict[str, Any]:
    return {
        "seed": settings.seed,
        "chains": settings.chains,
        "parallel_chains": min(settings.cores, settings.chains),
        "iter_sampling": settings.draws,
        "max_treedepth": settings.max_treedepth,
        "sig_figs": 8,
        "refresh": 50,
        "show_progress": settings.progress,
    }


def _check_room(folder: str, needed: int) -> None:
    # CmdStan does not notice a full disk. It samples to the end and writes nothing.
    if shutil.disk_usage(folder).free < needed:
        raise StanError(
            f"The disk that holds {Path(folder).parent} is too full for the sampler's files, which need another "
            f"{needed / 1e6:,.0f} MB or more. Free some space, or set TMPDIR to a folder on another disk."
        )


def _kill_chains(data: str) -> None:
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if any(data in argument for argument in child.cmdline()):
                child.kill()
