"""Where jobs run: on local processes, or on a dask cluster. Both are `concurrent.futures` executors."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import Any

import psutil

from pystan2dsd.errors import InputError


@contextmanager
def local_workers(count: int, needs_script: bool) -> Iterator[Executor]:
    """`needs_script` says that the jobs' function is defined in the running script."""
    context = _Context(needs_script)
    with ProcessPoolExecutor(count, context, initializer=_prepare_worker) as executor:
        try:
            yield executor
        except BaseException:
            for worker in context.workers:
                if worker.pid:
                    _kill_with_chains(worker.pid)
                    worker.kill()  # One that is still starting has no process group yet.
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


class _WorkerWithoutScript(SpawnProcess):
    """Otherwise each worker would run the user's script again, and with it the whole study."""

    def start(self) -> None:
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            super().start()
        finally:
            sys.modules["__main__"] = script


class _Context(SpawnContext):
    def __init__(self, needs_script: bool) -> None:
        self.kind = SpawnProcess if needs_script else _WorkerWithoutScript
        self.workers: list[SpawnProcess] = []

    def Process(self, **arguments: Any) -> SpawnProcess:  # type: ignore[override]
        self.workers.append(self.kind(**arguments))
        return self.workers[-1]


def _prepare_worker() -> None:
    # The parent alone decides what Ctrl-C stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.setpgid(0, 0)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _kill_with_chains(os.getpid())


def _kill_with_chains(worker: int) -> None:
    """All at once: a worker that outlived its chain even briefly would start the next one."""
    with suppress(OSError, psutil.Error):
        if sys.platform == "win32":  # It has no process groups to signal.
            for process in [*psutil.Process(worker).children(recursive=True), psutil.Process(worker)]:
                process.kill()
        else:
            os.killpg(worker, signal.SIGKILL)
