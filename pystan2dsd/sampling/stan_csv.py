"""Reading CmdStan's output. Only the columns that are kept are parsed, which saves most of the memory."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.stan_data import block_members

_STATS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}


class Output(NamedTuple):
    draws: Draws
    peak_log_density: Array
    ends: dict[str, Any]
    """Where each chain stopped, as cmdstanpy's arguments for going on from there."""


def read_output(design: Design, files: list[str], deviations: tuple[str, ...]) -> Output:
    """`deviations` names the Stan variables to read as deviations, side by side."""
    with Path(files[0]).open(errors="replace") as lines:
        header = next(line for line in lines if not line.startswith("#"))
    names = np.array([name.split(".")[0] for name in header.strip().split(",")])
    wanted = [*_STATS, "coefficient", "spread", "correlation_root", *deviations, "eta", "peak_log_density"]
    wanted += ["item", "item_spread"]
    kept = np.flatnonzero(np.isin(names, wanted))
    is_deviation, is_eta = np.isin(names[kept], deviations), names[kept] == "eta"
    is_small, n_deviations = ~is_deviation & ~is_eta, len(design.varying)

    small, large, eta_powers = [], [], []
    for file in files:
        with Path(file).open(errors="replace") as lines:
            table = np.loadtxt(
                (line for line in lines if line[0] not in "#l"), delimiter=",", usecols=kept.tolist(), ndmin=2
            )
        small.append(table[:, is_small])
        eta_powers.append([np.mean(table[:, is_eta] ** power, axis=0) for power in (1, 2)])
        by_deviation = table[:, is_deviation].reshape(
            len(table), len(deviations) * n_deviations, len(design.participants)
        )
        large.append(np.ascontiguousarray(by_deviation.mT, dtype=np.float32))

    def column(name: str) -> Array:
        return np.stack(small)[:, :, names[kept][is_small] == name]

    correlation = None
    if design.hierarchy.blocks:
        roots = _roots(design, column("correlation_root"))
        correlation = np.tile(np.eye(n_deviations), (*roots.shape[:2], 1, 1))
        for block, own in zip(design.hierarchy.blocks, np.moveaxis(roots @ roots.mT, 2, 0), strict=True):
            correlation[:, :, np.c_[block], block] = own[..., : len(block), : len(block)]
    stats: dict[str, Any] = {ours: column(name)[..., 0] for name, ours in _STATS.items()}
    stats["diverging"] = stats["diverging"].astype(bool)
    mean, square = np.mean(eta_powers, axis=0)
    eta = np.stack([mean, np.sqrt(np.maximum(square - mean**2, 0))]) if is_eta.any() else None
    draws = Draws(column("coefficient"), column("spread"), np.stack(large), correlation, stats, eta)
    if len(design.items):
        draws = replace(draws, item=column("item").astype(np.float32), item_spread=column("item_spread"))
    inits, metrics = zip(*(_end_of(file, names, design) for file in files), strict=True)
    ends = {
        "inits": list(inits),
        "inv_metric": list(metrics),
        "step_size": stats["step_size"][:, -1].tolist(),
    }
    return Output(draws, column("peak_log_density"), ends)


def _roots(design: Design, columns: Array) -> Array:
    """As (..., blocks, size, size). Stan writes the first index fastest."""
    n_blocks, size = block_members(design).shape
    return columns.reshape(*columns.shape[:-1], size, size, n_blocks).swapaxes(-1, -3)


def _end_of(file: str, names: Any, design: Design) -> tuple[dict[str, Array], Array]:
    """A chain's last parameters, and its metric."""
    with Path(file).open(errors="replace") as lines:
        for line in lines:
            if "inverse mass matrix" in line:
                metric = np.array(next(lines).lstrip("#").split(","), dtype=float)
            elif line[0] != "#":
                last = line
    values = np.array(last.split(","), dtype=float)
    vectors = ("coefficient_raw", "spread_raw", "trial_raw", "item_spread_raw", "item_raw")
    point = {name: values[names == name] for name in vectors}
    point["deviation_raw"] = values[names == "deviation_raw"].reshape(-1, len(design.participants)).T
    if len(root := _roots(design, values[names == "correlation_root"])):
        # Stan checks the rows' lengths to more digits than it wrote.
        point["correlation_root"] = root / np.linalg.norm(root, axis=-1, keepdims=True)
    return point, metric
