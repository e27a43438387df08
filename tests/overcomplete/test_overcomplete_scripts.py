"""The two studies' scripts, on small inputs."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pystan2dsd as p2


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    return importlib.import_module


def test_the_recovery_study_reports_and_resumes(script, monkeypatch, tmp_path):
    def run(count):
        options = f"--studies collapsing --methods trial-means --datasets {count} --cores 1 --out"
        monkeypatch.setattr(sys, "argv", ["", *options.split(), str(tmp_path)])
        script("overcomplete_recovery").main()
        return {file: file.stat().st_mtime_ns for file in (tmp_path / "jobs").iterdir()}

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda self, path, dpi: path.touch())
    assert run(2).items() < run(3).items()
    assert pd.read_csv(tmp_path / "overall.csv").loc[0, ["datasets", "failed"]].tolist() == [3, 0]
    assert len(list(tmp_path.glob("*.png"))) == 4


def test_the_recovery_scores_on_a_known_confusion(script):
    rng = np.random.default_rng(0)
    truth = pd.DataFrame(rng.normal(10, 1, (4000, 4)), columns=["sigma", "theta", "z", "t0"])
    estimate = truth + rng.normal(0, 1, truth.shape)
    estimate["sigma"] += 2 * (truth["theta"] - 10)
    tables = {"truth": truth, "estimate": estimate, "lower": estimate - 1.645, "upper": estimate + 1.645}
    recovery = script("overcomplete_recovery_report").Recovery(
        {key: table.to_dict("records") for key, table in tables.items()}
    )
    expected = np.eye(4) / 2
    expected[0, 1] = 0.8
    assert recovery.matrix().to_numpy() == pytest.approx(expected, abs=0.03)
    assert recovery.overall()["identifiability"] == pytest.approx(0.3, abs=0.02)
    assert recovery.by_parameter().loc["z", "coverage_90"] == pytest.approx(0.9, abs=0.02)


def test_a_lean_toward_the_default_shows_only_in_its_frame(script):
    study = script("value_based")
    native = p2.read_trials(script("value_based_simulate").simulate(5, 150, np.random.default_rng(1)))
    frames = {"native": native, "default": study.in_default_frame(native, "default")}
    quick = {"method": "approximate", "draws": 100, "seed": 1, "progress": False}
    results = {
        name: study.analyse(p2.fit(trials, "overcomplete", **quick)) for name, trials in frames.items()
    }
    assert (results["default"][1]["z"] > 0.1).all()
    assert (results["native"][1]["z"].abs() < 0.1).all()
    assert (results["default"][0][["choice_bias", "time_bias"]].mean() > 0.04).all()
    people = pd.concat({name: result[0] for name, result in results.items()}, names=["frame"])
    assert study.between_frames(people).loc["overcomplete", "r_theta"] > 0.9
    with pytest.raises(p2.InputError, match="--default"):
        study.in_default_frame(native, "true_z")
