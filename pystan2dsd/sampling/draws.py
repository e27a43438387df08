"""Draws as they were sampled."""

from dataclasses import dataclass, field

import numpy as np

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

    def thinned(self, most: int) -> tuple[Array, Array]:
        """Coefficients (D, K) and deviations (D, J, Q) of up to `most` draws, spaced evenly over all chains."""
        total = self.coefficient[..., 0].size
        chosen = np.unravel_index(
            np.linspace(0, total, min(most, total), endpoint=False).astype(int), self.shape
        )
        return self.coefficient[chosen], self.deviation[chosen]

    @property
    def shape(self) -> tuple[int, int]:
        return self.coefficient.shape[0], self.coefficient.shape[1]
