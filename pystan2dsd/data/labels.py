"""Columns that hold one of two things: responses, stimulus categories and accuracy."""

from dataclasses import dataclass

import pandas as pd

from pystan2dsd.data.cells import (
    DOUBTFUL_BLANKS,
    SURE_CODES,
    Cells,
    in_order,
    label_keys,
    once_per_value,
    to_numbers,
    usual_spellings,
)
from pystan2dsd.data.options import option
from pystan2dsd.errors import InputError, listing

# In brackets, because pandas 2 would anchor only the first and last alternatives.
TIMEOUT = r"(time.?d?.?out|too.?(slow|late)|no.?(resp|response|answer)|missed)"
NO_ANSWER = rf"({TIMEOUT}|none|miss|missing|late|slow|-1|-9+|99+)"
_ACCURACY = {
    **dict.fromkeys(["1", "true", "t", "yes", "y", "correct", "wahr", "vrai"], 1.0),
    **dict.fromkeys(["0", "false", "f", "no", "n", "incorrect", "wrong", "error", "falsch", "faux"], -1.0),
}


@dataclass(frozen=True, eq=False)
class Labels:
    keys: pd.Series
    """Each row's label in one spelling, NaN where missing."""
    spellings: dict[str, str]
    """How the file writes each key."""

    @property
    def order(self) -> list[str]:
        return in_order(self.spellings)

    def signs(self, pair: list[str]) -> pd.Series:
        """−1 for the first of the pair and +1 for the second."""
        return (self.keys.eq(pair[1]) * 1.0 - self.keys.eq(pair[0])).where(self.keys.isin(pair))


def two_labels(cells: Cells, columns: dict[str, str], role: str) -> Labels:
    column = columns[role]
    text = cells.filled(column)
    keys = label_keys(text)
    if keys.nunique() > 2:
        keys = keys.mask(keys.isin(DOUBTFUL_BLANKS))
    numeric = keys.str.fullmatch(r"-?[0-9.]+", na=False)
    spellings = usual_spellings(text.mask(numeric, keys), keys)
    if len(spellings) > 2:
        counts = keys.value_counts()
        shown = listing(f"'{spellings[key]:.40}' ({count:,})" for key, count in counts.items())
        raise InputError(
            f"The {role} must be one of two labels, but column '{column}' has {len(counts):,}: {shown}; "
            f"see {cells.place(keys == counts.index[2])}. {_advice_on_labels(cells, columns, role, counts)}"
        )
    for code in SURE_CODES:
        if str(code) in spellings:
            raise cells.stray(column, to_numbers(keys), code)
    return Labels(keys, spellings)


def _advice_on_labels(cells: Cells, columns: dict[str, str], role: str, counts: pd.Series) -> str:
    """Declaring real responses missing would drop trials by their outcome, so that is never advised."""
    others = counts[~counts.index.str.fullmatch(NO_ANSWER, na=False)].iloc[2:]
    opposite = columns.get("stimulus" if role == "response" else "response")
    are_real = len(others) > 3 or others.sum() > 0.1 * counts.sum()
    if not (are_real or (opposite and label_keys(cells.filled(opposite)).isin(others.index).any())):
        return (
            f"Declare a label that means no {role} with {option('missing')}, correct a mistyped one, leave rows "
            f"out with {option('where')}, or name another column with {option(role)}."
        )
    advice = (
        "The models are for a choice between two. If some rows are other screens or tasks, keep the trials with "
        f"{option('where')}, and name rows that hold a rating with {option('rating_rows')}. If the two choices "
        f"are in another column, name it with {option(role)}."
    )
    if role == "response" and to_numbers(counts.index.to_series()).notna().all() and len(counts) > 3:
        advice += f" For a scale between the two, use {option('confidence')} and {option('bipolar')}."
    return advice


def accuracy_of(text: pd.Series) -> pd.Series:
    """+1 for a correct answer, −1 for an error, and NaN for anything else."""
    keys = label_keys(text)
    # Beside 0 and 1, −1 is more likely a code for no answer than an error.
    meanings = _ACCURACY if keys.eq("0").any() else {**_ACCURACY, "-1": -1.0}
    return once_per_value(lambda each: each.map(meanings).astype(float))(keys)


def read_accuracy(cells: Cells, column: str) -> pd.Series:
    text = cells.filled(column)
    accuracy = accuracy_of(text)
    strange = text.notna() & accuracy.isna() & ~label_keys(text).isin(DOUBTFUL_BLANKS)
    if strange.any():
        raise InputError(
            f"Column '{column}' must say whether each answer was correct (1 or 0), but "
            f"{cells.place(strange)} has '{cells.text[column][strange].iloc[0]}'. Declare a missing value "
            f"with {option('missing')}. If the column holds the right answer, give it as "
            f"{option('stimulus')}; if something else, set it aside with {option('ignore')}."
        )
    return accuracy
