"""The slots that a model needs filled, and the coefficients that fill them.

A slot is one number per design row: a parameter, or one of the steps that make the criteria.
"""

from dataclasses import dataclass

import numpy as np

from pystan2dsd.data import Trials
from pystan2dsd.design.predictors import Predictors
from pystan2dsd.design.priors import Priors
from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.models.base import Model
from pystan2dsd.models.parameter import Parameter

MAX_STRENGTHS = 24
BINNED_SPREAD_FLOOR = 0.75
"""Quantile bins give everyone the same share of each rating. Criteria that were pooled would take that as
proof that people are alike in tau and the rest, so with such bins they are left free."""


@dataclass(frozen=True)
class Slot:
    parameter: str
    link: str
    held: float | None = None


@dataclass(frozen=True, eq=False)
class Term:
    parameter: str
    label: str
    slots: list[int]
    prior: list[float]
    spread_prior: float | None
    """None where the coefficient is the same for everyone."""
    column: Array | float = 1.0
    source: tuple[str, int] | None = None
    """For an effect: the parameter whose formula it comes from, and its column there."""
    spread_floor: float = 0.0

    @property
    def name(self) -> str:
        return self.parameter if self.label == "Intercept" else f"{self.parameter}[{self.label}]"


def intercepts(
    parameter: Parameter, slot: int, trials: Trials, per_level: bool, varies: bool, priors: Priors
) -> list[Term]:
    name, subject = parameter.name, parameter.sampled_as or parameter.name
    subject = subject if parameter.link == "identity" else f"{parameter.link}({subject})"
    prior = priors.get(name, "normal", parameter.prior, f"the median participant's {subject}")
    spread = _spread(name, parameter.spread, subject, priors) if varies else None
    if name != "k":
        return [Term(name, "Intercept", [slot], prior, spread)]
    # k's priors are on the drift at a typical strength, so the file's unit of strength changes nothing.
    strength = trials.table["stimulus"].abs().to_numpy()
    if parameter.link == "log":
        prior = [prior[0] - np.log(typical_strength(trials)), prior[1]]
    else:
        prior = [number / typical_strength(trials) for number in prior]
        spread = spread and spread / typical_strength(trials)
    if not per_level:
        return [Term(name, "Intercept", [slot], prior, spread)]
    return [
        Term(name, f"{level:.12g}", [slot], prior, spread, 1.0 * (strength == level))
        for level in levels(trials)
    ]


def typical_strength(trials: Trials) -> float:
    return float(np.sqrt(np.mean(np.sort(trials.table["stimulus"].to_numpy() ** 2)))) or 1.0


def levels(trials: Trials) -> Array:
    found = np.unique(np.abs(trials.table["stimulus"][trials.table["stimulus"] != 0]))
    if not 0 < len(found) <= MAX_STRENGTHS:
        raise InputError(
            f"Sensitivity per level takes 1 to {MAX_STRENGTHS} strengths, and there are {len(found):,}. "
            'Keep it linear, or let it bend with the formula "k ~ strength".'
        )
    return found


def effects(
    parameter: Parameter,
    predictors: Predictors,
    slots: list[int],
    priors: Priors,
    unit: float = 1.0,
    suffix: str = "",
    skip: tuple[str, ...] = (),
) -> list[Term]:
    """The terms of `predictors` on these slots, apart from those named in `skip`."""
    name, terms = parameter.name, []
    for index, label in enumerate(predictors.names):
        if label + suffix in skip or not slots:
            continue
        subject = f"each effect on {name}'s link scale, per SD or between two groups"
        prior = priors.get(f"{name}_coef", "normal", (0, parameter.prior[1] / 2), subject)
        spread = None
        if predictors.sloped[index]:
            spread = unit * _spread(f"{name}_slope", parameter.spread / 2, "each such effect", priors)
        column, source = predictors.columns[:, index], (predictors.formula.parameter, index)
        terms.append(
            Term(name, label + suffix, slots, [unit * each for each in prior], spread, column, source)
        )
    return terms


def _spread(name: str, default: float, subject: str, priors: Priors) -> float:
    return priors.get(f"{name}_sd", "half-normal", (default,), f"the SD between participants of {subject}")[0]


class CriteriaSteps:
    """Increasing criteria as steps: the middle one and the log gaps around it, or, where all are
    positive, the log gaps from 0 upward."""

    def __init__(self, model: Model, n_ratings: int, first_slot: int) -> None:
        self.sides = ["-1", "+1"] if model.options["criteria"] == "per-response" else [""]
        self.size, self._model = n_ratings - 1, model
        self._anchor = None if model.positive_criteria else (self.size - 1) // 2
        self._slots = first_slot + np.arange(len(self.sides) * self.size).reshape(len(self.sides), -1)

    def slots(self) -> list[Slot]:
        return [
            Slot("g", "identity" if i == self._anchor else "log")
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
        for side, slots in zip(self.sides, self._slots.tolist(), strict=True):
            for i, slot in enumerate(slots):
                name, centre, subject = "g_gap", np.log(typical_gap), "log(gap between standardised criteria)"
                lower = i + 1 if self._anchor is not None and i < self._anchor else i
                label = f"gap {lower}-{lower + 1}"
                if i == self._anchor:
                    name, centre, subject = (
                        "g",
                        self._model.typical_criterion,
                        "middle criterion, standardised",
                    )
                    label = f"criterion {i + 1}"
                prior = priors.get(name, "normal", (centre, 1), f"the median participant's {subject}")
                spread = _spread(name, 1, subject, priors) if varies else None
                terms.append(
                    Term(
                        "g",
                        f"{label} after {side}" if side else label,
                        [slot],
                        prior,
                        spread,
                        spread_floor=floor,
                    )
                )
        return terms

    def level(self) -> list[int]:
        """The slots that raise all criteria together."""
        return (self._slots if self._anchor is None else self._slots[:, self._anchor]).ravel().tolist()

    def width(self) -> list[int]:
        """The slots that move them apart."""
        return np.delete(self._slots, self._anchor or 0, axis=1).ravel().tolist()
