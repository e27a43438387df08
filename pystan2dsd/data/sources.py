"""Gathering one or many files into a single table of cells."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from pystan2dsd.data.cells import Cells, name_key, trimmed
from pystan2dsd.data.columns import may_name_people
from pystan2dsd.data.files import read_file, read_frame
from pystan2dsd.data.numerals import standardise_numerals
from pystan2dsd.data.options import MAX_ROWS, DataOptions, Source, as_list, check_limit
from pystan2dsd.errors import InputError
from pystan2dsd.frames import TEXT

Headers = list[tuple[str, set[str]]]
"""Each file's name, and the keys of its columns."""


def read_cells(source: Source, options: DataOptions) -> tuple[Cells, Headers]:
    if isinstance(source, pd.DataFrame):
        parts = [read_frame(source)]
    else:
        parts = [read_file(path, options) for path in _paths(source)]
    files = [part.origin["file"].cat.categories[0] for part in parts]
    for part, file in zip(parts, files, strict=True):
        if part.text.empty:
            raise InputError(f"{file or 'The table'} has no rows of data.")
    check_limit(sum(len(part.text) for part in parts), MAX_ROWS, "rows")
    headers = [(file, set(map(name_key, part.text))) for file, part in zip(files, parts, strict=True)]
    cells = parts[0] if len(parts) == 1 else _stack(parts)
    for name in cells.text:
        cells.text[name] = trimmed(cells.text[name])
    for name, labels in cells.categories.items():
        cells.categories[name] = trimmed(pd.Series(labels, dtype=TEXT)).tolist()
    ids = [column for column in cells.text if may_name_people(column, options)]
    standardise_numerals(cells, options.decimal, skip=ids + list(cells.categories))
    return cells, headers


def _stack(parts: list[Cells]) -> Cells:
    """One table, whose columns are spelled as in the first file that has them."""
    spelling: dict[str, str] = {}
    tables = []
    for part in parts:
        keys = pd.Index(map(name_key, part.text))
        is_repeated = keys.duplicated(keep=False)
        names = [
            name if repeated else spelling.setdefault(key, name)
            for name, key, repeated in zip(part.text, keys, is_repeated, strict=True)
        ]
        tables.append(part.text.set_axis(names, axis=1))
    origin = {
        "file": union_categoricals([part.origin["file"] for part in parts]),
        "line": np.concatenate([part.origin["line"] for part in parts]),
        "part": np.repeat(np.arange(len(parts), dtype=np.int32), [len(table) for table in tables]),
    }
    return Cells(
        pd.concat(tables, ignore_index=True).fillna("").astype(TEXT),
        pd.DataFrame(origin),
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
