"""Faults of the machine, provoked on real processes where that is quick."""

import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from support import study

import pystan2dsd as p2
from pystan2dsd.cli import main
from pystan2dsd.sampling import build
from pystan2dsd.sampling.compose import Program

ROUGH = ["--method", "approximate", "--draws", "100", "--quiet"]


@pytest.fixture
def arguments(tmp_path):
    study("2dsd", 30, 60).to_csv(tmp_path / "study.csv", index=False)
    return ["fit", str(tmp_path / "study.csv"), "--model", "2dsd", "--out", str(tmp_path / "out")]


@pytest.fixture
def earlier(arguments, tmp_path):
    """The files of an earlier run in the same folder."""
    assert main([*arguments, *ROUGH]) == 0
    return contents(tmp_path / "out")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def started():
    processes = []

    def start(arguments, scratch, largest_file=resource.RLIM_INFINITY):
        def prepare():
            # A shell ignores Ctrl-C in background jobs, and children inherit that.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

        build.compiled(Program.shared("static"))
        scratch.mkdir()
        command = [sys.executable, "-m", "pystan2dsd", *arguments]
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        processes.append(
            psutil.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}, preexec_fn=prepare, **streams)
        )
        return processes[-1]

    yield start
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.terminate()


def chains_of(process):
    while process.poll() is None:
        with suppress(psutil.Error):
            if found := [child for child in process.children() if "method=sample" in child.cmdline()]:
                return found
        time.sleep(0.05)
    raise AssertionError(process.stderr.read())


@pytest.mark.parametrize(
    ("sent", "extra"),
    [(signal.SIGTERM, ["--cores", "1"]), (signal.SIGINT, ["--model", "sdt", "--cores", "8"])],
)
def test_a_signal_stops_every_chain_and_leaves_earlier_results(
    started, arguments, earlier, tmp_path, sent, extra
):
    process = started([*arguments, *extra, "--draws", "20000", "--quiet"], tmp_path / "scratch")
    chains = chains_of(process)
    process.send_signal(sent)
    message = process.communicate(timeout=120)[1]
    assert process.returncode == 130
    assert "Stopped" in message
    assert "Traceback" not in message
    assert not any(chain.is_running() for chain in chains)
    assert not list((tmp_path / "scratch").iterdir())
    assert contents(tmp_path / "out") == earlier


def test_a_killed_chain_gives_a_message(started, arguments, tmp_path):
    process = started([*arguments, "--chains", "1", "--draws", "20000", "--quiet"], tmp_path / "a scratch é")
    chains_of(process)[0].kill()
    message = process.communicate(timeout=120)[1]
    assert process.returncode == 1
    assert "Stan stopped" in message
    assert "Traceback" not in message


def test_a_write_that_fails_halfway_leaves_earlier_results(started, arguments, earlier, tmp_path):
    process = started([*arguments, *ROUGH], tmp_path / "scratch", largest_file=100_000)
    message = process.communicate(timeout=120)[1]
    assert process.returncode == 1
    assert "2dsd.new.nc" in message
    assert "Traceback" not in message
    assert contents(tmp_path / "out") == earlier


def test_draws_outlive_a_failure_in_scoring(arguments, tmp_path, monkeypatch, capsys):
    def out_of_memory(*_, **__):
        raise MemoryError

    monkeypatch.setattr("pystan2dsd.cli.results.compare", out_of_memory)
    assert main([*arguments, "--model", "sdt", *ROUGH]) == 1
    assert "Out of memory" in capsys.readouterr().err
    assert [p2.load(tmp_path / "out" / f"{name}.nc").name for name in ("2dsd", "sdt")] == ["2dsd", "sdt"]
