"""From the rows of a text file or a sheet to named columns, refusing rows whose cells may have shifted."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from statistics import median_low

import numpy as np
import pandas as pd
import pyarrow as pa

from pystan2dsd.data.cells import Cells, name_key
from pystan2dsd.data.options import MAX_COLUMNS, MAX_ROWS, check_limit
from pystan2dsd.errors import InputError
from pystan2dsd.frames import TEXT

TOP_ROWS = 100
_SEPARATORS = ",;\t| "
_CHUNK = 2_000
_LONGEST_FOOTER = 3

Rows = Iterator[tuple[int, list[str]]]
"""Each row's first line, and its cells."""


def read_delimited(lines: Iterator[str], file: str, expected: set[str]) -> Cells:
    # jsPsych can store a whole image in one cell.
    csv.field_size_limit(2**31 - 1)
    top = [line.lstrip("\ufeff") for line in islice(lines, 10 * TOP_ROWS)]
    if any("\0" in line for line in top):
        raise InputError(f"{file} is not a table in a known format or encoding. Save it as CSV (UTF-8).")
    separator = max(_SEPARATORS, key=lambda each: _fitness(top, each, expected))
    return below_header(
        _split(chain(top, lines), separator, file), file, expected, is_plain=separator in " \t"
    )


def below_header(rows: Rows, file: str, expected: set[str], is_plain: bool = False) -> Cells:
    """The header is the row with most of the `expected` column names, so titles above it do no harm.

    `is_plain` says that blanks separate the cells, as in the tables that R and NumPy write.
    """
    rows = (each for each in rows if "".join(each[1]).strip())
    if not (top := list(islice(rows, TOP_ROWS))):
        raise InputError(f"{file} is empty.")
    position = _header_row([row for _, row in top], expected)
    (line, header), first = top[position], [row for _, row in top[position + 1 :]]
    check_limit(len(header), MAX_COLUMNS, f"columns in {file}")
    notes = [f"The header of {file} is on line {line}; the lines above it were skipped."] * (line > 1)
    if is_plain and header[0] == "#" and all(len(row) < len(header) for row in first):
        header = header[1:]  # NumPy writes its header as a comment.
    elif is_plain and _has_row_names(header, first):
        header = ["", *header]
        notes.append(
            f"The header of {file} has no name for the first column, which was read as R's row numbers."
        )

    body = _whole_rows(chain(top[position + 1 :], rows), header, first, file, notes)
    lines, chunks = [], []
    while chunk := list(islice(body, _CHUNK)):
        numbers, cells = zip(*chunk, strict=True)
        lines.append(np.array(numbers, np.int32))
        chunks.append([pa.array(column, pa.large_string()) for column in zip(*cells, strict=True)])
        check_limit((len(chunks) - 1) * _CHUNK + len(chunk), MAX_ROWS, f"rows or more in {file}")
    if not chunks:
        raise InputError(f"{file} has no rows of data.")
    names = unique_names([name.strip() for name in header])
    columns = [pd.array(pa.chunked_array(parts), TEXT) for parts in zip(*chunks, strict=True)]
    text = {
        name: column
        for name, column, given in zip(names, columns, header, strict=True)
        if given.strip() or (column != "").any()
    }
    return Cells.of_file(pd.DataFrame(text, copy=False), file, np.concatenate(lines), notes=notes)


def known_names(row: list[str], expected: set[str]) -> int:
    return len(expected.intersection(name_key(cell) for cell in set(row) if not cell[:1].isdigit()))


def unique_names(names: list[str]) -> list[str]:
    """Repeats get a mark that `name_key` ignores, so that neither is ever chosen unasked."""
    seen: Counter[str] = Counter()
    unique = []
    for position, name in enumerate(names, 1):
        unique.append(name + "*" * seen[name] if name else f"unnamed_{position}")
        seen[name] += 1
    return unique


def _fitness(lines: list[str], separator: str, expected: set[str]) -> tuple[bool, int, bool, int]:
    """The right separator gives the rows the header's width, and the header known names."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    top = list(islice((row for row in reader if "".join(row).strip()), TOP_ROWS))
    if max(map(len, top), default=0) < 2:
        return False, 0, separator != " ", 0
    header, *body = top[_header_row(top, expected) :]
    is_even = len(header) > 1 and 2 * sum(abs(len(row) - len(header)) < 2 for row in body) >= len(body) > 0
    known = known_names(header, expected)
    return known > 1 and is_even, known, separator != " " and is_even, len(header) * is_even


def _header_row(top: list[list[str]], expected: set[str]) -> int:
    known = [known_names(row, expected) for row in top]
    if max(known) > 1:
        return known.index(max(known))
    filled = [sum(bool(cell.strip()) for cell in row) for row in top]
    usual = median_low(filled)
    return next(row for row, count in enumerate(filled) if count >= usual or (known[row] and count > 1))


def _split(lines: Iterable[str], separator: str, file: str) -> Rows:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line, width = 1, 0
    for row in reader:
        if reader.line_num > line and width > 1:
            # A quoted text may run over lines, but those lines do not look like the row above.
            swallowed = separator.join(cell if "\n" in cell else "" for cell in row).split("\n")
            if sum(each.count(separator) == width - 1 for each in swallowed) > 1 or (
                len(row) < width and "\n" in row[-1]
            ):
                raise InputError(
                    f"A stray quote on line {line} of {file} makes one cell of everything up to line "
                    f"{reader.line_num}. Remove the quote, or close it."
                )
        yield line, row
        line, width = reader.line_num + 1, len(row) or width


def _has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """R's write.table numbers the rows without naming that column."""
    is_longer = all(len(row) == len(header) + 1 and row[0].isdecimal() for row in rows)
    is_counted = is_longer and len({row[0] for row in rows}) == len(rows) > 2
    return is_counted and any(row[-1].strip() for row in rows)


def _whole_rows(rows: Rows, header: list[str], first: list[list[str]], file: str, notes: list[str]) -> Rows:
    width = len(header)
    named = max(position for position, name in enumerate(header, 1) if name.strip())
    # Where every line ends with a separator, a row that lacks a cell still reaches the last name.
    fewest = named + (width > named and 2 * sum(len(row) > named for row in first) > len(first))
    footer: list[int] = []
    for line, row in rows:
        if len(row) == 1 < named and len(footer) < _LONGEST_FOOTER:
            footer.append(line)
            continue
        if footer or len(row) < named or (len(row) < fewest and not row[-1]):
            raise InputError(
                f"Line {footer[0] if footer else line} of {file} has fewer cells than the header has names, so "
                "its values may be in the wrong columns. Add the missing cell, or delete the line."
            )
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise InputError(
                    f"Line {line} of {file} has more cells than the header has names. "
                    "Name every column, and put quotes around cells that contain the separator."
                )
            row = row[:width] + [""] * (width - len(row))
        # Files that were pasted together repeat their header.
        if row[-1] == header[-1] and row[1:] == header[1:] and row[0].strip('\ufeff"') == header[0]:
            notes.append(f"Repeated headers in {file} were skipped.")
        else:
            yield line, row
    if footer:
        notes.append(f"The text below the table, from line {footer[0]} of {file}, was skipped.")
