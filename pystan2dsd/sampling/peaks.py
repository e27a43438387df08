"""Sampling a posterior that has several peaks for some people. stan/blocks/peaks/data.stan says how."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.sampling.draws import Draws


@dataclass(frozen=True, eq=False)
class Peak:
    owner: int
    coefficient_jump: Array
    deviation_jump: Array
    """Both lead here from the peak that the Laplace approximation is at."""
    basins: Array
    """For each time that the model explains: the lowest and the highest of its estimated delay, and their blur."""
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
        for i, name in enumerate(("basin_low", "basin_high", "basin_blur")):
            data[name] = np.array([peak.basins[:, i] for peak in self._peaks])
        return data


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
