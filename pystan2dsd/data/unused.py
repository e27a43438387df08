"""Advice on columns that got no role, but may need one."""

import re

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import label_key, name_key, quoted
from pystan2dsd.data.columns import has_word, option_for
from pystan2dsd.data.doubts import CLEAR_TREND, correlation, score, trend
from pystan2dsd.data.options import MAX_DIFFICULTY_LEVELS, option
from pystan2dsd.data.trials import Trials
from pystan2dsd.errors import listing

_HINTS = {
    "rating": "conf|rating|certain|sure|cj",
    "stimulus": "stim|cresp|corrans|direction|side",
}
_TIMES = "rts?|latency|reaction"
_COUNTERS = "trial|block|session"
_OUTCOMES = (
    r"z?(conf\w*|rating|slider|cj|wager|bet|rts?|acc|accuracy|cor|corr|correct|error|resp\w*|cho\w+|score|points"
    r"|feedback|reward|outcome|sure\w*|certain\w*|visib\w*|pas)"
)
_STRENGTHS = (
    "coh|contrast|diff|strength|intens|soa|level|dot|snr|evid|delta|dist|morph|signal|magn|dv|noise|^eas|tilt|angle"
    "|stim|^ratio|^duration"
)
_PRACTICE = r"(prac|train|warm.?up|tutorial|[üu]e?bung)\w*"
_TASKS = "task|experiment|exp|study|domain|modality|paradigm"


def unused_columns(trials: Trials) -> list[str]:
    spare = trials.predictors.drop(columns=list(trials.reading.columns.values()), errors="ignore")
    return [
        *_strengths(trials, spare),
        *_roles(trials, spare),
        *_people(trials, spare),
        *_practice(spare),
        *_tasks(spare),
    ]


def _strengths(trials: Trials, spare: pd.DataFrame) -> list[str]:
    stimulus = trials.table["stimulus"]
    known = {"strength", "difficulty"} & set(trials.reading.columns) or trials.reading.about_learning
    if known or stimulus.abs().nunique() > 1:
        return []
    advice: dict[tuple[str, str], list[str]] = {}
    for name, values in spare.select_dtypes("number").items():
        if not _is_set_beforehand(trials, name, values):
            continue
        rise = trend(trials, values.abs())
        if values.min() < 0:
            if not (rise > CLEAR_TREND and abs(np.sign(values * stimulus).mean()) > 0.7):
                continue
            found = (
                "rises with the size of",
                f"That may be a signed strength: give it as {option('stimulus')}.",
            )
        elif rise > CLEAR_TREND:
            found = "rises with", f"That may be an unused strength: give it as {option('strength')}."
        elif rise < -CLEAR_TREND and values.nunique() <= MAX_DIFFICULTY_LEVELS:
            found = "falls with", f"That may measure difficulty: give it as {option('difficulty')}."
        elif rise < -CLEAR_TREND:
            found = (
                "falls with",
                f"That may measure difficulty: make a strength of it with {option('compute')}.",
            )
        else:
            continue
        advice.setdefault(found, []).append(f"'{name}'")
    return [f"Accuracy {how} {listing(names)}. {step}" for (how, step), names in advice.items()] + [
        f"Column '{name}' is not used. To give each of its levels its own sensitivity, name it with "
        f"{option('difficulty')}."
        for name, values in spare.items()
        if "difficult" in name_key(name) and 1 < values.nunique() <= MAX_DIFFICULTY_LEVELS
    ]


def _is_set_beforehand(trials: Trials, name: str, values: pd.Series) -> bool:
    """Accuracy also rises with points, ratings and copies of itself, and those must never be advised."""
    if re.search(_COUNTERS, name_key(name)) or has_word(name, _OUTCOMES) or values.count() < len(values) / 2:
        return False
    counts = values.abs().value_counts()
    is_balanced = len(counts) <= MAX_DIFFICULTY_LEVELS and counts.min() > 0.7 * counts.max()
    if not (is_balanced or re.search(_STRENGTHS, name_key(name))):
        return False
    outcomes = [trials.table[role] for role in ("stimulus", "rating", "rt") if role in trials.table]
    follows = [abs(correlation(values.abs(), outcome)) > 0.75 for outcome in outcomes]
    return not (any(follows) or abs(correlation(values.abs(), score(trials))) > 0.65)


def _roles(trials: Trials, spare: pd.DataFrame) -> list[str]:
    columns = trials.reading.columns
    times = [name for name in spare.select_dtypes("number") if has_word(name, _TIMES)]
    likely = {
        role: [name for name in spare if re.search(parts, name_key(name))] for role, parts in _HINTS.items()
    }
    likely["rt"] = times
    likely["confidence_rt"] = [name for name in times if name in likely["rating"] and "rating" in columns]
    if trials.reading.coding == "stimulus":
        del likely["stimulus"]
    return [
        f"No {role} column was found. If it is one of {listing(sorted(found, key=lambda name: -spare[name].count()))}, "
        f"name it with {option(option_for(role))}."
        for role, found in likely.items()
        if found and role not in columns
    ]


def _people(trials: Trials, spare: pd.DataFrame) -> list[str]:
    """Columns in which each value has one long run of rows, as each person would."""
    if "participant" in trials.reading.columns:
        return []
    found = [
        name
        for name, values in spare.items()
        if len(trials.participants) < values.nunique() == values.ne(values.shift()).sum() <= len(values) / 5
        and not re.search(_COUNTERS, name_key(name))
    ]
    advice = f"If the people are told apart by one of {listing(found)}, name it with {option('participant')}."
    return [advice] if found else []


def _practice(spare: pd.DataFrame) -> list[str]:
    for name, values in spare.items():
        labels = [] if values.dtype == float else values.dropna().unique()[:100]
        marked = [label for label in labels if has_word(label, _PRACTICE)]
        is_flag = has_word(name, _PRACTICE)
        if (marked or is_flag) and values.nunique(dropna=False) > 1:
            example = f', as in "{quoted(name)} not in {marked}"' if marked else ""
            return [
                f"Column '{name}' seems to mark practice trials, and they are among those kept. Leave them out "
                f"with {option('where')}{example}."
            ]
    return []


def _tasks(spare: pd.DataFrame) -> list[str]:
    return [
        f"Column '{name}' names several tasks ({listing(map(label_key, values.dropna().unique()))}), which would be "
        f"fitted as one. Give each its own parameters with {option('task')}, or keep one with {option('where')}."
        for name, values in spare.items()
        if re.fullmatch(f"({_TASKS})(name|type|id)?", name_key(name)) and 1 < values.nunique() <= 12
    ]
