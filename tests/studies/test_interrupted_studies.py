"""A study gives the same tables however it was run, and whatever was killed on the way."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from distributed import Client, LocalCluster
from small_jobs import wait_until

from pystan2dsd.cli import main

DATASETS = 10
PLAN = [
    *["plan", "--model", "sdt", "--values", "k=0.6", "--spreads", "k=0.3", "--effects", "k=0.2"],
    *["--people", "6", "--trials", "40", "--datasets", str(DATASETS)],
    *["--method", "approximate", "--draws", "40", "--quiet", "--cores", "1"],
]


def tables(folder):
    return {file.name: file.read_text() for file in folder.glob("*.csv")}


def finished_jobs(folder):
    return {file.name: file.stat().st_mtime_ns for file in folder.glob("jobs/*.json")}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    assert main([*PLAN, "--out", str(folder)]) == 0
    assert pd.read_csv(folder / "power.csv")["datasets"].tolist() == [DATASETS]
    return tables(folder)


def test_a_study_killed_halfway_goes_on_to_the_same_tables(tmp_path, undisturbed):
    with subprocess.Popen([sys.executable, "-m", "pystan2dsd", *PLAN, "--out", tmp_path]) as study:
        wait_until(lambda: len(finished_jobs(tmp_path)) >= DATASETS // 2 or study.poll() is not None)
        study.kill()
    before = finished_jobs(tmp_path)
    assert 0 < len(before) < DATASETS
    assert main([*PLAN, "--out", str(tmp_path)]) == 0
    assert tables(tmp_path) == undisturbed
    assert before.items() < finished_jobs(tmp_path).items()


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_tables(tmp_path, undisturbed):
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, local_directory=tmp_path / "dask", **loopback
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
        ThreadPoolExecutor(1) as thread,
    ):
        pids = client.run(os.getpid)

        def kill_a_busy_worker():
            wait_until(lambda: finished_jobs(tmp_path))
            busy = next(address for address, jobs in client.processing().items() if jobs)
            os.kill(pids[busy], signal.SIGKILL)
            return len(finished_jobs(tmp_path))

        finished_at_the_kill = thread.submit(kill_a_busy_worker)
        assert main([*PLAN, "--out", str(tmp_path), "--scheduler", cluster.scheduler_address]) == 0
        assert finished_at_the_kill.result() < DATASETS
    assert tables(tmp_path) == undisturbed
