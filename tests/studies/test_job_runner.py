import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from small_jobs import die_beside_a_chain, die_once, divide, wait_until

from pystan2dsd import InputError
from pystan2dsd.studies import runner
from pystan2dsd.studies.runner import run_jobs

JOBS = [{"by": 1}, {"by": 2}, {"by": 4}]


def run(folder, jobs=JOBS, function=divide, **options):
    return run_jobs(function, jobs, folder, **{"seed": 1, "cores": 1, "progress": False} | options)


def test_a_seed_follows_its_job_and_not_its_position(tmp_path):
    forward, backward = run(tmp_path / "a"), run(tmp_path / "b", JOBS[::-1])
    assert [each.value for each in forward] == [each.value for each in backward[::-1]]
    assert [each.value["quotient"] for each in forward] == [1, 0.5, 0.25]
    assert len({each.value["seed"] for each in [*forward, *run(tmp_path / "a", seed=2)]}) == 6


def test_only_whole_results_of_the_same_settings_are_reused(tmp_path, monkeypatch):
    run(tmp_path, JOBS[:2])
    assert [each.reused for each in run(tmp_path)] == [True, True, False]
    next(tmp_path.glob("*.json")).write_text('{"value": ')
    assert sum(each.reused for each in run(tmp_path)) == 2
    for change in ({"seed": 2}, {"inputs": "another fit"}, {"function": lambda job, seed: 0}):
        assert not any(each.reused for each in run(tmp_path, **change))
    monkeypatch.setattr(runner, "_code_digest", lambda: "another version")
    assert not any(each.reused for each in run(tmp_path))


def test_a_failure_is_reported_and_tried_again(tmp_path, capsys):
    for _ in range(2):
        failed, done = run(tmp_path, [{"by": 0}, {"by": 1}], progress=True)
        assert (failed.value, failed.reused, done.error) == (None, False, None)
        assert "ZeroDivisionError" in failed.error
        shown = capsys.readouterr().err
        assert "1 of 2 jobs failed" in shown
        assert "2/2" in shown


def test_a_local_process_that_dies_costs_no_job(tmp_path):
    jobs = [{"marker": str(tmp_path / "died"), "fatal": number == 1, "number": number} for number in range(4)]
    results = run(tmp_path, jobs, die_once, cores=2)
    assert (tmp_path / "died").exists()
    assert [each.value for each in results] == [runner.job_seed(1, job) for job in jobs]


def test_a_scheduler_without_dask_names_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="pip install distributed"):
        run(tmp_path, scheduler="never used")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_stopping_a_script_stops_its_workers_and_their_chains(tmp_path, stop):
    # It has no guard for __main__, as users' scripts often have none.
    script = tmp_path / "study.py"
    script.write_text(
        "from small_jobs import run_a_chain\n"
        "from pystan2dsd.studies.runner import run_jobs\n"
        "jobs = [{'folder': '.', 'number': number} for number in range(5)]\n"
        "run_jobs(run_a_chain, jobs, 'jobs', seed=1, cores=2)\n"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path])}
    study = subprocess.Popen(
        [sys.executable, script], cwd=tmp_path, env=environment, stderr=subprocess.DEVNULL
    )
    started = []
    try:
        wait_until(lambda: len(list(tmp_path.glob("*.pid"))) == 4 or study.poll() is not None)
        started = [psutil.Process(int(file.stem)) for file in tmp_path.glob("*.pid")]
        assert len(started) == 4
        study.send_signal(stop)
        wait_until(lambda: study.poll() is not None and not any(map(is_alive, started)))
        assert len(list(tmp_path.glob("*.pid"))) == 4
    finally:
        for process in [study, *filter(is_alive, started)]:
            process.kill()


def test_a_worker_that_dies_takes_its_chain_along(tmp_path):
    (result,) = run(tmp_path, [{"folder": str(tmp_path)}], die_beside_a_chain, cores=2)
    assert "killed" in result.error
    pids = [int(file.stem) for file in tmp_path.glob("*.pid")]
    assert len(pids) == 2
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            chain = psutil.Process(pid)
            wait_until(lambda chain=chain: not is_alive(chain))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
