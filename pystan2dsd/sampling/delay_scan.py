"""Looking along a delay for peaks that an optimiser would miss.

Trials faster than the delay can only be contaminants. So each cluster of fast trials makes two peaks, one where
it is explained and one where it is given up, with a valley between that neither an optimiser nor NUTS may cross.
"""

from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import find_peaks

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.models.protocols import HasTrialParameters
from pystan2dsd.observations import RATING_TIME, Observation
from pystan2dsd.sampling.conditional import Conditional
from pystan2dsd.sampling.peaks import Basin, Peak

_GRID_POINTS = 32
_MOST_PEAKS = 4
_FAR = 1e6
# In nats.
_VALLEY = 2
"""NUTS crosses a shallower one by itself."""
_NEGLIGIBLE = 6
"""A peak that holds this much less than the best is left out."""
_GRID_ERROR = 6
"""How far the nearest grid point may lie below a peak."""


@dataclass(frozen=True, eq=False)
class _LocalPeak:
    point: Array
    delay: float
    log_density: float
    log_mass: float
    on_grid: int


class _Jump(NamedTuple):
    """To a peak along one delay, from the one that the sampler is at."""

    coefficient: Any
    deviation: Any
    basin: Basin
    log_mass: float


class Scan:
    def __init__(self, conditional: Conditional) -> None:
        self._conditional = conditional
        self._sweep()
        self._local_peaks = self._maximise_locally()

    def better_start(self) -> tuple[Array, Array] | None:
        """Coefficients and deviations to start from again, if the first search stopped short for anyone."""
        conditional, best = (
            self._conditional,
            [max(local, key=lambda peak: peak.log_mass) for local in self._local_peaks],
        )
        higher = [peak.log_density for peak in best] > conditional.log_density(conditional.start) + 0.5
        points = np.where(higher[:, None], [peak.point for peak in best], conditional.start)
        return conditional.at(points) if higher.any() else None

    def jumps(self, coefficient: Array, deviation: Array) -> list[list[_Jump]]:
        """Each person's, as seen from here. Someone with one peak has none."""
        conditional, design = self._conditional, self._conditional.design
        found: list[list[_Jump]] = [[] for _ in design.participants]
        # A jump would have to move each trial's own parameter too, or everyone who shares the delay.
        if isinstance(design.model, HasTrialParameters) or len(self._local_peaks) < len(design.participants):
            return found
        here, delays = conditional.delay(design.linear(coefficient, deviation)), design.model.delays_of
        time = list(delays).index(conditional.time)
        fixed = sum(design.hierarchy.fixed.get(name, 0) for name in delays[conditional.time])
        for owner, local in enumerate(self._local_peaks):
            if len(local) == 1 or not conditional.scanned[owner]:
                continue
            edges = self._edges(owner, [peak.on_grid for peak in local])
            base = local[np.searchsorted(edges, here[owner]) - 1]
            blur = max(np.abs(edges[:, None] - [peak.delay for peak in local]).min() / 5, 1e-3)
            patterns = np.flatnonzero(conditional.patterns & (design.owner == owner))
            for peak, (low, high) in zip(local, pairwise(edges - fixed), strict=True):
                jump, basin = peak.point - base.point, Basin(time, patterns, low, high, blur)
                shared, personal = (0, jump) if conditional.personal else (jump, 0)
                found[owner].append(_Jump(shared, personal, basin, peak.log_mass - base.log_mass))
        return found

    def _sweep(self) -> None:
        """The best point at each delay, from below the fastest time up to where a third of trials are lost."""
        conditional, design = self._conditional, self._conditional.design
        seconds = pd.Series(getattr(design.trial_rows, conditional.time.field)).replace(0, np.nan)
        seconds = seconds.where(conditional.patterns[design.trial_pattern])
        times = seconds.groupby(conditional.unit[design.trial_owner])
        fastest, third, median = (times.quantile(share).fillna(1).to_numpy() for share in (0, 1 / 3, 0.5))
        lowest = np.clip(fastest - (median - fastest) / 4, third / 50, 0.8 * third)
        self._grid, units = np.linspace(lowest, third, _GRID_POINTS), np.arange(len(conditional.start))
        here = conditional.delay(conditional.linear(conditional.start))
        origin = np.abs(self._grid - here).argmin(axis=0)
        self._grid[origin, units] = here

        # Up from where the search ended, then down from there, so that each point starts from a good neighbour.
        self._points = np.repeat(conditional.start[None], _GRID_POINTS, axis=0)
        self._log_densities = np.empty(self._grid.shape)
        for turn in range(_GRID_POINTS):
            point = np.where(origin + turn < _GRID_POINTS, origin + turn, _GRID_POINTS - 1 - turn)
            neighbour = self._points[point - np.sign(point - origin), units]
            found = conditional.step_at_fixed_delay(
                conditional.with_delay(neighbour, self._grid[point, units])
            )
            self._points[point, units], self._log_densities[point, units] = found

    def _maximise_locally(self) -> list[list[_LocalPeak]]:
        """Each unit's peaks that matter, in the order of their delays."""
        conditional, units = self._conditional, np.arange(len(self._conditional.start))
        found = [_grid_maxima(log_densities) for log_densities in self._log_densities.T]
        edges = [self._edges(unit, maxima) for unit, maxima in enumerate(found)]
        local: list[list[_LocalPeak]] = [[] for _ in found]
        for rank in range(max(map(len, found))):
            which = [min(rank, len(maxima) - 1) for maxima in found]
            on_grid = [maxima[i] for maxima, i in zip(found, which, strict=True)]
            low, high = np.transpose([own[i : i + 2] for own, i in zip(edges, which, strict=True)])
            point, log_density, log_mass = conditional.maximise_within(
                self._points[on_grid, units], low, high
            )
            delay = conditional.delay(conditional.linear(point))
            for unit in np.flatnonzero(np.equal(which, rank)):
                local[unit].append(
                    _LocalPeak(point[unit], delay[unit], log_density[unit], log_mass[unit], on_grid[unit])
                )
        return [
            [peak for peak in own if peak.log_mass >= max(t.log_mass for t in own) - _NEGLIGIBLE]
            for own in local
        ]

    def _edges(self, unit: int, maxima: list[int]) -> Array:
        valleys = [left + self._log_densities[left:right, unit].argmin() for left, right in pairwise(maxima)]
        return np.array([-_FAR, *self._grid[valleys, unit], _FAR])


def scan_delay(
    design: Design, time: Observation, coefficient: Array, deviation: Array, spread: Array
) -> list[Scan]:
    """Of the mean delay, and then of each condition's. A design that cannot have such peaks gets none."""
    estimated = design.hierarchy.parameters.keys() & design.model.delays_of[time]
    lapses = time == RATING_TIME and design.model.rating_contaminant
    if not estimated or design.spec.prior_only or not (design.hierarchy.has_contaminants or lapses):
        return []
    mean = Conditional(design, time, coefficient, deviation, spread)
    return list(map(Scan, [mean, *mean.by_condition()]))


def peaks_of(by_time: list[list[Scan]], coefficient: Array, deviation: Array) -> tuple[Peak, ...]:
    """Of each person who has several: every way to take one jump along each delay."""
    along: list[list[list[_Jump]]] = [[] for _ in deviation]
    for scans in by_time:
        each = [scan.jumps(coefficient, deviation) for scan in scans]
        for owner, (of_mean, *of_conditions) in enumerate(zip(*each, strict=True)):
            # Peaks that show in the mean would show again in a condition.
            along[owner] += [of_mean] if of_mean else filter(None, of_conditions)
    peaks = []
    for owner, own in enumerate(along):
        masses = [(sum(jump.log_mass for jump in jumps), jumps) for jumps in product(*own)]
        # The sampler's own peak stays, however low it is.
        lowest = min(max(mass for mass, _ in masses) - _NEGLIGIBLE, 0)
        kept = [jumps for mass, jumps in masses if mass >= lowest]
        for jumps in kept if len(kept) > 1 else []:
            shared = sum((jump.coefficient for jump in jumps), 0 * coefficient)
            personal = sum((jump.deviation for jump in jumps), 0 * deviation[owner])
            peaks.append(Peak(owner, shared, personal, tuple(jump.basin for jump in jumps)))
    return tuple(peaks)


def _grid_maxima(log_densities: Array) -> list[int]:
    padded = np.pad(log_densities, 1, constant_values=log_densities.min() - 2 * _VALLEY)
    found = find_peaks(padded, prominence=_VALLEY)[0] - 1
    found = found[log_densities[found] >= log_densities.max() - _NEGLIGIBLE - _GRID_ERROR]
    return sorted(found[np.argsort(-log_densities[found])[:_MOST_PEAKS]].tolist())
