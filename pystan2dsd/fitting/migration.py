"""Bringing the description of an older saved fit up to today's format, so that it means what it meant."""

from typing import Any

from pystan2dsd.data import Trials
from pystan2dsd.design import formulas
from pystan2dsd.models import model_class
from pystan2dsd.models.lapses import OMISSION


def migrated(spec: dict[str, Any], trials: Trials, version: int) -> dict[str, Any]:
    if version < 2:
        # Format 1 had no adjustments, and no slopes but those written. Its sensitivity is among its options.
        pinned = [_without_default_slopes(text, trials) for text in spec["formulas"]]
        options = spec["options"] | {"adjust": "none", "careless": "keep"}
        # Nor had it slips, or unanswered trials.
        textbook = dict.fromkeys(
            [each.name for each in model_class(spec["model"])().lapses if each.role != OMISSION.role], 0.0
        )
        spec = spec | {"options": options, "formulas": pinned, "fixed": textbook | spec["fixed"]}
    if spec["options"].get("perturbations") == "moments" and spec["model"] == "overcomplete":
        # Before there was a choice of targets, they were the paper's.
        spec = spec | {"options": {"targets": "normal"} | spec["options"]}
    return spec


def _without_default_slopes(text: str, trials: Trials) -> str:
    formula = formulas.parse(text, trials.reading.columns.get("participant", ""))
    between = trials.predictors.groupby(trials.table["participant"]).nunique().le(1).all()
    within = any(not between.get(factor.column) for term in formula.terms for factor in term)
    return f"{text} + (1 | participant)" if within and formula.slopes is None else text
