"""Effects on what was measured, against closed forms and the classical tests."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import ROUGH, TEXTBOOK, layout, study

import pystan2dsd as p2


def on_outcomes(fit):
    return fit.effects(on="outcomes").set_index("outcome")


def test_accuracy_and_time_have_the_closed_forms_of_each_draw():
    table = layout(1, 1200, strengths=(1.0,))
    table = p2.simulate(
        table, "ddm", seed=1, k=1, t0=0.3, theta=np.where(table["condition"] == "calm", 1.2, 0.7)
    )
    fixed = {"z": 0, "contaminant": 0}
    fit = p2.fit(
        p2.read_trials(table, deadline="none"), "ddm", formulas=["theta ~ condition"], fixed=fixed, **ROUGH
    )
    ends = []
    for level in (0, 1):
        k, theta, t0 = (
            np.exp(fit.posterior[f"{name}_coef"].to_numpy()[0] @ [1, level]) for name in ("k", "theta", "t0")
        )
        ends.append({"accuracy": 1 / (1 + np.exp(-2 * k * theta)), "rt": t0 + theta / k * np.tanh(k * theta)})
    for name, row in on_outcomes(fit).iterrows():
        change = ends[1][name] - ends[0][name]
        assert row["from"] == pytest.approx(ends[0][name].mean(), abs=0.3 * change.std())
        assert row["mean"] == pytest.approx(change.mean(), abs=0.3 * change.std())
        assert row["sd"] == pytest.approx(change.std(), rel=0.15)


def test_confidence_is_in_the_scales_own_points():
    table = layout(12, 200)
    g = np.outer(np.where(table["condition"] == "calm", 1, 1.4), [0.4, 0.9, 1.5])
    table = p2.simulate(table, "sdt", seed=1, k=1, g=g)
    table["confidence"] = 50 + 10 * table.pop("rating")
    fit = p2.fit(table, "sdt", formulas=["g ~ condition"], **ROUGH)
    row, observed = on_outcomes(fit).loc["rating"], table.groupby("condition")["confidence"].mean()
    assert [row["from"], row["to"]] == pytest.approx(observed.tolist(), abs=0.6)
    assert row["upper"] < 0 < fit.effects().iloc[0]["lower"]
    assert "mean confidence, in points from 60 to 90" in str(fit)
    assert "where lower means more confident" in str(fit)
    assert not any(jargon in str(fit) for jargon in ("[T.", "gap ", "(width)", "g_coef", "e-1"))


@pytest.fixture(scope="module")
def slider():
    table, rng = study("2dsd", 20, 60), np.random.default_rng(0)
    level, slope = rng.normal([[50], [-4]], [[8], [3]], (2, 20)).repeat(60, axis=1)
    rushed = table["condition"] == "rushed"
    noise = rng.normal(0, 4, len(table))
    return table.assign(
        confidence=level + slope * rushed + 6 * table.pop("rating") - 0.5 * table["anxiety"] + noise
    )


def test_within_people_the_slider_gives_the_paired_t_test(slider, tmp_path):
    p2.fit(slider, "2dsd", formulas=["tau ~ condition"], careless="keep", **ROUGH).save(tmp_path / "fit.nc")
    row = on_outcomes(p2.load(tmp_path / "fit.nc")).loc["rating"]
    means = slider.pivot_table("confidence", "participant", "condition")
    interval = stats.ttest_rel(means["rushed"], means["calm"]).confidence_interval()
    assert [row["lower"], row["upper"]] == pytest.approx(interval, abs=0.01)
    assert row["from"] == pytest.approx(means["calm"].mean())


def test_between_people_the_slider_gives_the_regression_of_their_means(slider):
    shuffled = slider.sample(frac=1, random_state=0).query("participant != 'p003'")
    fit = p2.fit(shuffled, "2dsd", formulas=["tau ~ anxiety"], careless="keep", **ROUGH)
    people = shuffled.groupby("participant")[["anxiety", "confidence"]].mean()
    line, row = stats.linregress(*people.to_numpy().T), on_outcomes(fit).loc["rating"]
    assert row["mean"] == pytest.approx(line.slope * people["anxiety"].std(ddof=0))
    assert row["sd"] == pytest.approx(line.stderr * people["anxiety"].std(ddof=0), rel=0.4)


def test_a_predictor_that_is_the_stimulus_has_no_effect_at_the_same_stimuli():
    fit = p2.fit(study("sdt"), "sdt", formulas=["k ~ log(strength)"], fixed=TEXTBOOK, **ROUGH)
    assert fit.effects(on="outcomes").empty
    assert len(fit.asked_effects()) == 1


def test_without_a_right_answer_the_effect_is_on_the_share_of_a_response():
    table = layout(4, 200).assign(stimulus=1.0)
    table = p2.simulate(
        table, "ddm", seed=1, theta=1, t0=0.3, k=np.where(table["condition"] == "calm", 0.6, -0.6)
    )
    fit = p2.fit(table.drop(columns="stimulus"), "ddm", formulas=["k ~ condition"], **ROUGH)
    shares = table["response"].gt(0).groupby(table["condition"]).mean()
    assert on_outcomes(fit).loc["response", ["from", "to"]].tolist() == pytest.approx(
        shares.tolist(), abs=0.04
    )


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"on": "outcome"}, "Did you mean 'outcomes'"),
        ({"negligible": {"kk": 1}}, "kk"),
        ({"negligible": {"k": -1}}, "positive"),
    ],
)
def test_refusals(keywords, message):
    with pytest.raises(p2.InputError, match=message):
        p2.fit(study("sdt", 2), "sdt", formulas=["k ~ condition"], **ROUGH).effects(**keywords)


def test_without_a_formula_there_are_no_effects():
    fit = p2.fit(study("sdt", 2), "sdt", **ROUGH)
    assert isinstance(fit.effects(on="outcomes"), pd.DataFrame) and fit.asked_effects().empty
