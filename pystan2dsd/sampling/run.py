"""One run of CmdStan's chains, through cmdstanpy, which leaves no file or process behind."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import psutil
from cmdstanpy import CmdStanModel, write_stan_json

from pystan2dsd.design import Design
from pystan2dsd.errors import StanError
from pystan2dsd.sampling.laplace import Laplace
from pystan2dsd.sampling.settings import Settings
from pystan2dsd.sampling.stan_csv import Output, read_output
from pystan2dsd.sampling.stan_data import stan_data

_BYTES_PER_NUMBER = 12
_THREAD = "pystan2dsd-chains"


def run_chains(
    program: CmdStanModel,
    design: Design,
    stop: Event | None,
    laplace: Laplace,
    settings: Settings,
    start: dict[str, Any],
    deviations: tuple[str, ...] = ("deviation",),
) -> Output:
    """`start` has further arguments for cmdstanpy, and `deviations` is as for `read_output`."""
    n_parameters = np.shape(start["inv_metric"])[-1]
    with tempfile.TemporaryDirectory(prefix="pystan2dsd-") as scratch, _quiet_thread() as thread:
        _check_room(scratch, 2 * n_parameters * settings.chains * settings.draws * _BYTES_PER_NUMBER)
        data = str(Path(scratch) / "data.json")
        write_stan_json(data, stan_data(design, laplace))
        running = thread.submit(program.sample, data=data, output_dir=scratch, **_arguments(settings) | start)
        try:
            while not wait([running], timeout=0.2).done:
                if stop and stop.is_set():
                    raise KeyboardInterrupt
            return read_output(design, running.result().csv_files, deviations)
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
