"""Response times in seconds."""

import pandas as pd

from pystan2dsd.data.cells import Cells, missing_code_in, name_key
from pystan2dsd.data.options import option
from pystan2dsd.errors import InputError, listing

# A typical answer takes under 20 s and over 50 ms, which leaves a gap between the two units.
_MOST_SECONDS, _FEWEST_MILLISECONDS, _MOST_MILLISECONDS = 20, 50, 60_000


def read_times(cells: Cells, column: str, participant: pd.Series, unit: str | None) -> tuple[pd.Series, str]:
    """Seconds, NaN where no time was recorded, and the file's unit."""
    numbers = cells.numbers(column)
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


def _unit(cells: Cells, column: str, times: pd.Series, participant: pd.Series) -> str:
    typical = times.median()
    if times.empty:
        return "s"
    fix = f"Give the unit, s or ms, with {option('time_unit')}."
    if _MOST_SECONDS < typical < _FEWEST_MILLISECONDS or typical > _MOST_MILLISECONDS:
        raise InputError(f"The unit of column '{column}' is unclear from its median, {typical:g}. {fix}")
    unit = "s" if typical <= _MOST_SECONDS else "ms"
    if unit == "s" and name_key(column).endswith("rtms"):
        raise InputError(f"Column '{column}' is named as milliseconds, but its median is {typical:g}. {fix}")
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
