"""Which shares of lapses the trials can identify, and where the others are held."""

import numpy as np
import pandas as pd

from pystan2dsd.data import Trials
from pystan2dsd.data.doubts import score
from pystan2dsd.design.formulas import parameter_of
from pystan2dsd.design.spec import Spec
from pystan2dsd.design.strengths import difficulty
from pystan2dsd.models.base import Model

HELD_CONTAMINANT = 0.0025
"""Enough that no single trial is all but impossible, and too little to pass for poor metacognition."""
_MOST_ERRORS_IF_EASY = 0.07
_FEWEST_EASY = 100
_BANDS = 8


def has_easy_trials(trials: Trials) -> bool:
    """Whether some level of strength or difficulty has few errors, while another has at least twice as many."""
    errors = score(trials).dropna() < 0
    strength = trials.table["stimulus"].abs()[errors.index]
    if strength.nunique() > _BANDS:
        strength = pd.qcut(strength, _BANDS, labels=False, duplicates="drop")
    level = difficulty(trials)
    rates = errors.groupby([strength, *([] if level is None else [level[errors.index]])]).agg(
        ["mean", "size"]
    )
    lowest = rates["mean"][rates["size"] >= _FEWEST_EASY].min()
    noise = 3 * np.sqrt(_MOST_ERRORS_IF_EASY / rates["size"])
    return bool(lowest <= _MOST_ERRORS_IF_EASY and (rates["mean"] > 2 * lowest + noise).any())


def held_lapses(model: Model, trials: Trials, spec: Spec) -> tuple[dict[str, float], list[str]]:
    """Their values, and the notes that say so. What the user freed, fixed or gave a formula or prior is left alone."""
    asked = {*spec.free, *spec.fixed, *spec.priors, *map(parameter_of, spec.formulas)}
    if model.omission:
        unasked = model.omission not in asked and not trials.table["response"].hasnans
        return ({model.omission: 0.0} if unasked else {}), []
    held = {model.slip: 0.0, model.contaminant: HELD_CONTAMINANT}
    held = {name: value for name, value in held.items() if name not in asked and not spec.easy_trials}
    values = " and ".join(f"{name} at {value:g}" for name, value in held.items())
    note = f"No trials are easy enough to tell wrong keys from poor metacognition, so the fit holds {values}."
    return held, [note] * bool(held)
