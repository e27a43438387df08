"""Running NUTS. This is the one module that talks to cmdstanpy."""

import logging
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import psutil
from cmdstanpy import CmdStanModel, write_stan_json

from pystan2dsd.design import Design
from pystan2dsd.errors import StanError
from pystan2dsd.sampling.build import executable
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.guide import Guide
from pystan2dsd.sampling.peaks import spread_over
from pystan2dsd.sampling.settings import Settings
from pystan2dsd.sampling.stan_csv import Output, read_output
from pystan2dsd.sampling.stan_data import initial_metric, initial_values, stan_data

_FEWEST_DRAWS_FOR_PILOT = 600
_BYTES_PER_NUMBER = 12


class Chains:
    """Chains that are run on being made, and can then be extended or started again.

    `stop` interrupts them in another thread, as Ctrl-C does in the main one.
    """

    def __init__(self, design: Design, guide: Guide, settings: Settings, stop: Event | None = None) -> None:
        # cmdstanpy's warnings repeat the convergence verdict, in Stan's terms.
        logging.getLogger("cmdstanpy").disabled = True
        # Otherwise a chain hands its memory back after every gradient, and spends a sixth of its time on that.
        for setting in ("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"):
            os.environ.setdefault(setting, str(2**25))
        self._program = CmdStanModel(exe_file=executable(design.model.program))
        self._design, self._guide, self._stop = design, guide, stop
        rough = "rt" in design.model.outcomes and design.varying and not design.spec.prior_only
        if rough and settings.chains * settings.draws >= _FEWEST_DRAWS_FOR_PILOT:
            short = replace(settings, chains=1, warmup=60, draws=150, adapt_delta=0.8, max_treedepth=6)
            pilot = self._run(short, self._from_the_guide(short), "deviation_raw").draws
            self._guide = guide.corrected(pilot.coefficient[0], pilot.spread[0], pilot.deviation[0])
        self.restart(settings)

    def restart(self, settings: Settings) -> None:
        self._settings, self._rng = settings, np.random.default_rng([settings.seed, 1])
        self.draws = self._sample(settings, self._from_the_guide(settings))

    def extend(self, draws: int) -> None:
        """Each chain goes on from its last point, with the step size and metric that it had."""
        settings = replace(self._settings, draws=draws, seed=int(self._rng.integers(2**31)))
        onward = self._ends | {"iter_warmup": 0, "adapt_engaged": False}
        self.draws = self.draws.followed_by(self._sample(settings, onward))

    def _sample(self, settings: Settings, start: dict[str, Any]) -> Draws:
        draws, peak_log_density, self._ends = self._run(settings, start, "deviation")
        return spread_over(self._guide.peaks, draws, peak_log_density, self._rng)

    def _from_the_guide(self, settings: Settings) -> dict[str, Any]:
        rng, first, last = np.random.default_rng(settings.seed), settings.warmup // 10, settings.warmup // 4
        return {
            "inits": [initial_values(self._design, self._guide, rng) for _ in range(settings.chains)],
            "inv_metric": initial_metric(self._design, self._guide),
            "step_size": 0.2,
            "iter_warmup": settings.warmup,
            "adapt_delta": settings.adapt_delta,
            # The guide's metric is nearly right, so one long window beats several short, noisy ones.
            "adapt_init_phase": first,
            "adapt_metric_window": settings.warmup - first - last,
            "adapt_step_size": last,
        }

    def _run(self, settings: Settings, start: dict[str, Any], deviation: str) -> Output:
        design, n_parameters = self._design, np.shape(start["inv_metric"])[-1]
        with tempfile.TemporaryDirectory(prefix="pystan2dsd-") as scratch, ThreadPoolExecutor(1) as thread:
            _check_room(scratch, 2 * n_parameters * settings.chains * settings.draws * _BYTES_PER_NUMBER)
            data, threads = str(Path(scratch) / "data.json"), max(settings.cores // settings.chains, 1)
            write_stan_json(data, stan_data(design, self._guide, threads))
            running = thread.submit(
                self._program.sample, data=data, output_dir=scratch, **_arguments(settings), **start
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
