"""From a file with late trials to estimates, checks, comparisons and plans."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import QUICK, ROUGH, UNTIL_CONVERGED, assert_recovers, recorded, study

import pystan2dsd as p2
from pystan2dsd.checks import checks_of
from pystan2dsd.cli import main

EXPORTS = Path(__file__).parents[1] / "data" / "exports"


@pytest.fixture(scope="module")
def table():
    return study("ddm", 6, 300, k=1.1)


@pytest.fixture(scope="module")
def fit(table):
    return p2.fit(recorded(table, "late"), "ddm", **ROUGH)


@pytest.mark.parametrize("how", ["late", "filtered", "withheld"])
def test_the_trials_that_are_left_give_the_truth(table, how):
    assert_recovers(
        p2.fit(recorded(table, how), "ddm", **ROUGH), {"theta_group": 0.9, "k_group": 1.1}, 2.5, False
    )


def test_ignoring_the_deadline_would_not(table):
    assert p2.fit(recorded(table, "blank"), "ddm", **ROUGH).summary().loc["theta_group", "upper"] < 0.8


def test_nuts_converges_with_a_deadline():
    fit = p2.fit(
        recorded(study("ddm", 1, 800, k=1.1), "late"), "ddm", sensitivity="linear", **UNTIL_CONVERGED
    )
    assert_recovers(fit, {"theta_group": 0.9, "k_group": 1.1, "t0_group": 0.3})


def test_the_overcomplete_model_scores_late_trials_too(table):
    fit = p2.fit(recorded(table.head(300), "late"), "overcomplete", sensitivity="linear", **QUICK)
    assert fit.summary().loc["theta_group", "mean"] == pytest.approx(0.9, abs=0.1)
    assert fit.perturbations(20)["mean"].isna().sum() >= fit.trials.table["response"].isna().sum() > 50


def test_replicates_miss_the_deadline_as_often(fit, tmp_path):
    predicted, observed = fit.predict(20), fit.trials.table["response"].isna().mean()
    assert np.mean(predicted["response"] == 0) == pytest.approx(observed, abs=0.02)
    assert not (predicted["rt"] > fit.trials.table["deadline"].to_numpy(np.float32)).any()
    assert not any(check.misfit.any() for check in checks_of(fit).group.values())
    p2.report(fit, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"{observed:.1%}" in page[page.index("Unanswered trials") :]
    assert "The deadline was" in page


@pytest.mark.parametrize("how", ["late", "filtered", "withheld"])
def test_a_saved_fit_keeps_its_deadlines(how, tmp_path):
    fit = p2.fit(recorded(study("dynamic-2dsd", 2, 150), how), "dynamic-2dsd", **ROUGH)
    fit.save(tmp_path / "fit.nc")
    scores = p2.compare({"fresh": fit, "saved": p2.load(tmp_path / "fit.nc")}).table
    assert np.isfinite(scores["elpd"]).all()
    assert scores["elpd_diff"].tolist() == [0, 0]
    p2.report(fit, tmp_path / "report.html")


def test_fits_with_other_deadlines_are_not_compared(table, fit):
    with pytest.raises(p2.InputError, match="deadlines differ"):
        p2.compare([fit, p2.fit(recorded(table, "blank"), "ddm", **ROUGH)])


def test_recovery_and_planning_apply_the_deadline(fit):
    values = {"k": 1.0, "theta": 1.0, "t0": 0.3, "omission": 0.02}
    planned = p2.Study("ddm", values, {"theta": 0.1}, deadline=1.2)
    table = planned.simulate(6, 200, seed=1).table
    assert table["rt"].max() <= 1.2 < 1 + table["response"].isna().mean()
    quick = {"datasets": 1, "method": "approximate", "seed": 1, "cores": 1, "progress": False}
    for result in (p2.plan(planned, people=24, trials=200, **quick), p2.recover(fit, **quick)):
        theta = result.population.set_index("variable").loc["theta_group"]
        assert abs(theta["bias"]) < 0.08


@pytest.mark.parametrize("arguments", [["deadline.csv"], ["go_nogo.csv", "--withheld", "nogo"]])
def test_the_command_line_fits_them(arguments, tmp_path):
    file, *options = arguments
    command = [
        "fit",
        str(EXPORTS / file),
        *options,
        "--model",
        "ddm",
        "--seed",
        "1",
        "--cores",
        "1",
        "--quiet",
    ]
    assert main([*command, "--out", str(tmp_path)]) == 0
    assert len(p2.load(tmp_path / "ddm.nc").trials) == len(pd.read_csv(EXPORTS / file))
