"""Looking along the delay for peaks that a climb would miss.

Trials faster than the delay can only be contaminants. So each cluster of fast trials makes two peaks, one where
it is explained and one where it is given up, with a valley between that neither a climb nor NUTS may cross.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.signal import find_peaks

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.sampling.peaks import Peak
from pystan2dsd.sampling.terrain import Terrain

_GRID_POINTS = 32
_MOST_PEAKS = 4
_FAR = 1e6
# In nats.
_VALLEY = 3
"""NUTS crosses a shallower one by itself."""
_NEGLIGIBLE = 6
"""A peak that holds this much less than the best is left out."""
_GRID_ERROR = 6
"""How far the nearest grid point may lie below a peak."""


@dataclass(frozen=True, eq=False)
class _Top:
    place: Array
    delay: float
    height: float
    log_mass: float
    on_grid: int


class Scan:
    def __init__(self, terrain: Terrain) -> None:
        self._terrain = terrain
        self._sweep()
        self._tops = self._climb_to_tops()

    def higher_ground(self) -> tuple[Array, Array] | None:
        """Coefficients and deviations to climb from again, if the first climb stopped short for anyone."""
        terrain, best = self._terrain, [max(tops, key=lambda top: top.log_mass) for tops in self._tops]
        higher = [top.height for top in best] > terrain.height(terrain.start) + 0.5
        places = np.where(higher[:, None], [top.place for top in best], terrain.start)
        return terrain.at(places) if higher.any() else None

    def peaks(self, coefficient: Array, deviation: Array) -> tuple[Peak, ...]:
        """Of each person who has several, as seen from here."""
        terrain, design = self._terrain, self._terrain.design
        # A jump would have to move each trial's own parameter too, or everyone who shares the delay.
        if design.model.per_trial or len(self._tops) < len(design.participants):
            return ()
        here, peaks = terrain.delay(design.linear(coefficient, deviation)), []
        for owner, tops in enumerate(self._tops):
            if len(tops) == 1:
                continue
            edges = self._edges(owner, [top.on_grid for top in tops])
            base = tops[np.searchsorted(edges, here[owner]) - 1]
            blur = max(np.abs(edges[:, None] - [top.delay for top in tops]).min() / 5, 1e-3)
            for top, (low, high) in zip(tops, pairwise(edges), strict=True):
                jump = top.place - base.place
                shared, own = (0 * coefficient, jump) if terrain.personal else (jump, 0 * deviation[owner])
                peaks.append(Peak(owner, shared, own, low, high, blur))
        return tuple(peaks)

    def _sweep(self) -> None:
        """The best place at each delay, from below the fastest time up to where a third of trials are lost."""
        terrain, design = self._terrain, self._terrain.design
        times = pd.Series(design.trial_rows.rt).groupby(terrain.unit[design.trial_owner])
        fastest, third, median = (times.quantile(share).to_numpy() for share in (0, 1 / 3, 0.5))
        lowest = np.clip(fastest - (median - fastest) / 4, third / 50, 0.8 * third)
        self._grid, units = np.linspace(lowest, third, _GRID_POINTS), np.arange(len(terrain.start))
        here = terrain.delay(terrain.linear(terrain.start))
        origin = np.abs(self._grid - here).argmin(axis=0)
        self._grid[origin, units] = here

        # Up from where the climb ended, then down from there, so that each point starts from a good neighbour.
        self._places = np.repeat(terrain.start[None], _GRID_POINTS, axis=0)
        self._heights = np.empty(self._grid.shape)
        for turn in range(_GRID_POINTS):
            point = np.where(origin + turn < _GRID_POINTS, origin + turn, _GRID_POINTS - 1 - turn)
            neighbour = self._places[point - np.sign(point - origin), units]
            found = terrain.step_across(terrain.with_delay(neighbour, self._grid[point, units]))
            self._places[point, units], self._heights[point, units] = found

    def _climb_to_tops(self) -> list[list[_Top]]:
        """Each unit's peaks that matter, in the order of their delays."""
        terrain, units = self._terrain, np.arange(len(self._terrain.start))
        found = [_summits(heights) for heights in self._heights.T]
        edges = [self._edges(unit, summits) for unit, summits in enumerate(found)]
        tops: list[list[_Top]] = [[] for _ in found]
        for rank in range(max(map(len, found))):
            which = [min(rank, len(summits) - 1) for summits in found]
            on_grid = [summits[i] for summits, i in zip(found, which, strict=True)]
            low, high = np.transpose([own[i : i + 2] for own, i in zip(edges, which, strict=True)])
            place, height, log_mass = terrain.climb_within(self._places[on_grid, units], low, high)
            delay = terrain.delay(terrain.linear(place))
            for unit in np.flatnonzero(np.equal(which, rank)):
                tops[unit].append(_Top(place[unit], delay[unit], height[unit], log_mass[unit], on_grid[unit]))
        return [
            [top for top in own if top.log_mass >= max(t.log_mass for t in own) - _NEGLIGIBLE] for own in tops
        ]

    def _edges(self, unit: int, summits: list[int]) -> Array:
        valleys = [left + self._heights[left:right, unit].argmin() for left, right in pairwise(summits)]
        return np.array([-_FAR, *self._grid[valleys, unit], _FAR])


def scan_delays(design: Design, coefficient: Array, deviation: Array, spread: Array) -> Scan | None:
    """None for a design that cannot have such peaks."""
    estimated = design.hierarchy.parameters.keys() & design.model.delays()
    if not estimated or design.spec.prior_only or design.hierarchy.held.get("contaminant") == 0:
        return None
    return Scan(Terrain(design, coefficient, deviation, spread))


def _summits(heights: Array) -> list[int]:
    padded = np.pad(heights, 1, constant_values=heights.min() - 2 * _VALLEY)
    found = find_peaks(padded, prominence=_VALLEY)[0] - 1
    found = found[heights[found] >= heights.max() - _NEGLIGIBLE - _GRID_ERROR]
    return sorted(found[np.argsort(-heights[found])[:_MOST_PEAKS]].tolist())
