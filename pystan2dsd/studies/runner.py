"""Running many independent jobs, so that a study that is stopped can go on where it was."""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Executor, as_completed
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pystan2dsd import __version__, paths
from pystan2dsd.errors import InputError
from pystan2dsd.output import replacing
from pystan2dsd.sampling.settings import Settings
from pystan2dsd.studies.workers import dask_workers, local_workers, sigterm_as_interrupt

Job = dict[str, Any]
Function = Callable[[Job, int], Any]
_Attempt = tuple[str | None, str | None]
"""The result as JSON text, or else the error."""
_Calls = dict[int, Callable[[], _Attempt]]
_Attempts = Generator[tuple[int, _Attempt], None, None]


@dataclass(frozen=True)
class JobResult:
    job: Job
    value: Any = None
    error: str | None = None
    """Why there is no value, if the job failed."""
    reused: bool = False
    """Whether an earlier run had finished it."""


def run_jobs(
    function: Function,
    jobs: Iterable[Job],
    directory: str | os.PathLike[str],
    *,
    seed: int,
    cores: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    inputs: Any = None,
) -> list[JobResult]:
    """Call `function(job, seed)` for every job, and return the results in the order of the jobs.

    Each result is kept in `directory` and is used again only for the same function, job, seed, `inputs` and
    package code. A job that raises has an `error` in place of a value, and the next run tries it again.

    Parameters
    ----------
    function
        A function or a `functools.partial` of one. It returns JSON types.
    jobs
        Dictionaries of JSON types. A job's seed derives from `seed` and the job, not from its position.
    cores
        How many local processes; by default one for each core. With 1, the jobs run in this process.
    scheduler
        The address of a dask scheduler, whose workers then run the jobs. They need no shared folder.
    inputs
        JSON types that stand for whatever else the results depend on: digests of files, or of the
        arguments of a partial.
    """
    settings = Settings.take_from({"seed": seed, "cores": cores})
    jobs, folder = list(jobs), Path(directory).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    context = [_name(function), settings.seed, inputs, _code_digest()]
    files = [folder / f"{digest([job, context])[:24]}.json" for job in jobs]
    results = {index: found for index, file in enumerate(files) if (found := _earlier(file, jobs[index]))}
    calls: _Calls = {
        index: partial(_attempt, function, job, job_seed(settings.seed, job), __version__)
        for index, job in enumerate(jobs)
        if index not in results
    }

    bar = tqdm(total=len(jobs), initial=len(results), unit="job", disable=not progress)
    attempts = _attempts(calls, settings.cores, scheduler)
    errors = []
    with sigterm_as_interrupt(), bar, closing(attempts):
        for index, (text, error) in attempts:
            if text is None:
                errors.append(error)
                results[index] = JobResult(jobs[index], error=error)
                bar.set_postfix(failed=len(errors))
            else:
                results[index] = JobResult(jobs[index], json.loads(text))
                with replacing(files[index]) as scratch:
                    scratch.write_text(json.dumps({"job": jobs[index], "value": results[index].value}))
            bar.update()
    if errors and progress:
        print(f"{len(errors)} of {len(jobs)} jobs failed, the first with {errors[0]}", file=sys.stderr)
    return [results[index] for index in range(len(jobs))]


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def job_seed(seed: int, job: Job) -> int:
    return int(digest([seed, job]), 16) % 2**31


def _name(function: Any) -> str:
    if isinstance(function, partial):
        return _name(function.func)
    return f"{function.__module__}.{function.__qualname__}"


@cache
def _code_digest() -> str:
    """Of the sources, since a checkout can change without a new version number."""
    sources = [*sorted(Path(__file__).parents[1].rglob("*.py")), *sorted(paths.STAN.rglob("*.*"))]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


def _earlier(file: Path, job: Job) -> JobResult | None:
    try:
        return JobResult(job, json.loads(file.read_text())["value"], reused=True)
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def _attempt(function: Function, job: Job, seed: int, version: str) -> _Attempt:
    try:
        if version != __version__:
            raise InputError(f"A worker has pystan2dsd {__version__}, and the study runs {version}.")
        return json.dumps(function(job, seed)), None
    except Exception as error:  # Whatever stops one job must not stop the rest.
        return None, _described(error)


def _attempts(calls: _Calls, cores: int, scheduler: str | None) -> _Attempts:
    if not calls:
        return
    if scheduler is not None:
        with dask_workers(scheduler) as executor:
            yield from _on(executor, calls)
    elif cores == 1:
        yield from ((index, call()) for index, call in calls.items())
    else:
        yield from _on_local_processes(calls, cores)


def _on_local_processes(calls: _Calls, cores: int) -> _Attempts:
    """One killed process breaks the whole pool, so new pools are started for as long as they get anywhere."""
    waiting, fruitless = dict(calls), 0
    while waiting and fruitless < 2:
        fruitless += 1
        try:
            with local_workers(min(cores, len(waiting))) as executor:
                for index, attempt in _on(executor, dict(waiting)):
                    del waiting[index]
                    fruitless = 0
                    yield index, attempt
        except BrokenExecutor:
            continue
    for index in waiting:
        yield index, (None, "Its process was killed, perhaps for lack of memory. Try fewer cores.")


def _on(executor: Executor, calls: _Calls) -> _Attempts:
    futures = {executor.submit(call): index for index, call in calls.items()}
    for future in as_completed(futures):
        try:
            attempt = future.result()
        except BrokenExecutor:
            raise
        except Exception as error:  # dask gives up on a job that keeps killing workers.
            attempt = None, _described(error)
        yield futures[future], attempt


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
