"""Which parameters are estimated, and with which terms: the user's wishes, checked against model and data."""

from dataclasses import replace

import numpy as np

from pystan2dsd.data import Trials
from pystan2dsd.design import formulas, terms
from pystan2dsd.design.adjustments import distinct
from pystan2dsd.design.centring import own_typical_strengths
from pystan2dsd.design.criteria_steps import BINNED_SPREAD_FLOOR, CriteriaSteps
from pystan2dsd.design.influences import Influences
from pystan2dsd.design.predictors import Column
from pystan2dsd.design.priors import Priors
from pystan2dsd.design.spec import Spec
from pystan2dsd.design.strengths import sensitivity_levels, typical_strength
from pystan2dsd.design.terms import Role, Slot, Term
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.models import MODELS
from pystan2dsd.models.base import Model
from pystan2dsd.models.criteria import checked_criteria
from pystan2dsd.models.parameter import Parameter

CRITERIA = Parameter("g", "criteria between ratings", "identity", (0, 1))


class Hierarchy:
    def __init__(self, trials: Trials, model: Model, spec: Spec) -> None:
        self._trials, self._model, self._spec = trials, model, spec
        self._rated, self.adjusted = "rating" in model.outcomes, model.options["adjust"] == "all"
        self.notes: list[str] = []
        self.priors = Priors(spec.priors)
        self._check_names()
        self.held = self._held()
        self.parameters = {
            each.name: self._linked(each) for each in model.parameters if each.name not in self.held
        }
        """The estimated ones."""
        if self._rated and "g" not in spec.fixed:
            self.parameters["g"] = CRITERIA
        if not self.parameters:
            raise InputError("Every parameter is fixed, so there is nothing to fit. Use log_likelihood.")
        self._influences = Influences(spec.formulas, trials, self.adjusted, self._varies)
        self.predictors = self._influences.predictors
        per_level = model.options["sensitivity"] == "per-level"
        self.levels = sensitivity_levels(trials, per_level) if "k" in self.parameters else None

        self.slots: list[Slot] = []
        self.terms: list[Term] = []
        for each in model.parameters:
            self._add_parameter(each.name)
        self.sides, self.stack = 1, np.zeros((0, 0))
        if self._rated:
            self._add_criteria()
        self.typical_strength = np.full(len(trials), typical_strength(trials))
        """For each trial."""
        self.curved = self._add_curve()
        self.notes += self._influences.notes(model.name, parameter_names(model), self.parameters)
        self.slope_warning = self._influences.slope_warning(self.parameters)
        self.varying = [index for index, term in enumerate(self.terms) if term.spread_prior is not None]
        self.lkj_shape = 0.0
        if spec.correlated:
            if len(self.varying) < 2:
                raise InputError(
                    "Correlations need several participants and two parameters that vary between them."
                )
            (self.lkj_shape,) = self.priors.get(
                "correlation", "lkj", (2,), "the correlations between participants"
            )
        self.priors.check_all_used()

    @property
    def predictor_names(self) -> frozenset[str]:
        """The columns that any formula uses."""
        return frozenset(column for each in self.predictors.values() for column in each.data)

    @property
    def adjusted_parameters(self) -> list[str]:
        return list(dict.fromkeys(term.parameter for term in self.terms if term.role == "adjustment"))

    def _check_names(self) -> None:
        spec, own = self._spec, parameter_names(self._model)
        # Another model's parameter brings its predictors, so that all models in a comparison have the same.
        of_any_model = {each.name for kind in MODELS.values() for each in kind().parameters} | {"g"}
        asked = [
            name
            for name in map(formulas.parameter_of, spec.formulas)
            if not (self.adjusted and name in of_any_model)
        ]
        for name in [*spec.free, *spec.fixed, *spec.pooled, *spec.links, *asked]:
            if name not in own:
                raise unknown(f"{spec.model} parameter", name, own)
        for name in set(spec.free) & set(spec.fixed):
            raise InputError(f"{name} is both freed and fixed. Choose one.")

    def _held(self) -> dict[str, float]:
        spec, coding, held = self._spec, self._trials.reading.coding, {}
        for each in self._model.parameters:
            if each.name in spec.fixed:
                held[each.name] = self._fixed(each)
            elif each.status != "on" and each.name not in spec.free:
                held[each.name] = float(each.neutral or 0)
            elif coding == "accuracy" and each.favours_response:
                if each.name in spec.free:
                    raise InputError(
                        f"Only accuracy is known, so {each.name}, a bias to one side, cannot be freed."
                    )
                held[each.name] = 0.0
                self.notes.append(f"Only accuracy is known, so the bias {each.name} is fixed at 0.")
            elif coding == "response" and each.adds_to_drift and "k" not in spec.fixed:
                redundant = "k" if each.name in spec.free else each.name
                held[redundant] = 0.0
                self.notes.append(
                    f"Without a stimulus, k and {each.name} do the same, so {redundant} is fixed at 0."
                )
        if coding == "accuracy" and self._model.options.get("criteria") == "per-response":
            raise InputError("Only accuracy is known, so there are no responses for criteria to differ by.")
        self._model.check_held(held)
        if held.keys() >= {"theta", "z", "sz"}:
            self._model.check_values({name: np.array(value) for name, value in held.items()})
        return held

    def _fixed(self, parameter: Parameter) -> float:
        if (value := parameter.checked(self._spec.fixed[parameter.name])).ndim:
            raise InputError(f"{parameter.name} can be fixed only to one number.")
        return float(value)

    def _linked(self, parameter: Parameter) -> Parameter:
        # Without a right answer, the drift may point either way.
        signed = parameter.name == "k" and self._trials.reading.coding == "response"
        link = self._spec.links.get(parameter.name, "identity" if signed else parameter.link)
        if link == parameter.link:
            return parameter
        if (parameter.name, link) != ("k", "identity"):
            raise InputError(f"{parameter.name} needs its {parameter.link} link. Only k can take 'identity'.")
        return replace(parameter, link=link, prior=(0, 2))

    def _varies(self, name: str) -> bool:
        return len(self._trials.participants) > 1 and name not in self._spec.pooled

    def _add_parameter(self, name: str) -> None:
        if name in self.held:
            self.slots.append(Slot(name, "identity", self.held[name]))
            return
        parameter, slot = self.parameters[name], len(self.slots)
        strength, levels = (typical_strength(self._trials), self.levels) if name == "k" else (1.0, None)
        unit = 1 / strength if parameter.link == "identity" else 1.0
        varies = self._varies(name) and parameter.spread > 0
        self.slots.append(Slot(name, parameter.link))
        self.terms += terms.intercepts(parameter, slot, varies, self.priors, strength, levels)

        role: Role = "asked"
        columns = self._influences.asked(name)
        if name not in self._influences.written and parameter.spread:
            role, columns = "adjustment", self._influences.adjustments(name)
        if levels and len(levels.values) > 1:
            self._add_common_deviation(parameter, [slot], columns, unit)
        self.terms += terms.effects(parameter, columns, [slot], self.priors, role, unit)

    def _add_common_deviation(
        self, parameter: Parameter, slots: list[int], columns: list[Column], unit: float = 1.0
    ) -> None:
        if self.adjusted and self._varies(parameter.name) and not all(column.within for column in columns):
            self.terms.append(terms.common_deviation(parameter, slots, self.priors, unit))

    def _add_curve(self) -> bool:
        """Whether there is one. A fixed k, or a k that follows the strength by a formula, is taken as it stands."""
        spec, columns = self._spec, self._trials.reading.columns
        of_strength = {"stimulus", "strength", columns.get("stimulus"), columns.get("strength")}
        stated = "k" in self.held or ("k" in self.predictors and of_strength & set(self.predictors["k"].data))
        wanted = [
            each.name
            for each in self._model.curve
            if each.name not in spec.fixed and (each.name in spec.free or not stated)
        ]
        if wanted:
            of_k = [
                np.asarray(term.column)
                for term in self.terms
                if term.parameter == "k" and np.ndim(term.column)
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
        held = {
            each.name: self._fixed(each) if each.name in spec.fixed else 0.0
            for each in self._model.curve
            if each.name not in wanted
        }
        if not wanted and not any(held.values()):
            return False
        self.held |= held
        self.parameters |= {
            each.name: self._linked(each) for each in self._model.curve if each.name in wanted
        }
        for each in self._model.curve:
            self._add_parameter(each.name)
        return True

    def _add_criteria(self) -> None:
        steps = CriteriaSteps(self._model, self._trials.reading.n_ratings, len(self.slots))
        self.sides = len(steps.sides)
        if "g" in self._spec.fixed:
            g = checked_criteria(self._model, self._spec.fixed["g"])
            if g.shape not in ((steps.size,), (self.sides, steps.size)) or (np.diff(g) == 0).any():
                raise InputError(
                    f"With {steps.size + 1} ratings, a fixed g is {steps.size} increasing numbers."
                )
            self.slots += [
                Slot("g", "identity", value) for value in np.broadcast_to(g, (self.sides, steps.size)).flat
            ]
            self.stack = np.eye(self.sides * steps.size)
            return
        self.slots += steps.slots()
        self.stack = steps.stack()
        binned = self._trials.reading.binning == "quantile" and self._varies("g")
        self.terms += steps.intercepts(self._varies("g"), BINNED_SPREAD_FLOOR * binned, self.priors)
        if binned:
            self.notes.append(
                "Each person's bins set their criteria, so these are not pooled (g_sd is at least "
                f"{BINNED_SPREAD_FLOOR}) and say nothing of overall confidence."
            )
        self._check_binning()
        self._move_criteria(self._influences.asked("g"), "", steps.level(), "asked")
        # Otherwise an effect on tau, say, would be read off the width of the ratings' distribution.
        units = [
            name
            for name in self.predictors
            if name in self.parameters and self.parameters[name].moves_criteria
        ]
        if self.adjusted:
            self._adjust_criteria(steps, units, binned)
            return
        for name in units:
            self._move_criteria(self._influences.asked(name), "", steps.level())
            self._move_criteria(self._influences.asked(name), " (width)", steps.width())
            self.notes.append(f"The predictors of {name} may also shift and widen the criteria.")

    def _adjust_criteria(self, steps: CriteriaSteps, units: list[str], binned: bool) -> None:
        """A predictor may change them in any way. People differ in how it moves their level and their width."""
        allowed = [column.label for name in ("g", *units) for column in self._influences.asked(name)]
        columns = self._influences.adjustments("g")
        if "g" in self._influences.written:
            columns = [column for column in columns if column.label in allowed]
        if len(steps.level()) > 1 and not binned:
            self._add_common_deviation(CRITERIA, steps.level(), columns)
        self._move_criteria(distinct(columns, self._influences.asked("g")), "", steps.level())
        self._move_criteria(columns, " (width)", steps.width())
        for label, slot in steps.rest().items():
            self._move_criteria([column._replace(sloped=False) for column in columns], f" ({label})", [slot])

    def _move_criteria(
        self, columns: list[Column], suffix: str, slots: list[int], role: Role = "adjustment"
    ) -> None:
        present = [term.label for term in self.terms if term.parameter == "g"]
        new = [column for column in columns if column.label + suffix not in present]
        self.terms += terms.effects(CRITERIA, new, slots, self.priors, role, suffix=suffix)

    def _check_binning(self) -> None:
        for column in self._influences.asked("g") if self._trials.reading.binning == "quantile" else []:
            if not column.within:
                raise InputError(
                    f"'{self._influences.written['g']}' asks how {column.label} changes overall confidence "
                    "between people, but quantile bins for each participant erase that. Read the data with "
                    "--binning pooled or --binning equal."
                )


def parameter_names(model: Model) -> list[str]:
    """Those that can be estimated."""
    own = [each.name for each in model.parameters + model.curve if each.status != "absent"]
    return own + ["g"] * ("rating" in model.outcomes)
