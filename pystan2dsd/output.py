"""Writing results so that an earlier one is never left half overwritten."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A scratch path that takes the place of `path` only if the block succeeds."""
    target = Path(path).expanduser()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".writing-", dir=target.parent))
    try:
        yield scratch / target.name
        (scratch / target.name).replace(target)
    except OSError as error:
        # The user knows the target's name, not the scratch file's.
        raise OSError(error.errno, error.strerror or str(error), str(target)) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_csv(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(as_csv(table))


def as_csv(table: pd.DataFrame) -> bytes:
    """With text that a spreadsheet will not run as a formula."""
    text_columns = table.select_dtypes(exclude=["number", "bool"]).columns
    safe = table.assign(**{column: table[column].map(_as_text) for column in text_columns})
    content = safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\n")
    # Excel reads accents only after a byte-order mark, which plain ASCII can do without.
    return content.encode("utf-8" if content.isascii() else "utf-8-sig")


def _as_text(cell: object) -> object:
    if not isinstance(cell, str) or not cell.startswith(_FORMULA_START):
        return cell
    is_plain_number = cell[1:].replace(".", "", 1).isdecimal() and cell[0] == "-"
    return cell if is_plain_number else "'" + cell
