"""Effects that rest on one participant, on the prior or on the scale, and evidence for no effect."""

import numpy as np
import pytest
from support import QUICK, ROUGH, by_person, layout, study

import pystan2dsd as p2

PLAIN = {"adjust": "none", "sensitivity": "linear", "careless": "keep"}


@pytest.fixture(scope="module")
def one_outlier():
    """Nobody's t0 depends on anxiety, but the most anxious person's is 12 ms."""
    table = layout(24, 120, seed=3)
    odd = table["anxiety"] == table["anxiety"].max()
    table.loc[odd, "anxiety"] += 15
    t0 = np.where(odd, 0.012, by_person(table, 0.35, 0.25, 2))
    return p2.simulate(table, "ddm", seed=1, k=1.2, theta=0.7, t0=t0), table["participant"][odd].iloc[0]


def test_an_effect_that_rests_on_one_participant_says_so_and_gives_its_value_without_them(one_outlier):
    table, person = one_outlier
    fit, rest = (
        p2.fit(p2.read_trials(own, deadline="none"), "ddm", formulas=["t0 ~ anxiety"], **PLAIN, **ROUGH)
        for own in (table, table[table["participant"] != person])
    )
    row, refitted = fit.effects().iloc[0], rest.effects().iloc[0]
    assert row["clear"] and row["rests_on"] == person
    assert not refitted["clear"] and refitted["rests_on"] == ""
    assert row["mean_without"] == pytest.approx(refitted["mean"], abs=refitted["sd"])
    said = " ".join(str(fit).split())
    assert f"rests on participant {person}" in said and "--link t0=identity" in said


def test_a_sound_effect_rests_on_nobody():
    table = layout(24, 120)
    table = p2.simulate(table, "ddm", seed=1, k=1.2, theta=0.7, t0=0.3 + 0.006 * (table["anxiety"] - 40))
    effects = p2.fit(table, "ddm", formulas=["t0 ~ anxiety"], **PLAIN, **ROUGH).asked_effects()
    assert effects["clear"].iloc[0] and not effects["rests_on"].any()


def test_a_delay_takes_an_additive_effect(tmp_path):
    table = layout(6, 160)
    t0 = np.linspace(0.15, 0.6, 6).repeat(160) + 0.08 * (table["condition"] == "rushed")
    table = p2.simulate(table, "ddm", seed=1, k=1.2, theta=0.7, t0=t0)
    table.loc[:3, "rt"] = [0.05, 0.06, 0.07, 0.08]
    fit = p2.fit(table, "ddm", formulas=["t0 ~ condition"], links={"t0": "identity"}, **PLAIN, **QUICK)
    assert fit.summary().loc["t0_coef[condition[T.rushed]]", "mean"] == pytest.approx(0.08, abs=0.015)
    fit.save(tmp_path / "fit.nc")
    people = p2.load(tmp_path / "fit.nc").participants(by="condition").query("parameter == 't0'")
    means = people.pivot(index="participant", columns="level", values="mean")
    assert (means["rushed"] - means["calm"]).tolist() == pytest.approx([0.08] * 6, abs=0.03)
    assert means["calm"].tolist() == pytest.approx(np.linspace(0.15, 0.6, 6), abs=0.03)


def test_one_coefficient_takes_a_prior_in_its_own_units_and_the_effect_leans_on_it(tmp_path):
    table, formulas = study("sdt", 30, 100), ["k ~ anxiety + group"]
    tight = {"k_coef[anxiety]": "normal(0.02, 0.002)"}
    free, held = (
        p2.fit(table, "sdt", formulas=formulas, priors=own, **ROUGH | {"draws": 1000}) for own in ({}, tight)
    )
    data, both = (fit.summary().loc["k_coef[anxiety]"] for fit in (free, held))
    precisions = np.array([data["sd"], 0.002]) ** -2
    assert both["mean"] == pytest.approx(np.average([data["mean"], 0.02], weights=precisions), abs=0.002)
    assert held.effects()["prior_sensitivity"][0] > 0.1 > 0.05 > free.effects()["prior_sensitivity"][0]
    assert "lean on the priors" in " ".join(str(held).split())
    held.save(tmp_path / "fit.nc")
    assert p2.load(tmp_path / "fit.nc").design.priors.equals(held.design.priors)
    with pytest.raises(p2.InputError, match=r"Did you mean 'k_coef\[anxiety\]'"):
        p2.build(table, "sdt", formulas=formulas, priors={"k_coef[anxeity]": "normal(0, 1)"})


def test_evidence_for_no_effect_is_the_share_of_the_posterior_in_the_range():
    fit = p2.fit(study("sdt", 10), "sdt", formulas=["c ~ condition"], **ROUGH)
    draws = fit.posterior["c_coef"].to_numpy()[..., 1]
    row = fit.effects(negligible={"c": 0.08}).iloc[0]
    assert (row["negligible"], row["p_negligible"]) == pytest.approx((0.08, np.mean(np.abs(draws) < 0.08)))
    assert fit.effects().iloc[0]["negligible"] == pytest.approx(
        float(fit.posterior["c"].std("participant").mean()) / 10, rel=0.4
    )
    assert "negligible" in fit.printed({"c": 5})


def test_an_interaction_of_equal_ratios_is_said_to_depend_on_the_scale():
    table = layout(12, 800)
    k = np.where(table["group"] == "patient", 0.4, 1.2) * np.where(table["condition"] == "calm", 1, 0.5)
    table = p2.simulate(table, "sdt", seed=2, k=k, g=[0.4, 0.9, 1.5])
    fit = p2.fit(table, "sdt", formulas=["k ~ condition * group"], **PLAIN, **ROUGH)
    assert fit.effects()["depends_on_scale"].tolist() == [False, False, True]
    assert "condition: rushed against calm, and how that changes with group: patient against control" in str(
        fit
    )
    assert "not clear in the coefficients" in " ".join(str(fit).split())
