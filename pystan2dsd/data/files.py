"""From one text file, workbook, Parquet file or DataFrame to a table of text cells."""

import csv
import io
import math
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from statistics import median_low

import charset_normalizer
import pandas as pd

from pystan2dsd.data.cells import Cells, name_key, to_text
from pystan2dsd.data.options import MAX_COLUMNS, MAX_MEGABYTES, MAX_ROWS, check_limit, option
from pystan2dsd.errors import InputError, listing, unknown

_TOP_ROWS = 100
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = ",;\t|"
_FORMATS = "Save it as CSV (UTF-8), TSV, Excel (.xlsx) or Parquet."


def read_file(path: Path, expected: set[str], sheet: str | None = None) -> Cells:
    """The header is the row with most of the `expected` column names, so titles above it do no harm."""
    try:
        check_limit(path.stat().st_size // 10**6, MAX_MEGABYTES, f"megabytes in {path.name}")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if content.startswith((b"PAR1", b"PK\x03\x04")):
        return _read_binary(content, path.name, expected, sheet)
    return _read_text(content, path.name, expected)


def read_frame(frame: pd.DataFrame, file: str = "") -> Cells:
    check_limit(len(frame), MAX_ROWS, "rows")
    check_limit(frame.shape[1], MAX_COLUMNS, "columns")
    named_levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = (frame.reset_index(named_levels) if named_levels else frame).reset_index(drop=True)
    frame.columns = _unique_names([str(name).strip() for name in frame.columns])
    categories = {
        name: to_text(pd.Series(column.cat.categories)).tolist()
        for name, column in frame.items()
        if column.dtype == "category"
    }
    try:
        text = pd.DataFrame({name: to_text(column) for name, column in frame.items()})
    except UnicodeError as error:
        raise InputError(f"{file or 'The table'} has a column of binary data. Leave it out.") from error
    return Cells(text, pd.DataFrame({"file": file, "line": text.index + 1}), categories)


def _read_text(content: bytes, file: str, expected: set[str]) -> Cells:
    # The library's scores are for prose and misjudge tables, so the first encoding that fits is taken.
    fitting = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    decoded = min(fitting, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{file} is not a table in a known format or encoding. {_FORMATS}")
    text = str(decoded).replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise InputError(f"{file} is empty.")
    check_limit(text.count("\n") - 1, MAX_ROWS, f"rows in {file}")
    lines = list(islice(io.StringIO(text[:1_000_000]), _TOP_ROWS))
    try:
        separator = csv.Sniffer().sniff(_table_sample(lines, expected), _SEPARATORS).delimiter
        top = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        header = _header_row(top, expected)
        width = max(map(len, top[header:]))
        check_limit(width, MAX_COLUMNS, f"columns in {file}")
        grid = pd.read_csv(
            io.StringIO(text),
            sep=separator,
            skiprows=header,
            names=range(width + 1),
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(
            f"{file} cannot be split into columns ({str(error).strip()}). Its rows need the same number of "
            "cells, separated by commas, semicolons, tabs or bars."
        ) from error
    grid = grid.apply(to_text).set_axis(grid.index + header)
    overlong = grid.iloc[:, len(top[header]) :].ne("").any(axis=1)
    if overlong.any():
        raise InputError(
            f"Line {overlong.idxmax() + 1} of {file} has more cells than the header has names. "
            "Name every column, and put quotes around cells that contain the separator."
        )
    cells = _below_header(grid, file)
    if (spanning := cells.text.apply(lambda column: column.str.contains("\n")).any(axis=1)).any():
        cells.notes.append(
            f"A quoted cell on {cells.place(spanning)} runs over several lines. If its quote is a stray "
            "one, the trials on those lines were not read."
        )
    return cells


def _table_sample(lines: list[str], expected: set[str]) -> str:
    """The lines from the header on, less quoted text: titles and lists of keys would mislead."""
    known = [_known(re.split(f"[{_SEPARATORS}]", line), expected) for line in lines]
    return re.sub(r"\"[^\"]*\"|['\"]", "", "".join(lines[known.index(max(known)) :]))


def _read_binary(content: bytes, file: str, expected: set[str], sheet: str | None) -> Cells:
    is_parquet = content.startswith(b"PAR1")
    try:
        if is_parquet:
            frame = pd.read_parquet(io.BytesIO(content))
        else:
            sheets = pd.read_excel(io.BytesIO(content), None, header=None, dtype=object, na_filter=False)
    except Exception as error:  # Damaged files raise a different type in each layer of these libraries.
        raise InputError(f"{file} is damaged or in another format ({error}). {_FORMATS}") from error
    if is_parquet:
        return read_frame(frame, file)
    grids = {name: grid.apply(to_text) for name, grid in sheets.items() if not grid.empty}
    chosen = _choose_sheet(grids, file, expected, sheet)
    grid = grids[chosen]
    cells = _below_header(grid.iloc[_header_row(_top(grid), expected) :], file)
    if len(grids) > 1:
        cells.notes.append(f"Only sheet '{chosen}' of {file} was read.")
    return cells


def _choose_sheet(grids: dict[str, pd.DataFrame], file: str, expected: set[str], sheet: str | None) -> str:
    if not grids:
        raise InputError(f"{file} is empty.")
    if sheet is not None:
        if sheet not in grids:
            raise unknown(f"sheet of {file} named", sheet, grids)
        return sheet
    likely = [name for name, grid in grids.items() if any(_known(row, expected) > 1 for row in _top(grid))]
    candidates = likely or list(grids)
    if len(candidates) > 1:
        raise InputError(
            f"{file} has several sheets ({listing(candidates)}). Choose one with {option('sheet')}."
        )
    return candidates[0]


def _top(grid: pd.DataFrame) -> list[list[str]]:
    return grid.head(_TOP_ROWS).to_numpy().tolist()


def _known(row: list[str], expected: set[str]) -> int:
    return len(expected.intersection(map(name_key, row)))


def _header_row(top: list[list[str]], expected: set[str]) -> int:
    known = [_known(row, expected) for row in top]
    filled = [sum(bool(cell.strip()) for cell in row) for row in top]
    if max(known) > 1:
        return known.index(max(known))
    usual = median_low([count for count in filled if count] or [0])
    return next(row for row, count in enumerate(filled) if count >= usual or (known[row] and count > 1))


def _below_header(grid: pd.DataFrame, file: str) -> Cells:
    """The rows under the grid's first, which names them. The grid's index counts the file's lines from 0."""
    grid = grid.loc[:, grid.ne("").any()]
    header, body = grid.iloc[0], grid.iloc[1:]
    # Files that were pasted together repeat their header.
    is_header = body.apply(lambda column: column.str.lstrip("\ufeff") == header[column.name]).all(axis=1)
    body = body[body.ne("").any(axis=1) & ~is_header]
    notes = [f"Repeated headers in {file} were skipped."] if is_header.any() else []
    if grid.index[0]:
        notes.append(f"The header of {file} is on line {grid.index[0] + 1}; the lines above it were skipped.")
    text = body.set_axis(_unique_names(header.tolist()), axis=1).reset_index(drop=True)
    return Cells(text, pd.DataFrame({"file": file, "line": body.index + 1}), notes=notes)


def _unique_names(names: list[str]) -> list[str]:
    """Repeats get a mark that `name_key` ignores, so that neither is ever chosen unasked."""
    seen: Counter[str] = Counter()
    unique = []
    for position, name in enumerate(names, 1):
        unique.append(name + "*" * seen[name] if name else f"unnamed_{position}")
        seen[name] += 1
    return unique
