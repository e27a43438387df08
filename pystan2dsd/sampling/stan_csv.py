"""Reading CmdStan's output. Only the columns that are kept are parsed, which saves most of the memory."""

from pathlib import Path
from typing import Any

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.sampling.draws import Draws

_STATS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}


def read_draws(design: Design, files: list[str], deviation: str) -> tuple[Draws, Array]:
    """The draws, and the log density of each peak. `deviation` names the Stan variable to read as deviations."""
    with Path(files[0]).open(errors="replace") as lines:
        header = next(line for line in lines if not line.startswith("#"))
    names = np.array([name.split(".")[0] for name in header.strip().split(",")])
    wanted = [*_STATS, "coefficient", "spread", "correlation_root", deviation, "eta", "peak_log_density"]
    kept = np.flatnonzero(np.isin(names, wanted))
    is_deviation, is_eta = names[kept] == deviation, names[kept] == "eta"
    is_small, n_deviations = ~is_deviation & ~is_eta, len(design.varying)

    small, large, eta_powers = [], [], []
    for file in files:
        with Path(file).open(errors="replace") as lines:
            table = np.loadtxt(
                (line for line in lines if line[0] not in "#l"), delimiter=",", usecols=kept.tolist(), ndmin=2
            )
        small.append(table[:, is_small])
        eta_powers.append([np.mean(table[:, is_eta] ** power, axis=0) for power in (1, 2)])
        by_deviation = table[:, is_deviation].reshape(len(table), n_deviations, len(design.participants))
        large.append(np.ascontiguousarray(by_deviation.mT, dtype=np.float32))

    def column(name: str) -> Array:
        return np.stack(small)[:, :, names[kept][is_small] == name]

    correlation = None
    if design.hierarchy.lkj_shape:
        transposed = column("correlation_root").reshape(len(files), -1, n_deviations, n_deviations)
        correlation = transposed.mT @ transposed
    stats: dict[str, Any] = {ours: column(name)[..., 0] for name, ours in _STATS.items()}
    stats["diverging"] = stats["diverging"].astype(bool)
    mean, square = np.mean(eta_powers, axis=0)
    eta = np.stack([mean, np.sqrt(np.maximum(square - mean**2, 0))]) if is_eta.any() else None
    draws = Draws(column("coefficient"), column("spread"), np.stack(large), correlation, stats, eta)
    return draws, column("peak_log_density")
