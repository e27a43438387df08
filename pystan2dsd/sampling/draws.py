"""Draws as they were sampled."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.design.tasks import Place, Tasks
from pystan2dsd.maths import Array


@dataclass(frozen=True, eq=False)
class Draws:
    """Every array but `eta` starts with the axes (chain, draw)."""

    coefficient: Array
    spread: Array
    deviation: Array
    """(chain, draw, J, Q), in single precision because it is by far the largest."""
    correlation: Array | None = None
    stats: dict[str, Array] = field(default_factory=dict)
    """The sampler's own, under ArviZ's names."""
    eta: Array | None = None
    """(2, rows): each row's mean and SD, if the program reports eta. Its draws are too many to keep."""
    item: Array | None = None
    """Each item's effect, in single precision."""
    item_spread: Array | None = None

    def thinned(self, most: int) -> tuple[Array, Array]:
        """Coefficients, then any items' effects, and deviations (D, J, Q), of up to `most` draws spaced evenly."""
        shared = [each[self._spaced(most)] for each in (self.coefficient, self.item) if each is not None]
        return np.hstack(shared), self.deviation[self._spaced(most)]

    def item_spreads(self, most: int) -> Array:
        """For the same draws."""
        return (self.spread[..., :0] if self.item_spread is None else self.item_spread)[self._spaced(most)]

    def by_task(self, design: Design) -> list["Draws"]:
        """Those of each of the design's parts."""
        return [self._of_task(place) for place in design.places] if isinstance(design, Tasks) else [self]

    def _of_task(self, place: Place) -> "Draws":
        own = {}
        if self.item is not None and self.item_spread is not None and len(place.items):
            own = {"item": self.item[..., place.items], "item_spread": self.item_spread[..., place.groupings]}
        deviation = self.deviation[..., place.people[:, None], place.varying]
        return Draws(
            self.coefficient[..., place.terms],
            self.spread[..., place.varying],
            deviation,
            None,
            self.stats,
            **own,
        )

    def population_roots(self, most: int) -> Array:
        """For the same draws, the Cholesky factors of the deviations' covariance."""
        spread = self.spread[self._spaced(most)]
        if self.correlation is None:
            return spread[..., None] * np.eye(spread.shape[-1])
        return spread[..., None] * np.linalg.cholesky(self.correlation[self._spaced(most)])

    def _spaced(self, most: int) -> Any:
        return np.unravel_index(
            np.linspace(0, self.size, min(most, self.size), endpoint=False).astype(int), self.shape
        )

    def followed_by(self, later: "Draws") -> "Draws":
        """The same chains, longer."""
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(later, name)], axis=1)
            for name in ("coefficient", "spread", "deviation", "correlation", "item", "item_spread")
            if getattr(self, name) is not None
        }
        stats = {name: np.concatenate([own, later.stats[name]], axis=1) for name, own in self.stats.items()}
        if self.eta is not None and later.eta is not None:
            (means, sds), weights = np.stack([self.eta, later.eta], axis=1), [self.shape[1], later.shape[1]]
            mean = np.average(means, 0, weights)
            joined["eta"] = np.stack([mean, np.sqrt(np.average(sds**2 + (means - mean) ** 2, 0, weights))])
        return Draws(**joined, stats=stats)

    @property
    def size(self) -> int:
        return self.coefficient[..., 0].size

    @property
    def shape(self) -> tuple[int, int]:
        return self.coefficient.shape[0], self.coefficient.shape[1]
