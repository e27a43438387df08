"""Which predictors may change which parameter: those that its formula asks for, or else the adjustments."""

from collections.abc import Callable, Collection

from pystan2dsd.data import Trials
from pystan2dsd.design import formulas
from pystan2dsd.design.adjustments import Adjustments, distinct
from pystan2dsd.design.predictors import Column, Predictors
from pystan2dsd.errors import InputError, listing
from pystan2dsd.observations import CRITERIA


class Influences:
    """`varies` says of a parameter's name whether it differs between people."""

    def __init__(
        self, texts: list[str], trials: Trials, adjusted: bool, varies: Callable[[str], bool]
    ) -> None:
        self.varies, self.adjusted, self._several = varies, adjusted, len(trials.participants) > 1
        self.written: dict[str, str] = {}
        self.predictors: dict[str, Predictors] = {}
        self.items: dict[str, list[str]] = {}
        """All are by the parameter that the formula names. One such as `k ~ 1` has no predictors."""
        for text in texts:
            formula = formulas.parse(text, trials.reading.columns.get("participant", ""))
            name = formula.parameter
            if name in self.written:
                raise InputError(f"{name} has two formulas. Join them into one with +.")
            if formula.slopes and not self._several:
                raise InputError(f"'{text}' has a slope for each participant, and there is only one.")
            self.written[name], self.items[name] = text, formula.items
            if formula.terms:
                self.predictors[name] = Predictors(formula, trials, varies(name))
        self._adjustments = Adjustments(self.predictors.values() if adjusted else [], trials)

    def asked(self, name: str) -> list[Column]:
        return self.predictors[name].columns if name in self.predictors else []

    def adjustments(self, name: str) -> list[Column]:
        return [each._replace(sloped=each.sloped and self.varies(name)) for each in self._adjustments.columns]

    def needs_common_deviation(self, name: str, columns: list[Column]) -> bool:
        """For a parameter with several intercepts."""
        return self.adjusted and self.varies(name) and not all(column.within for column in columns)

    def notes(self, model: str, known: Collection[str], estimated: Collection[str]) -> list[str]:
        """Refuses a formula on a parameter that the model has and does not estimate."""
        notes = list(self._adjustments.notes)
        for name, text in self.written.items():
            if name not in known:
                notes.append(
                    f"{model} has no {name}, so '{text}' only gives it the predictors, as adjustments."
                )
            elif name not in estimated:
                raise InputError(
                    f"'{text}' is on {name}, which is not estimated here. Free it, or do not fix it."
                )
            elif name != CRITERIA.name and (lacking := distinct(self._adjustments.columns, self.asked(name))):
                notes.append(
                    f"'{text}' keeps {listing(column.words for column in lacking)} from changing {name}. If that "
                    "is wrong, the effect will show in another parameter."
                )
        return notes

    def slope_warning(self, estimated: Collection[str]) -> str:
        """Of predictors that change within participants and are given one effect for everyone."""
        shared = [
            f"{column.words} on {name if name in estimated else 'the parameters'}"
            for name, predictors in self.predictors.items()
            for column in predictors.columns
            if column.needs_slope and not column.sloped
        ]
        if not shared or not self._several:
            return ""
        return (
            f"The effect of {listing(shared)} is taken to be the same for everyone. If people differ in it, the "
            "interval is too narrow. Add (predictor | participant) to the formula to let them."
        )
