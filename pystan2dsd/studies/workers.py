"""Where jobs run: on local processes, or on a dask cluster. Both are `concurrent.futures` executors."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from typing import Any

import psutil
from loky import ProcessPoolExecutor
from loky.backend.context import LokyContext

from pystan2dsd.errors import InputError


@contextmanager
def local_workers(count: int) -> Iterator[Executor]:
    """loky sends what a script or a notebook defined to its workers, and does not run the script again there."""
    context = _Context()
    with ProcessPoolExecutor(
        count, context=context, initializer=_prepare_worker, initargs=(os.getpid(),)
    ) as executor:
        try:
            yield executor
        except BaseException:
            for pid in filter(None, (worker.pid for worker in context.workers)):
                _kill_with_chains(pid)
            # One that is still starting has no process group yet.
            executor.shutdown(kill_workers=True)
            raise


@contextmanager
def dask_workers(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs dask. Install it with: pip install distributed") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No dask scheduler answers at '{address}': {error}") from error
    # Closing the client withdraws the jobs that have not started.
    with client:
        yield client.get_executor(pure=False)


@contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    """So that a script that is terminated cleans up as it does after Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


class _Context(LokyContext):
    """Remembers its workers, whose chains outlive them if they are killed."""

    def __init__(self) -> None:
        self.workers: list[Any] = []

    def Process(self, **arguments: Any) -> Any:
        self.workers.append(LokyContext.Process(**arguments))
        return self.workers[-1]


def _prepare_worker(parent: int) -> None:
    def die_with_parent() -> None:
        with suppress(psutil.Error):
            psutil.Process(parent).wait()
        _kill_with_chains(os.getpid())

    # The parent alone decides what Ctrl-C stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.setpgid(0, 0)
    threading.Thread(target=die_with_parent, daemon=True).start()


def _kill_with_chains(worker: int) -> None:
    """All at once: a worker that outlived its chain even briefly would start the next one."""
    with suppress(OSError, psutil.Error):
        if sys.platform == "win32":  # It has no process groups to signal.
            for process in [*psutil.Process(worker).children(recursive=True), psutil.Process(worker)]:
                process.kill()
        else:
            os.killpg(worker, signal.SIGKILL)
