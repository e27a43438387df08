"""What every model provides. The hierarchy, the sampler and the report see models only through this."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pystan2dsd.errors import InputError, unknown
from pystan2dsd.maths import Array
from pystan2dsd.models.curve import CURVE, root_mean_square
from pystan2dsd.models.parameter import Parameter

Values = dict[str, Array]
"""Parameters in natural units. The last axis runs over rows, and any before it over draws."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Trials as arrays. `rating` is 0 where it is missing; outcomes that a model ignores are 0 too."""

    s: Array
    r: Array
    rating: NDArray[np.int64]
    rt: Array
    confidence_rt: Array
    typical: Array
    """The strength at which a curve leaves k as it is."""
    n_ratings: int

    @classmethod
    def of(cls, table: pd.DataFrame, n_ratings: int) -> "Rows":
        columns = table.reindex(columns=["stimulus", "response", "rating", "rt", "confidence_rt"])
        s, r, rating, rt, confidence_rt = np.ascontiguousarray(columns.astype(float).fillna(0).to_numpy().T)
        typical = np.full(len(s), root_mean_square(s))
        return cls(s, r, rating.astype(np.int64), rt, confidence_rt, typical, n_ratings)

    def take(self, index: Any) -> "Rows":
        arrays = {name: value[index] for name, value in vars(self).items() if name != "n_ratings"}
        return replace(self, **arrays)

    def __len__(self) -> int:
        return len(self.s)


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a simulator returns."""

    response: Array
    confidence: Array | None = None
    """The variable that the criteria cut. NaN asks for a rating at random."""
    extra: dict[str, Array] = field(default_factory=dict)
    """Other columns, such as `rt`."""


class Sum(NamedTuple):
    """Two log-linked parameters that the data give mostly as first^power + weight·second^power."""

    first: str
    second: str
    power: float = 1.0
    weight: float = 1.0


class Model:
    name: ClassVar[str]
    title: ClassVar[str]
    """For a methods paragraph."""
    program: ClassVar[str]
    """The file in stan/, without its suffix."""
    outcomes: ClassVar[tuple[str, ...]] = ("response", "rating")
    choices: ClassVar[dict[str, tuple[Any, ...]]] = {}
    """The model's own options and their values, default first."""
    positive_criteria: ClassVar[bool] = False
    typical_criterion: ClassVar[float] = 0.5
    """Prior mean of the middle criterion, in the units of `criteria_frame`."""
    per_trial: ClassVar[bool] = False
    """Whether the program ends its parameters with `trial_raw`, about standard normal, one for each trial."""

    def __init__(self, **options: Any) -> None:
        choices = self.all_choices()
        for option, value in options.items():
            if option not in choices:
                raise unknown(f"{self.name} option", option, choices)
            if value not in choices[option]:
                raise unknown(option, value, choices[option])
        self.options = {option: values[0] for option, values in choices.items()} | options

    @classmethod
    def all_choices(cls) -> dict[str, tuple[Any, ...]]:
        criteria = {"criteria": ("shared", "per-response")} if "rating" in cls.outcomes else {}
        shared = {"sensitivity": ("curve", "linear", "per-level"), "adjust": ("all", "none")}
        return shared | criteria | cls.choices

    @property
    def parameters(self) -> list[Parameter]:
        """All but the criteria, in the order that the Stan program expects."""
        raise NotImplementedError

    @property
    def curve(self) -> list[Parameter]:
        """These reach the model only through k, so it need not know of them."""
        return CURVE if self.options["sensitivity"] == "curve" else []

    def log_likelihood(self, rows: Rows, p: Values) -> Array:
        """For models with ratings, `p` also has `low` and `high`, the criteria around each row's rating."""
        raise NotImplementedError

    def simulate(self, rows: Rows, p: Values, rng: np.random.Generator) -> Outcome:
        """The process itself, not an inversion of the likelihood. All of `p` has one shape."""
        raise NotImplementedError

    def stan_data(self, rows: Rows) -> dict[str, Any]:
        """Data beyond stan/blocks/data.stan."""
        return {}

    # Most models need none of the rest.

    @property
    def needs(self) -> list[str]:
        """The tidy columns without which a trial cannot be used."""
        return [outcome for outcome in self.outcomes if outcome != "rating"]

    def criteria_frame(self, p: Values) -> tuple[Array | float, Array | float]:
        """A centre and a unit. Criteria are sampled as (g − centre) / unit, which the ratings pin down."""
        return 0.0, 1.0

    @property
    def notes(self) -> list[str]:
        """Warnings to print with every design and fit."""
        return []

    def landmarks(self, rows: Rows) -> dict[str, float]:
        """Facts about one participant's trials, such as the fastest time, for `natural` to find in `p`."""
        return {}

    def natural(self, p: Values, sampled: Collection[str]) -> Values:
        """Convert the parameters that are sampled relative to others."""
        return p

    def starting_values(self, rows: Rows) -> dict[str, float]:
        """Rough values for one participant, where the prior's centre could be a trap."""
        return {}

    def delays(self) -> tuple[str, ...]:
        """The log-linked parameters that add up to the time before which a trial can only be a contaminant."""
        return ()

    def sums(self, rows: Rows) -> list[Sum]:
        """Sampling follows these ridges."""
        return []

    def ridge_features(self, p: Values) -> Values:
        """Functions of some parameters, one under each one's name, that the others follow along a straight line."""
        return {}

    def check_values(self, p: Values) -> None:
        """Refuse values that are valid one by one but not together."""

    def check_held(self, held: dict[str, float]) -> None:
        """Refuse a set of fixed parameters that leaves the model unidentified."""

    def not_comparable(self) -> str | None:
        """Why `log_likelihood` cannot score this model's draws, if so."""
        return None

    def walk(self, rows: Rows, p: Values, rng: np.random.Generator) -> Outcome:
        raise InputError(f"walk=True is for 2dsd; {self.name} has only one simulator.")

    def perturbations(self, rows: Rows, p: Values) -> tuple[Array, Array, Array]:
        """Each row's probability of being a decision, and given that, the means of eta and of its square."""
        raise InputError(f"Only the models with response times have perturbations, and {self.name} has none.")

    def measures(self, rows: Rows, p: Values) -> Values:
        """The model's own, for trials like these whatever their outcome. Each is averaged over a participant."""
        return {}
