"""The folder in which a study keeps its finished jobs and writes its results."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path

import pandas as pd

from pystan2dsd.errors import InputError
from pystan2dsd.folders import REPORT, STUDY_TABLES, claimed, holds_study, set_aside
from pystan2dsd.output import write_csv

MAX_DATASETS = 10_000


@contextmanager
def jobs_folder(out: str | os.PathLike[str] | None) -> Iterator[Path]:
    """Without `out`, the jobs are forgotten afterwards."""
    if out is None:
        with tempfile.TemporaryDirectory(prefix="pystan2dsd-") as scratch:
            yield Path(scratch)
        return
    with claimed(results_folder(out)) as folder:
        yield folder / "jobs"


def results_folder(out: str | os.PathLike[str]) -> Path:
    folder = Path(out).expanduser()
    if not holds_study(folder) and ((folder / REPORT).exists() or any(folder.glob("*_group.csv"))):
        raise InputError(f"{folder} holds the report of a fit or a comparison. Choose another folder.")
    return folder


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame | None]) -> None:
    """All of an earlier study goes first, so that none of its tables is taken for this one's."""
    set_aside(folder, [REPORT, *STUDY_TABLES])
    for name, table in tables.items():
        if table is not None:
            write_csv(table, folder / name)


def check_datasets(datasets: int) -> None:
    if not isinstance(datasets, Integral) or not 1 <= datasets <= MAX_DATASETS:
        raise InputError(f"datasets must be a whole number from 1 to {MAX_DATASETS:,}, not {datasets!r}.")
