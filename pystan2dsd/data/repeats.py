"""Trials that are in the data twice: a copied file, pasted rows, or a row for each screen."""

import re

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import Cells, distinct, name_key
from pystan2dsd.data.columns import has_word
from pystan2dsd.data.options import DataOptions, option
from pystan2dsd.errors import InputError

_TELLING_ROWS = 20
"""So many rows of choices and ratings do not recur by chance. With times, fewer will do."""
_TELLING_TIMES = 6
_ROW_NUMBERS = r"unnamed\d+|x|index|row(id|number)?"


def check_no_copied_file(cells: Cells, options: DataOptions) -> None:
    if options.repeated_rows == "keep" or cells.origin["part"].nunique() == 1:
        return
    kinds = _kinds(cells, pd.Series(0, cells.text.index))
    seen: dict[bytes, str] = {}
    for rows in cells.origin.groupby("part").indices.values():
        file, content = cells.origin["file"].iloc[rows[0]], kinds[rows].tobytes()
        if content in seen and len(set(kinds[rows])) > 2:
            raise InputError(
                f"{file} is a copy of {seen[content]}, and its trials would count twice. Leave one out."
            )
        seen[content] = file


def copied_rows(cells: Cells, ids: pd.Series, columns: dict[str, str], options: DataOptions) -> pd.Series:
    """The rows to drop. Coarse trials often agree by chance, so a copy must show in more than agreeing."""
    copied = pd.Series(False, ids.index)
    if options.repeated_rows == "keep":
        return copied
    person = pd.Series(distinct(ids)[0], ids.index)
    kinds = _kinds(cells, person)
    if kinds.max() + 1 == len(kinds):
        return copied
    copied |= (
        _all_multiplied(kinds, person)
        | _in_copied_stretch(cells, columns, kinds)
        | _logged_twice(cells, kinds)
    )
    if copied.any() and options.repeated_rows is None:
        raise InputError(
            f"Some trials seem to be in the data more than once: {copied.sum():,} of {len(copied):,} rows repeat "
            f"earlier ones exactly, first on {cells.place(copied)}. Set {option('repeated_rows')} to drop to count "
            "them once, or to keep if they are different trials."
        )
    return copied


def check_one_row_a_trial(
    cells: Cells, table: pd.DataFrame, score: pd.Series, columns: dict[str, str], options: DataOptions
) -> None:
    """`table` has every row's participant, stimulus and response, NaN where it has none."""
    answered = table["response"].notna()
    is_same = pd.Series(True, table.index)
    for name in ("participant", "stimulus", "response"):
        is_same &= table[name] == table[name].shift()
    if "rating" in columns:
        rated = cells.filled(columns["rating"]).notna()
        # A rating of its own follows an unrated row, and either has no response or repeats that row's.
        apart = rated & (answered & ~rated).shift(fill_value=False) & (~answered | is_same)
        is_telling = (apart & ~answered).any() or (apart & (score < 0)).sum() > 1
        if options.rating_rows and not rated[answered].any():
            raise InputError(
                f"No trial got a rating from {option('rating_rows')}. Each must follow its trial's row, with no other "
                f"answered row between them, and hold its rating in column '{columns['rating']}'."
            )
        if rated.sum() >= 5 and (
            (apart.sum() >= 0.9 * rated.sum() and is_telling) or not rated[answered].any()
        ):
            raise InputError(
                f"The ratings in column '{columns['rating']}' have rows of their own, as on {cells.place(rated)}. "
                f"Say which rows those are with {option('rating_rows')}, such as \"screen == 'rating'\", and each "
                "is joined to the trial above it."
            )
    lengths = np.bincount((~is_same[answered]).cumsum())[1:]
    is_doubled = len(lengths) >= _TELLING_ROWS and (lengths == 1).mean() < 0.02 and np.median(lengths) <= 6
    if is_doubled and len(set(lengths)) > 1 and (score < 0).any() and options.repeated_rows != "keep":
        raise InputError(
            f"Each trial seems to have several rows: every answer repeats, as on {cells.place(is_same)}. "
            f"Keep one row for each trial with {option('where')}, and name rows that hold a rating with "
            f"{option('rating_rows')}. If they are different trials, set {option('repeated_rows')} to keep."
        )


def _kinds(cells: Cells, group: pd.Series) -> np.ndarray:
    """Equal rows of one group get one number, in order of appearance. Row numbers are no difference."""
    kinds = group.to_numpy(np.int64)
    for name in cells.text:
        if not re.fullmatch(_ROW_NUMBERS, name_key(name)):
            codes, values = distinct(cells.text[name])
            kinds = pd.factorize(kinds * len(values) + codes)[0]
    return kinds


def _all_multiplied(kinds: np.ndarray, person: pd.Series) -> np.ndarray:
    """The later copies, where all the rows of a person, or of everyone, come in twos, threes or fours."""
    counts, owner = np.bincount(kinds), np.empty(kinds.max() + 1, int)
    owner[kinds] = person
    factor, variety = np.zeros(owner.max() + 1, int), np.bincount(owner)
    np.gcd.at(factor, owner, counts)
    if np.gcd.reduce(factor) > 1 and len(counts) >= _TELLING_ROWS:
        factor[:] = np.gcd.reduce(factor)
    else:
        factor[variety < _TELLING_ROWS] = 1
    factor[factor > 4] = 1
    if (factor == 1).all():
        return np.zeros(len(kinds), bool)
    return pd.Series(kinds).groupby(kinds).cumcount().to_numpy() >= (counts // factor[owner])[kinds]


def _in_copied_stretch(cells: Cells, columns: dict[str, str], kinds: np.ndarray) -> np.ndarray:
    """Rows that repeat a stretch of earlier rows in the same order, with times or ratings that vary."""
    is_repeat = kinds <= np.maximum.accumulate(np.concatenate([[-1], kinds[:-1]]))
    role, fewest = ("rt", _TELLING_TIMES) if "rt" in columns else ("rating", _TELLING_ROWS)
    if role not in columns:
        return np.zeros(len(kinds), bool)
    goes_on = is_repeat & np.roll(is_repeat, 1) & (np.diff(kinds, prepend=-2) == 1)
    stretch = np.cumsum(~goes_on)
    changes = np.bincount(
        stretch, goes_on & (np.diff(distinct(cells.text[columns[role]])[0], prepend=0) != 0)
    )
    return ((np.bincount(stretch) >= fewest) & (changes >= fewest / 2))[stretch] & is_repeat


def _logged_twice(cells: Cells, kinds: np.ndarray) -> np.ndarray:
    """Rows that equal the one above, even in a count of the trials that moves on everywhere else."""
    is_same = np.diff(kinds, prepend=-1) == 0
    for name in (name for name in cells.text if has_word(name, "trials?")):
        numbers = cells.numbers_if_all(name)
        if numbers is not None and numbers.diff()[~is_same].eq(1).mean() > 0.8:
            return is_same & numbers.notna().to_numpy()
    return np.zeros(len(kinds), bool)
