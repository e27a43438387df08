"""The criteria's slots and terms: their intercepts, and what the predictors may do to them."""

import numpy as np

from pystan2dsd.data import Reading
from pystan2dsd.design import terms
from pystan2dsd.design.adjustments import distinct
from pystan2dsd.design.criteria_steps import BINNED_SPREAD_FLOOR, CriteriaSteps
from pystan2dsd.design.influences import Influences
from pystan2dsd.design.predictors import Column
from pystan2dsd.design.priors import Priors
from pystan2dsd.design.terms import Role, Slot
from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.observations import CRITERIA
from pystan2dsd.observations.rating import checked_criteria

_NAME = CRITERIA.name


def fixed_criteria(steps: CriteriaSteps, given: object, positive: bool) -> tuple[list[Slot], Array]:
    """Their slots, and the matrix that makes criteria of those."""
    criteria, shape = checked_criteria(given, positive), (len(steps.sides), steps.size)
    if criteria.shape not in (shape[1:], shape) or (np.diff(criteria) == 0).any():
        raise InputError(
            f"With {steps.size + 1} ratings, a fixed {_NAME} is {steps.size} increasing numbers."
        )
    slots = [Slot(_NAME, "identity", value) for value in np.broadcast_to(criteria, shape).flat]
    return slots, np.eye(len(slots))


class CriteriaTerms:
    """`units` are the parameters with predictors in whose units the criteria are read."""

    def __init__(
        self, steps: CriteriaSteps, reading: Reading, influences: Influences, priors: Priors, units: list[str]
    ) -> None:
        self._steps, self._influences, self._priors = steps, influences, priors
        self.notes: list[str] = []
        self.binned = reading.binning == "quantile" and influences.varies(_NAME)
        """Whether each person's own bins set their criteria."""
        self.terms = steps.intercepts(influences.varies(_NAME), BINNED_SPREAD_FLOOR * self.binned, priors)
        if self.binned:
            self.notes.append(
                "Each person's bins set their criteria, so these are not pooled and say nothing of overall confidence."
            )
        if reading.binning == "quantile":
            self._check_within()
        self._move(influences.asked(_NAME), "", steps.level(), "asked")
        if influences.adjusted:
            self._adjust(units)
            return
        # Otherwise an effect on tau, say, would be read off the width of the ratings' distribution.
        for name in units:
            self._move(influences.asked(name), "", steps.level())
            self._move(influences.asked(name), " (width)", steps.width())
            self.notes.append(f"The predictors of {name} may also shift and widen the criteria.")

    def _adjust(self, units: list[str]) -> None:
        """A predictor may change them in any way. People differ in how it moves their level and their width."""
        steps, influences = self._steps, self._influences
        allowed = [column.label for name in (_NAME, *units) for column in influences.asked(name)]
        columns = influences.adjustments(_NAME)
        if _NAME in influences.written:
            columns = [column for column in columns if column.label in allowed]
        if len(steps.level()) > 1 and not self.binned and influences.needs_common_deviation(_NAME, columns):
            self.terms.append(terms.common_deviation(CRITERIA, steps.level(), self._priors))
        self._move(distinct(columns, influences.asked(_NAME)), "", steps.level())
        self._move(columns, " (width)", steps.width())
        for label, slot in steps.rest().items():
            self._move([column._replace(sloped=False) for column in columns], f" ({label})", [slot])

    def _move(self, columns: list[Column], suffix: str, slots: list[int], role: Role = "adjustment") -> None:
        present = [term.label for term in self.terms]
        new = [column for column in columns if column.label + suffix not in present]
        self.terms += terms.effects(CRITERIA, new, slots, self._priors, role, suffix=suffix)

    def _check_within(self) -> None:
        for column in self._influences.asked(_NAME):
            if not column.within:
                raise InputError(
                    f"'{self._influences.written[_NAME]}' asks how {column.label} changes overall confidence "
                    "between people, but quantile bins for each participant erase that. Put the predictor on another "
                    "parameter: the fit then gives its effect on mean confidence in the slider's points. To have it "
                    "on the criteria, read the data with --binning pooled or --binning equal."
                )
