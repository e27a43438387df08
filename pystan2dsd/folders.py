"""A folder of results holds one consistent set. What a run replaces is moved aside, never deleted."""

import itertools
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from pystan2dsd.errors import InputError

REPORT = "report.html"
COMMAND = "command.txt"
STUDY_TABLES = (
    "population_recovery.csv",
    "recovery_matrix.csv",
    "model_recovery.csv",
    "power.csv",
    "fits.csv",
    "parameter_recovery.csv",
)


@contextmanager
def claimed(out: Path) -> Iterator[Path]:
    """The folder, for this run alone. Fails now, not after an hour of sampling."""
    out = out.expanduser()
    # The system releases the lock however the run ends.
    lock = FileLock(out / ".lock", timeout=0)
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another run is writing into {out}. Wait for it, or choose another folder."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot write results into {out}: {error.strerror}.") from error
    try:
        yield out
    finally:
        lock.release()


def companions(report: Path) -> tuple[Path, Path]:
    """A report's BibTeX file, and the script that repeats it."""
    return report.with_name(f"{report.stem}_references.bib"), report.with_name(f"{report.stem}_repeat.py")


def holds_study(folder: Path) -> bool:
    return (folder / "parameter_recovery.csv").exists()


def set_aside(folder: Path, names: Iterable[str]) -> None:
    """Move those of the files that exist into a new folder under `earlier`, in the order given."""
    if not (files := [folder / name for name in dict.fromkeys(names) if (folder / name).exists()]):
        return
    numbered = (folder / "earlier" / str(number) for number in itertools.count(1))
    earlier = next(path for path in numbered if not path.exists())
    earlier.mkdir(parents=True)
    for file in files:
        file.rename(earlier / file.name)
    print(f"Earlier results were moved to {earlier}", file=sys.stderr)
