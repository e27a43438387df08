"""Tables of what the predictors change, in the parameters or in what was measured. docs/effects.md explains them."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from pystan2dsd.design import Design
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.fitting.arviz_bridge import prior_sensitivity
from pystan2dsd.fitting.effects.contrasts import Effect
from pystan2dsd.fitting.effects.influence import Influence
from pystan2dsd.fitting.effects.outcomes import on_outcomes
from pystan2dsd.fitting.effects.parameters import on_parameters
from pystan2dsd.fitting.summaries import INTERVAL, describe
from pystan2dsd.maths import Array
from pystan2dsd.sampling.draws import Draws

OUTCOMES = ("rating", "accuracy", "response", "rt", "confidence_rt")
SMALL_SHARE = 0.1
"""Of the SD between participants. By default, an effect counts as negligible within this."""
_FEWEST_TO_LEAVE_ONE_OUT = 5
_LARGE_SHIFT = 0.5
"""In posterior SDs."""
_NUMBERS = ["from", "to", "mean", "sd", "median", "lower", "upper", "p_direction"]
_CHECKS = ["prior_sensitivity", "rests_on", "mean_without", "lower_without", "upper_without"]


class Effects:
    """Those of one fit. Each kind is worked out when it is first asked for."""

    def __init__(self, design: Design, draws: Draws, posterior: xr.Dataset, seed: int) -> None:
        self._design, self._draws, self._posterior, self._seed = design, draws, posterior, seed
        self._influence = Influence(design, draws)
        self._lists: dict[tuple[str, int | None], list[Effect]] = {}
        self._tables: dict[str, pd.DataFrame] = {}

    def table(self, on: str, negligible: Mapping[str, float]) -> pd.DataFrame:
        if on not in ("parameters", "outcomes"):
            raise unknown("kind of effect", on, ("parameters", "outcomes"))
        check_negligible(negligible, [self._design])
        if on not in self._tables:
            with threadpool_limits(1):
                self._tables[on] = self._worked_out(on)
        effects, table = self._of(on, None), self._tables[on]
        ranges = np.array(
            [negligible.get(each.name, SMALL_SHARE * each.spread) for each in effects], dtype=float
        )
        shares = [np.mean(np.abs(each.change) < limit) for each, limit in zip(effects, ranges, strict=True)]
        return table.assign(negligible=ranges, p_negligible=np.where(ranges > 0, shares, np.nan))

    def _worked_out(self, on: str) -> pd.DataFrame:
        effects = self._of(on, None)
        table = pd.DataFrame(
            [(each.name, each.element) for each in effects], columns=["parameter", "element"]
        )
        if on == "outcomes":
            table = table[["parameter"]].rename(columns={"parameter": "outcome"})
        columns = ["predictor", "contrast", *_NUMBERS, "adjustment", "comparison"]
        table = table.join(pd.DataFrame(map(_described, effects), columns=columns)).astype(
            {"adjustment": bool}
        )
        table.insert(len(table.columns) - 1, "clear", _clear(table))
        if on == "parameters":
            table["depends_on_scale"] = np.array([_depends_on_scale(each) for each in effects], dtype=bool)
        return table.join(pd.DataFrame([self._checks(on, i) for i in range(len(effects))], columns=_CHECKS))

    def _of(self, on: str, without: int | None) -> list[Effect]:
        if (on, without) not in self._lists:
            draws = self._draws if without is None else self._influence.without(without)
            if on == "outcomes":
                found = on_outcomes(self._design, draws, self._seed)
            else:
                found = on_parameters(self._design, draws, self._posterior)
            self._lists[on, without] = sorted(found, key=lambda each: each.adjustment)
        return self._lists[on, without]

    def _checks(self, on: str, index: int) -> dict[str, Any]:
        """Of an effect that was asked for."""
        effect = self._of(on, None)[index]
        found: dict[str, Any] = dict.fromkeys(_CHECKS, np.nan) | {"rests_on": ""}
        if effect.adjustment or self._design.spec.prior_only:
            return found
        change, of_model = effect.change, effect.of_model
        if of_model:
            found["prior_sensitivity"] = prior_sensitivity(change.reshape(self._draws.shape), self._log_prior)
        if len(self._design.participants) < _FEWEST_TO_LEAVE_ONE_OUT or not _excludes_zero(change):
            return found
        person, rest = effect.without or ("", change)
        if of_model and (leader := self._influence.leader(change)) is not None:
            person, rest = self._design.participants[leader], self._of(on, leader)[index].change
        if not _excludes_zero(rest) and abs(rest.mean() - change.mean()) > _LARGE_SHIFT * change.std():
            found |= {f"{key}_without": describe(rest)[key] for key in ("mean", "lower", "upper")}
            found["rests_on"] = person
        return found

    @cached_property
    def _log_prior(self) -> Array:
        """Of the population's parameters. The participants' own prior is part of the model, and is not scaled."""
        design, draws = self._design, self._draws
        standard = [
            (draws.coefficient - design.prior_mean) / design.prior_sd,
            draws.spread / design.spread_prior,
        ]
        total = -np.sum(np.concatenate(standard, axis=-1) ** 2, axis=-1) / 2
        if draws.correlation is None:
            return total
        return total + (design.hierarchy.lkj_shape - 1) * np.linalg.slogdet(draws.correlation)[1]


def check_negligible(negligible: Mapping[str, float], designs: Iterable[Design]) -> None:
    parameters = [name for design in designs for name in design.hierarchy.parameters]
    if not isinstance(negligible, Mapping):
        raise InputError(
            f"negligible must be a dictionary, such as {{'accuracy': 0.01}}, not {negligible!r}."
        )
    for name, limit in negligible.items():
        if name not in (*OUTCOMES, *parameters):
            raise unknown("outcome or estimated parameter", name, [*OUTCOMES, *parameters])
        if not isinstance(limit, Real) or not 0 < limit < np.inf:
            raise InputError(f"The negligible range of {name} must be a positive number, not {limit!r}.")


def for_design(negligible: Mapping[str, float], design: Design) -> dict[str, float]:
    """Of the ranges for several models, those that apply to this one."""
    return {
        name: limit for name, limit in negligible.items() if name in (*OUTCOMES, *design.hierarchy.parameters)
    }


def _described(effect: Effect) -> dict[str, Any]:
    change, contrast = effect.change, effect.contrast
    return describe(change) | {
        "predictor": ":".join(contrast.columns),
        "contrast": contrast.label,
        "comparison": contrast.words,
        "from": effect.before,
        "to": effect.before + change.mean(),
        "p_direction": max(np.mean(change > 0), np.mean(change < 0)),
        "adjustment": effect.adjustment,
    }


def _excludes_zero(change: Array) -> bool:
    summary = describe(change)
    return bool(summary["lower"] > 0 or summary["upper"] < 0)


def _depends_on_scale(effect: Effect) -> bool:
    """Equal ratios differ in natural units, so an interaction can be clear on one scale alone."""
    return effect.linked is not None and _excludes_zero(effect.linked) != _excludes_zero(effect.change)


def _clear(table: pd.DataFrame) -> pd.Series:
    """An adjustment must stand out among all of them, by Bonferroni's rule. The draws are too few for tails so
    thin, so these are a normal's."""
    count = len(table[table["adjustment"]].filter(["parameter", "predictor", "contrast"]).drop_duplicates())
    stands_out = table["mean"].abs() > -ndtri((1 - INTERVAL) / 2 / max(count, 1)) * table["sd"]
    return (((table["lower"] > 0) | (table["upper"] < 0)) & (stands_out | ~table["adjustment"])).astype(bool)
