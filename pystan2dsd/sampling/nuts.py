"""Running NUTS. This is the one module that talks to cmdstanpy."""

import logging
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from cmdstanpy import CmdStanModel, write_stan_json

from pystan2dsd.design import Design
from pystan2dsd.errors import StanError
from pystan2dsd.maths import Array
from pystan2dsd.sampling.build import executable
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.guide import Guide
from pystan2dsd.sampling.settings import Settings
from pystan2dsd.sampling.stan_data import initial_metric, initial_values, stan_data

_STATS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}


def sample(design: Design, guide: Guide, settings: Settings) -> Draws:
    # cmdstanpy's warnings repeat the convergence verdict, in Stan's terms.
    logging.getLogger("cmdstanpy").disabled = True
    program = CmdStanModel(exe_file=executable(design.model.program))
    rng = np.random.default_rng(settings.seed)
    with tempfile.TemporaryDirectory(prefix="pystan2dsd-") as scratch, ThreadPoolExecutor(1) as thread:
        data = str(Path(scratch) / "data.json")
        write_stan_json(data, stan_data(design, guide, threads=max(settings.cores // settings.chains, 1)))
        running = thread.submit(
            program.sample,
            data=data,
            inits=[initial_values(design, guide, rng) for _ in range(settings.chains)],
            inv_metric=initial_metric(design, guide),
            output_dir=scratch,
            **_sampler_arguments(settings),
        )
        try:
            while not running.done():
                with suppress(TimeoutError):
                    running.exception(timeout=0.2)
            return _read(design, running.result().csv_files)
        except (RuntimeError, ValueError) as error:
            raise StanError(
                f"Stan stopped while sampling {design.model.name}: {str(error)[:1500]}"
            ) from error
        finally:
            # After an interrupt, cmdstanpy would wait for its chains and then start those still queued.
            while not running.done():
                _kill_chains(data)


def _sampler_arguments(settings: Settings) -> dict[str, Any]:
    first, last = settings.warmup // 10, settings.warmup // 4
    return {
        "seed": settings.seed,
        "chains": settings.chains,
        "parallel_chains": min(settings.cores, settings.chains),
        "iter_warmup": settings.warmup,
        "iter_sampling": settings.draws,
        "adapt_delta": settings.adapt_delta,
        "max_treedepth": settings.max_treedepth,
        # The guide's metric is nearly right, so one long window beats several short, noisy ones.
        "adapt_init_phase": first,
        "adapt_metric_window": settings.warmup - first - last,
        "adapt_step_size": last,
        "step_size": 0.2,
        "sig_figs": 8,
        "refresh": 50,
        "show_progress": settings.progress,
    }


def _kill_chains(data: str) -> None:
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if any(data in argument for argument in child.cmdline()):
                child.kill()


def _read(design: Design, files: list[str]) -> Draws:
    """Reads only the columns that are kept. cmdstanpy's own reader would need four times the memory."""
    with Path(files[0]).open(errors="replace") as lines:
        names = np.array(
            [name.split(".")[0] for name in next(line for line in lines if line[0] != "#").strip().split(",")]
        )
    wanted = [*_STATS, "coefficient", "spread", "correlation_root", "deviation", "eta"]
    kept = np.flatnonzero(np.isin(names, wanted))
    is_deviation, is_eta = names[kept] == "deviation", names[kept] == "eta"
    is_small, small, large, eta_powers = ~is_deviation & ~is_eta, [], [], []
    for file in files:
        with Path(file).open(errors="replace") as lines:
            table = np.loadtxt(lines, delimiter=",", comments=["#", "lp__"], usecols=kept, ndmin=2)
        small.append(table[:, is_small])
        eta_powers.append([np.mean(table[:, is_eta] ** power, axis=0) for power in (1, 2)])
        by_deviation = table[:, is_deviation].reshape(
            len(table), len(design.varying), len(design.participants)
        )
        large.append(by_deviation.mT.astype(np.float32))

    def column(name: str) -> Array:
        return np.stack(small)[:, :, names[kept][is_small] == name]

    correlation = None
    if design.hierarchy.lkj_shape:
        transposed = column("correlation_root").reshape(
            len(files), -1, len(design.varying), len(design.varying)
        )
        correlation = transposed.mT @ transposed
    stats: dict[str, Any] = {ours: column(name)[..., 0] for name, ours in _STATS.items()}
    stats["diverging"] = stats["diverging"].astype(bool)
    mean, square = np.mean(eta_powers, axis=0)
    eta = np.stack([mean, np.sqrt(np.maximum(square - mean**2, 0))]) if is_eta.any() else None
    return Draws(column("coefficient"), column("spread"), np.stack(large), correlation, stats, eta)
