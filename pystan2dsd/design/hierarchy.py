"""Which parameters are estimated, and with which terms: the user's wishes, checked against model and data."""

from dataclasses import replace

import numpy as np

from pystan2dsd.data import Trials
from pystan2dsd.design import formulas, terms
from pystan2dsd.design.predictors import Predictors
from pystan2dsd.design.priors import Priors
from pystan2dsd.design.spec import Spec
from pystan2dsd.design.terms import CriteriaSteps, Slot, Term
from pystan2dsd.errors import InputError, listing, unknown
from pystan2dsd.models.base import Model
from pystan2dsd.models.criteria import checked_criteria
from pystan2dsd.models.parameter import Parameter

CRITERIA = Parameter("g", "criteria between ratings", "identity", (0, 1))


class Hierarchy:
    def __init__(self, trials: Trials, model: Model, spec: Spec) -> None:
        self._trials, self._model, self._spec = trials, model, spec
        self._rated = "rating" in model.outcomes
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
        self.predictors = self._predictors()

        self.slots: list[Slot] = []
        self.terms: list[Term] = []
        for each in model.parameters:
            self._add_parameter(each.name)
        self.sides, self.stack = 1, np.zeros((0, 0))
        if self._rated:
            self._add_criteria()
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
    def slope_warning(self) -> str:
        """Of predictors that change within participants and are given one effect for everyone."""
        shared = [
            f"{label} on {name}"
            for name, predictors in self.predictors.items()
            for label, within, sloped in zip(
                predictors.names, predictors.within, predictors.sloped, strict=True
            )
            if within and not sloped
        ]
        if not shared or len(self._trials.participants) == 1:
            return ""
        return (
            f"The effect of {listing(shared)} is taken to be the same for everyone. If people differ in it, the "
            "interval is too narrow. Add (predictor | participant) to the formula to let them."
        )

    def _check_names(self) -> None:
        spec = self._spec
        for name in [
            *spec.free,
            *spec.fixed,
            *spec.pooled,
            *spec.links,
            *map(formulas.parameter_of, spec.formulas),
        ]:
            if name not in parameter_names(self._model):
                raise unknown(f"{spec.model} parameter", name, parameter_names(self._model))
        for name in set(spec.free) & set(spec.fixed):
            raise InputError(f"{name} is both freed and fixed. Choose one.")

    def _held(self) -> dict[str, float]:
        spec, coding, held = self._spec, self._trials.reading.coding, {}
        for each in self._model.parameters:
            if each.name in spec.fixed:
                if (value := each.checked(spec.fixed[each.name])).ndim:
                    raise InputError(f"{each.name} can be fixed only to one number.")
                held[each.name] = float(value)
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

    def _linked(self, parameter: Parameter) -> Parameter:
        # Without a right answer, the drift may point either way.
        signed = parameter.name == "k" and self._trials.reading.coding == "response"
        link = self._spec.links.get(parameter.name, "identity" if signed else parameter.link)
        if link == parameter.link:
            return parameter
        if (parameter.name, link) != ("k", "identity"):
            raise InputError(f"{parameter.name} needs its {parameter.link} link. Only k can take 'identity'.")
        return replace(parameter, link=link, prior=(0, 2))

    def _predictors(self) -> dict[str, Predictors]:
        found, seen = {}, set()
        for text in self._spec.formulas:
            formula = formulas.parse(text, self._trials.reading.columns.get("participant", ""))
            name = formula.parameter
            if name in seen:
                raise InputError(f"{name} has two formulas. Join them into one with +.")
            if name not in self.parameters:
                raise InputError(
                    f"'{text}' is on {name}, which is not estimated here. Free it, or do not fix it."
                )
            if formula.slopes and len(self._trials.participants) == 1:
                raise InputError(f"'{text}' has a slope for each participant, and there is only one.")
            seen.add(name)
            if formula.terms:
                found[name] = Predictors(formula, self._trials)
        return found

    def _varies(self, name: str) -> bool:
        return len(self._trials.participants) > 1 and name not in self._spec.pooled

    def _add_parameter(self, name: str) -> None:
        if name in self.held:
            self.slots.append(Slot(name, "identity", self.held[name]))
            return
        parameter, slot = self.parameters[name], len(self.slots)
        per_level = self._model.options["sensitivity"] == "per-level"
        self.slots.append(Slot(name, parameter.link))
        self.terms += terms.intercepts(
            parameter, slot, self._trials, per_level, self._varies(name), self.priors
        )
        if name in self.predictors:
            unit = (
                1 / terms.typical_strength(self._trials) if (name, parameter.link) == ("k", "identity") else 1
            )
            self.terms += terms.effects(parameter, self.predictors[name], [slot], self.priors, unit)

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
        self.terms += steps.intercepts(self._varies("g"), terms.BINNED_SPREAD_FLOOR * binned, self.priors)
        if binned:
            self.notes.append(
                "Each person's bins set their criteria, so these are not pooled (g_sd is at least "
                f"{terms.BINNED_SPREAD_FLOOR}) and say nothing of overall confidence."
            )
        if own := self.predictors.get("g"):
            self._check_binning(own)
            self._move_criteria(own, steps.level(), "")
        # Otherwise an effect on tau, say, would be read off the width of the ratings' distribution.
        for name, predictors in self.predictors.items():
            if self.parameters[name].moves_criteria:
                self._move_criteria(predictors, steps.level(), "")
                self._move_criteria(predictors, steps.width(), " (width)")
                self.notes.append(f"The predictors of {name} may also shift and widen the criteria.")

    def _move_criteria(self, predictors: Predictors, slots: list[int], suffix: str) -> None:
        present = tuple(term.label for term in self.terms if term.parameter == "g")
        self.terms += terms.effects(CRITERIA, predictors, slots, self.priors, suffix=suffix, skip=present)

    def _check_binning(self, predictors: Predictors) -> None:
        if self._trials.reading.binning == "quantile" and not all(predictors.within):
            raise InputError(
                f"'{predictors.formula.text}' asks how {predictors.names[predictors.within.index(False)]} changes "
                "overall confidence between people, but quantile bins for each participant erase that. Read the "
                "data with --binning pooled or --binning equal."
            )


def parameter_names(model: Model) -> list[str]:
    """Those that can be estimated."""
    return [each.name for each in model.parameters if each.status != "absent"] + ["g"] * (
        "rating" in model.outcomes
    )
