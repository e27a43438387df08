"""A study that has not been run: a model, its population and a design."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtr
from scipy.stats import zscore

from pystan2dsd.data import Reading, Trials, read_trials
from pystan2dsd.data.deadlines import NO_DEADLINE
from pystan2dsd.design import Design, build
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.fitting.summaries import elements
from pystan2dsd.maths import Array
from pystan2dsd.models import AnyModel, model_class, options_of
from pystan2dsd.models.base import Model
from pystan2dsd.models.rules import NO_LEARNING, rule_from
from pystan2dsd.models.tables import simulate
from pystan2dsd.observations import CRITERIA, KINDS, RATING, TIME
from pystan2dsd.sampling.settings import Settings
from pystan2dsd.studies.adaptive import simulate_outcomes
from pystan2dsd.studies.staircase import Staircase, check_can_adapt
from pystan2dsd.studies.truth import Truth, intercepts_for, without_criteria

MAX_ROWS = 5_000_000
SLIDER_BINS = 4
_COLUMNS = (
    "participant",
    "stimulus",
    "strength",
    "response",
    "correct",
    "rating",
    "confidence",
    "rt",
    "confidence_rt",
)


@dataclass(frozen=True, eq=False)
class Simulation:
    table: pd.DataFrame
    """The trials, in columns that `read_trials` finds unasked."""
    truth: xr.Dataset
    """The true values, laid out as a posterior of one draw."""

    @property
    def participants(self) -> pd.DataFrame:
        """Each participant's true values, in natural units."""
        columns = {
            f"{name}[{label}]" if label else name: values[0, 0]
            for name, variable in self.truth.items()
            if "participant" in variable.dims
            for label, values in elements(variable)
        }
        return pd.DataFrame({"participant": self.truth["participant"].to_numpy()} | columns)


@dataclass(frozen=True)
class Study:
    """What `plan` and `simulate` need to know.

    Parameters
    ----------
    values
        The median participant, in natural units. A parameter that has a neutral value, such as z, may be
        left out. With g, confidence is a rating. Without it, it is a slider from 0 to 100.
    spreads
        SDs between participants on the link scale, as a fit reports them. Others are the same for everyone.
    effects
        What one SD of the covariate adds to a parameter, on its link scale.
    strengths
        Fixed levels, equally frequent and shuffled, or a `Staircase`.
    covariate, two_groups
        The covariate's name. With `two_groups` it is 0 or 1, and an effect is the difference between them.
    options
        The model's own, such as {"bound": "exponential"}.
    deadline
        In seconds. Later trials are left unanswered.
    """

    model: AnyModel
    values: dict[str, Any]
    spreads: dict[str, float] = field(default_factory=dict)
    effects: dict[str, float] = field(default_factory=dict)
    strengths: Any = (1.0,)
    covariate: str = "covariate"
    two_groups: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    deadline: float | None = None

    def __post_init__(self) -> None:
        for name in ("values", "spreads", "effects"):
            object.__setattr__(self, name, _numbers_by_name(getattr(self, name), name))
        if not isinstance(self.strengths, Staircase):
            object.__setattr__(self, "strengths", _levels(self.strengths))
        elif self.strengths.start is None:
            raise InputError("The staircase needs a start, its first strength.")
        if not self.covariate.isidentifier() or self.covariate.casefold() in _COLUMNS:
            raise InputError(
                f"The covariate cannot be called '{self.covariate}'. Use a word such as anxiety."
            )
        if rule_from(self.options.get("learning", NO_LEARNING)):
            raise InputError(
                "A planned study has strengths and no rewards, so nothing can be learnt in it. In Python, give "
                "simulate() a table of rewards, fit what it returns, and pass that fit to recover()."
            )
        self._check_parameters()

    def simulate(self, people: int, trials: int, seed: int | None = None) -> Simulation:
        """One data set. The same seed gives the same one."""
        self.check_size(people, trials)
        rng = np.random.default_rng(Settings.take_from({"seed": seed}).seed)
        population = self._population(self._empty_trials(people, trials, rng))
        design, deviation = population.design, population.draw_people(rng)
        staircase = self.strengths if isinstance(self.strengths, Staircase) else None
        if staircase:
            check_can_adapt(design)
        outcomes = simulate_outcomes(design, population.coefficient, deviation, rng, staircase)
        s = outcomes["stimulus"]
        table = design.trials.table[["participant"]].assign(
            stimulus=np.where(np.signbit(s), -1, 1), strength=s.abs(), response=_whole(outcomes["response"])
        )
        truth = population.values(deviation)
        if self.has_slider:
            # This puts the criteria near 25, 50 and 75.
            table["confidence"] = np.round(100 * ndtr(0.67 * (outcomes["position"] - 2))).pipe(_whole)
            truth = without_criteria(truth)
        elif "rating" in outcomes:
            table["rating"] = _whole(outcomes["rating"])
        for time in design.model.delays_of:
            table[time.column] = outcomes[time.column].round(4).clip(lower=1e-4)
        return Simulation(table.join(design.trials.predictors), truth)

    def design_for(self, simulation: Simulation) -> Design:
        """The model that the study's author would fit: the defaults, with the covariate's formulas."""
        options: dict[str, Any] = {"bins": SLIDER_BINS} if self.has_slider else {}
        if CRITERIA.name in self.values:
            options["rating_levels"] = [str(level + 1) for level in range(self._n_ratings)]
        if "rt" in simulation.table:
            options |= {"time_unit": "s", "deadline": self.deadline or NO_DEADLINE}
        trials = read_trials(simulation.table, **options)
        # Nobody here is careless, and everyone has true values to be scored on.
        own = self.options | {"careless": "keep"}
        return build(trials, self.model, formulas=self.formulas, free=self.freed, **own)

    def check_size(self, people: int, trials: int) -> None:
        least = 2 if isinstance(self.strengths, Staircase) else 2 * len(self.strengths)
        for name, count, fewest in (("people", people, 3 if self.effects else 1), ("trials", trials, least)):
            if not isinstance(count, Integral) or count < fewest:
                raise InputError(f"{name} must be a whole number, {fewest} or more here, not {count!r}.")
        if people * trials > MAX_ROWS:
            raise InputError(f"{people:,} people × {trials:,} trials is over the limit of {MAX_ROWS:,} rows.")

    @property
    def formulas(self) -> list[str]:
        return [f"{name} ~ {self.covariate}" for name in self.effects]

    @property
    def freed(self) -> list[str]:
        """The parameters that are off by default and have a value here."""
        off = [each.name for each in self.instance.parameters if each.status == "off"]
        return [name for name in off if name not in self._fixed]

    @property
    def has_slider(self) -> bool:
        return RATING in self.instance.outcomes and CRITERIA.name not in self.values

    def __str__(self) -> str:
        def listed(numbers: dict[str, Any]) -> str:
            return ", ".join(f"{name} = {value}" for name, value in numbers.items())

        shown = self.strengths if isinstance(self.strengths, Staircase) else str(self.strengths)[1:-1]
        effect = (
            f"between the two groups of {self.covariate}"
            if self.two_groups
            else f"per SD of {self.covariate}"
        )
        sentences = [
            f"{self.instance.name}, with the median participant at {listed(self.values)}.",
            f"Options: {listed(self.options)}." * bool(self.options),
            f"SDs between participants (link scale): {listed(self.spreads) or 'none'}.",
            f"Effects {effect} (link scale): {listed(self.effects)}." * bool(self.effects),
            f"Strengths: {shown}.",
            f"The deadline is {self.deadline:g} s." if self.deadline else "",
            "Confidence is a slider from 0 to 100." * self.has_slider,
        ]
        return " ".join(filter(None, sentences))

    @property
    def instance(self) -> Model:
        return model_class(self.model)(**options_of(self.model) | self.options)

    @property
    def _n_ratings(self) -> int:
        return (
            np.shape(np.atleast_1d(self.values[CRITERIA.name]))[-1] + 1
            if CRITERIA.name in self.values
            else SLIDER_BINS
        )

    @property
    def _fixed(self) -> dict[str, Any]:
        """Those without a value, and those at the end of their range, which no link reaches."""
        fixed = {}
        for each in (*self.instance.all_parameters, *self.instance.curve):
            value = self.values.get(each.name, each.neutral)
            ends = {"log": [0], "logit": [0] if each.relative else [0, 1]}.get(each.link, [])
            if each.status != "absent" and (each.name not in self.values or value in ends):
                fixed[each.name] = value
        return fixed

    def _check_parameters(self) -> None:
        model = self.instance
        if self.deadline is not None and TIME not in model.outcomes:
            raise InputError(f"{model.name} has no times, so it cannot miss a deadline.")
        if model.inputs:
            raise InputError(
                f"{self.instance.name} does not predict the times of ratings, so it cannot make them up."
            )
        for name in [*self.values, *self.spreads, *self.effects]:
            if name not in model.parameter_names:
                raise unknown(f"{self.instance.name} parameter", name, model.parameter_names)
        # The plain simulator has the messages for missing and impossible values.
        levels = [1.0] if isinstance(self.strengths, Staircase) else self.strengths
        values: dict[str, Any] = self.values | ({CRITERIA.name: [1.0]} if self.has_slider else {})
        simulate(
            pd.DataFrame({"stimulus": [*levels, *levels]}),
            self.model,
            seed=0,
            deadline=self.deadline,
            **values,
            **self.options,
        )
        for name, value in [*self.spreads.items(), *self.effects.items()]:
            if np.ndim(value) or self.spreads.get(name, 0) < 0:
                raise InputError(
                    f"{name} takes one number as its effect, and one of 0 or more as its spread."
                )
            if name in self._fixed or name not in self.values:
                raise InputError(f"For {name} to vary between people, give it a value inside its range.")

    def _empty_trials(self, people: int, trials: int, rng: np.random.Generator) -> Trials:
        """The design, with placeholders for the outcomes."""
        levels = [1.0] if isinstance(self.strengths, Staircase) else self.strengths
        signed = np.ravel([[-level, level] for level in levels])
        stimulus = np.concatenate(
            [rng.permutation(np.resize(rng.permutation(signed), trials)) for _ in range(people)]
        )
        ids = [f"{number + 1:0{len(str(people))}}" for number in range(people)]
        table = pd.DataFrame({"participant": np.repeat(ids, trials), "stimulus": stimulus})
        table = table.assign(deadline=float(self.deadline)) if self.deadline else table
        predictors = pd.DataFrame(index=table.index)
        if self.effects:
            score = np.arange(people) % 2.0 if self.two_groups else zscore(rng.normal(size=people)).round(3)
            predictors[self.covariate] = np.repeat(score, trials)
        return Trials(table.assign(**dict.fromkeys(KINDS, 1)), predictors, Reading(n_ratings=self._n_ratings))

    def _population(self, trials: Trials) -> Truth:
        lapses = [each.name for each in self.instance.lapses if each.name not in self._fixed]
        options = {
            "formulas": self.formulas,
            "free": self.freed + lapses,
            "fixed": self._fixed,
        } | self.options
        design = build(trials, self.model, **options | {"adjust": "none", "careless": "keep"})
        for name in self.values.keys() - design.hierarchy.parameters.keys() - self._fixed.keys():
            raise InputError(
                f"To simulate {name}, give more fixed strengths: a curve needs three, and a power two."
            )
        coefficient = intercepts_for(design, self.values)
        for index, term in enumerate(design.terms):
            if term.role == "asked":
                scale = design.hierarchy.predictors[term.parameter].scale[0]
                coefficient[index] = self.effects[term.parameter] * scale
        spread = np.array([self.spreads.get(design.terms[index].parameter, 0.0) for index in design.varying])
        return Truth(design, coefficient, spread)


def _whole(values: pd.Series) -> pd.Series:
    return values.astype("Int64" if values.hasnans else int)


def _numbers_by_name(given: Any, kind: str) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError(f"{kind} must be a dictionary by parameter name, not {given!r}.")
    return {name: _numbers(value, f"In the {kind}, {name}").tolist() for name, value in given.items()}


def _levels(strengths: Any) -> list[float]:
    levels = _numbers(strengths, "strengths").ravel()
    if (levels < 0).any() or not levels.any():
        raise InputError(
            "Strengths cannot be negative, and one must be above 0. Each is shown on both sides."
        )
    return levels.tolist()


def _numbers(given: Any, subject: str) -> Array:
    try:
        numbers = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if not numbers.size or not np.isfinite(numbers).all():
        raise InputError(f"{subject} must be a number or a list of numbers, not {given!r}.")
    return numbers
