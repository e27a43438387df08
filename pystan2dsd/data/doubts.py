"""What a careful colleague would point out. Nothing here changes a trial."""

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import name_key
from pystan2dsd.data.options import MAX_DIFFICULTY_LEVELS, option
from pystan2dsd.data.participants import lookalike_ids
from pystan2dsd.data.stimuli import below_chance
from pystan2dsd.data.trials import Trials
from pystan2dsd.errors import listing

_FEW_TRIALS = 10
_CLEAR_TREND = 4.0
"""In standard errors: strict, because every column is tried."""
_COUNTERS = ("trial", "block", "session")
_HINTS = {
    "rating": ("confidence", ("conf", "rating", "certain", "sure", "cj")),
    "stimulus": ("stimulus", ("stim", "cresp", "corrans", "direction", "side")),
}


def odd_participants(trials: Trials, raw_ratings: pd.Series | None) -> dict[str, list[str]]:
    table = trials.table
    person = table["participant"]
    scored = _score(trials).groupby(person)
    tests = {
        "give only one response": table["response"].groupby(person).nunique() == 1,
        "make no errors": scored.min() > 0,
        "are below chance, as with reversed keys": scored.sum() < -2.5 * np.sqrt(scored.count()),
        f"have fewer than {_FEW_TRIALS} trials": person.groupby(person).size() < _FEW_TRIALS,
    }
    if trials.reading.coding == "accuracy":
        del tests["give only one response"]
    if raw_ratings is not None:
        used = raw_ratings.groupby(person).nunique()
        tests |= {"use only one rating": used == 1, "have no ratings": used == 0}
    return {reason: sorted(found.index[found]) for reason, found in tests.items() if found.any()}


def doubts(trials: Trials) -> list[str]:
    checks = (_about_accuracy, _about_strength, _about_ratings, _about_columns, _about_rows)
    return [note for check in checks for note in check(trials)]


def _score(trials: Trials) -> pd.Series:
    """+1 for a correct answer, −1 for an error, NaN where there is no right answer."""
    table = trials.table
    score = (np.sign(table["stimulus"]) * table["response"]).replace(0, np.nan)
    return score * np.nan if trials.reading.coding == "response" else score


def _trend(trials: Trials, values: pd.Series) -> float:
    """How accuracy follows `values` within participants, in standard errors."""
    pairs = pd.DataFrame({"value": values.rank(), "score": _score(trials)}).dropna()
    centred = pairs - pairs.groupby(trials.table["participant"]).transform("mean")
    spread = np.sqrt((centred**2).sum().prod())
    return float(centred.prod(axis=1).sum() / spread * np.sqrt(len(pairs))) if spread > 1e-9 else 0.0


def _about_accuracy(trials: Trials) -> list[str]:
    notes = []
    if below_chance(_score(trials)):
        notes.append("Accuracy is below chance overall. Check how the responses and stimuli are coded.")
    stimulus = trials.table["stimulus"]
    if trials.reading.coding == "stimulus" and not stimulus.min() < 0 < stimulus.max():
        notes.append(
            "No two stimuli favour opposite responses, so a bias is hard to tell from sensitivity. If the "
            f"response column records accuracy, give it as {option('correct')}."
        )
    return notes


def _about_strength(trials: Trials) -> list[str]:
    columns, strength = trials.reading.columns, trials.table["stimulus"].abs()
    if strength.nunique() > 1:
        if _trend(trials, strength) > -3:
            return []
        return [
            f"Accuracy falls as '{columns.get('strength') or columns['stimulus']}' grows. A strength should "
            "be larger on easier trials; if this column measures difficulty, give it as "
            f"{option('difficulty')}."
        ]
    if {"strength", "difficulty"} & set(columns):
        return []
    return _unused_strengths(trials) + _unused_difficulties(trials)


def _unused_difficulties(trials: Trials) -> list[str]:
    return [
        f"Column '{name}' is not used. To give each of its levels its own sensitivity, name it with "
        f"{option('difficulty')}."
        for name, values in trials.predictors.items()
        if "difficult" in name_key(name) and 1 < values.nunique() <= MAX_DIFFICULTY_LEVELS
    ]


def _unused_strengths(trials: Trials) -> list[str]:
    numeric = trials.predictors.select_dtypes("number")
    rising: list[str] = []
    falling: list[str] = []
    signed: list[str] = []
    for name, values in numeric.items():
        is_counter = any(word in name_key(name) for word in _COUNTERS)
        if is_counter or name in trials.reading.columns.values() or values.count() < len(values) / 2:
            continue
        trend = _trend(trials, values.abs())
        if values.min() < 0:
            follows_side = abs(np.sign(values * trials.table["stimulus"]).mean()) > 0.7
            if follows_side and trend > _CLEAR_TREND:
                signed.append(f"'{name}'")
        elif abs(trend) > _CLEAR_TREND:
            (rising if trend > 0 else falling).append(f"'{name}'")
    advice = [
        ("rises with", rising, f"That may be an unused strength: give it as {option('strength')}."),
        (
            "rises with the size of",
            signed,
            f"That may be a signed strength: give it as {option('stimulus')}.",
        ),
        ("falls with", falling, f"That may measure difficulty: give it as {option('difficulty')}."),
    ]
    return [f"Accuracy {trend} {listing(names)}. {step}" for trend, names, step in advice if names]


def _about_ratings(trials: Trials) -> list[str]:
    table, reading = trials.table, trials.reading
    if "rating" not in table:
        return []
    notes = []
    used = set(table["rating"].dropna().unique())
    if unused := [label for level, label in enumerate(reading.rating_labels, 1) if level not in used]:
        notes.append(f"Nobody used these ratings, which stay on the scale: {listing(unused)}.")
    by_response = table.groupby("response")["rating"].agg(["min", "max", "count"])
    are_apart = by_response["min"].max() > by_response["max"].min()
    if are_apart and by_response["count"].min() >= _FEW_TRIALS and reading.coding != "accuracy":
        notes.append(
            "The two responses never share a rating. If the scale runs from sure of one response to sure "
            f"of the other, use {option('bipolar')}."
        )
    if _trend(trials, table["rating"]) < -_CLEAR_TREND:
        notes.append(
            "Ratings are higher after errors than after correct answers. If the scale runs from sure to "
            f"unsure, list it in reverse with {option('rating_levels')}."
        )
    return notes


def _about_columns(trials: Trials) -> list[str]:
    columns = trials.reading.columns
    spare = [name for name in trials.predictors if name not in columns.values()]
    notes = []
    for role, (keyword, parts) in _HINTS.items():
        found = [name for name in spare if any(part in name_key(name) for part in parts)]
        if found and role not in columns and (role == "rating" or trials.reading.coding != "stimulus"):
            notes.append(
                f"No {role} column was found. If it is one of {listing(found)}, name it with "
                f"{option(keyword)}."
            )
    return notes


def _about_rows(trials: Trials) -> list[str]:
    notes = []
    if alike := lookalike_ids(trials.table["participant"]):
        notes.append(f"These ids look alike but were kept as different people: {listing(alike)}.")
    # Only a finely measured time makes it unlikely that two trials agree in everything.
    if "rt" in trials.table:
        timed = pd.concat([trials.table, trials.predictors], axis=1, ignore_index=True)[
            trials.table["rt"].notna()
        ]
        repeats = timed.duplicated().groupby(trials.table["participant"]).mean()
        if len(copied := repeats.index[repeats >= 0.5]):
            notes.append(
                f"Half or more of these participants' rows repeat other rows exactly: {listing(copied)}."
            )
    return notes
