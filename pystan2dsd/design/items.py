"""Items, such as words or faces, each of which adds its own effect to a parameter, alike for everyone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data import Trials
from pystan2dsd.design.predictors import predictor
from pystan2dsd.design.priors import Priors
from pystan2dsd.design.terms import Term
from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.maths.regression import fitted
from pystan2dsd.parameter import Parameter
from pystan2dsd.words import level_label

MAX_ITEMS = 50_000


@dataclass(frozen=True, eq=False)
class Grouping:
    """The items of one column, on one parameter."""

    parameter: str
    column: str
    labels: list[str]
    of_trial: Any
    """−1 for a trial of another task."""
    slots: list[int]
    spread_prior: float

    @classmethod
    def of(
        cls,
        trials: Trials,
        column: str,
        formula: str,
        parameter: Parameter,
        slots: list[int],
        priors: Priors,
        unit: float,
    ) -> "Grouping":
        items = pd.Categorical(predictor(trials, column, formula, {})).remove_unused_categories()
        if (count := len(items.categories)) > MAX_ITEMS:
            raise InputError(f"'{column}' has {count:,} items, and the limit is {MAX_ITEMS:,}.")
        subject = f"the SD between items of {parameter.name}, on its link scale"
        (prior,) = priors.get(
            f"{parameter.name}_item_sd", "half-normal", ((parameter.spread or 1) / 2,), subject
        )
        labels = [level_label(each) for each in items.categories]
        return cls(parameter.name, column, labels, items.codes.astype(int), slots, unit * prior)

    def check_distinct(self, others: dict[str, Any]) -> None:
        """`others` are the columns that have effects already, by name."""
        for name, values in others.items():
            pairs = pd.DataFrame({"item": self.of_trial, "other": np.asarray(values)}).drop_duplicates()
            if len(pairs) == len(self.labels) == pairs["other"].nunique():
                raise InputError(
                    f"The items in '{self.column}' have the same levels as '{name}', so the two effects cannot be "
                    f"told apart. Remove (1 | {self.column}), or name a column with several items for each level."
                )


class Items:
    """All groupings' items, numbered one after the other. stan/blocks/items/data.stan describes the arrays."""

    def __init__(
        self, groupings: list[Grouping], terms: list[Term], free_slots: list[int], n_trials: int
    ) -> None:
        self.groupings, sizes = groupings, [len(each.labels) for each in groupings]
        self.group = np.repeat(np.arange(len(groupings)), sizes)
        self.of_trial = np.zeros((n_trials, len(groupings)), int)
        self.incidence = np.array([np.isin(free_slots, each.slots) for each in groupings], float).reshape(
            -1, len(free_slots)
        )
        self.spread_prior = np.array([each.spread_prior for each in groupings])
        predictors: list[Array] = [np.zeros((len(self), 0))]
        shear: list[Any] = [np.zeros((len(terms), 0))]
        self.predictor_group: list[int] = []
        for g, (each, before) in enumerate(zip(groupings, np.cumsum([0, *sizes]), strict=False)):
            self.of_trial[:, g] = np.where(each.of_trial < 0, len(self), before + each.of_trial)
            for values, coefficients in _explained(each, terms):
                predictors.append(np.pad(values, (before, len(self) - before - len(values)))[:, None])
                shear.append(1.0 * np.isin(range(len(terms)), coefficients)[:, None])
                self.predictor_group.append(g)
        self.predictors, self.shear = np.hstack(predictors), np.hstack(shear)
        self.regression = np.linalg.pinv(self.predictors)

    def __len__(self) -> int:
        return len(self.group)

    def linear(self, effect: Array, item: Any, draw: Any = ...) -> Array:
        """What the items (rows, groupings) add to the linear predictor, under all draws or under each row's own."""
        padded = np.concatenate([effect, np.zeros((*effect.shape[:-1], 1))], axis=-1)
        return padded[draw if draw is ... else draw[..., None], item] @ self.incidence

    def in_common(self, effect: Array) -> Array:
        """The change in the coefficients that would do what these effects share."""
        return effect @ self.regression.T @ self.shear.T

    def rest_of(self, effect: Array) -> Array:
        """The effects without that."""
        return effect - self.predictors @ (self.regression @ effect)


def _explained(grouping: Grouping, terms: list[Term]) -> list[tuple[Array, list[int]]]:
    """A constant, and the parameter's columns that are constant for each item, with the coefficients of each."""
    own = grouping.of_trial >= 0
    columns = {
        i: np.broadcast_to(term.column, len(own))[own]
        for i, term in enumerate(terms)
        if set(term.slots) <= set(grouping.slots) and term.role != "common"
    }
    columns = {i: values for i, values in columns.items() if values.any()}
    found = [(np.ones(len(grouping.labels)), [i for i in columns if terms[i].role == "intercept"])]
    for i, values in columns.items():
        low, high = pd.Series(values).groupby(grouping.of_trial[own]).agg(["min", "max"]).to_numpy().T
        is_new = np.var(low - fitted(low, np.column_stack([each for each, _ in found]))[0]) > 1e-10
        if terms[i].slots == grouping.slots and np.allclose(low, high) and is_new:
            found.append((low, [i]))
    return found
