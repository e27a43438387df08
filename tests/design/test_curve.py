"""Sensitivity that bends with strength, differs by difficulty, or runs against the stimulus."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROUGH, TEXTBOOK, VALUES, by_person, layout, study

import pystan2dsd as p2
from pystan2dsd.checks import checks_of

LEVELS = (4, 8, 16, 32)


def observed(table, drift, model="sdt"):
    """Linear observers of a stimulus that is the drift itself, so that the package's curve plays no part."""
    side = np.sign(table["stimulus"])
    simulated = p2.simulate(table.assign(stimulus=side * drift), model, seed=1, **VALUES[model] | {"k": 1})
    return simulated.assign(stimulus=table["stimulus"])


def bends(table, **options):
    return [name for name in p2.build(table, "sdt", **options).hierarchy.parameters if "bend" in name]


@given(model=st.sampled_from(list(VALUES)), bend=st.floats(-0.9, 1), unit=st.floats(0.01, 100))
def test_a_bend_is_a_power_of_strength_in_any_unit(model, bend, unit):
    table = study(model, 1, 12, strengths=(0, 0.5, 1, 2))
    s, values = table["stimulus"], VALUES[model]
    typical = np.sqrt(np.mean(s**2))
    powered = table.assign(stimulus=np.sign(s) * typical * (s.abs() / typical) ** (1 + bend))
    bent = p2.log_likelihood(
        table.assign(stimulus=s * unit), model, **values | {"k": values["k"] / unit}, bend=bend
    )
    np.testing.assert_allclose(bent, p2.log_likelihood(powered, model, **values), rtol=1e-6)


@pytest.mark.parametrize(
    "curve", [lambda s: 0.15 * s**0.6, lambda s: 0.02 * s**1.3, lambda s: 1.6 * s**1.5 / (s**1.5 + 12**1.5)]
)
def test_the_fitted_curve_follows_powers_and_saturation(curve):
    table = layout(10, 4000, strengths=LEVELS)
    fit = p2.fit(observed(table, curve(table["stimulus"].abs())), "sdt", fixed=TEXTBOOK, **ROUGH)
    design, s = fit.design, np.abs(fit.design.rows.s)
    linear = design.linear(fit.draws.coefficient.mean(axis=(0, 1)), fit.draws.deviation.mean(axis=(0, 1)))
    drift = pd.Series(design.row_values(linear, design.rows, design.pattern)["k"] * s).groupby(s).mean()
    np.testing.assert_allclose(drift, curve(np.array(LEVELS)), atol=0.05)
    typical = np.sqrt(np.mean(np.square(LEVELS)))
    assert fit.posterior["k"].dims == ("chain", "draw", "participant")
    assert fit.summary().loc["k_group", "mean"] == pytest.approx(curve(typical) / typical, rel=0.04)


def test_replicates_and_measures_follow_the_curve():
    table = layout(6, 1500, strengths=(1, 16))
    trials = observed(table, 0.5 * table["stimulus"].abs() ** 0.3, "2dsd")
    fit, weak = p2.fit(trials, "2dsd", **ROUGH), table["stimulus"].abs().to_numpy() == 1
    correct = (fit.predict(20)["response"] == np.sign(table["stimulus"].to_numpy()))[:, weak]
    assert correct.mean() == pytest.approx(1 / (1 + np.exp(-1)), abs=0.02)
    measures = p2.measure(fit, by="strength").query("level == 1").groupby("measure")["mean"].mean()
    assert measures["G"] == pytest.approx(1 / (0.5 * np.sqrt(0.5)), rel=0.15)


def test_only_what_the_strengths_can_show_is_estimated():
    assert bends(study("sdt", strengths=[1])) == []
    assert bends(study("sdt", strengths=[0, 1])) == []
    assert bends(study("sdt", strengths=[1, 2])) == ["bend"]
    assert bends(table := study("sdt", strengths=[1, 2, 4])) == ["bend", "bend_saturation"]
    for options in ({"sensitivity": "linear"}, {"fixed": {"k": 1}}, {"formulas": ["k ~ log(strength)"]}):
        assert bends(table, **options) == []
    assert bends(table, fixed={"bend_saturation": 0}) == ["bend"]


@pytest.mark.parametrize("levels", [[1.0], [0.8, 1.0, 1.25]])
def test_calibrated_strengths_do_not_flatten_the_curve(levels):
    table = layout(60, 600, strengths=levels)
    k = by_person(table, 1, 0.2, seed=3) * np.exp(-0.02 * (table["anxiety"] - 40))
    calibrated = table.assign(stimulus=table["stimulus"] / k)
    fit = p2.fit(
        observed(calibrated, 0.7 * table["stimulus"].abs()), "sdt", formulas=["k ~ anxiety"], **ROUGH
    )
    truth = np.polyfit(table["anxiety"], np.log(k), 1)[0]
    assert fit.summary().loc["k_coef[anxiety]", "mean"] == pytest.approx(truth, rel=0.2)


def test_groups_that_saw_other_strengths_are_compared_at_equal_strength():
    table = layout(20, 2000, strengths=LEVELS)
    table["stimulus"] *= np.where(table["group"] == "patient", 2, 1)
    trials = observed(table, 0.12 * table["stimulus"].abs() ** 0.6)
    curved, linear = (
        p2.fit(trials, "sdt", formulas=["k ~ group"], sensitivity=each, **ROUGH).summary()["mean"]
        for each in ("curve", "linear")
    )
    assert curved["k_coef[group[T.patient]]"] == pytest.approx(0, abs=0.05)
    assert linear["k_coef[group[T.patient]]"] == pytest.approx(-0.4 * np.log(2), abs=0.06)


@pytest.mark.parametrize("labels", [["easy", "hard", "medium"], [1, 3, 2]])
def test_each_difficulty_has_its_own_sensitivity(labels, tmp_path):
    table = layout(6, 900, strengths=[1])
    level = np.arange(len(table)) % 3
    trials = observed(table, np.array([1.2, 0.3, 0.7])[level]).assign(level=np.array(labels)[level])
    p2.fit(p2.read_trials(trials, difficulty="level"), "sdt", **ROUGH).save(tmp_path / "fit.nc")
    fit = p2.load(tmp_path / "fit.nc")
    found = fit.summary().loc[[f"k_group[{label}]" for label in labels], "mean"]
    np.testing.assert_allclose(found, [1.2, 0.3, 0.7], atol=0.1)
    assert np.all(np.diff(checks_of(fit).group["folded_x"].observed[0]) > 0)


@pytest.mark.parametrize("formulas", [["k ~ condition"], ["c ~ condition"], []])
def test_a_condition_that_reverses_the_choice_is_refused_by_name(formulas):
    table = layout(6, 200, strengths=[1])
    trials = observed(table, np.where(table["condition"] == "rushed", -0.6, 0.7))
    with pytest.raises(p2.InputError, match=r"'condition' is rushed.*--link k=identity"):
        p2.fit(trials, "sdt", formulas=formulas, **ROUGH)
    effect = (
        p2.fit(trials, "sdt", formulas=["k ~ condition"], links={"k": "identity"}, **ROUGH).effects().iloc[0]
    )
    assert (effect["from"], effect["to"]) == pytest.approx((0.7, -0.6), abs=0.12)


def test_neither_one_persons_reversed_keys_nor_a_copy_of_accuracy_is_a_reversed_condition():
    table = layout(5, 400, strengths=[1])
    trials = observed(table, np.where(table["participant"] == "p000", -0.6, 0.25))
    trials["feedback"] = np.where(trials["response"] == trials["stimulus"], "good", "bad")
    fit = p2.fit(trials, "sdt", formulas=["k ~ anxiety"], **ROUGH)
    assert fit.posterior["k"].mean(["chain", "draw"]).idxmin() == "p000"


def test_a_staircase_does_not_steepen_the_curve_in_any_order():
    rule = p2.Staircase(start=12, step=4, lowest=2)
    table = (
        p2.Study("sdt", {"k": 0.06, "g": [0.4, 0.9, 1.4]}, {"k": 0.2}, strengths=rule)
        .simulate(400, 60, 1)
        .table
    )
    for rows in (table, table.sample(frac=1, random_state=0)):
        assert p2.fit(rows, "sdt", **ROUGH).summary().loc["bend_group", "mean"] == pytest.approx(0, abs=0.07)
