"""Numbers as spreadsheets of other countries write them: 0,871 and 1.234,5 and 1,234.5."""

import pandas as pd

from pystan2dsd.data.cells import Cells

NUMERAL = r"[+-]?[0-9.,]*[0-9]([eE][+-]?[0-9]+)?"
_EITHER_WAY = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_SPACED_THOUSANDS = "[+-]?[1-9][0-9]{0,2}([ \u00a0\u202f'’][0-9]{3})+([.,][0-9]+)?"


def standardise_numerals(cells: Cells, decimal: str | None, skip: list[str]) -> None:
    """Rewrite numbers with a decimal point and no grouping.

    1,234 is decided by the other cells of its column, or else of its file. Failing that it stays
    as text, to be refused if it is needed.
    """
    columns = {name: _without_typography(cells.text[name]) for name in cells.text if name not in skip}
    marks = {name: _decimal_marks(text) for name, text in columns.items()}
    in_file = set().union(*marks.values())
    for name, text in columns.items():
        found = {decimal} if decimal else marks[name] or in_file
        if len(found) == 1:
            (mark,) = found
            grouping = "," if mark == "." else "."
            is_number = text.str.fullmatch(_written_with(mark))
            grouped = is_number & text.str.contains(grouping, regex=False)
            if grouped.any():
                cells.notes.append(f"In column '{name}', '{grouping}' was read as separating thousands.")
            text = text.mask(is_number, text.str.replace(grouping, "").str.replace(mark, "."))
        elif len(marks[name]) == 2:
            # Someone typed both marks, so neither separates thousands.
            text = text.mask(text.str.fullmatch(NUMERAL), text.str.replace(",", "."))
        cells.text[name] = text


def _without_typography(text: pd.Series) -> pd.Series:
    text = text.str.replace("^[−–]([0-9.,]+)$", r"-\1", regex=True)
    spaced = text.str.fullmatch(_SPACED_THOUSANDS)
    return text.mask(spaced, text[spaced].str.replace("[^0-9.,+-]", "", regex=True))


def _decimal_marks(text: pd.Series) -> set[str]:
    telling = text[text.str.contains("[.,]") & ~text.str.fullmatch(_EITHER_WAY)]
    return {mark for mark in ".," if telling.str.fullmatch(_written_with(mark)).any()}


def _written_with(mark: str) -> str:
    grouping = "," if mark == "." else "."
    whole = rf"([0-9]*|[1-9][0-9]{{0,2}}([{grouping}][0-9]{{3}})+)"
    return rf"[+-]?{whole}([{mark}][0-9]+)?([eE][+-]?[0-9]+)?"
