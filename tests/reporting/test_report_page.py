"""The report, for every kind of design."""

import re

import numpy as np
import pandas as pd
import pytest

import pystan2dsd as p2
from pystan2dsd.fitting.posterior import posterior
from pystan2dsd.reporting import page, report
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.settings import Settings


def as_if_sampled(design, divergences=0):
    """A fit made of independent draws from the prior, which stand in for well-mixed chains."""
    rng, shape, n_varying = np.random.default_rng(1), (2, 1000), len(design.varying)
    spread = np.abs(rng.normal(0, design.spread_prior, (*shape, n_varying)))
    correlation = np.eye(n_varying) + np.triu(rng.uniform(-0.1, 0.1, (*shape, n_varying, n_varying)), 1)
    stats = {
        "energy": rng.normal(size=shape),
        "diverging": np.zeros(shape, bool),
        "tree_depth": np.ones(shape),
    }
    stats["diverging"][0, :divergences] = True
    draws = Draws(
        rng.normal(design.prior_mean, design.prior_sd, (*shape, len(design.terms))),
        spread,
        rng.normal(0, spread[:, :, None], (*shape, len(design.participants), n_varying)),
        correlation if design.spec.correlated else None,
        stats,
    )
    return p2.Fit(design, draws, posterior(design, draws), Settings(seed=7, chains=2, draws=1000))


def test_two_models_are_compared_and_the_best_comes_first(rivals, written):
    source, text = written(list(rivals.values()))
    assert list(text) == [
        "Answer",
        "Data",
        "Comparison",
        "Parameters",
        "Measures",
        "Predictive checks",
        "Methods",
    ]
    assert "No model is named as the winner" in text["Answer"]
    assert text["Parameters"].startswith("wev")
    assert "NUTS was not run" in text["Answer"]
    assert "Assigned to wev (approximate): 4 participants" in text["Comparison"]
    k = rivals["wev"].summary().loc["k_group"]
    assert f"{k['mean']:.3f} {k.lower:.3f} to {k.upper:.3f}" in text["Parameters"]
    assert "wev (approximate) no clear misfit" in text["Predictive checks"]
    assert re.search(r"the mean rating of correct trials at strength \d is too", text["Predictive checks"])
    assert "approximation" in text["Methods"] and "No-U-Turn" not in text["Methods"]
    assert all("approximate" in body for name, body in text.items() if name != "Data")
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', source))


def test_times_bring_their_plots_and_a_count_of_contaminants(timed, written):
    _, text = written(timed)
    checks = text["Predictive checks"]
    assert "5 of 360 trials (1.4%) look like contaminants, 3 fast and 2 slow" in checks
    assert "with most are b (4.2%)" in checks
    assert all(
        title in checks for title in ("Time distributions", "Time quantiles", "Confidence against time")
    )
    assert "perturbation" not in checks
    assert "Comparison" not in text


def test_users_text_stays_text(study, quick_fit, written):
    people, label = ["<b>1</b>", r"$\oops^$", "007", "参加者", "{{ x }}", "a&b"], r"<i>$\no_$</i>{0}"
    table = study("2dsd", people, n=60)
    table["side"] = np.where(table.pop("response") > 0, "right " + label, "left")
    table["group"] = np.where(table["participant"].isin(people[:3]), label, "control")
    table["block"] = np.tile([0, 0, 0, 1, 1], len(table) // 5)
    fit = quick_fit(
        p2.read_trials(table, response="side"),
        "2dsd",
        formulas=["tau ~ group", "k ~ block + (1 | participant)"],
    )
    source, text = written({"<u>$\\a$</u>": fit})
    assert not re.search("<[biu]>", source)
    assert label in text["Data"] and label in text["Parameters"] and "<b>1</b>" in text["Data"]
    change = fit.effects().set_index("parameter").loc["tau", "mean"]
    assert page.with_minus(f"{change:+.2f} (") in text["Answer"]
    assert (
        "As adjustments, the predictors could also change starting point (z), criteria for" in text["Answer"]
    )
    assert "No formula asked for these" in text["Effects"]
    assert "The effect of block on k is taken to be the same for everyone" in text["Answer"]
    assert re.search(r"Reliability is low for [^:]*\(tau\) at 0\.[0-4]", text["Answer"])


def test_one_participant_with_two_ratings_and_accuracy_only(study, quick_fit, written):
    table = study("sdt", "a", g=[0.8])
    table = table.assign(correct=1 * (table["stimulus"] * table["response"] > 0))[
        ["participant", "correct", "rating"]
    ]
    _, text = written([quick_fit(table, "sdt"), quick_fit(table, "2dsd", fixed={"tau": 0.5})])
    assert "so c is fixed at 0" in text["Data"]
    assert "most participants" not in text["Comparison"] and "Reliability" not in text["Parameters"]
    assert "Folded X" not in text["Predictive checks"]
    assert "For 2dsd, we fixed z at 0, tau at 0.5, slip at 0 and contaminant at 0.0025." in text["Methods"]
    assert "pooled" not in text["Methods"] and "random-effects" not in text["Methods"]


def test_fits_that_cannot_be_compared_and_have_no_stimulus(study, quick_fit, written):
    table = study("dynamic-2dsd", "ab", n=60).drop(columns="stimulus")
    _, text = written([quick_fit(table, "ddm"), quick_fit(table[1:], "sdt")])
    assert "There is no comparison" in text["Answer"] and "different rows" in text["Answer"]
    assert "Comparison" not in text and "Measures" not in text
    assert "Meta-I" not in text["Predictive checks"] and "Time quantiles" in text["Predictive checks"]


def test_twelve_ratings_with_gaps_and_every_option(study, quick_fit, written):
    table = study("sdt", "ab", n=240, g=np.linspace(0.15, 2.2, 11))
    table.loc[::7, "rating"] = np.nan
    _, text = written(quick_fit(table, "sdt", sensitivity="per-level", criteria="per-response", pooled=["c"]))
    assert (
        "(g), number 11 after '1'" in text["Parameters"]
        and "sensitivity (k) at strength 3" in text["Parameters"]
    )
    assert "no rating: 69 trials" in text["Data"]
    assert "separate rating criteria" in text["Methods"] and "other than c were partially" in text["Methods"]


def test_prior_only_fits_get_predictions_and_verdicts_but_no_comparison(study, written):
    table = study("sdt", n=30)
    good = as_if_sampled(p2.build(table, "sdt", prior_only=True, correlated=True))
    bad = as_if_sampled(p2.build(table, "2dsd", prior_only=True), divergences=3)
    source, text = written([good, bad])
    assert list(text) == ["Answer", "Data", "Parameters", "Predictive checks", "Methods"]
    assert 'good">sdt. Converged' in source and 'bad">2dsd. Not converged' in source
    assert (
        "sensitivity (k) with bias of the choice (c)" in text["Parameters"]
        and "Reliability" not in text["Parameters"]
    )
    assert "misfits" not in text["Predictive checks"]
    for said in (
        "prior alone",
        "2 chains of 1,000",
        "3 divergent",
        "convergence for 2dsd",
        "prior predictive",
    ):
        assert said in text["Methods"]


def test_a_refused_report_leaves_the_earlier_one(rivals, tmp_path):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    other = p2.Comparison(pd.DataFrame({"model": ["pe", "gn"]}), pd.DataFrame(), "choices and ratings", [])
    for arguments, message in [
        (([], path), "Expected a fit"),
        ((rivals, path, other), "comparison has pe, gn"),
        ((rivals, tmp_path), "folder"),
    ]:
        with pytest.raises(p2.InputError, match=message):
            report(*arguments)
    assert path.read_text() == "earlier"


def test_numbers_keep_three_digits():
    shown = [page.number(x) for x in (0.061, -1.0, 99.96, 12345.6, 0, np.nan)]
    assert shown == ["0.0610", "−1.00", "100", "12,346", "0", "–"]
