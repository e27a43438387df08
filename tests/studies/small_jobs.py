"""Jobs for the runner's tests. Workers import them from here."""

import os
import subprocess
import sys
import time
from pathlib import Path


def divide(job, seed):
    return {"quotient": 1 / job["by"], "seed": seed}


def die_once(job, seed):
    marker = Path(job["marker"])
    if job["fatal"] and not marker.exists():
        marker.touch()
        os._exit(1)
    return seed


def run_a_chain(job, seed):
    """Stands for a fit: a child process that does not end by itself. The files' names are the pids."""
    chain = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    for pid in (os.getpid(), chain.pid):
        (Path(job["folder"]) / f"{pid}.pid").touch()
    chain.wait()


def die_beside_a_chain(job, seed):
    chain = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    (Path(job["folder"]) / f"{chain.pid}.pid").touch()
    os._exit(1)


def wait_until(condition):
    """The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
