"""The slots that a model needs filled, and the coefficients that fill them.

A slot is one number for each pattern: a parameter, or one of the steps that make the criteria.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pystan2dsd.design.predictors import Column
from pystan2dsd.design.priors import Priors
from pystan2dsd.design.strengths import Levels
from pystan2dsd.maths import Array
from pystan2dsd.parameter import Parameter

Role = Literal["intercept", "common", "asked", "adjustment"]


@dataclass(frozen=True)
class Slot:
    parameter: str
    link: str
    fixed: float | None = None


@dataclass(frozen=True, eq=False)
class Term:
    parameter: str
    label: str
    slots: list[int]
    prior: list[float]
    spread_prior: float | None
    """None where the coefficient is the same for everyone."""
    column: Array | float = 1.0
    role: Role = "intercept"
    source: tuple[str, int] | None = None
    """For an effect: the parameter whose formula it comes from, and its column there."""
    spread_floor: float = 0.0
    task: str = ""

    @property
    def name(self) -> str:
        return self.parameter if self.label == "Intercept" else f"{self.parameter}[{self.label}]"


def intercepts(
    parameter: Parameter, slot: int, varies: bool, priors: Priors, strength: float, levels: Levels | None
) -> list[Term]:
    """The priors are on the parameter times `strength`, so that for k the file's unit changes nothing."""
    name, subject = parameter.name, parameter.sampled_as or parameter.name
    subject = subject if parameter.link == "identity" else f"{parameter.link}({subject})"
    prior = priors.get(name, "normal", parameter.prior, f"the median participant's {subject}")
    spread = spread_prior(name, parameter.spread, subject, priors) if varies else None
    if parameter.link == "log":
        prior = [prior[0] - np.log(strength), prior[1]]
    else:
        prior, spread = [number / strength for number in prior], spread and spread / strength
    if levels is None:
        return [Term(name, "Intercept", [slot], prior, spread)]
    return [
        Term(name, label, [slot], prior, spread, 1.0 * (levels.of_trial == value))
        for label, value in zip(levels.labels, levels.values, strict=True)
    ]


def common_deviation(parameter: Parameter, slots: list[int], priors: Priors, unit: float = 1.0) -> Term:
    """One deviation for all of a person's intercepts of a parameter.

    Someone who is good at one level is good at the others. Without this, each would count as another participant,
    and an effect between people would be too sure. The intercepts hold the mean, so this one's stays at 0.
    """
    subject = f"what is common to all of {parameter.name}"
    spread = unit * spread_prior(f"{parameter.name}_common", parameter.spread, subject, priors)
    return Term(parameter.name, "common", slots, [0, unit * 1e-3], spread, role="common")


def effects(
    parameter: Parameter,
    columns: list[Column],
    slots: list[int],
    priors: Priors,
    role: Role,
    unit: float = 1.0,
    suffix: str = "",
) -> list[Term]:
    name, terms = parameter.name, []
    for column in columns if slots else []:
        subject = f"each effect on {name}'s link scale, per SD or between two groups"
        prior = [
            unit * each for each in priors.get(f"{name}_coef", "normal", (0, parameter.prior[1] / 2), subject)
        ]
        if own := priors.if_given(
            f"{name}_coef[{column.label}{suffix}]", "that effect, per unit of its predictor"
        ):
            prior = [column.scale * each for each in own]
        spread = None
        if column.sloped and parameter.spread:
            spread = unit * spread_prior(f"{name}_slope", parameter.spread / 2, "each such effect", priors)
        terms.append(
            Term(name, column.label + suffix, slots, prior, spread, column.values, role, column.source)
        )
    return terms


def spread_prior(name: str, default: float, subject: str, priors: Priors) -> float:
    return priors.get(f"{name}_sd", "half-normal", (default,), f"the SD between participants of {subject}")[0]
