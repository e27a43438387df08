"""What every model provides. protocols.py has what only some models have."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from pystan2dsd.data import Reading
from pystan2dsd.errors import unknown
from pystan2dsd.maths import Array
from pystan2dsd.models.curve import CURVE
from pystan2dsd.models.lapses import OMISSION, RATED_CONTAMINANT, SLIP
from pystan2dsd.models.rules import NO_LEARNING, RULES, STARTING_VALUE, rule_from
from pystan2dsd.observations import CHOICE, CRITERIA, RATING, TIME, Observation, Rows, Values
from pystan2dsd.observations.time import NODES, WEIGHTS
from pystan2dsd.parameter import Parameter


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a simulator returns, with one value for each row."""

    response: Array
    """−1 or 1."""
    confidence: Array | None = None
    """The variable that the criteria cut."""
    rt: Array | None = None
    latent: dict[str, Array] = field(default_factory=dict)
    """What nobody observes, such as a trial's perturbation."""
    confidence_rt: Array | None = None


class Option(NamedTuple):
    """A choice between variants of a model. It becomes a keyword, a command-line option and flags in Stan."""

    name: str
    meaning: str
    values: Mapping[str, str]
    """The default comes first. Each has its words for a methods paragraph, which may be empty."""


class Measure(NamedTuple):
    title: str
    meaning: str
    reciprocal: bool = False
    """Whether to report one over a participant's mean."""


SENSITIVITY_SHAPE = Option(
    "sensitivity", "how the drift grows with strength", dict.fromkeys(["curve", "linear", "per-level"], "")
)
ADJUST = Option(
    "adjust", "which parameters without a formula a predictor may also change", {"all": "", "none": ""}
)
CARELESS = Option("careless", "what to do with people who answer at random", {"exclude": "", "keep": ""})
LEARNING = Option(
    "learning",
    "the rule by which values are learnt from rewards, or FILE.py",
    dict.fromkeys([NO_LEARNING, *RULES], ""),
)
CRITERIA_SIDES = Option(
    "criteria",
    "whether each response has its own criteria",
    {
        "shared": "rating criteria shared by both responses",
        "per-response": "separate rating criteria for each response",
    },
)


class Model:
    """A model of trials. Subclass it with `name`, `title`, `parameters`, `stan`, `log_likelihood` and `simulate`."""

    name: ClassVar[str]
    """Letters, digits and hyphens. It names the fit's files."""
    title: ClassVar[str]
    """Words for a methods paragraph."""
    references: ClassVar[tuple[str, ...]] = ()
    """What that paragraph cites for it: keys of reporting/references.toml, or text such as "Smith, 2020"."""
    stan: ClassVar[str | tuple[str, ...]]
    """Stan code with one function whose name ends in `_log_likelihood`. Its arguments are filled by name. Models
    that share some of their code give it in pieces."""
    outcomes: ClassVar[tuple[Observation, ...]] = (CHOICE, RATING)
    """What the model explains."""
    choices: ClassVar[tuple[Option, ...]] = ()
    """The model's own options. `self.options` has the values that were chosen."""
    positive_criteria: ClassVar[bool] = False
    """Whether the confidence variable, and so every criterion, is positive."""
    typical_criterion: ClassVar[float] = 0.5
    """The prior mean of the middle criterion, in the units of `criteria_frame`."""
    participant_statistics: ClassVar[Mapping[str, Callable[[Rows], float]]] = {}
    """Facts about a participant's trials, such as the fastest time. Both likelihoods get them like parameters."""
    own_measures: ClassVar[Mapping[str, Measure]] = {}
    """What `measures` returns."""

    def __init__(self, **options: Any) -> None:
        choices = self.all_choices()
        for name, value in options.items():
            if name not in choices:
                raise unknown(f"{self.name} option", name, choices)
            if name != LEARNING.name and value not in list(choices[name].values):
                raise unknown(name, value, choices[name].values)
        self.options = {name: next(iter(option.values)) for name, option in choices.items()} | options
        self.rule = rule_from(self.options[LEARNING.name])
        if self.rule:
            self.options[LEARNING.name] = self.rule.name if self.rule.name in RULES else self.rule
            # A curve needs strengths that are known beforehand.
            self.options["sensitivity"] = self.options["sensitivity"].replace("curve", "linear")
            # Someone who learns nothing is what a model of learning is there to find.
            self.options[CARELESS.name] = "keep"

    @property
    def parameters(self) -> Sequence[Parameter]:
        """All but the criteria, the curve of sensitivity and the `lapses`, which the package adds."""
        raise NotImplementedError

    def log_likelihood(self, rows: Rows, p: Values) -> Array:
        """Each row's, without contaminants. With ratings, `p` also has `low` and `high`, the criteria around them."""
        raise NotImplementedError

    def simulate(self, rows: Rows, p: Values, rng: np.random.Generator) -> Outcome:
        """The process itself, not an inversion of the likelihood. All of `p` has one value for each row."""
        raise NotImplementedError

    # Most models need none of the next ones.

    @property
    def inputs(self) -> tuple[Observation, ...]:
        """What the model takes as given, beyond the stimulus."""
        return ()

    @property
    def notes(self) -> list[str]:
        """Warnings to print with every design and fit."""
        return list(self.rule.notes) if self.rule else []

    @property
    def why_no_density(self) -> str:
        """Why the draws are not those of `log_likelihood`, if so. They cannot then be scored."""
        return ""

    @property
    def ignores_deadlines(self) -> bool:
        """Whether the model takes only the answered trials, as if they had had all the time that they needed."""
        return False

    def answered(self, rows: Rows, p: Values) -> Array:
        """The probability of each row's response by its rt, whatever the rating. Deadlines need it.

        By default the density is integrated. A closed form is quicker, and needs its twin in Stan: a function that
        ends in `_answered`, as in models/ddm.py.
        """
        delay = sum((p[name] for name in self.delays), np.zeros(()))
        left, total = np.maximum(rows.rt - delay, 1e-6), np.zeros(())
        for node, weight in zip(NODES, WEIGHTS, strict=True):
            total = total + left * weight * np.exp(
                self.log_likelihood(replace(rows, rt=delay + left * node), p)
            )
        return total

    def stan_constants(self, rows: Rows) -> dict[str, Any]:
        """Further arguments of the Stan functions, by name: numbers, vectors or arrays of integers."""
        return {}

    def criteria_frame(self, p: Values) -> tuple[Array | float, Array | float]:
        """A centre and a unit. Criteria are sampled as (g − centre) / unit, which the ratings pin down.

        In Stan, these are the functions that end in `_criteria_centre` and `_criteria_unit`.
        """
        return 0.0, 1.0

    def natural(self, p: Values, estimated: Collection[str]) -> Values:
        """Convert the estimated parameters that are `relative` to others.

        In Stan, each has a function that ends in `_natural_` and its name. They are applied in the order written.
        """
        return p

    def starting_values(self, rows: Rows) -> dict[str, float]:
        """Rough values for one participant, where the prior's centre could be a trap."""
        return {}

    def check_values(self, p: Values) -> None:
        """Refuse values that are valid one by one but not together."""

    def check_fixed(self, fixed: dict[str, float]) -> None:
        """Refuse a set of fixed parameters that leaves the model unidentified."""

    def measures(self, rows: Rows, p: Values) -> Values:
        """The `own_measures`, for trials like these whatever their outcome. Each is averaged over a participant."""
        return {}

    # The rest follows from the above.

    @classmethod
    def all_choices(cls) -> dict[str, Option]:
        shared = [SENSITIVITY_SHAPE, ADJUST, CARELESS, LEARNING, *[CRITERIA_SIDES] * (RATING in cls.outcomes)]
        return {option.name: option for option in (*shared, *cls.choices)}

    @cached_property
    def sensitivity(self) -> str:
        """The name of the parameter with this role, or an empty one."""
        return "".join(self._with_role("sensitivity")[:1])

    @cached_property
    def contaminant(self) -> str:
        return "".join(self._with_role("contaminant")[:1])

    @cached_property
    def rating_contaminant(self) -> str:
        return "".join(self._with_role("rating_contaminant")[:1])

    @cached_property
    def slip(self) -> str:
        return "".join(self._with_role("slip")[:1])

    @cached_property
    def omission(self) -> str:
        return "".join(self._with_role("omission")[:1])

    @cached_property
    def delays(self) -> list[str]:
        return self._with_role("delay")

    @cached_property
    def delays_of(self) -> dict[Observation, list[str]]:
        """For each time that the model explains."""
        return {kind: self._with_role(kind.delay_role) for kind in self.outcomes if kind.delay_role}

    @property
    def curve(self) -> list[Parameter]:
        """These reach the model only through its sensitivity."""
        return CURVE if self.sensitivity and self.options["sensitivity"] == "curve" else []

    @property
    def learning(self) -> list[Parameter]:
        """So do these."""
        return [*self.rule.parameters, STARTING_VALUE] if self.rule else []

    @property
    def lapses(self) -> list[Parameter]:
        """The shares of trials that went wrong, which the package adds."""
        if TIME in self.outcomes:
            return [OMISSION]
        return [SLIP, *[RATED_CONTAMINANT] * all(each.role != "contaminant" for each in self.parameters)]

    @property
    def all_parameters(self) -> list[Parameter]:
        """Apart from the curve and the criteria."""
        own = self.parameters
        if self.outcomes == (CHOICE,):
            own = [each.absent(each.typical) if each.moves_criteria else each for each in own]
        return [*own, *self.learning, *self.lapses]

    def explain_choices_alone(self) -> None:
        """For a model without times. The parameters of confidence then do nothing, and are absent."""
        vars(self)["outcomes"] = (CHOICE,)

    @property
    def parameter_names(self) -> list[str]:
        """Those that can be estimated."""
        own = [each.name for each in (*self.all_parameters, *self.curve) if each.status != "absent"]
        return own + [CRITERIA.name] * (RATING in self.outcomes)

    @property
    def needs(self) -> list[str]:
        """The tidy columns without which an answered trial cannot be used."""
        return [
            kind.column
            for kind in (*self.outcomes, *self.inputs)
            if kind in self.inputs or not kind.may_be_missing
        ]

    def can_score(self, table: pd.DataFrame, reading: Reading) -> pd.Series:
        complete = table[self.needs].notna().all(axis=1)
        if TIME not in self.outcomes or self.ignores_deadlines or reading.truncated:
            return complete
        return complete | table["response"].isna() | (table["response"] == reading.withheld)

    def _with_role(self, role: str) -> list[str]:
        return [each.name for each in self.all_parameters if each.role == role]
