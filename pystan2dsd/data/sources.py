"""Gathering one or many files into a single table of cells."""

import os
from pathlib import Path

import pandas as pd

from pystan2dsd.data.cells import Cells, name_key
from pystan2dsd.data.columns import expected_names, participant_names
from pystan2dsd.data.files import read_file, read_frame
from pystan2dsd.data.numerals import standardise_numerals
from pystan2dsd.data.options import MAX_ROWS, DataOptions, Source, as_list, check_limit
from pystan2dsd.errors import InputError


def read_parts(source: Source, options: DataOptions) -> list[Cells]:
    """The cells of each file."""
    if isinstance(source, pd.DataFrame):
        parts, names = [read_frame(source)], ["The table"]
    else:
        paths = _paths(source)
        parts = [read_file(path, expected_names(options), options.sheet) for path in paths]
        names = [path.name for path in paths]
    for part, name in zip(parts, names, strict=True):
        if part.text.empty:
            raise InputError(f"{name} has no rows of data.")
        ids = [column for column in part.text if name_key(column) in participant_names(options)]
        standardise_numerals(part, options.decimal, skip=ids + list(part.categories))
    check_limit(sum(len(part.text) for part in parts), MAX_ROWS, "rows")
    return parts


def stack(parts: list[Cells]) -> Cells:
    """One table, whose columns are spelled as in the first file that has them."""
    if len(parts) == 1:
        return parts[0]
    spelling: dict[str, str] = {}
    tables = []
    for part in parts:
        names = [name_key(column) for column in part.text]
        distinct = [column for column in part.text if names.count(name_key(column)) == 1]
        tables.append(
            part.text.rename(columns={old: spelling.setdefault(name_key(old), old) for old in distinct})
        )
    return Cells(
        pd.concat(tables, ignore_index=True).fillna("").astype("str"),
        pd.concat([part.origin for part in parts], ignore_index=True),
        notes=[note for part in parts for note in part.notes],
    )


def _paths(source: object) -> list[Path]:
    given = as_list(source)
    if not given or not all(isinstance(path, str | os.PathLike) for path in given):
        raise InputError("Give the data as the path of a file, a list of paths or one pandas DataFrame.")
    paths: dict[Path, Path] = {}
    for path in (Path(name).expanduser() for name in given):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the files in it, such as {path / '*.csv'}.")
        if paths.setdefault(path.resolve(), path) is not path:
            raise InputError(f"{path} is given twice, which would count its trials twice.")
    return list(paths.values())
