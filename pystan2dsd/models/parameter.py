"""A model's parameter: its link, its default prior and its meaning."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, logit

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array


class Link(NamedTuple):
    forward: Callable[[Array], Array]
    inverse: Callable[[Array], Array]


# In the order of stan/functions/links.stan.
LINKS = {
    "identity": Link(np.positive, np.positive),
    "log": Link(np.log, np.exp),
    "logit": Link(logit, expit),
    "atanh": Link(np.arctanh, np.tanh),
}

_DOMAINS: dict[str, Callable[[Array], object]] = {
    "a finite number": lambda value: True,
    "positive": lambda value: value > 0,
    "0 or more": lambda value: value >= 0,
    "from 0 to 1": lambda value: (value >= 0) & (value <= 1),
    "at least 0 and below 1": lambda value: (value >= 0) & (value < 1),
    "between -1 and 1": lambda value: np.abs(value) < 1,
}


@dataclass(frozen=True)
class Parameter:
    name: str
    meaning: str
    link: str
    prior: tuple[float, float]
    """Mean and SD of the median participant's normal prior, on the link scale."""
    spread: float = 1.0
    """Scale of the half-normal prior on the SD between participants. With 0, nobody and nothing unasked moves it."""
    domain: str = "a finite number"
    neutral: float | None = None
    """The value that has no effect, if there is one. `log_likelihood` and `simulate` default to it."""
    status: Literal["on", "off", "absent"] = "on"
    """An `off` parameter is neutral unless freed. An `absent` one only keeps its place in the Stan program."""
    favours_response: bool = False
    """Such a parameter is neutral where only accuracy is known."""
    adds_to_drift: bool = False
    """Such a parameter cannot be told from k where there is no stimulus."""
    moves_criteria: bool = False
    """Whether its predictors enter the criteria too, because the criteria are read in units of it."""
    sampled_as: str = ""
    """What the link applies to, if that is not the parameter itself."""

    def absent(self, value: float | None = None) -> "Parameter":
        return replace(self, status="absent", neutral=self.neutral if value is None else value)

    def checked(self, value: object) -> Array:
        try:
            numbers = np.asarray(value, dtype=float)
        except (TypeError, ValueError):
            raise InputError(f"{self.name} must be a number, not {value!r}.") from None
        valid = np.isfinite(numbers) & np.asarray(_DOMAINS[self.domain](numbers))
        if not valid.all():
            raise InputError(f"{self.name} must be {self.domain}, not {numbers[~valid].flat[0]:g}.")
        return numbers


SENSITIVITY = Parameter(
    "k", "sensitivity, per unit of strength", "log", (0, 1), sampled_as="k × RMS strength"
)
DRIFT_BIAS = Parameter(
    "v0",
    "drift toward +1, whatever the stimulus",
    "identity",
    (0, 1),
    spread=0.5,
    neutral=0,
    status="off",
    favours_response=True,
    adds_to_drift=True,
)
POST_DECISION_TIME = Parameter(
    "tau",
    "how long evidence keeps arriving after the choice",
    "log",
    (-0.7, 1),
    domain="positive",
    moves_criteria=True,
)
