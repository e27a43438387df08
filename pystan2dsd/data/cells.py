"""A table of text cells that knows where each row came from, and what cells mean as numbers or labels."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data.options import option
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.frames import TEXT

_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_BLANKS = ["", "na", "n/a", "nan", "<na>", "#n/a", "#null!", "null", "undefined", "[]", "."]
# These can also name a condition, so they are blanks only where they cannot be labels.
DOUBTFUL_BLANKS = ["none", "-", "--", "–", "—", "?"]
_TELLING = r"resp|key|cho[is]|answer|corr|acc|conf|rating|slider|stim|subj|partic|reaction|(?<![a-z])rt"
_USUAL_CODES = [99, 999, 9999, 99999]
# Codes wherever they stand. 99 is not one: it is also a point on a slider and the key code of "c".
SURE_CODES = [-99, -999, -9999, 999, 9999]


@dataclass(frozen=True, eq=False)
class Cells:
    text: pd.DataFrame
    """Every cell as trimmed text, empty where there was nothing."""
    origin: pd.DataFrame
    """Each row's `file` and `line`, for messages, and `part`, which counts the files."""
    categories: dict[str, list[str]] = field(default_factory=dict)
    """The order of the columns that came as pandas Categoricals."""
    missing: dict[str, list[str]] = field(default_factory=dict)
    """The missing codes that the user declared, as each column spells them."""
    notes: list[str] = field(default_factory=list)
    """What the user should be told. Every step of the reading adds to it."""

    @classmethod
    def of_file(cls, text: pd.DataFrame, file: str, lines: Any, **others: Any) -> "Cells":
        first = np.zeros(len(text), np.int32)
        origin = {"file": pd.Categorical.from_codes(first, [file]), "line": lines, "part": first}
        return cls(text.astype(TEXT), pd.DataFrame(origin), **others)

    def rows(self, keep: pd.Series) -> "Cells":
        return self if keep.all() else replace(self, text=self.text[keep], origin=self.origin[keep])

    def at(self, index: pd.Index) -> "Cells":
        if index.equals(self.text.index):
            return self
        return replace(self, text=self.text.loc[index], origin=self.origin.loc[index])

    def place(self, wrong: pd.Series) -> str:
        """Where the first of the marked rows is."""
        file, line, _ = self.origin.loc[wrong.idxmax()]
        return f"line {line} of {file}" if file else f"row {line} of the table"

    def column(self, name: object) -> str:
        """The column that the user means, whatever the letter case."""
        if str(name) in self.text:
            return str(name)
        alike = [column for column in self.text if name_key(column) == name_key(name)]
        if len(alike) != 1:
            raise unknown("column", name, self.likely_first())
        return alike[0]

    def likely_first(self) -> list[str]:
        """The columns for a message, which lists only 30: of more, the well filled and telling come first."""
        if self.text.shape[1] <= 30:
            return list(self.text)
        filled = {name: self.filled(name).count() for name in self.text}
        weight = {
            name: count * (50 if re.search(_TELLING, name.lower()) else 1) for name, count in filled.items()
        }
        varies = {name: self.text[name].nunique() > 1 for name in self.text}
        return sorted(self.text, key=lambda name: -weight[name] * varies[name])

    def filled(self, column: str) -> pd.Series:
        """The text of a column, NaN where it is blank or holds a declared code."""
        text = self.text[column]
        return (
            text.mask(blank)
            if (blank := is_blank(text) | text.isin(self.missing.get(column, []))).any()
            else text
        )

    def numbers_if_all(self, column: str) -> pd.Series | None:
        """The column as floats, or None if it holds text."""
        numbers, is_text = self._parse(column)
        return None if is_text.any() else numbers

    def numbers(self, column: str) -> pd.Series:
        """The column as floats, refusing text."""
        numbers, is_text = self._parse(column)
        if is_text.any():
            cell = self.text[column][is_text].iloc[0]
            fix = f"If it marks a missing value, declare it with {option('missing')}."
            if re.fullmatch(r"[+-]?[0-9.]+,[0-9,.]+", cell):
                fix = f"Its comma could mark decimals or thousands: give the mark with {option('decimal')}."
            raise InputError(
                f"Column '{column}' must hold numbers, but {self.place(is_text)} has '{cell}'. {fix}"
            )
        return numbers

    def measurements(self, column: str) -> pd.Series:
        """The column as floats, refusing text and undeclared codes such as 999."""
        numbers = self.numbers(column)
        if (code := missing_code_in(numbers)) is not None:
            raise self.stray(column, numbers, code)
        return numbers

    def stray(self, column: str, numbers: pd.Series, value: float, otherwise: str = "") -> InputError:
        return InputError(
            f"Column '{column}' has {value:g} ({self.place(numbers == value)}), far from its other values. "
            f"If it marks a missing value, declare it with {option('missing')}. {otherwise}".strip()
        )

    def _parse(self, column: str) -> tuple[pd.Series, pd.Series]:
        codes, text = distinct(self.filled(column))
        numbers = to_numbers(text)
        is_text = text.notna() & numbers.isna() & ~text.str.lower().isin(DOUBTFUL_BLANKS)
        return numbers.take(codes).set_axis(self.text.index), is_text.take(codes).set_axis(self.text.index)


def distinct(values: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each row's position among the different values, and those values."""
    codes, different = pd.factorize(values, use_na_sentinel=False)
    return codes.astype(np.int32), pd.Series(different)


def once_per_value(function: Callable[[pd.Series], pd.Series]) -> Callable[[pd.Series], pd.Series]:
    """A column of millions of cells holds few different ones."""

    @wraps(function)
    def on_column(values: pd.Series) -> pd.Series:
        codes, different = distinct(values)
        result = function(different)
        return values if result.equals(different) else result.take(codes).set_axis(values.index)

    return on_column


def to_text(values: pd.Series) -> pd.Series:
    """Values of any type as they would be typed, so that every kind of source is read in one way."""
    text = values.astype(TEXT).fillna("")
    if pd.api.types.is_float_dtype(values.dtype.categories if values.dtype == "category" else values):
        return text.str.removesuffix(".0")
    return text


@once_per_value
def trimmed(text: pd.Series) -> pd.Series:
    # The apostrophe keeps a spreadsheet from running a cell as a formula.
    return text.str.strip().str.normalize("NFC").str.replace(r"^'([=+@-])", r"\1", regex=True)


@once_per_value
def is_blank(text: pd.Series) -> pd.Series:
    return text.str.lower().isin(_BLANKS)


@once_per_value
def to_numbers(text: pd.Series) -> pd.Series:
    """NaN where a cell is no finite number. Unlike `pd.to_numeric`, this keeps the last digit."""
    numbers = text.where(text.str.fullmatch(_NUMBER, na=False)).astype("float64")
    return numbers.where(np.isfinite(numbers))


@once_per_value
def label_keys(text: pd.Series) -> pd.Series:
    """One spelling for each label: case and spaces make no new label, and neither does 1.0 for 1."""
    return text.map(label_key, na_action="ignore").astype(TEXT)


def has_label(text: pd.Series, labels: list[str]) -> pd.Series:
    """Which cells spell one of the labels. Numbers are compared in bulk, as a column can hold millions."""
    numbers = to_numbers(text)
    keys = pd.Series(map(label_key, labels), dtype=TEXT)
    return numbers.isin(to_numbers(keys).dropna()) | label_keys(text.where(numbers.isna())).isin(keys)


def label_key(label: object) -> str:
    text = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split())
    return repr(float(text) + 0.0).removesuffix(".0") if re.fullmatch(_NUMBER, text) else text


def in_order(keys: Iterable[str]) -> list[str]:
    """Numbers by size, then words by the alphabet."""
    return sorted(keys, key=lambda key: (float(key) if re.fullmatch(_NUMBER, key) else np.inf, key))


def usual_spellings(text: pd.Series, keys: pd.Series) -> dict[str, str]:
    """The commonest way in which each key was written."""
    counts = text.groupby([keys, text]).size().sort_values(kind="stable")
    return dict(counts.index.tolist())


def name_key(name: object) -> str:
    """Column names match whatever their case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def quoted(name: str) -> str:
    """A column's name as an expression spells it."""
    return name if name.replace(".", "_").isidentifier() else f"`{name}`"


def name_words(name: str) -> list[str]:
    """The words of a name such as key_resp.rt or subjectID, in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def missing_code_in(numbers: pd.Series) -> float | None:
    """A value such as -99 or 999 that dwarfs all the others, or is the only one below 0."""
    is_code = numbers.abs().isin(_USUAL_CODES)
    others = numbers[~is_code].dropna()
    apart = (numbers.abs() > 3 * others.abs().max()) | ((numbers < 0) & (others.min() >= 0))
    stray = numbers[is_code & apart]
    return float(stray.iloc[0]) if others.nunique() > 1 and len(stray) else None
