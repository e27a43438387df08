"""Which parameters are estimated, and with which terms: the user's wishes, checked against model and data."""

from dataclasses import replace

import numpy as np

from pystan2dsd.data import Trials
from pystan2dsd.data.history import Lag
from pystan2dsd.design import terms
from pystan2dsd.design.centring import own_typical_strengths
from pystan2dsd.design.criteria_steps import CriteriaSteps
from pystan2dsd.design.criteria_terms import CriteriaTerms, fixed_criteria
from pystan2dsd.design.influences import Influences
from pystan2dsd.design.items import Grouping
from pystan2dsd.design.lapses import held_lapses
from pystan2dsd.design.priors import Priors
from pystan2dsd.design.spec import Spec
from pystan2dsd.design.strengths import sensitivity_levels, typical_strength
from pystan2dsd.design.terms import Role, Slot, Term
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.models.base import Model
from pystan2dsd.models.lessons import Lessons
from pystan2dsd.models.rules import STARTING_VALUE
from pystan2dsd.observations import CRITERIA, RATING
from pystan2dsd.parameter import Parameter


class Hierarchy:
    def __init__(self, trials: Trials, model: Model, spec: Spec, lessons: Lessons | None) -> None:
        self._trials, self._model, self._spec, self._lessons = trials, model, spec, lessons
        self._strength = lessons.sd if lessons else typical_strength(trials)
        self._rated, self.adjusted = RATING in model.outcomes, model.options["adjust"] == "all"
        self.notes: list[str] = []
        self.priors = Priors(spec.priors)
        self._check_names()
        self.fixed = self._fixed_values()
        self.parameters = {
            each.name: self._linked(each) for each in model.all_parameters if each.name not in self.fixed
        }
        """The estimated ones."""
        if self._rated and CRITERIA.name not in spec.fixed:
            self.parameters[CRITERIA.name] = CRITERIA
        if not self.parameters:
            raise InputError("Every parameter is fixed, so there is nothing to fit. Use log_likelihood.")
        self._influences = Influences(spec.formulas, trials, self.adjusted, self._varies)
        self.predictors = self._influences.predictors
        per_level = model.options["sensitivity"] == "per-level"
        self.levels = sensitivity_levels(trials, per_level) if model.sensitivity in self.parameters else None

        self.slots: list[Slot] = []
        self.terms: list[Term] = []
        self.groupings: list[Grouping] = []
        for each in model.all_parameters:
            self._add_parameter(each.name)
        self.sides, self.stack = 1, np.zeros((0, 0))
        self.binned = False
        """Whether each person's own quantile bins set their criteria, which are then not pooled."""
        if self._rated:
            self._add_criteria()
        self.typical_strength = np.full(len(trials), typical_strength(trials))
        """For each trial."""
        self.curved = self._add_curve()
        self.notes += self._influences.notes(model.name, model.parameter_names, self.parameters)
        self.slope_warning = self._influences.slope_warning(self.parameters)
        self.varying = [index for index, term in enumerate(self.terms) if term.spread_prior is not None]
        self.blocks: list[list[int]] = []
        """Of the positions in `varying` whose deviations are correlated."""
        self.lkj_shape = 0.0
        if spec.correlated:
            if len(self.varying) < 2:
                raise InputError(
                    "Correlations need several participants and two parameters that vary between them."
                )
            (self.lkj_shape,) = self.priors.get(
                "correlation", "lkj", (2,), "the correlations between participants"
            )
            self.blocks = [list(range(len(self.varying)))]
            if any(self.terms[index].source for index in self.varying):
                self.notes.append(
                    "A correlation of an average with an effect is not one between two conditions. To ask whether "
                    "a parameter is stable across tasks or sessions, use --task."
                )
        self.priors.check_all_used()

    @property
    def predictor_names(self) -> frozenset[str]:
        """The columns that any formula uses."""
        return frozenset(column for each in self.predictors.values() for column in each.data)

    @property
    def lags(self) -> dict[str, Lag]:
        return {name: lag for each in self.predictors.values() for name, lag in each.lags.items()}

    @property
    def adjusted_parameters(self) -> list[str]:
        return list(dict.fromkeys(term.parameter for term in self.terms if term.role == "adjustment"))

    @property
    def has_contaminants(self) -> bool:
        return bool(self._model.contaminant) and self.fixed.get(self._model.contaminant) != 0

    def _check_names(self) -> None:
        spec, own = self._spec, self._model.parameter_names
        for name in [*spec.free, *spec.fixed, *spec.pooled, *spec.links]:
            if name not in own:
                raise unknown(f"{spec.model} parameter", name, own)
        for name in set(spec.free) & set(spec.fixed):
            raise InputError(f"{name} is both freed and fixed. Choose one.")

    def _fixed_values(self) -> dict[str, float]:
        spec, coding, k, fixed = self._spec, self._trials.reading.coding, self._model.sensitivity, {}
        held, notes = held_lapses(self._model, self._trials, spec)
        self.notes += notes
        for each in self._model.all_parameters:
            name, neutral = each.name, float(each.neutral or 0)
            if name in spec.fixed:
                fixed[name] = self._given(each)
            elif name in held:
                fixed[name] = held[name]
            elif self._lessons and name == STARTING_VALUE.name and name not in spec.free:
                fixed[name] = self._lessons.middle
                self.notes.append(self._lessons.about_start)
            elif each.status != "on" and name not in spec.free:
                fixed[name] = neutral
            elif reason := self._why_unidentified(each):
                if name in spec.free:
                    raise InputError(f"{reason}, so {name} cannot be freed.")
                fixed[name] = neutral
                self.notes.append(f"{reason}, so {name} is fixed at {neutral:g}.")
            elif each.favours_response and name not in spec.free and self._one_response_is_better():
                fixed[name] = neutral
                self.notes.append(
                    f"One response is nearly always the better option, so a bias would pass for learning, and {name} "
                    f"is fixed at {neutral:g}. If the responses are keys or sides, use --free {name}."
                )
            elif coding == "response" and each.adds_to_drift and k and k not in spec.fixed:
                redundant, value = (k, 0.0) if name in spec.free else (name, neutral)
                fixed[redundant] = value
                self.notes.append(
                    f"Without a stimulus, {k} and {name} do the same, so {redundant} is fixed at {value:g}."
                )
        if coding == "accuracy" and self._model.options.get("criteria") == "per-response":
            raise InputError("Only accuracy is known, so there are no responses for criteria to differ by.")
        self._model.check_fixed(fixed)
        return fixed

    def _one_response_is_better(self) -> bool:
        return bool(self._lessons and abs(np.sign(self._trials.table["stimulus"]).mean()) > 0.6)

    def _why_unidentified(self, parameter: Parameter) -> str:
        stimulus = self._trials.table["stimulus"]
        if parameter.favours_response and self._trials.reading.coding == "accuracy":
            return "Only accuracy is known"
        if parameter.needs_both_stimuli and not stimulus.min() < 0 < stimulus.max():
            return "The trials do not have stimuli on both sides"
        return ""

    def _given(self, parameter: Parameter) -> float:
        if (value := parameter.checked(self._spec.fixed[parameter.name])).ndim:
            raise InputError(f"{parameter.name} can be fixed only to one number.")
        return float(value)

    def _linked(self, parameter: Parameter) -> Parameter:
        if self._lessons and parameter.name == STARTING_VALUE.name:
            parameter = replace(parameter, prior=(self._lessons.middle, self._lessons.half_range))
        # Without a right answer, the drift may point either way.
        is_sensitivity = parameter.name == self._model.sensitivity
        signed = is_sensitivity and self._trials.reading.coding == "response"
        link = self._spec.links.get(parameter.name, "identity" if signed else parameter.link)
        if link == parameter.link:
            return parameter
        if link == "identity" and is_sensitivity:
            return replace(parameter, link=link, prior=(0, 2))
        if link == "identity" and parameter.is_delay and parameter.link == "log":
            # The same priors, to the first order around their median.
            median, sd = np.exp(parameter.prior[0]), parameter.prior[1]
            return replace(
                parameter, link="softplus", prior=(median, median * sd), spread=median * parameter.spread
            )
        raise InputError(
            f"{parameter.name} needs its {parameter.link} link. Only the sensitivity and delays can take 'identity'."
        )

    def _varies(self, name: str) -> bool:
        return len(self._trials.participants) > 1 and name not in self._spec.pooled

    def _add_parameter(self, name: str) -> None:
        if name in self.fixed:
            self.slots.append(Slot(name, "identity", self.fixed[name]))
            return
        parameter, slot = self.parameters[name], len(self.slots)
        strength, levels = (self._strength, self.levels) if name == self._model.sensitivity else (1.0, None)
        unit = 1 / strength if parameter.link == "identity" else 1.0
        # Without a deadline, omissions say nothing of the rest, and one share describes them.
        alone = name == self._model.omission and "deadline" not in self._trials.table
        varies = self._varies(name) and parameter.spread > 0 and not alone
        self.slots.append(Slot(name, parameter.link))
        self.terms += terms.intercepts(parameter, slot, varies, self.priors, strength, levels)

        role: Role = "asked"
        columns = self._influences.asked(name)
        if name not in self._influences.written and parameter.spread and parameter.adjusted:
            role, columns = "adjustment", self._influences.adjustments(name)
        if levels and len(levels.values) > 1 and self._influences.needs_common_deviation(name, columns):
            self.terms.append(terms.common_deviation(parameter, [slot], self.priors, unit))
        self.terms += terms.effects(parameter, columns, [slot], self.priors, role, unit)
        self._add_items(parameter, [slot], unit)

    def _add_items(self, parameter: Parameter, slots: list[int], unit: float = 1.0) -> None:
        table, name = self._trials.table, parameter.name
        others = {"participant": table["participant"]}
        others |= {
            column: values for each in self.predictors.values() for column, values in each.data.items()
        }
        if self.levels and name == self._model.sensitivity:
            others[self._trials.reading.columns.get(self.levels.axis, "strength")] = self.levels.of_trial
        for column in self._influences.items.get(name, []):
            grouping = Grouping.of(
                self._trials, column, self._influences.written[name], parameter, slots, self.priors, unit
            )
            grouping.check_distinct(others)
            others[column] = grouping.of_trial
            self.groupings.append(grouping)

    def _add_curve(self) -> bool:
        """Whether there is one. A fixed k, or a k that follows the strength by a formula, is taken as it stands."""
        spec, columns, k = self._spec, self._trials.reading.columns, self._model.sensitivity
        of_strength = {"stimulus", "strength", columns.get("stimulus"), columns.get("strength")}
        stated = k in self.fixed or (k in self.predictors and of_strength & set(self.predictors[k].data))
        wanted = [
            each.name
            for each in self._model.curve
            if each.name not in spec.fixed and (each.name in spec.free or not stated)
        ]
        if wanted:
            of_k = [
                np.asarray(term.column) for term in self.terms if term.parameter == k and np.ndim(term.column)
            ]
            typical, shown = own_typical_strengths(self._trials, of_k)
            wanted = [name for name in wanted if name in shown]
            if wanted:
                self.typical_strength = typical
            elif not shown and self._trials.table["stimulus"].abs().replace(0, np.nan).nunique() > 1:
                self.notes.append(
                    "Strength does not vary within a participant and condition, so the data cannot show how "
                    "sensitivity bends with it, and it is taken to be linear."
                )
        fixed = {
            each.name: self._given(each) if each.name in spec.fixed else 0.0
            for each in self._model.curve
            if each.name not in wanted
        }
        if not wanted and not any(fixed.values()):
            return False
        self.fixed |= fixed
        self.parameters |= {
            each.name: self._linked(each) for each in self._model.curve if each.name in wanted
        }
        for each in self._model.curve:
            self._add_parameter(each.name)
        return True

    def _add_criteria(self) -> None:
        reading, estimated = self._trials.reading, self.parameters
        steps = CriteriaSteps(self._model, reading.n_ratings, len(self.slots))
        self.sides = len(steps.sides)
        if CRITERIA.name in self._spec.fixed:
            slots, self.stack = fixed_criteria(
                steps, self._spec.fixed[CRITERIA.name], self._model.positive_criteria
            )
            self.slots += slots
            return
        units = [name for name in self.predictors if name in estimated and estimated[name].moves_criteria]
        criteria = CriteriaTerms(steps, reading, self._influences, self.priors, units)
        self.stack, self.binned = steps.stack(), criteria.binned
        self.slots += steps.slots()
        self.terms += criteria.terms
        self.notes += criteria.notes
        self._add_items(CRITERIA, steps.level())
