"""How an effect would change without the participant who does most for it."""

from functools import cached_property

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.laplace import Laplace
from pystan2dsd.sampling.search import laplace_without, steps_without_each

_WORTH_A_REFIT = 0.3
"""In the effect's posterior SDs, by one Newton step."""


class Influence:
    """The Laplace approximation is found with and without that person, and the draws are moved by the difference."""

    def __init__(self, design: Design, draws: Draws) -> None:
        self._design, self._coefficient = design, np.concatenate(draws.coefficient)
        self._draws, self._refits = draws, dict[int | None, Laplace]()

    def without(self, change: Array) -> tuple[str, Array] | None:
        """Who that is, and the effect's draws without them. None if nobody does much for it."""
        centred = self._coefficient - self._coefficient.mean(axis=0)
        slope = np.linalg.lstsq(centred, change - change.mean())[0]
        toward_zero = -np.sign(change.mean()) * (self._steps @ slope)
        if not toward_zero[leader := int(toward_zero.argmax())] > _WORTH_A_REFIT * change.std():
            return None
        whole, rest = self._refit(None), self._refit(leader)
        stretch = np.sqrt((slope @ rest.covariance @ slope) / (slope @ whole.covariance @ slope))
        centre = change.mean() + slope @ (rest.coefficient - whole.coefficient)
        return self._design.participants[leader], centre + stretch * (change - change.mean())

    @cached_property
    def _means(self) -> list[Array]:
        parts = (self._draws.coefficient, self._draws.deviation, self._draws.spread)
        return [each.mean(axis=(0, 1), dtype=float) for each in parts]

    @cached_property
    def _steps(self) -> Array:
        return steps_without_each(self._design, *self._means)

    def _refit(self, person: int | None) -> Laplace:
        if person not in self._refits:
            self._refits[person] = laplace_without(self._design, person, *self._means)
        return self._refits[person]
