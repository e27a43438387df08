"""Whether a stimulus column holds two categories or a signed number, and how strong each stimulus was."""

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import Cells, quoted
from pystan2dsd.data.labels import Labels
from pystan2dsd.data.options import DataOptions, option
from pystan2dsd.errors import InputError, listing

_MOST_LEVELS = 100


def signed_stimulus(
    cells: Cells, columns: dict[str, str], responses: Labels | None, options: DataOptions
) -> pd.Series | None:
    """The stimulus column as s itself, or None if it holds categories."""
    column = columns["stimulus"]
    if options.stimulus_coding:
        return join_rounded(cells.numbers(column)) if options.stimulus_coding == "signed" else None
    if cells.numbers_if_all(column) is None:
        # Among many numbers, one word is the fault, and `numbers` names it.
        text = cells.filled(column).drop_duplicates()
        return cells.numbers(column) if text.str.fullmatch(r"[-+0-9.,]+", na=False).sum() > 2 else None
    numbers = cells.measurements(column)
    values = np.unique(numbers.dropna())
    if len(values) and values[0] < 0 < values[-1]:
        if not (responses and is_plus_minus_one(responses)):
            _check_lone_negative(cells, column, numbers)
        return _checked_sizes(cells, column, numbers)
    if responses and is_plus_minus_one(responses) and not {"correct", "strength"} & set(columns):
        return _one_sided(cells, column, numbers, responses.signs(["-1", "1"]))
    if len(values) > 2:
        name = quoted(column)
        raise InputError(
            f"The stimulus must be two categories or a signed number, but column '{column}' has "
            f"{len(values):,} values of one sign: {listing(f'{value:g}' for value in values)}. If they run "
            f'from one response to the other, subtract their midpoint, as in --compute "s = {name} - '
            f'{(values[0] + values[-1]) / 2:g}" --stimulus s (compute= in Python). If they are '
            f"strengths, give the column as {option('strength')}; if one marks a missing value, declare it "
            f"with {option('missing')}; if they all favour one response, set {option('stimulus_coding')} "
            "to signed."
        )
    return None


def is_plus_minus_one(responses: Labels) -> bool:
    return set(responses.order) <= {"-1", "1"}


def below_chance(agreement: pd.Series) -> bool:
    """Whether values of ±1 are negative more often than guessing would explain."""
    return bool(agreement.sum() < -2.5 * np.sqrt(agreement.abs().sum()))


def read_strength(cells: Cells, column: str) -> pd.Series:
    strength = cells.measurements(column)
    if (negative := strength < 0).any():
        raise InputError(
            f"A strength has no sign, but column '{column}' has {strength[negative].iloc[0]:g} on "
            f"{cells.place(negative)}. Give a signed column as {option('stimulus')}, or declare a missing "
            f"value with {option('missing')}."
        )
    return _checked_sizes(cells, column, strength)


def join_rounded(numbers: pd.Series) -> pd.Series:
    """Levels that differ only by a computer's rounding, as 0.3 and 0.1 + 0.2 do, take the shortest spelling."""
    sizes = np.unique(numbers.dropna().abs())
    if not 1 < len(sizes) <= 10 * _MOST_LEVELS:
        return numbers
    is_new = np.diff(sizes) > 1e-5 * sizes[1:] + 1e-12 * sizes[-1] * (sizes[:-1] == 0)
    if is_new.all() or is_new.sum() >= _MOST_LEVELS:
        return numbers
    groups = np.split(sizes, np.flatnonzero(is_new) + 1)
    shortest = {
        size: min(group, key=lambda each: len(repr(float(each)))) for group in groups for size in group
    }
    return np.sign(numbers) * numbers.abs().map(shortest)


def _checked_sizes(cells: Cells, column: str, numbers: pd.Series) -> pd.Series:
    """Refuses a slip of the hand: a rare size that dwarfs the rest, or that a balanced design does not have."""
    numbers = join_rounded(numbers)
    counts = numbers.abs().value_counts().drop(0, errors="ignore").sort_index()
    few = max(2, counts.sum() // 1000)
    rare, usual = counts[counts <= few], counts[counts > few]
    above = counts[::-1].cumsum()[::-1]
    dwarfing = counts.index[1:][
        (counts.index[1:] > 8 * counts.index[:-1]) & (above.iloc[1:] <= few).to_numpy()
    ]
    is_balanced = 0 < len(usual) <= 12 and usual.min() >= max(10, usual.mean() / 3)
    strays = dwarfing if counts.sum() >= 20 else []
    # A staircase visits its ends rarely, and shows in sizes that follow the one before.
    if is_balanced and 0 < rare.sum() <= few:
        ranks = numbers.abs().rank(pct=True) - 0.5
        strays = rare.index if (ranks * ranks.shift()).mean() < 0.3 * (ranks**2).mean() else strays
    if len(strays):
        raise cells.stray(
            column, numbers, numbers[numbers.abs() == strays[-1]].iloc[0], "If it is mistyped, correct it."
        )
    return numbers


def _check_lone_negative(cells: Cells, column: str, numbers: pd.Series) -> None:
    """A rare -1 or -9 beside two categories would otherwise turn them into signed strengths."""
    counts = numbers.value_counts().sort_index()
    if len(counts) == 3 and counts.index[1] >= 0 and 2 * counts.iloc[0] < counts.iloc[1:].min():
        fix = f"If the stimulus is a signed number, set {option('stimulus_coding')} to signed."
        raise cells.stray(column, numbers, counts.index[0], fix)


def _one_sided(cells: Cells, column: str, numbers: pd.Series, response: pd.Series) -> pd.Series | None:
    """Beside responses of ±1, a stimulus of one sign is s, as in a tidy table, or else two codes."""
    values = np.unique(numbers.dropna())
    if len(values) != 2 or (values % 1).any():
        return numbers
    favoured = response * np.sign(values.sum())
    are_codes = any(below_chance(favoured[numbers == value]) for value in values)
    cells.notes.append(
        f"The values {values[0]:g} and {values[1]:g} of column '{column}' were read as "
        f"{'two categories' if are_codes else 'strengths that favour the same response'}, going by the "
        f"responses. To say which they are, use {option('stimulus_coding')}."
    )
    return None if are_codes else numbers
