"""Coding each trial's stimulus as a signed number and its response as −1 or +1."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import Cells, in_order, label_key
from pystan2dsd.data.labels import Labels, accuracy_of, two_labels
from pystan2dsd.data.options import DataOptions, option
from pystan2dsd.data.stimuli import below_chance, is_plus_minus_one, read_strength, signed_stimulus
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.frames import TEXT

_UNSEEN = "(never given)"


@dataclass(frozen=True, eq=False)
class Choices:
    stimulus: pd.Series
    response: pd.Series
    """Both are NaN where the row does not tell."""
    labels: list[str]
    stimulus_labels: list[str] = field(default_factory=list)
    coding: Literal["stimulus", "accuracy", "response"] = "stimulus"


def read_choices(
    cells: Cells,
    columns: dict[str, str],
    responses: Labels | None,
    accuracy: pd.Series | None,
    options: DataOptions,
) -> Choices:
    if "stimulus" not in columns:
        choices = _without_stimulus(responses, accuracy, options)
    elif (signed := signed_stimulus(cells, columns, responses, options)) is not None:
        choices = _with_signed(cells, columns, signed, responses, accuracy, options)
    else:
        choices = _with_categories(cells, columns, responses, accuracy, options)
    if accuracy is not None:
        _check_accuracy(cells, columns, choices, accuracy)
    elif responses and choices.coding == "stimulus" and options.positive is None and not options.bipolar:
        _check_is_no_accuracy(columns, choices)
    if "strength" not in columns:
        return choices
    strength = read_strength(cells, columns["strength"])
    # At zero strength there is no side to know, and above it a side of 0 says nothing.
    stimulus = (np.sign(choices.stimulus).replace(0, np.nan) * strength).mask(strength == 0, 0.0)
    return replace(choices, stimulus=stimulus)


def _without_stimulus(responses: Labels | None, accuracy: pd.Series | None, options: DataOptions) -> Choices:
    if responses is None:
        assert accuracy is not None
        return Choices(pd.Series(1.0, accuracy.index), accuracy, ["error", "correct"], coding="accuracy")
    pair = _pair(responses.order, options)
    response, labels = responses.signs(pair), _spelled(pair, responses)
    if accuracy is None:
        return Choices(pd.Series(1.0, response.index), response, labels, coding="response")
    return Choices(response * accuracy, response, labels)


def _with_signed(
    cells: Cells,
    columns: dict[str, str],
    signed: pd.Series,
    responses: Labels | None,
    accuracy: pd.Series | None,
    options: DataOptions,
) -> Choices:
    side = np.sign(signed).replace(0, np.nan)
    if responses is None:
        return Choices(signed, side * accuracy, ["-1", "+1"])
    pair = _pair(responses.order, options)
    is_settled = options.positive is not None or is_plus_minus_one(responses)
    if not is_settled and _runs_backwards(cells, columns, side, responses, pair, accuracy, options):
        pair.reverse()
    return Choices(signed, responses.signs(pair), _spelled(pair, responses))


def _with_categories(
    cells: Cells,
    columns: dict[str, str],
    responses: Labels | None,
    accuracy: pd.Series | None,
    options: DataOptions,
) -> Choices:
    stimuli = two_labels(cells, columns, "stimulus")
    together = in_order({*stimuli.order, *(responses.order if responses else [])})
    if responses is None or len(together) <= 2:
        pair = _pair(together, options)
        side, labels = stimuli.signs(pair), _spelled(pair, stimuli, responses or stimuli)
        return Choices(side, responses.signs(pair) if responses else side * accuracy, labels, labels)
    pair, sides = _pair(responses.order, options), _pair(stimuli.order, DataOptions())
    if _runs_backwards(cells, columns, stimuli.signs(sides), responses, pair, accuracy, options):
        sides.reverse()
    return Choices(
        stimuli.signs(sides), responses.signs(pair), _spelled(pair, responses), _spelled(sides, stimuli)
    )


def _pair(keys: list[str], options: DataOptions) -> list[str]:
    """The keys for −1 and +1: in sorted order, unless the user chose."""
    if len(keys) < 2:
        keys = [*keys, _UNSEEN] if keys in (["-1"], ["0"]) else [_UNSEEN, *(keys or [""])]
    if options.positive is None:
        return list(keys)
    positive = label_key(options.positive)
    if positive not in keys and _UNSEEN in keys:
        keys = [positive if key == _UNSEEN else key for key in keys]
    if positive not in keys:
        raise unknown("response", options.positive, keys)
    return sorted(keys, key=lambda key: key == positive)


def _spelled(pair: list[str], *columns: Labels) -> list[str]:
    spellings = {key: spelling for labels in columns for key, spelling in labels.spellings.items()}
    return [spellings.get(key, key) for key in pair]


def _runs_backwards(
    cells: Cells,
    columns: dict[str, str],
    side: pd.Series,
    responses: Labels,
    pair: list[str],
    accuracy: pd.Series | None,
    options: DataOptions,
) -> bool:
    """Whether stimuli and responses, which use different codes, pair up against their sorted order."""
    agreement = side * responses.signs(pair)
    if accuracy is not None:
        # Accuracy that is mostly 0 may be a column of errors, and is no ground for turning anything round.
        return bool((agreement * accuracy).sum() < 0 and not below_chance(accuracy))
    if options.positive is None and (below_chance(agreement) or _UNSEEN in pair):
        if _UNSEEN in pair and set(responses.order) <= {"-1", "0", "1"}:
            return False
        first, last = _spelled(pair, responses)
        cause = (
            "only one response was given"
            if _UNSEEN in pair
            else f"taking '{last}' puts accuracy below chance"
        )
        raise InputError(
            "It is unclear which response goes with the higher or last value of column "
            f"'{columns['stimulus']}': {cause}. Name that response ('{first}' or '{last}') with "
            f"{option('positive')}."
            + f" If the column holds accuracy, give it as {option('correct')}."
            * (set(pair) <= {"0", "1", _UNSEEN})
        )
    if not (options.positive or below_chance(-agreement)):
        cells.notes.append(
            "Stimuli and responses use different codes and were paired in sorted order, which accuracy near "
            f"chance cannot confirm. If that is the wrong way round, use {option('positive')}."
        )
    return False


def _check_accuracy(cells: Cells, columns: dict[str, str], choices: Choices, accuracy: pd.Series) -> None:
    wrong = np.sign(choices.stimulus) * choices.response * accuracy < 0
    if wrong.any():
        response = columns.get("response") or columns["rating"]
        fix = (
            f"Set the column that is wrong aside with {option('ignore')}, or its rows with {option('where')}."
        )
        if 10 <= wrong.sum() < 0.9 * len(wrong) and "response" in columns:
            name = response if response.replace(".", "").isidentifier() else f'"{response}"'
            fix = (
                f"If the keys were swapped for some people or blocks, use --ignore {name} (ignore= in Python), "
                "and the choice follows from stimulus and accuracy. If the accuracy is wrong, ignore that instead."
            )
        raise InputError(
            f"Column '{columns['correct']}' disagrees with '{columns['stimulus']}' and '{response}' about "
            f"which answers are correct, in {wrong.sum():,} of {len(wrong):,} rows, first on "
            f"{cells.place(wrong)}. {fix}"
        )


def _check_is_no_accuracy(columns: dict[str, str], choices: Choices) -> None:
    """Responses that are mostly 1 whichever stimulus was shown say whether the answer was right."""
    meanings = accuracy_of(pd.Series(choices.labels, dtype=TEXT))
    if set(meanings) != {-1, 1} or "-1" in choices.labels:
        return
    as_accuracy = (choices.response * meanings.iloc[1])[choices.stimulus != 0]
    sides = as_accuracy.groupby(np.sign(choices.stimulus)).agg(["mean", "count"])
    if len(sides) < 2 or sides["count"].min() < 10 or not below_chance(-as_accuracy):
        return
    noise = 2 * np.sqrt((1 / sides["count"]).sum())
    if sides["mean"].min() > 0.1 and np.ptp(sides["mean"]) < max(noise, 0.2):
        raise InputError(
            f"Column '{columns['response']}' is mostly '{choices.labels[meanings.idxmax()]}' for either stimulus, "
            f"so it seems to hold accuracy. If so, give it as {option('correct')}. If it is the response, name the "
            f"label that goes with the higher or last stimulus with {option('positive')}."
        )
