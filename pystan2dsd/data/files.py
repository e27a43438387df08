"""From one file or DataFrame to a table of text cells. A library reads each format."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import chardet
import numpy as np
import pandas as pd

from pystan2dsd.data.cells import Cells, to_text
from pystan2dsd.data.columns import expected_names
from pystan2dsd.data.grids import TOP_ROWS, below_header, known_names, read_delimited, unique_names
from pystan2dsd.data.options import MAX_COLUMNS, MAX_MEGABYTES, MAX_ROWS, DataOptions, check_limit, option
from pystan2dsd.errors import InputError, listing, unknown
from pystan2dsd.frames import TEXT

_FORMATS = "Save it as CSV (UTF-8), Excel (.xlsx) or Parquet."
# What spreadsheets save. A table has too few words to tell these from rarer ones.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("gb18030", "big5", "cp932", "euc-jp", "cp949"),
)


def _only_member(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise InputError(
                f"{path.name} holds {len(names)} files. Unpack it, and give the files of trials."
            )
        return archive.open(names[0])


COMPRESSIONS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


def read_file(path: Path, options: DataOptions) -> Cells:
    """The format is told by the content, since exports are often misnamed."""
    try:
        check_limit(path.stat().st_size // 10**6, MAX_MEGABYTES, f"megabytes in {path.name}")
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        content = _content(path)
        if content.startswith(b"PAR1"):
            return read_frame(pd.read_parquet(io.BytesIO(content)), path.name)
        if content.startswith(b"PK\x03\x04"):
            return _read_workbook(content, path.name, options)
        if content.startswith((b"$FL2", b"$FL3")):
            return _read_spss(content, path.name)
        if content.startswith((b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT")):
            return _read_matlab(path, options)
        return _read_text(content, path.name, options)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Damaged files raise a different type in each layer of these libraries.
        raise InputError(f"{path.name} is damaged or in another format ({error}). {_FORMATS}") from error


def read_frame(frame: pd.DataFrame, file: str = "") -> Cells:
    check_limit(len(frame), MAX_ROWS, "rows")
    check_limit(frame.shape[1], MAX_COLUMNS, "columns")
    named_levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = (frame.reset_index(named_levels) if named_levels else frame).reset_index(drop=True)
    frame.columns = unique_names([str(name).strip() for name in frame.columns])
    categories = {
        name: to_text(pd.Series(column.cat.categories)).tolist()
        for name, column in frame.items()
        if column.dtype == "category"
    }
    try:
        text = pd.DataFrame({name: to_text(column) for name, column in frame.items()})
    except UnicodeError as error:
        raise InputError(f"{file or 'The table'} has a column of binary data. Leave it out.") from error
    return Cells.of_file(text, file, text.index + 1, categories=categories)


def _content(path: Path) -> bytes:
    if path.suffix.lower() not in COMPRESSIONS:
        return path.read_bytes()
    with COMPRESSIONS[path.suffix.lower()](path) as stream:
        content = stream.read((MAX_MEGABYTES + 1) * 10**6)
    check_limit(len(content) // 10**6, MAX_MEGABYTES, f"megabytes or more in {path.name}")
    return content


def _read_text(content: bytes, file: str, options: DataOptions) -> Cells:
    encoding = (
        options.encoding
        or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise InputError(f"{file} is not a table in a known format or encoding. {_FORMATS}")
    check_limit(content.count(b"\n") - 1, MAX_ROWS, f"rows in {file}")
    stream = io.TextIOWrapper(io.BytesIO(content), encoding)
    try:
        start = "".join(stream.read(200).lstrip("\ufeff").split())
        stream.seek(0)
        if start.startswith("***HeaderStart***"):
            raise InputError(f"{file} is E-Prime's raw log. Export its .edat file from E-DataAid as text.")
        if start.startswith(("[{", '{"')):
            cells = _read_json(stream.read().lstrip("\ufeff"), file)
        else:
            cells = read_delimited(stream, file, expected_names(options))
    except UnicodeError as error:
        raise InputError(
            f"{file} is not {encoding} text. Name its encoding with {option('encoding')}."
        ) from error
    if not (options.encoding or encoding.lower().startswith(("ascii", "utf"))):
        cells.notes.append(
            f"Text was decoded as {encoding}. If ids or labels look garbled, name the encoding with "
            f"{option('encoding')}."
        )
    return cells


def _read_json(text: str, file: str) -> Cells:
    """A list of records, bare or under one key, or else a record or list on each line."""
    lines = [line for line in text.split("\n") if line.strip()]
    is_by_line = len(lines) > 1 and all(line[0] in "[{" and line.rstrip()[-1] in "]}" for line in lines)
    found = json.loads(f"[{','.join(lines)}]" if is_by_line else text)
    if isinstance(found, dict):
        lists = [each for each in found.values() if isinstance(each, list)]
        shared = {key: each for key, each in found.items() if not isinstance(each, list)}
        found = [{**shared, **record} for record in lists[0]] if len(lists) == 1 else [None]
    records = [record for each in found for record in (each if isinstance(each, list) else [each])]
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f"{file} must hold a list of records, one for each trial. {_FORMATS}")
    return read_frame(pd.DataFrame(records, dtype=object), file)


def _read_workbook(content: bytes, file: str, options: DataOptions) -> Cells:
    sheets = pd.read_excel(io.BytesIO(content), None, header=None, dtype=object, na_filter=False)
    grids = {
        name: grid.astype(TEXT).fillna("").to_numpy().tolist()
        for name, grid in sheets.items()
        if not grid.empty
    }
    if not grids:
        raise InputError(f"{file} is empty.")
    expected = expected_names(options)
    likely = [name for name in grids if any(known_names(row, expected) > 1 for row in grids[name][:TOP_ROWS])]
    chosen, notes = _choose(list(grids), likely, "sheet", file, options)
    cells = below_header(enumerate(grids[chosen], 1), file, expected)
    cells.notes.extend(notes)
    return cells


def _read_spss(content: bytes, file: str) -> Cells:
    frame, about = _extra("pyreadstat", "pyreadstat", file).read_sav(io.BytesIO(content))
    cells = read_frame(frame, file)
    if about.variable_value_labels:
        cells.notes.append(
            f"These columns were read as their codes, not their value labels: {listing(about.variable_value_labels)}. "
            "In a formula, write C(name) for one that holds categories."
        )
    return cells


def _read_matlab(path: Path, options: DataOptions) -> Cells:
    variables = _extra("matio", "mat-io", path.name).load_from_mat(path)
    found = {name: _matlab_table(value) for name, value in variables.items()}
    tables = {name: table for name, table in found.items() if table is not None}
    if not tables:
        raise InputError(
            f"{path.name} holds no table, and no struct of equally long columns. In MATLAB, make a table with "
            "named columns by array2table or table, and save that."
        )
    likely = [name for name, table in tables.items() if known_names(list(table), expected_names(options)) > 1]
    chosen, notes = _choose(list(tables), likely, "table", path.name, options)
    cells = read_frame(tables[chosen], path.name)
    cells.notes.extend(notes)
    return cells


def _matlab_table(value: Any) -> pd.DataFrame | None:
    """A table, a struct of columns or an array of structs. MATLAB wraps each cell of text in an array."""

    def bare(cell: Any) -> Any:
        is_wrapped = isinstance(cell, np.ndarray) and cell.size < 2
        return (bare(cell.item()) if cell.size else None) if is_wrapped else cell

    if isinstance(value, pd.DataFrame):
        return value.apply(lambda column: column.map(bare) if column.dtype == object else column)
    if not (isinstance(value, np.ndarray) and value.dtype.names):
        return None
    fields = {name: value[name].item() if value.size == 1 else value[name] for name in value.dtype.names}
    columns = {name: [bare(cell) for cell in np.ravel(field)] for name, field in fields.items()}
    if len({len(column) for column in columns.values()} - {1}) != 1:
        return None
    return pd.DataFrame({name: cells[0] if len(cells) == 1 else cells for name, cells in columns.items()})


def _choose(
    names: list[str], likely: list[str], kind: str, file: str, options: DataOptions
) -> tuple[str, list[str]]:
    """The sheet or table that holds the trials, and a note if there are others."""
    if options.sheet is not None and options.sheet not in names:
        raise unknown(f"{kind} of {file} named", options.sheet, names)
    candidates = [options.sheet] if options.sheet is not None else likely or names
    if len(candidates) > 1:
        raise InputError(
            f"{file} has several {kind}s ({listing(candidates)}). Choose one with {option('sheet')}."
        )
    return candidates[0], [f"Only {kind} '{candidates[0]}' of {file} was read."] * (len(names) > 1)


def _extra(module: str, package: str, file: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"Reading {file} needs another package. Install it with: pip install {package}"
        ) from None
