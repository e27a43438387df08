"""Running a job's function in a process of its own, on one core, and counting what it used."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from worker import Folders, Result

WORKER = Path(__file__).with_name("worker.py")
# Idle threads spin, which would be charged to the job as CPU time.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1"
)


def keep_to_one_core() -> None:
    """Children inherit this, and it is the one limit that JAX's thread pools obey."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def measure(python: str, target: str, folders: Folders) -> Result:
    """What the function returns, with CPU time summed over its processes and the memory of the largest."""
    answer = folders.work / "answer.json"
    command = [python, str(WORKER), target, str(folders.data), str(folders.work), str(answer)]
    start = time.perf_counter()
    process = subprocess.Popen(command, env=os.environ | ONE_THREAD)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, target)
    result = json.loads(answer.read_text()) or {}
    answer.unlink()
    return result | {
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "wall_seconds": time.perf_counter() - start,
        "peak_megabytes": usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    }
