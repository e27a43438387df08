"""Sampling a posterior that has several peaks for some people. stan/blocks/peaks/data.stan says how."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.sampling.draws import Draws


@dataclass(frozen=True, eq=False)
class Basin:
    """A range of the mean estimated delay over these patterns, with blurred edges."""

    time: int
    """Its position among the times that the model explains."""
    patterns: Any
    low: float
    high: float
    blur: float


@dataclass(frozen=True, eq=False)
class Peak:
    owner: int
    coefficient_jump: Array
    deviation_jump: Array
    """Both lead here from the peak that the Laplace approximation is at."""
    basins: tuple[Basin, ...]
    """The peak counts what lies in all of them."""
    patterns: Any = None
    """Those that the jump changes, if not all of the person's."""


class Layout:
    """The design's `patterns` and `rows` in Stan's order: people with one peak, then a copy for every peak."""

    def __init__(self, design: Design, peaks: tuple[Peak, ...]) -> None:
        self._peaks = peaks
        copies = [
            np.flatnonzero(design.owner == peak.owner) if peak.patterns is None else peak.patterns
            for peak in peaks
        ]
        parts = [np.setdiff1d(np.arange(len(design.x)), np.concatenate([[], *copies])), *copies]
        self.parts = [np.flatnonzero(np.isin(design.pattern, part)) for part in parts]
        """The rows of each."""
        self.patterns, self.rows = np.concatenate(parts), np.concatenate(self.parts)
        self.pattern = np.repeat(np.arange(len(self.patterns)), np.bincount(design.pattern)[self.patterns])
        self._positions = [
            start + np.searchsorted(own, basin.patterns)
            for peak, own, start in zip(peaks, copies, np.cumsum(list(map(len, parts))), strict=False)
            for basin in peak.basins
        ]
        """Of each basin's patterns."""
        self.first_row = np.cumsum([0, *map(len, self.parts)])[:-1]
        jumps = [
            design.linear(peak.coefficient_jump, peak.deviation_jump, design.x[own])
            for peak, own in zip(peaks, copies, strict=True)
        ]
        self.linear_jump = np.vstack([np.zeros((len(parts[0]), len(design.free_slots))), *jumps])

    def stan_data(self) -> dict[str, Any]:
        data = {"n_peaks": len(self._peaks), "peak_first_row": self.first_row[1:] + 1}
        for name in ("coefficient_jump", "deviation_jump"):
            data[name] = np.array([getattr(peak, name) for peak in self._peaks])
        basins = [basin for peak in self._peaks for basin in peak.basins]
        data |= {
            f"basin_{name}": [getattr(each, name) for each in basins] for name in ("low", "high", "blur")
        }
        return data | {
            "n_basins": len(basins),
            "basin_peak": [i for i, peak in enumerate(self._peaks, 1) for _ in peak.basins],
            "basin_time": [basin.time + 1 for basin in basins],
            "basin_start": np.cumsum([1, *map(len, self._positions)]),
            "basin_pattern": [position + 1 for own in self._positions for position in own],
        }


def spread_over(peaks: tuple[Peak, ...], draws: Draws, log_density: Array, rng: np.random.Generator) -> Draws:
    """Moves each draw to one of each person's peaks, in proportion to their densities at that draw."""
    if not peaks:
        return draws
    coefficient, deviation = draws.coefficient.copy(), draws.deviation.copy()
    for owner, group in groupby(range(len(peaks)), lambda index: peaks[index].owner):
        own = list(group)
        chosen = np.argmax(log_density[..., own] + rng.gumbel(size=(*draws.shape, len(own))), axis=-1)
        coefficient += np.array([peaks[index].coefficient_jump for index in own])[chosen]
        deviation[:, :, owner] += np.array([peaks[index].deviation_jump for index in own])[chosen]
    return replace(draws, coefficient=coefficient, deviation=deviation)
