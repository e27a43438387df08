"""How an effect would change without the participant who does most for it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.laplace import Laplace
from pystan2dsd.sampling.search import laplace_without, steps_without_each

# In the effect's posterior SDs: the least shift that is looked into, and a distance from 0 that needs no second look.
_WORTH_A_REFIT = 0.3
_SAFE = 4.5


class Influence:
    """The Laplace approximation is found with and without that person, and the draws are moved by the difference."""

    def __init__(self, design: Design, draws: Draws) -> None:
        self._draws, self._refits = draws, dict[int | None, Laplace]()
        self._design = (
            design if draws.item is None else design.given_items(draws.item.mean(axis=(0, 1), dtype=float))
        )

    def leader(self, change: Array) -> int | None:
        """Whoever moves the effect most toward 0, if that could leave it unclear. It is taken as linear here."""
        slope = (
            np.linalg.lstsq(self._centred, change - change.mean())[0] * np.sign(change.mean()) / change.std()
        )
        person = int(np.argmin(self._steps @ slope))
        if -self._steps[person] @ slope < _WORTH_A_REFIT:
            return None
        shift = (self._refit(None).coefficient - self._refit(person).coefficient) @ slope
        return (
            person if shift > _WORTH_A_REFIT and abs(change.mean()) / change.std() - shift < _SAFE else None
        )

    def without(self, person: int) -> Draws:
        whole, rest = self._refit(None), self._refit(person)
        roots = np.linalg.cholesky([whole.covariance, rest.covariance])
        centred = (roots[1] @ np.linalg.solve(roots[0], self._centred.T)).T.reshape(
            self._draws.coefficient.shape
        )
        return replace(
            self._draws, coefficient=self._means[0] + rest.coefficient - whole.coefficient + centred
        )

    @cached_property
    def _centred(self) -> Array:
        return np.concatenate(self._draws.coefficient) - self._means[0]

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
