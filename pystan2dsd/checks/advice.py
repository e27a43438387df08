"""What to try, for each way in which a model can miss the data."""

import numpy as np

from pystan2dsd.checks import Check
from pystan2dsd.design import Design
from pystan2dsd.design.strengths import MAX_STRENGTHS

NOTHING_PARTICULAR = "another model"
_BY_PATTERN = {
    "choices": ("sensitivity", "per-level"),
    "slow errors": ("bound", "exponential"),
    "fast tail": ("bound", "exponential"),
    "ratings": ("criteria", "per-response"),
}
"""Options, each of which is offered only to a model that has it and does not use it."""
_OTHERWISE = {
    "ratings": "other models of confidence",
    "confidence with strength": "a model that weighs visibility, such as wev or dynwev",
    "confidence with time": "a model in which time lowers confidence, such as dynavite or pcrm",
    "ratings' times": "dynamic-2dsd, which leaves the ratings' times unexplained",
    "omissions": "giving the deadline with --deadline",
    "learning": "another rule of learning, or lag(response) in a formula",
}
_PATTERNS = {
    "psychometric": "choices",
    "ratings_by_accuracy": "ratings",
    "meta_i": "ratings",
    "folded_x": "confidence with strength",
    "confidence_by_time": "confidence with time",
    "omissions": "omissions",
    "rating_times_by_rating": "ratings' times",
    "rating_time_quantiles": "ratings' times",
    "learning": "learning",
    "learning_rating": "ratings",
}


def advice(design: Design, key: str, check: Check) -> list[str]:
    """For the check's clearest miss. `key` is its name among the statistics."""
    pattern, model = _pattern(key, check), design.model
    found = [
        f"--free {each.name}"
        for each in model.all_parameters
        if pattern in each.explains and each.status == "off" and each.name in design.hierarchy.fixed
    ]
    name, value = _BY_PATTERN.get(pattern, ("", ""))
    is_default = name in model.options and model.options[name] == next(iter(model.all_choices()[name].values))
    if is_default and _can_take(design, name):
        found.append(f"--{name} {value}")
    if (other := _OTHERWISE.get(pattern)) and model.name not in other.split():
        found.append(other)
    return found or [NOTHING_PARTICULAR]


def _pattern(key: str, check: Check) -> str:
    series, point = check.clearest_miss
    too_high = check.misfit[series, point] > 0
    if key == "error_delay":
        return "fast errors" if too_high else "slow errors"
    if key == "time_quantiles":
        # The series are the quantiles, in rising order.
        return "fast responses" if series < 3 else "fast tail" if too_high else "slow tail"
    return _PATTERNS.get(key, "")


def _can_take(design: Design, option: str) -> bool:
    n_strengths = len(np.unique(np.abs(design.rows.s)))
    refused = {
        "sensitivity": not 2 < n_strengths <= MAX_STRENGTHS or design.hierarchy.levels,
        "criteria": design.trials.reading.coding == "accuracy",
    }
    return not refused.get(option)
