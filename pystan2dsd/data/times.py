"""Response times in seconds."""

import re

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import Cells, missing_code_in, name_key, name_words, quoted
from pystan2dsd.data.options import option
from pystan2dsd.errors import InputError, listing

# A typical answer takes under 20 s and over 50 ms, which leaves a gap between the two units.
_MOST_SECONDS, _FEWEST_MILLISECONDS, _MOST_MILLISECONDS = 20, 50, 60_000


def read_times(
    cells: Cells, column: str, participant: pd.Series, unit: str | None, outcomes: list[pd.Series]
) -> tuple[pd.Series, str]:
    """Seconds, NaN where no time was recorded, and the file's unit. `outcomes` are ±1, and may sign the times."""
    numbers = _unsigned(cells, column, cells.numbers(column), outcomes)
    times = numbers.where(numbers > 0)
    if (code := missing_code_in(times)) is not None:
        raise cells.stray(column, times, code)
    if (timeouts := numbers <= 0).any():
        cells.notes.append(
            f"Times of zero or less in column '{column}' were read as missing: {timeouts.sum():,}."
        )
    unit = unit or _unit(cells, column, times.dropna(), participant)
    if unit == "s":
        return times, unit
    cells.notes.append(f"Column '{column}' was converted from milliseconds to seconds.")
    return times / 1000, unit


def _unsigned(cells: Cells, column: str, numbers: pd.Series, outcomes: list[pd.Series]) -> pd.Series:
    """HDDM and others mark one response, or the errors, with a minus. A code for no time does not vary."""
    negative = numbers[numbers < 0]
    if negative.nunique() < max(2, min(len(negative) / 2, 10)):
        return numbers
    agreements = [(np.sign(numbers) * outcome).replace(0, np.nan) for outcome in outcomes]
    if any(each.nunique() == 1 and each[negative.index].count() for each in agreements):
        cells.notes.append(
            f"The sign of the times in column '{column}' only repeats the answer, and was dropped."
        )
        return numbers.abs()
    if len(negative) > max(10, 0.2 * numbers.count()):
        raise InputError(
            f"Column '{column}' has {len(negative):,} times below zero, first on {cells.place(numbers < 0)}. If the "
            f'sign means something else, use --compute "unsigned = abs({quoted(column)})" (compute= in Python) and '
            f"name that column instead. If they are no times, set the column aside with {option('ignore')}."
        )
    return numbers


def _named_unit(column: str) -> str | None:
    """The plural in RTs is no unit."""
    words = name_words(column)
    if {"ms", "msec", "millis", "milliseconds"} & set(words) or re.search(
        "(rt|time)ms(ec)?$", name_key(column)
    ):
        return "ms"
    is_seconds = {"sec", "secs", "seconds"} & set(words) or re.search(
        r"[\W_]s\W*( \(rating\))?$", column.lower()
    )
    return "s" if is_seconds else None


def _unit(cells: Cells, column: str, times: pd.Series, participant: pd.Series) -> str:
    typical = times.median()
    if times.empty:
        return "s"
    fix = f"Give the unit, s or ms, with {option('time_unit')}."
    named, unit = _named_unit(column), "s" if typical <= _MOST_SECONDS else "ms"
    if named == "ms" and unit == "s":
        # Nobody answers in 20 ms, so here the name cannot be believed.
        raise InputError(f"Column '{column}' is named as milliseconds, but its median is {typical:g}. {fix}")
    if (
        _MOST_SECONDS < typical < _FEWEST_MILLISECONDS
        or typical > _MOST_MILLISECONDS
        or named not in (None, unit)
    ):
        if named is None:
            raise InputError(f"The unit of column '{column}' is unclear from its median, {typical:g}. {fix}")
        cells.notes.append(
            f"The unit of column '{column}' was taken from its name, though its median is {typical:g}. If that is "
            f"wrong, use {option('time_unit')}."
        )
        return named
    other_unit = times > 100 if unit == "s" else times < 10
    by_person = other_unit.groupby(participant).agg(["mean", "size"])
    mixed = by_person.index[(by_person["mean"] > 0.25) & (by_person["size"] >= 10)]
    if len(mixed):
        raise InputError(
            f"Column '{column}' seems to mix seconds and milliseconds: see participants {listing(mixed)}. "
            f"Convert it to one unit or, if it has only one, give that with {option('time_unit')}."
        )
    fractional = times % 1 > 0
    if unit == "ms" and fractional.any() and (times[fractional] < _MOST_SECONDS).all():
        raise InputError(
            f"Column '{column}' holds whole milliseconds, but {cells.place(fractional)} has "
            f"{times[fractional].iloc[0]:g}. If its point separates thousands, set {option('decimal')} to a "
            f"comma. Otherwise convert the column to one unit, or confirm ms with {option('time_unit')}."
        )
    return unit
