"""Wrong keys, random trials, and people who answer at random throughout."""

import numpy as np
import pandas as pd
import pytest
from support import (
    ROUGH,
    STATIC,
    TEXTBOOK,
    VALUES,
    assert_counts_match,
    by_person,
    layout,
    outcomes,
    repeated,
    study,
)

import pystan2dsd as p2

EASY = (0.2, 0.7, 1.5, 2.8)


@pytest.mark.parametrize("model", STATIC)
def test_slips_keep_the_rating_that_was_meant(model):
    g = np.array(VALUES[model]["g"])
    values = VALUES[model] | {"criteria": "per-response", "g": [g, 1.3 * g]}
    table, lapses = outcomes(0.8), {"slip": 0.1, "contaminant": 0.05}
    meant = np.exp(p2.log_likelihood(table, model, **values)).reshape(2, 4)
    expected = (0.95 * (0.9 * meant + 0.1 * meant[::-1]) + 0.05 / 8).ravel()
    np.testing.assert_allclose(np.exp(p2.log_likelihood(table, model, **values, **lapses)), expected)
    made = p2.simulate(repeated(0.8, 40_000), model, seed=1, **values, **lapses)
    assert_counts_match(made.groupby(["response", "rating"]).size(), expected)


def test_wrong_keys_do_not_lower_sensitivity():
    table = study("sdt", 12, 400, strengths=EASY, k=0.9, slip=0.03)
    fit, textbook = (p2.fit(table, "sdt", **ROUGH, fixed=fixed) for fixed in ({}, TEXTBOOK))
    assert fit.summary().loc["k_group", "mean"] == pytest.approx(0.9, rel=0.04)
    assert fit.summary().loc["slip_group", "mean"] == pytest.approx(0.03, abs=0.01)
    assert textbook.summary().loc["k_group", "mean"] < 0.85


@pytest.mark.parametrize("strengths", [(0.7,), (2.8,), (0.4, 0.7, 1.0)])
def test_without_easy_and_hard_trials_the_lapses_are_held_and_the_fit_says_so(strengths):
    table = study("sdt", 6, 200, strengths=strengths)
    design = p2.build(table, "2dsd")
    assert max(design.hierarchy.fixed[name] for name in ("slip", "contaminant")) <= 0.005
    assert "No trials are easy enough" in str(design)
    assert "slip" in p2.build(table, "2dsd", free=["slip"]).hierarchy.parameters


def test_adjustments_reach_neither_and_a_formula_does():
    table = study("sdt", 6, 200, strengths=EASY)
    hierarchy = p2.build(table, "sdt", formulas=["k ~ group"]).hierarchy
    assert {"slip", "contaminant"} <= hierarchy.parameters.keys() - set(hierarchy.adjusted_parameters)
    assert "slip[group[T.patient]]" in [
        term.name for term in p2.build(table, "sdt", formulas=["slip ~ group"]).terms
    ]


def with_careless(table, people):
    guessing, rng = table["participant"].isin(people), np.random.default_rng(9)
    return table.assign(response=table["response"].mask(guessing, rng.choice([-1, 1], len(table))))


@pytest.mark.parametrize("model", ["2dsd", "ddm"])
def test_careless_people_move_no_estimate(model):
    people = ["p003", "p011"]
    table = with_careless(study(model, 14, 120), people)
    fit, without = (p2.fit(own, model, **ROUGH) for own in (table, table[~table["participant"].isin(people)]))
    pd.testing.assert_frame_equal(fit.summary(), without.summary())
    assert "at random, and are left out so that they move no estimate: p003, p011" in str(fit)
    assert len(p2.build(table, model, careless="keep").participants) == 14


def test_the_report_and_the_saved_fit_name_them(tmp_path):
    p2.fit(with_careless(study("sdt", 10, 120), ["p004"]), "sdt", **ROUGH).save(tmp_path / "sdt.nc")
    p2.report(p2.load(tmp_path / "sdt.nc"), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "move no estimate: p004" in page[: page.index("Column in the file")]
    assert "of 1 participant whose choices" in page


@pytest.mark.parametrize("seed", range(3))
def test_a_hard_task_a_weak_group_and_reversed_keys_are_not_carelessness(seed):
    table = layout(40, 80, seed)
    k = by_person(table, 1, 0.2, seed)
    hard = p2.simulate(table, "sdt", seed=seed, **VALUES["sdt"] | {"k": 0.12 * k})
    assert p2.build(hard, "sdt").spec.careless == []
    weak = p2.simulate(
        table, "sdt", seed=seed, **VALUES["sdt"] | {"k": k * np.where(table["group"] == "patient", 0.25, 1)}
    )
    weak.loc[weak["participant"] == "p000", "response"] *= -1
    named = p2.build(weak, "sdt", formulas=["k ~ group"]).spec.careless
    # One of twenty weak people may do no better than chance.
    assert len(named) <= 1
    assert "p000" not in named
