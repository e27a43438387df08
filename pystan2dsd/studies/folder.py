"""The folder in which a study keeps its finished jobs and writes its results."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path

import pandas as pd

from pystan2dsd.errors import InputError
from pystan2dsd.output import prepare_folder, write_csv

MAX_DATASETS = 10_000


@contextmanager
def jobs_folder(out: str | os.PathLike[str] | None) -> Iterator[Path]:
    """Without `out`, the jobs are forgotten afterwards."""
    if out is None:
        with tempfile.TemporaryDirectory(prefix="pystan2dsd-") as scratch:
            yield Path(scratch)
        return
    yield prepare_folder(results_folder(out) / "jobs")


def results_folder(out: str | os.PathLike[str]) -> Path:
    folder = Path(out).expanduser()
    if any(folder.glob("*_group.csv")) and (folder / "report.html").exists():
        raise InputError(
            f"{folder} holds the report of a fit, which this would replace. Choose another folder."
        )
    return folder


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame | None]) -> None:
    """A table that this study lacks is removed, so that an earlier study's is not taken for it."""
    for name, table in tables.items():
        if table is None:
            (folder / name).unlink(missing_ok=True)
        else:
            write_csv(table, folder / name)


def check_datasets(datasets: int) -> None:
    if not isinstance(datasets, Integral) or not 1 <= datasets <= MAX_DATASETS:
        raise InputError(f"datasets must be a whole number from 1 to {MAX_DATASETS:,}, not {datasets!r}.")
