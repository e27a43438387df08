"""A folder holds one consistent set of results, and nothing that was there is lost."""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter
from support import study

import pystan2dsd as p2
from pystan2dsd.cli import main
from pystan2dsd.folders import claimed

ROUGH = ["--method", "approximate", "--draws", "40", "--seed", "1", "--quiet", "--cores", "1"]
STUDY = ["--model", "sdt", "--values", "k=0.6", "--people", "4", "--trials", "30"]
PLAN = ["plan", *STUDY, "--datasets", "1", *ROUGH]


def fit(file, *models, out="out"):
    return main(["fit", file, *(f"--model={model}" for model in models), *ROUGH, "--out", out])


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*") if path.is_file()}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    for seed, name in enumerate(["a.csv", "b.csv"]):
        study("sdt", 3, 50, seed).to_csv(folder / name, index=False)
    assert fit(str(folder / "a.csv"), "sdt", "pe", out=str(folder / "out")) == 0
    return folder


@pytest.fixture(autouse=True)
def before(first_run, tmp_path, monkeypatch):
    """Each test starts beside `out`, which has fits of sdt and pe to a.csv."""
    monkeypatch.chdir(shutil.copytree(first_run, tmp_path / "here"))
    return contents("out")


def test_a_fit_of_other_data_moves_the_whole_earlier_set_aside(before):
    assert fit("b.csv", "sdt") == 0
    assert contents("out/earlier/1") == before
    assert not [name for name in contents("out") if name.startswith(("pe", "comparison"))]
    assert p2.load("out/sdt.nc").trials.reading.sources == ["b.csv"]


def test_a_run_stopped_between_two_models_leaves_nothing_old_that_looks_current(before, monkeypatch):
    def one_then_stop(designs, settings):
        yield p2.fitting.fit_design(designs[0], settings)
        raise KeyboardInterrupt

    monkeypatch.setattr("pystan2dsd.cli.results.fit_each", one_then_stop)
    assert fit("a.csv", "sdt", "pe") == 130
    assert sorted(contents("out")) == ["command.txt", "sdt.nc"]
    assert contents("out/earlier/1") == before


def test_a_folder_in_use_is_refused(before, capsys):
    with claimed(Path("out")), claimed(Path("study")):
        assert fit("b.csv", "sdt") == 2
        assert main(["compare", "out/sdt.nc", "out/pe.nc", "--out", "out"]) == 2
        assert main([*PLAN, "--out", "study"]) == 2
    assert capsys.readouterr().err.count("Another run") == 3
    assert contents("out") == before


def test_no_command_overwrites_another_s_report(before):
    assert main([*PLAN, "--out", "study"]) == 0
    assert main(["compare", "out/sdt.nc", "--out", "compared"]) == 0
    kept = {folder: contents(folder) for folder in ("out", "study", "compared")}
    assert main(["compare", "out/sdt.nc", "--out", "out"]) == 2
    assert main(["compare", "out/sdt.nc", "--out", "study"]) == 2
    assert fit("a.csv", "sdt", out="study") == 2
    assert [main([*PLAN, "--out", folder]) for folder in ("out", "compared")] == [2, 2]
    assert {folder: contents(folder) for folder in kept} == kept


def test_a_folder_s_fits_can_be_compared_in_place(before):
    assert main(["compare", "out/sdt.nc", "out/pe.nc", "--out", "out"]) == 0
    assert contents("out/earlier/1")["report.html"] == before["report.html"]
    assert contents("out").keys() == before.keys()


def test_a_study_leaves_no_table_of_an_earlier_one():
    assert main(["recover", "out/sdt.nc", "--datasets", "1", *ROUGH, "--out", "study"]) == 0
    recovered = contents("study")
    assert main([*PLAN, "--out", "study"]) == 0
    assert "recovery_matrix.csv" in recovered.keys() - contents("study").keys()
    assert contents("study/earlier/1") == recovered


def test_no_data_file_is_overwritten_unasked():
    data, simulate = contents("."), ["simulate", *STUDY, "--seed", "1"]
    assert main([*simulate, "--out", "a.csv"]) == 2
    assert main([*simulate, "--out", "new.csv", "--truth", "a.csv"]) == 2
    assert main(["check", "a.csv", "--tidy", "b.csv"]) == 2
    assert contents(".") == data
    assert main([*simulate, "--out", "a.csv", "--overwrite"]) == 0
    assert main([*simulate, "--out", "a.csv"]) == 0
    assert len(pd.read_csv("a.csv")) == 120


def test_a_tilde_means_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    p2.load("out/sdt.nc").save("~/saved.nc")
    assert p2.load("~/saved.nc").name == "sdt"
    assert main(["compare", "~/saved.nc", "--out", "~/compared"]) == 0
    assert (tmp_path / "compared" / "report.html").exists()
    assert not Path("~").exists()


def test_a_console_without_unicode_costs_no_fit(monkeypatch):
    study("sdt", 3, 50).replace("p000", "张三").to_csv("c.csv", index=False)
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert fit("c.csv", "sdt", "pe", out="new") == 0
    assert rb"\u5f20\u4e09" in console.buffer.getvalue()
    assert Path("new/report.html").exists()


def test_a_closed_pipe_costs_no_fit():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "pystan2dsd", "fit", "a.csv", "--model", "sdt", *ROUGH, "--out", "new"]
    assert subprocess.run(command, stdout=writer).returncode == 0
    os.close(writer)
    assert Path("new/report.html").exists()


def test_a_plot_displays_in_a_notebook():
    for figure in (p2.plots.participants(p2.load("out/sdt.nc")), p2.plots.sample_paths(n_paths=2)):
        assert "image/png" in DisplayFormatter().format(figure)[0]
