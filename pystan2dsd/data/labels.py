"""Columns that hold one of two things: responses, stimulus categories and accuracy."""

from dataclasses import dataclass

import pandas as pd

from pystan2dsd.data.cells import (
    DOUBTFUL_BLANKS,
    SURE_CODES,
    Cells,
    in_order,
    label_keys,
    to_numbers,
    usual_spellings,
)
from pystan2dsd.data.options import option
from pystan2dsd.errors import InputError, listing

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
        return self.keys.map(dict(zip(pair, (-1.0, 1.0), strict=True))).astype(float)


def two_labels(cells: Cells, column: str, role: str) -> Labels:
    text = cells.filled(column)
    keys = label_keys(text)
    if keys.nunique() > 2:
        keys = keys.mask(keys.isin(DOUBTFUL_BLANKS))
    numeric = keys.str.fullmatch(r"-?[0-9.]+")
    spellings = usual_spellings(text.mask(numeric, keys), keys)
    if len(spellings) > 2:
        counts = keys.value_counts()
        shown = listing(f"'{spellings[key]}' ({count:,})" for key, count in counts.items())
        raise InputError(
            f"The {role} must be one of two labels, but column '{column}' has {len(counts):,}: {shown}; "
            f"see {cells.place(keys == counts.index[2])}. Declare a label that means no {role} with "
            f"{option('missing')}, leave rows out with {option('where')}, or name another column with "
            f"{option(role)}."
        )
    for code in SURE_CODES:
        if str(code) in spellings:
            raise cells.stray(column, to_numbers(keys), code)
    return Labels(keys, spellings)


def read_accuracy(cells: Cells, column: str) -> pd.Series:
    """+1 for a correct answer and −1 for an error."""
    keys = label_keys(cells.filled(column))
    keys = keys.mask(keys.isin(DOUBTFUL_BLANKS))
    # Beside 0 and 1, −1 is more likely a code for no answer than an error.
    meanings = _ACCURACY if keys.eq("0").any() else {**_ACCURACY, "-1": -1.0}
    accuracy = keys.map(meanings).astype(float)
    strange = keys.notna() & accuracy.isna()
    if strange.any():
        raise InputError(
            f"Column '{column}' must say whether each answer was correct (1 or 0), but "
            f"{cells.place(strange)} has '{cells.text[column][strange].iloc[0]}'. Declare a missing value "
            f"with {option('missing')}. If the column holds the right answer, give it as "
            f"{option('stimulus')}; if something else, set it aside with {option('ignore')}."
        )
    return accuracy
