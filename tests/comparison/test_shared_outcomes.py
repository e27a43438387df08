"""Fits that explain different outcomes, compared on those that they share."""

import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from scipy.stats import norm
from support import QUICK, ROUGH, VALUES, assert_counts_match, outcomes, recorded, repeated, study, two_tasks

import pystan2dsd as p2
from pystan2dsd.cli import main
from pystan2dsd.comparison.evidence import evidence
from pystan2dsd.comparison.loo import loo
from pystan2dsd.comparison.shared import Shared
from pystan2dsd.data import Reading, Trials

DYNAMIC = VALUES["dynamic-2dsd"]
DECISION = {name: DYNAMIC[name] for name in VALUES["ddm"] if name != "k"}
BRIEF = QUICK | {"chains": 1, "draws": 150}


def marginal(design, beside):
    return Shared([design, p2.build(design.all_trials, beside, careless="keep")]).marginal(design)


def without_times(model, values, deadline=None, earliest=0.0):
    """The probability of each response and rating at a stimulus of 0.7."""
    table = outcomes(0.7).assign(
        participant="1", rt=0.9, confidence_rt=0.5, **{"deadline": deadline} if deadline else {}
    )
    trials = Trials(table, table[[]], Reading(n_ratings=4, truncated=bool(earliest), earliest=earliest))
    options = {name: values[name] for name in values.keys() & {"bound", "timing"}}
    fixed = {name: values[name] for name in values.keys() - options.keys() - {"k"}}
    design = marginal(p2.build(trials, model, fixed=fixed, careless="keep", **options), "sdt")
    linear = design.linear(np.log([values["k"]]), np.zeros((1, 0)))
    return np.exp(design.log_likelihood(linear))[design.row_of_trial]


def test_without_its_times_dynamic_2dsd_is_the_static_model():
    static = {name: DYNAMIC[name] for name in ("k", "z", "tau", "g", "contaminant")}
    exact = np.exp(p2.log_likelihood(outcomes(0.7), "2dsd", **static))
    np.testing.assert_allclose(without_times("dynamic-2dsd", DYNAMIC | {"theta": 1}), exact, rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "changes", "limits"),
    [
        ("dynwev", {"timing": "simultaneous", "sv": 0.8}, {"deadline": 1.4}),
        ("dynamic-2dsd", {"bound": "linear", "omega": 0.8, "st0": 0.3}, {}),
        ("pcrm", {"contaminant": 0.2}, {"deadline": 1.0, "earliest": 0.5}),
        ("irm", {"w_time": 0.8, "w_ratio": 0.15}, {}),
        ("stopping-2dsd", {}, {}),
    ],
)
def test_the_sum_over_times_matches_the_simulated_trials_that_were_in_time(model, changes, limits):
    values = VALUES[model] | changes
    made = p2.simulate(repeated(0.7, 200_000), model, seed=1, **values)
    made = made[made["rt"].between(limits.get("earliest", 0), limits.get("deadline", np.inf))]
    probability = without_times(model, values, **limits)
    assert probability.sum() == pytest.approx(1, abs=2e-4)
    assert_counts_match(
        np.bincount((made["response"] > 0) * 4 + made["rating"] - 1, minlength=8), probability
    )


def on_grid(table, model, log_k, values):
    return np.array([p2.log_likelihood(table, model, k=np.exp(each), **values) for each in log_k])


def test_the_shared_outcomes_are_predicted_from_all_outcomes_of_the_other_trials():
    table, log_k = study("dynamic-2dsd", 1, 40, strengths=[1.0]), np.linspace(-4, 3, 300)
    known = {name: value for name, value in DYNAMIC.items() if name != "k"}
    whole, shared = on_grid(table, "dynamic-2dsd", log_k, known), on_grid(table, "ddm", log_k, DECISION)
    others = (whole.sum(axis=1) + norm.logpdf(log_k))[:, None] - whole
    exact = logsumexp(others + shared, axis=0) - logsumexp(others, axis=0)
    fit = p2.fit(table, "dynamic-2dsd", fixed=known, **QUICK | {"draws": 2000})
    np.testing.assert_allclose(loo(fit, 4000, marginal(fit.design, "ddm")).elpd, exact, atol=0.04)


def test_the_evidence_for_the_shared_outcomes_matches_quadrature():
    table = study("dynamic-2dsd", 4, 150, tau=2.0)
    fit = p2.fit(table, "dynamic-2dsd", fixed=DECISION, sensitivity="linear", **ROUGH)
    found = evidence(fit, scored=marginal(fit.design, "ddm"))
    estimate, error = found.under(found.fitted)
    mean, sd = fit.draws.coefficient[..., 0].mean(), np.sqrt(found.fitted.covariance[0, 0])
    log_k, step = np.linspace(mean - 6 * sd, mean + 6 * sd, 200, retstep=True)
    exact = [
        logsumexp(on_grid(own, "ddm", log_k, DECISION).sum(axis=1) + norm.logpdf(log_k, mean, sd))
        + np.log(step)
        for _, own in table.groupby("participant")
    ]
    assert error.max() < 0.05
    np.testing.assert_allclose(estimate, exact, atol=4 * error.max())


@pytest.fixture(scope="module")
def table():
    return study("stopping-2dsd", 3, 80)


@pytest.fixture(scope="module")
def fits(table):
    return {model: p2.fit(table, model, **BRIEF) for model in ("stopping-2dsd", "dynamic-2dsd", "ddm")}


def test_a_comparison_says_what_it_scored_and_goes_on_with_those_that_share_more(fits):
    comparison = p2.compare(fits)
    (further,) = comparison.further
    assert (comparison.outcomes, further.outcomes) == ("choices and times", "choices, ratings and times")
    assert (
        "and not the ratings and ratings' times of stopping-2dsd and the ratings of dynamic-2dsd"
        in comparison.conclusion
    )
    assert set(further.table["model"]) == {"stopping-2dsd", "dynamic-2dsd"}
    # The three have the same first stage, and a rating costs about a nat.
    assert np.ptp(comparison.table["elpd"]) < 8
    assert 0.8 < (comparison.table["elpd"].mean() - further.table["elpd"].mean()) / 240 < np.log(4) + 0.1
    assert "stopping-2dsd" in comparison.leaders
    assert ("dynamic-2dsd" in comparison.leaders) == (further.table["model"][0] == "dynamic-2dsd")


def test_the_command_writes_every_comparison_and_reports_the_fullest_model(fits, tmp_path):
    for name, fit in fits.items():
        fit.save(tmp_path / f"{name}.nc")
    main(["compare", *map(str, tmp_path.glob("*.nc")), "--out", str(tmp_path / "out")])
    assert pd.read_csv(tmp_path / "out" / "comparison.csv")["outcomes"].value_counts().to_dict() == {
        "choices and times": 3,
        "choices, ratings and times": 2,
    }
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("Under stopping-2dsd", "with the others integrated out"))


def test_only_the_trials_that_every_model_can_score_count(table, monkeypatch):
    late = recorded(
        table.assign(stimulus=np.sign(table["stimulus"]), condition="calm"), "late"
    ).for_times.table
    late.loc[late["rt"].first_valid_index(), "rt"] = np.nan
    trials = p2.read_trials(late, deadline="deadline")
    static, timed = (p2.fit(trials, model, **ROUGH) for model in ("2dsd", "dynamic-2dsd"))
    comparison, both = p2.compare([static, timed]), late["rt"].notna()
    assert comparison.warnings[0] == f"The scores are of the {both.sum()} trials that every model can score."
    assert "and not the times of dynamic-2dsd" in comparison.conclusion
    elpd = comparison.table.set_index("model")["elpd"]
    assert elpd["2dsd"] == pytest.approx(loo(static).elpd[both[static.trials.table.index]].sum())
    assert elpd["dynamic-2dsd"] == pytest.approx(elpd["2dsd"], abs=8)

    module = sys.modules[loo.__module__]
    monkeypatch.setattr(module, "smoothed_log_weights", lambda each: (0 * each, np.full(len(each), 9)))
    assert p2.compare([static, timed]).table["high_pareto_k"].tolist() == [both.sum()] * 2


def test_tasks_are_compared_on_what_they_share():
    trials = two_tasks("dynamic-2dsd")
    comparison = p2.compare(
        [p2.fit(trials, model, careless="keep", **ROUGH) for model in ("dynamic-2dsd", "ddm")]
    )
    assert np.ptp(comparison.table["elpd"]) < 8
    assert (
        np.ptp(
            comparison.participants.pivot(index="participant", columns="model", values="log_evidence"), axis=1
        ).max()
        < 3
    )


def test_a_model_that_is_told_the_ratings_times_has_an_unfair_start(table, fits):
    told = p2.fit(table, "dynamic-2dsd", tau_from="confidence-rt", **BRIEF)
    assert any(
        "was told the ratings' times" in doubt for doubt in p2.compare([fits["stopping-2dsd"], told]).doubts
    )


def test_what_cannot_be_shared_is_refused(table, fits):
    withheld = recorded(table, "withheld")
    with pytest.raises(p2.InputError, match="in go/no-go"):
        p2.compare([p2.fit(withheld, model, **ROUGH) for model in ("sdt", "ddm")])
    with pytest.raises(p2.InputError, match="the times differ"):
        p2.compare([fits["dynamic-2dsd"], p2.fit(table.assign(rt=table["rt"] + 0.01), "ddm", **ROUGH)])
    with pytest.raises(p2.InputError, match="Recover them apart"):
        p2.recover(fits)
