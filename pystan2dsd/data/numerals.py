"""Numbers as spreadsheets of other countries write them: 0,871 and 1.234,5 and 1,234.5."""

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import Cells, distinct

NUMERAL = r"[+-]?[0-9.,]*[0-9]([eE][+-]?[0-9]+)?"
_EITHER_WAY = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_SPACED_THOUSANDS = "[+-]?[1-9][0-9]{0,2}([ \u00a0\u202f'’][0-9]{3})+([.,][0-9]+)?"
_POINT, _COMMA = 1, 2
"""Flags for the decimal marks that cells show."""


def standardise_numerals(cells: Cells, decimal: str | None, skip: list[str]) -> None:
    """Rewrite numbers with a decimal point and no grouping.

    1,234 is decided by the other cells of its column in its file, or else by the rest of that file. Failing
    that it stays as text, to be refused if it is needed.
    """
    part = cells.origin["part"].to_numpy()
    starts = np.flatnonzero(np.diff(part, prepend=-1))
    columns, marks = {}, {}
    for name in (name for name in cells.text if name not in skip):
        codes, written = distinct(cells.text[name])
        if written.str.contains("[.,−– \u00a0\u202f'’][0-9]", na=False).any():
            columns[name] = codes, _without_typography(written)
            marks[name] = np.bitwise_or.reduceat(_decimal_marks(columns[name][1])[codes], starts)
    in_file = np.bitwise_or.reduce(list(marks.values())) if marks else 0
    for name, (codes, text) in columns.items():
        own = marks[name]
        # A file that shows both marks says nothing about a column that shows neither.
        mark = np.where(own, own, np.where(in_file == _POINT | _COMMA, 0, in_file))
        if decimal:
            mark[:] = _POINT if decimal == "." else _COMMA
        used, choice = np.unique(mark, return_inverse=True)
        readings = [_rewritten(text, each) for each in used]
        rows = choice[part] * len(text) + codes
        cells.text[name] = pd.concat(readings).take(rows).set_axis(cells.text.index)
        for index, each in enumerate(used):
            if grouping := {_POINT: ",", _COMMA: "."}.get(each):
                grouped = text.str.contains(grouping, regex=False, na=False) & (readings[index] != text)
                if grouped.any() and grouped.to_numpy()[codes[choice[part] == index]].any():
                    cells.notes.append(f"In column '{name}', '{grouping}' was read as separating thousands.")


def _rewritten(text: pd.Series, marks: int) -> pd.Series:
    if marks == _POINT | _COMMA:
        # Someone typed both marks, so neither separates thousands.
        return text.mask(text.str.fullmatch(NUMERAL, na=False), text.str.replace(",", "."))
    if not marks:
        return text
    mark, grouping = ".," if marks == _POINT else ",."
    return text.mask(
        text.str.fullmatch(_written_with(mark), na=False),
        text.str.replace(grouping, "").str.replace(mark, "."),
    )


def _without_typography(text: pd.Series) -> pd.Series:
    text = text.str.replace("^[−–]([0-9.,]+)$", r"-\1", regex=True)
    spaced = text.str.fullmatch(_SPACED_THOUSANDS, na=False)
    return text.mask(spaced, text[spaced].str.replace("[^0-9.,+-]", "", regex=True))


def _decimal_marks(text: pd.Series) -> np.ndarray:
    telling = text.str.contains("[.,]", na=False) & ~text.str.fullmatch(_EITHER_WAY, na=False)
    point, comma = (telling & text.str.fullmatch(_written_with(mark), na=False) for mark in ".,")
    return (_POINT * point + _COMMA * comma).to_numpy(np.int8)


def _written_with(mark: str) -> str:
    grouping = "," if mark == "." else "."
    whole = rf"([0-9]*|[1-9][0-9]{{0,2}}([{grouping}][0-9]{{3}})+)"
    return rf"[+-]?{whole}([{mark}][0-9]+)?([eE][+-]?[0-9]+)?"
