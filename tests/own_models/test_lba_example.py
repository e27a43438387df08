"""A model from outside the package, through everything that a built-in one goes through."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from check_references import lba_densities
from support import LBA_FILE, ROUGH, UNTIL_CONVERGED, assert_recovers, layout

import pystan2dsd as p2
from pystan2dsd.cli import main
from pystan2dsd.cli.model_options import model_from

LBA = model_from(str(LBA_FILE))
TRUTH = {"k": 0.9, "v": 2.0, "A": 0.6, "B": 0.8, "t0": 0.25}
APPROXIMATE = ["--method", "approximate", "--draws", "40", "--seed", "1", "--quiet", "--cores", "1"]


@pytest.fixture(scope="module")
def table():
    table = layout(3, 80)
    return p2.simulate(table, LBA, seed=1, **TRUTH | {"B": np.where(table["condition"] == "calm", 1.2, 0.5)})


@pytest.fixture(scope="module")
def fit(table):
    return p2.fit(table, LBA, formulas=["B ~ condition"], **ROUGH)


def test_it_is_short_and_matches_the_reference_densities():
    reference = pd.read_csv(Path(__file__).parents[1] / "fixtures" / "lba_density.csv")
    np.testing.assert_allclose(lba_densities(reference), reference["density"], rtol=0, atol=1e-9)
    assert len(LBA_FILE.read_text(encoding="utf-8").splitlines()) < 150


def test_it_passes_its_check_from_the_command_line(capsys):
    assert main(["check-model", str(LBA_FILE)]) == 0
    assert "Stan agrees with NumPy" in capsys.readouterr().out


def test_nuts_recovers_its_truth():
    table = p2.simulate(layout(1, 300), LBA, seed=2, **TRUTH)
    # One person's trials hardly tell these from the others.
    fixed = {"A": TRUTH["A"], "t0": TRUTH["t0"], "bias": 0}
    fit = p2.fit(table, LBA, sensitivity="linear", fixed=fixed, chains=2, **UNTIL_CONVERGED)
    assert_recovers(fit, {f"{name}_group": TRUTH[name] for name in ("k", "v", "B")})


def test_a_saved_fit_gives_its_tables_unaided_and_the_rest_with_the_model(fit, tmp_path):
    fit.save(tmp_path / "lba.nc")
    p2.load(tmp_path / "lba.nc").save(tmp_path / "again.nc")
    alone = p2.load(tmp_path / "again.nc")
    for name in ("summary", "participants", "effects", "reliability"):
        pd.testing.assert_frame_equal(getattr(alone, name)(), getattr(fit, name)())
    assert str(alone) == str(fit)
    for needs_code in (alone.predict, alone.stan_code, lambda: p2.compare([alone, fit])):
        with pytest.raises(p2.InputError, match="holds no code"):
            needs_code()
    np.testing.assert_equal(p2.load(tmp_path / "again.nc", model=LBA).predict(2), fit.predict(2))


def test_a_saved_fit_refuses_a_model_that_is_not_the_one_it_was_fitted_with(fit, tmp_path):
    class Edited(LBA):
        def accumulator(self, response, rows, p):
            return super().accumulator(response, rows, p)._replace(slope_sd=1.1)

    fit.save(tmp_path / "lba.nc")
    for model, message in [(Edited, "has changed since"), ("ddm", "This is a fit of lba")]:
        with pytest.raises(p2.InputError, match=message):
            p2.load(tmp_path / "lba.nc", model=model)


def test_the_commands_take_its_file(table, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table.to_csv("trials.csv", index=False)
    own, fit = ["--model", str(LBA_FILE)], ["fit", "trials.csv", *APPROXIMATE, "--out", "out"]
    assert main([*fit, *own, "--model", "ddm", "--formula", "B ~ condition"]) == 0
    assert set(pd.read_csv("out/comparison.csv")["model"]) == {"lba", "ddm"}
    assert pd.read_csv("out/lba_effects.csv").query("not adjustment")["upper"].item() < 0
    assert "linear ballistic accumulator" in Path("out/report.html").read_text(encoding="utf-8")

    assert main(["compare", "out/lba.nc", "--out", "again"]) == 2
    assert "--model FILE.py" in capsys.readouterr().err
    assert (
        main(["recover", "out/lba.nc", *own, "--datasets", "2", *APPROXIMATE, "--cores", "2", "--out", "r"])
        == 0
    )
    assert set(pd.read_csv("r/fits.csv")["status"]) == {"approximate"}

    # A fit of other trials moves its results aside, as it does a built-in model's.
    assert main([*fit, "--model", "ddm", "--where", "condition == 'calm'"]) == 0
    assert [path.name for path in Path("out").glob("lba*")] == []


def test_a_script_recovers_its_own_class_on_two_cores_and_an_edit_is_noticed(table, tmp_path):
    table.to_csv(tmp_path / "trials.csv", index=False)
    study = (
        "fit = p2.fit(p2.read_trials('trials.csv'), LinearBallistic, method='approximate', draws=40, seed=1)\n"
        "print(p2.recover(fit, datasets=2, cores=2, out='out').fits['status'].tolist())\n"
    )
    code = LBA_FILE.read_text(encoding="utf-8") + study
    # The edit is to the simulator alone, so the fit is the same.
    for text, n_jobs in [(code, 2), (code.replace("rng.uniform(0, A)", "rng.uniform(0, A / 2)"), 4)]:
        (tmp_path / "script.py").write_text(text, encoding="utf-8")
        ran = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
        assert ran.stdout.strip() == "['approximate', 'approximate']", ran.stderr
        assert len(list(tmp_path.glob("out/jobs/*.json"))) == n_jobs


def test_a_study_can_be_planned_with_it():
    study = p2.Study(LBA, TRUTH, {"B": 0.4})
    result = p2.plan(study, people=6, trials=150, datasets=1, cores=1, **ROUGH)
    assert result.parameters.set_index("parameter").loc["B", "correlation"] > 0.8
