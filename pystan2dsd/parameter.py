"""A model's parameter: its link, its default prior and its meaning."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

import numpy as np
from scipy.special import expit, logit

from pystan2dsd.errors import InputError, unknown
from pystan2dsd.maths import Array


class Link(NamedTuple):
    forward: Callable[[Array], Array]
    inverse: Callable[[Array], Array]
    domain: str


_CORNER = 0.01
"""In seconds. Well above it, the softplus link is the identity, and it keeps a delay positive."""
# In the order of inverse_link in stan/functions/hierarchy.stan.
LINKS = {
    "identity": Link(np.positive, np.positive, "a finite number"),
    "log": Link(np.log, np.exp, "positive"),
    "logit": Link(logit, expit, "from 0 to 1"),
    "atanh": Link(np.arctanh, np.tanh, "between -1 and 1"),
    "softplus": Link(
        lambda value: value + _CORNER * np.log(-np.expm1(-value / _CORNER)),
        lambda linear: _CORNER * np.logaddexp(0, linear / _CORNER),
        "positive",
    ),
}

_DOMAINS: dict[str, Callable[[Array], object]] = {
    "a finite number": lambda value: True,
    "positive": lambda value: value > 0,
    "0 or more": lambda value: value >= 0,
    "from 0 to 1": lambda value: (value >= 0) & (value <= 1),
    "at least 0 and below 1": lambda value: (value >= 0) & (value < 1),
    "between -1 and 1": lambda value: np.abs(value) < 1,
}

Role = Literal[
    "sensitivity", "delay", "rating_delay", "contaminant", "rating_contaminant", "slip", "omission"
]


@dataclass(frozen=True)
class Parameter:
    """One number that a model needs for every trial."""

    name: str
    meaning: str
    link: str
    """"identity", "log" for a positive number, "logit" for a share, or "atanh" for one between −1 and 1."""
    prior: tuple[float, float]
    """Mean and SD of the median participant's normal prior, on the link scale."""
    spread: float = 1.0
    """Scale of the half-normal prior on the SD between participants. With 0, nobody and nothing unasked moves it."""
    domain: str = ""
    """The values that it may be given. By default they are those that its link can reach."""
    neutral: float | None = None
    """The value, in natural units, that has no effect. `log_likelihood` and `simulate` default to it."""
    status: Literal["on", "off", "absent"] = "on"
    """An `off` parameter is neutral unless freed. An `absent` one is always neutral, under these options."""
    role: Role | None = None
    """The "sensitivity" multiplies the strength, and follows the curve. Each "delay" has a log link, and no
    decision is faster than their sum. A "rating_delay" is the same for the rating's time. The "contaminant" is the
    share of trials that the model does not explain. A "rating_contaminant" is mixed in by the model itself."""
    favours_response: bool = False
    """Such a parameter is neutral where only accuracy is known."""
    adds_to_drift: bool = False
    """Such a parameter cannot be told from k where there is no stimulus."""
    needs_both_stimuli: bool = False
    """Such a parameter is neutral unless the trials have stimuli on both sides."""
    moves_criteria: bool = False
    """Whether its predictors enter the criteria too, because the criteria are read in units of it."""
    adjusted: bool = True
    """Whether the predictors of other parameters may change it too."""
    sampled_as: str = ""
    """What the link applies to, if that is not the parameter itself."""
    relative: bool = False
    """Whether it is sampled as a share of other parameters, which the model's `natural` converts."""
    title: str = ""
    """A few words for tables and figures. By default they are its `meaning`."""
    if_higher: str = ""
    """What a higher value does to behaviour, as the rest of a sentence for the report."""
    explains: tuple[str, ...] = ()
    """For one that is off by default: the patterns in pystan2dsd/checks/advice.py that freeing it may mend."""

    def __post_init__(self) -> None:
        if self.link not in LINKS:
            raise unknown("link", self.link, LINKS)
        object.__setattr__(self, "domain", self.domain or LINKS[self.link].domain)
        if self.domain not in _DOMAINS:
            raise unknown("domain", self.domain, _DOMAINS)
        if self.role not in (None, *get_args(Role)):
            raise unknown("role", self.role, get_args(Role))
        if self.is_delay and self.link not in ("log", "softplus") and not self.relative:
            raise InputError(f"{self.name} is a delay, so it needs the log link.")
        may_be_fixed = self.favours_response or self.adds_to_drift or self.needs_both_stimuli
        if (may_be_fixed or self.status != "on") and self.neutral is None:
            raise InputError(f"{self.name} is not always estimated, so it needs a neutral value.")

    @property
    def is_delay(self) -> bool:
        return self.role in ("delay", "rating_delay")

    @property
    def words(self) -> str:
        return f"{self.title or self.meaning} ({self.name})"

    @property
    def typical(self) -> float:
        """The centre of the prior, in natural units."""
        return float(LINKS[self.link].inverse(np.array(self.prior[0])))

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
    "k",
    "sensitivity, per unit of strength",
    "log",
    (0, 1),
    domain="a finite number",
    role="sensitivity",
    sampled_as="k × RMS strength",
    title="sensitivity",
    if_higher="choices are more accurate at the same strength",
)
