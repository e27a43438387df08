"""What a careful colleague would point out. Nothing here changes a trial."""

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import quoted
from pystan2dsd.data.options import option
from pystan2dsd.data.participants import lookalike_ids
from pystan2dsd.data.stimuli import below_chance
from pystan2dsd.data.trials import Trials
from pystan2dsd.errors import listing

_FEW_TRIALS = 10
_REVERSED = 2.5
CLEAR_TREND = 4.0
"""In standard errors: strict, because every column is tried."""


def odd_participants(trials: Trials, raw_ratings: pd.Series | None) -> dict[str, list[str]]:
    table = trials.table
    person = table["participant"]
    scored = score(trials).groupby(person)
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
        tests["are surer of their errors, as with a reversed scale"] = (
            _trends(trials, raw_ratings) < -_REVERSED
        ) & ~tests["are below chance, as with reversed keys"]
    return {reason: sorted(found.index[found]) for reason, found in tests.items() if found.any()}


def doubts(trials: Trials) -> list[str]:
    checks = (_about_accuracy, _about_strength, _about_ratings, _about_people)
    return [note for check in checks for note in check(trials)]


def correlation(first: pd.Series, second: pd.Series) -> float:
    """NaN, without a warning, where either does not vary."""
    with np.errstate(all="ignore"):
        return float(first.corr(second, min_periods=3))


def score(trials: Trials) -> pd.Series:
    """+1 for a correct answer, −1 for an error, NaN where there is no right answer."""
    table = trials.table
    score = (np.sign(table["stimulus"]) * table["response"]).replace(0, np.nan)
    return score * np.nan if trials.reading.coding == "response" else score


def trend(trials: Trials, values: pd.Series) -> float:
    """How accuracy follows `values` within participants, in standard errors."""
    return float(_standard_errors(_products(trials, values).sum()))


def _trends(trials: Trials, values: pd.Series) -> pd.Series:
    """The same for each participant."""
    return pd.Series(_standard_errors(products := _products(trials, values)), products.index)


def _products(trials: Trials, values: pd.Series) -> pd.DataFrame:
    """Each participant's sums of squares and products of accuracy and the rank of `values`."""
    person, names = pd.factorize(trials.table["participant"], sort=True)
    rank, right = values.rank().to_numpy(), score(trials).to_numpy()
    known = ~np.isnan(rank + right)
    person, rank, right = person[known], rank[known], right[known]

    def total(weights: np.ndarray | None) -> np.ndarray:
        return np.bincount(person, weights, len(names))

    count = total(None)
    rank, right = (each - (total(each) / np.maximum(count, 1))[person] for each in (rank, right))
    return pd.DataFrame(
        {"n": count, "xy": total(rank * right), "xx": total(rank**2), "yy": total(right**2)}, names
    )


def _standard_errors(sums: pd.DataFrame | pd.Series) -> np.ndarray:
    return sums["xy"] * np.sqrt(sums["n"] / np.maximum(sums["xx"] * sums["yy"], 1e-9))


def _about_accuracy(trials: Trials) -> list[str]:
    notes = []
    if below_chance(score(trials)):
        notes.append("Accuracy is below chance overall. Check how the responses and stimuli are coded.")
    stimulus = trials.table["stimulus"]
    if trials.reading.coding == "stimulus" and not stimulus.min() < 0 < stimulus.max():
        notes.append(
            "No two stimuli favour opposite responses, so a bias is hard to tell from sensitivity. If the "
            f"response column records accuracy, give it as {option('correct')}."
        )
    return notes


def _about_strength(trials: Trials) -> list[str]:
    columns, stimulus = trials.reading.columns, trials.table["stimulus"]
    if (strength := stimulus.abs()).nunique() < 2:
        return []
    name = columns.get("strength") or columns["stimulus"]
    if "strength" in columns and abs(correlation(strength, np.sign(stimulus))) > 0.5:
        return [
            f"Low values of '{name}' go with one stimulus and high values with the other, so it is no strength. "
            f'Subtract its midpoint, as in --compute "s = {quoted(name)} - {(strength.min() + strength.max()) / 2:g}" '
            f"--stimulus s, and set it aside with {option('ignore')}."
        ]
    if trend(trials, strength) > -3:
        return []
    return [
        f"Accuracy falls as '{name}' grows. A strength should be larger on easier trials; if this column "
        f"measures difficulty, give it as {option('difficulty')}."
    ]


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
    if trend(trials, table["rating"]) < -CLEAR_TREND:
        notes.append(
            "Ratings are higher after errors than after correct answers. If the scale runs from sure to "
            f"unsure, list it in reverse with {option('rating_levels')}."
        )
    return notes


def _about_people(trials: Trials) -> list[str]:
    table, notes = trials.table, []
    if alike := lookalike_ids(table["participant"]):
        notes.append(f"These ids look alike but were kept as different people: {listing(alike)}.")
    # Only finely measured times make it unlikely that two people agree in everything.
    if "rt" in table:
        people = (
            table["rt"].groupby(table["participant"]).agg(["count", "sum", "first", "last", "min", "max"])
        )
        people = people[(people["count"] >= _FEW_TRIALS) & (people["min"] < people["max"])]
        if len(copies := people.index[people.duplicated(keep=False)]):
            notes.append(
                f"These participants have the same times as another, and may be copies: {listing(copies)}. "
                f"Leave a copy out with {option('where')}."
            )
    return notes
