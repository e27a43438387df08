"""The effects in words, for the terminal and the report alike."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pystan2dsd.design import Design
from pystan2dsd.observations import CRITERIA
from pystan2dsd.words import estimates, fixed, joined, probability

LEANS_ON_PRIOR = 0.05
"""The threshold of Kallioinen et al. (2023)."""
CHANGE = "Change (95% interval)"
_SURE = 0.95


class Quantity(NamedTuple):
    """What an effect is on."""

    words: str
    factor: float = 1
    """From the table's unit to the one in `words`."""


def quantity(design: Design, name: str, element: str = "") -> Quantity:
    reading = design.trials.reading
    if name in design.hierarchy.parameters:
        parameter = design.hierarchy.parameters[name]
        if name == CRITERIA.name:
            return Quantity(f"{parameter.words}, where lower means more confident")
        in_seconds = parameter.is_delay
        return Quantity(
            parameter.words + f" at {element}" * bool(element) + ", in ms" * in_seconds, 1000**in_seconds
        )
    labels = reading.rating_labels
    scale = f"points from {labels[0]} to {labels[-1]}" if labels else "points of the scale"
    return {
        "rating": Quantity(
            f"mean confidence, in {scale if reading.binning == 'levels' else 'slider points'}"
        ),
        "accuracy": Quantity("accuracy, in % correct", 100),
        "response": Quantity(f"responses '{reading.labels[1]}', in %", 100),
        "rt": Quantity("mean response time, in ms", 1000),
        "confidence_rt": Quantity("mean time of the rating, in ms", 1000),
    }[name]


def asked(parameters: pd.DataFrame, outcomes: pd.DataFrame) -> pd.DataFrame:
    """Both tables in one, comparison by comparison, without the adjustments."""
    parts = [parameters[~parameters["adjustment"]], outcomes.rename(columns={"outcome": "parameter"})]
    parts[1] = parts[1].assign(element="", depends_on_scale=False)
    both = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    return both.iloc[np.argsort(pd.factorize(both["comparison"])[0], kind="stable")]


def in_words(design: Design, effects: pd.DataFrame) -> pd.DataFrame:
    """A table of text, with a row for each effect."""
    columns = ["Comparison", "Effect on", "From", "To", CHANGE, "P(direction)", "Finding"]
    return pd.DataFrame([_row(design, row) for row in effects.to_dict("records")], columns=columns)


def _row(design: Design, row: dict[Any, Any]) -> list[str]:
    words, factor = quantity(design, row["parameter"], row["element"])
    start, end = _numbers(row, factor, "from", "to")
    if row["clear"]:
        finding = ("higher" if row["mean"] > 0 else "lower") + ", but negligible" * (
            row["p_negligible"] >= _SURE
        )
    else:
        finding = "negligible" if row["p_negligible"] >= _SURE else "unclear"
        finding += " after the correction" * (finding == "unclear" and row["lower"] * row["upper"] > 0)
    finding += " (see below)" * bool(_cautions(design, row) or row["prior_sensitivity"] > LEANS_ON_PRIOR)
    return [
        row["comparison"],
        words,
        start,
        end,
        _change(row, factor),
        probability(row["p_direction"]),
        finding,
    ]


def negligible_ranges(design: Design, effects: pd.DataFrame) -> dict[str, list[str]]:
    """Two more columns for `in_words`."""
    factors = [quantity(design, name).factor for name in effects["parameter"]]
    limits = [fixed([limit], limit, 2)[0] for limit in effects["negligible"] * factors]
    return {
        "Negligible within": [limit if limit == "-" else f"±{limit}" for limit in limits],
        "P(within)": list(map(probability, effects["p_negligible"])),
    }


def cautions(design: Design, effects: pd.DataFrame) -> list[str]:
    """A sentence for each doubt about an effect. Those that lean on the priors share one."""
    found, leaning = [], dict[str, list[str]]()
    for row in effects.to_dict("records"):
        subject = quantity(design, row["parameter"], row["element"]).words.split(", ")[0]
        found += [f"The effect on {subject} ({row['comparison']}) {text}" for text in _cautions(design, row)]
        if row["prior_sensitivity"] > LEANS_ON_PRIOR:
            leaning.setdefault(row["comparison"], []).append(f"{subject} at {row['prior_sensitivity']:.2f}")
    return found + [
        f"For {comparison}, these effects lean on the priors: {joined(subjects)}, where a power-scaling sensitivity "
        f"over {LEANS_ON_PRIOR} counts. Fit again with wider priors, and report both."
        for comparison, subjects in leaning.items()
    ]


def _cautions(design: Design, row: dict[Any, Any]) -> list[str]:
    found, name = [], row["parameter"]
    parameter = design.hierarchy.parameters.get(name)
    if row["rests_on"]:
        without = _change(row, quantity(design, name).factor, "_without")
        found.append(f"rests on participant {row['rests_on']}. Without them it is about {without}.")
        if parameter and parameter.is_delay and parameter.link == "log":
            found[-1] += f" A very short delay weighs much on the log scale, so try --link {name}=identity."
    if row["depends_on_scale"] and not row["adjustment"]:
        verdict = "not clear" if row["clear"] else "clear"
        found.append(
            f"depends on the scale: it is {verdict} in the coefficients, which are on the link scale."
        )
    return found


def _numbers(row: dict[Any, Any], factor: float, *keys: str) -> list[str]:
    return estimates([factor * row[key] for key in keys], factor * (row["upper"] - row["lower"]))


def _change(row: dict[Any, Any], factor: float, suffix: str = "") -> str:
    mean, lower, upper = _numbers(row, factor, *(key + suffix for key in ("mean", "lower", "upper")))
    return f"{'+' * (not mean.startswith('-'))}{mean} ({lower} to {upper})"


def about_adjustments(design: Design, table: pd.DataFrame) -> str:
    """What else the predictors could change, and which of those changes are clear. `table` is of the parameters."""
    # Under each person's own bins, the criteria may be adjusted and yet have no effect to show.
    adjusted = list(dict.fromkeys(table["parameter"][table["adjustment"]]))
    if not adjusted or not design.hierarchy.adjusted:
        return ""
    clear = []
    for row in table[table["adjustment"] & table["clear"]].itertuples():
        change = f"{design.hierarchy.parameters[row.parameter].words} {'rises' if row.mean > 0 else 'falls'}"
        if row.parameter == CRITERIA.name:
            change = f"{CRITERIA.words} {'rise, for less' if row.mean > 0 else 'fall, for more'} confidence"
        clear.append(f"{change} ({row.comparison})")
    found = f"it is clear that {joined(list(dict.fromkeys(clear)))}" if clear else "none of these is clear"
    titles = joined([design.hierarchy.parameters[name].words for name in adjusted])
    return f"As adjustments, the predictors could also change {titles}. Allowing for their number, {found}."
