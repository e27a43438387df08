"""Increasing criteria as steps, and the ways in which a predictor can move them."""

import numpy as np

from pystan2dsd.design.priors import Priors
from pystan2dsd.design.terms import Slot, Term, spread_prior
from pystan2dsd.maths import Array
from pystan2dsd.models.base import Model
from pystan2dsd.observations import CRITERIA

BINNED_SPREAD_FLOOR = 0.75
"""Quantile bins give everyone the same share of each rating. Criteria that were pooled would take that as
proof that people are alike in tau and the rest, so with such bins they are left free."""


class CriteriaSteps:
    """The middle criterion and the log gaps around it, or, where all are positive, the log gaps from 0 upward."""

    def __init__(self, model: Model, n_ratings: int, first_slot: int) -> None:
        self.sides = ["-1", "+1"] if model.options["criteria"] == "per-response" else [""]
        self.size, self._model = n_ratings - 1, model
        self._anchor = None if model.positive_criteria else (self.size - 1) // 2
        self._slots = first_slot + np.arange(len(self.sides) * self.size).reshape(len(self.sides), -1)

    def slots(self) -> list[Slot]:
        return [
            Slot(CRITERIA.name, "identity" if i == self._anchor else "log")
            for _ in self.sides
            for i in range(self.size)
        ]

    def stack(self) -> Array:
        """criteria = steps @ stack."""
        one_side = np.triu(np.ones((self.size, self.size)))
        if self._anchor is not None:
            one_side[: self._anchor] = -np.tri(self._anchor, self.size)
            one_side[self._anchor] = 1
        return np.kron(np.eye(len(self.sides)), one_side).astype(float)

    def intercepts(self, varies: bool, floor: float, priors: Priors) -> list[Term]:
        typical_gap = (2.7 if self._anchor is not None else 2.0) / (self.size + 1)
        terms = []
        for (side, i), slot in np.ndenumerate(self._slots):
            name, centre, subject = (
                f"{CRITERIA.name}_gap",
                float(np.log(typical_gap)),
                "log(gap between standardised criteria)",
            )
            if i == self._anchor:
                name, centre, subject = (
                    CRITERIA.name,
                    self._model.typical_criterion,
                    "middle criterion, standardised",
                )
            prior = priors.get(name, "normal", (centre, 1), f"the median participant's {subject}")
            spread = spread_prior(name, 1, subject, priors) if varies else None
            terms.append(
                Term(CRITERIA.name, self._label(side, i), [int(slot)], prior, spread, spread_floor=floor)
            )
        return terms

    def level(self) -> list[int]:
        """The slots that raise all criteria together."""
        return (self._slots if self._anchor is None else self._slots[:, self._anchor]).ravel().tolist()

    def width(self) -> list[int]:
        """The slots that move them apart."""
        return np.delete(self._slots, self._anchor or 0, axis=1).ravel().tolist()

    def rest(self) -> dict[str, int]:
        """The single steps that, with the level and the width, make any change to the criteria possible."""
        covered = [self.level()[0], *self.width()[:1]]
        return {
            self._label(*at): int(slot) for at, slot in np.ndenumerate(self._slots) if slot not in covered
        }

    def _label(self, side: int, step: int) -> str:
        lower = step + 1 if self._anchor is not None and step < self._anchor else step
        label = f"criterion {step + 1}" if step == self._anchor else f"gap {lower}-{lower + 1}"
        return f"{label} after {self.sides[side]}" if self.sides[side] else label
