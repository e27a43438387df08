"""What the report says of effects and misfits, and the files beside it."""

import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROUGH, layout, study

import pystan2dsd as p2
from pystan2dsd.checks import split_checks
from pystan2dsd.cli import main
from pystan2dsd.models import MODELS
from pystan2dsd.reporting.misfits import misfits
from pystan2dsd.reporting.references import REFERENCES


@pytest.fixture(scope="module")
def fit():
    table = study("2dsd", 12, 120)
    table["confidence"] = 20 * table.pop("rating") + np.random.default_rng(0).uniform(0, 19, len(table))
    table["anxiety"] -= table["anxiety"].mean()
    return p2.fit(table, "2dsd", formulas=["tau ~ anxiety + condition"], **ROUGH)


def test_the_answer_leads_with_the_effects_in_words(fit, written):
    source, text = written(fit)
    answer = text["Answer"]
    assert answer.index("mean confidence, in slider points") < answer.index("the median participant has")
    assert "condition: rushed against calm" in answer and "above its mean of 0 " in answer
    assert not re.search(r"\[T\.|\(width\)|gap \d-|\de[-−]\d", " ".join(text.values()))
    for heading in ("Parameters by condition", "Participants against anxiety", "The checks by anxiety"):
        assert heading in source


def test_levels_that_differ_in_the_seventh_digit_stay_apart(written):
    table = study("sdt", 4, 40)
    table["date"] = np.where(table["condition"] == "calm", 20260101, 20260102)
    source, _ = written(p2.fit(table, "sdt", formulas=["k ~ date"], **ROUGH))
    assert re.search(r">20260101</th>\s*<th[^>]*>20260102</th>", source)


def test_checks_are_split_by_a_column(fit):
    table, levels = fit.trials.table, split_checks(fit, "group")
    assert list(levels) == ["group: control", "group: patient"]
    errors = table[
        (fit.trials.predictors["group"] == "patient") & (table["stimulus"] * table["response"] < 0)
    ]
    shares = errors["rating"].value_counts(normalize=True).sort_index()
    assert levels["group: patient"].group["ratings_by_accuracy"].observed[1] == pytest.approx(shares)
    for plot in (p2.plots.psychometric, p2.plots.ratings_by_accuracy, p2.plots.folded_x, p2.plots.meta_i):
        assert [axes.get_title().split("\n")[1] for axes in plot(fit, split="group").axes] == list(levels)
    assert len(p2.plots.psychometric(fit, split="anxiety").axes) == 3
    assert len(p2.plots.worst_fitted(fit, 4, split="condition").axes) == 4
    with pytest.raises(p2.InputError, match="Did you mean 'anxiety'"):
        p2.plots.psychometric(fit, split="anxeity")


def test_the_plot_against_a_covariate_has_each_person_and_the_fitted_line(fit):
    tau, confidence, _ = p2.plots.covariate(fit).axes
    people = fit.participants().query("parameter == 'tau'")["mean"]
    assert tau.lines[0].get_ydata() == pytest.approx(people.to_numpy(), rel=1e-4)
    x, effect = tau.lines[0].get_xdata(), fit.effects().iloc[0]
    on_line = np.interp([x.mean(), x.mean() + x.std()], *tau.lines[1].get_data())
    assert on_line == pytest.approx([effect["from"], effect["to"]], rel=0.01)
    observed = fit.trials.slider.groupby(fit.trials.table["participant"]).mean()
    assert confidence.lines[0].get_ydata() == pytest.approx(observed.to_numpy())
    with pytest.raises(p2.InputError, match="'condition'"):
        p2.plots.covariate(fit, "condition")


@pytest.mark.parametrize(
    ("variability", "free"), [({"sv": 1.6}, "sv"), ({"sz": 1.5}, "sz"), ({}, None)], ids=str
)
def test_a_misfit_names_what_to_try(variability, free):
    table = p2.simulate(layout(2, 3000), "ddm", seed=1, k=1.2, theta=1, t0=0.3, **variability)
    found = misfits(p2.fit(table, "ddm", **ROUGH))
    assert [each.to_try[0] for each in found if each.title == "the speed of errors"] == [
        f"--free {free}"
    ] * bool(free)


def test_no_measure_is_pooled_over_conditions_of_opposite_sign(written):
    table = layout(4, 400)
    table = p2.simulate(
        table, "sdt", seed=1, k=np.where(table["condition"] == "calm", 1, -1), g=[0.4, 0.9, 1.5]
    )
    fit = p2.fit(table, "sdt", formulas=["k ~ condition"], links={"k": "identity"}, **ROUGH)
    assert p2.measure(fit)["mean"].isna().all()
    apart = p2.measure(fit, by="condition").query("measure == 'd_prime'").groupby("level")["mean"].mean()
    assert apart["calm"] > 1.5 and apart["rushed"] < -1.5
    assert "changes its sign with condition" in written(fit)[1]["Measures"]


def test_every_model_has_a_source():
    assert all(kind.references and set(kind.references) <= REFERENCES.keys() for kind in MODELS.values())
    assert all(
        entry.get("doi", "") in Path(__file__).parents[2].joinpath("docs/models.md").read_text("utf-8")
        for entry in REFERENCES.values()
    )


def test_a_run_cites_its_sources_and_can_be_repeated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study("sdt", 3).to_csv("my trials.csv", index=False)
    where, options = (
        "condition == 'calm' or anxiety > 0",
        "--model sdt --method approximate --draws 100 --out a",
    )
    given = [
        "--formula",
        "k ~ condition",
        "--where",
        where,
        "--prior",
        "k_coef[condition[T.rushed]]=normal(0, 0.2)",
    ]
    assert main(["fit", "my trials.csv", *given, "--negligible", "accuracy=0.02", *options.split()]) == 0
    first, page = p2.load("a/sdt.nc"), Path("a/report.html").read_text("utf-8")
    assert (
        "(SDT; Green &amp; Swets, 1966)" in page and "The row filter kept the rows where condition ==" in page
    )
    cited = re.findall(r"^@\w+\{(\w+),", Path("a/report_references.bib").read_text("utf-8"), re.MULTILINE)
    assert "green1966" in cited and "pleskac2010" not in cited
    assert pd.read_csv("a/sdt_outcome_effects.csv").set_index("outcome").loc["accuracy", "negligible"] == 0.02
    assert len(pd.read_csv("a/sdt_conditions.csv").query("parameter == 'k'")) == (3 + 1) * 2

    assert runpy.run_path("a/report_repeat.py")["fits"]["sdt"].posterior.equals(first.posterior)
    assert main(shlex.split(Path("a/command.txt").read_text())[1:]) == 0
    assert p2.load("a/sdt.nc").posterior.equals(first.posterior)
    assert Path("a/earlier/1/command.txt").exists() and Path("a/earlier/1/report_references.bib").exists()
