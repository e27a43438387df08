import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import QUICK, ROUGH, VALUES, assert_counts_match, assert_recovers, layout, outcomes, study

import pystan2dsd as p2
from pystan2dsd.fitting import check_outcomes
from pystan2dsd.models.stopping_2dsd import Stopping
from pystan2dsd.sampling.search import find_laplace

MODEL = "stopping-2dsd"
CLEAN = VALUES[MODEL] | {"contaminant": 0, "rating_contaminant": 0}
DECISION = {name: CLEAN[name] for name in ("k", "theta", "z", "t0")}
STEP = 0.002
TIMES = np.arange(STEP / 2, 12, STEP)


def after_a_choice(values, stimulus=0.7):
    """Probabilities as (rating, time), given a response of +1 at 0.9 s."""
    table = outcomes(stimulus, rt=[0.9], confidence_rt=TIMES).query("response == 1")
    choice = p2.log_likelihood(table[:1], "ddm", sv=values.get("sv", 0), **DECISION)
    return np.exp(p2.log_likelihood(table, MODEL, **values) - choice).reshape(4, -1) * STEP


def test_the_second_stage_matches_a_walk_between_its_own_two_bounds():
    size, step, rng, p = 20_000, 0.001, np.random.default_rng(0), CLEAN
    position, time, going = np.zeros(size), np.zeros(size), np.arange(size)
    # Bounds that are nearer by this much make up for the crossings between steps.
    nearer = 0.5826 * np.sqrt(step)
    while len(going):
        position[going] += rng.normal(p["v_ratio"] * p["k"] * 0.7 * step, np.sqrt(step), len(going))
        time[going] += step
        upper, lower = p["up"] - p["up_rate"] * time, p["down_rate"] * time - p["down"]
        going = going[((position < upper - nearer) & (position > lower + nearer))[going]]
    confidence = rng.normal(np.where(position > (upper + lower) / 2, upper, lower), p["noise"])
    edges = [0.4, 0.6, 0.9, 1.4]
    counts = np.zeros((4, 5))
    np.add.at(
        counts, (np.searchsorted(p["g"], confidence), np.searchsorted(edges, time + p["motor_delay"])), 1
    )
    assert_counts_match(
        counts, np.add.reduceat(after_a_choice(p), [0, *np.searchsorted(TIMES, edges)], axis=1)
    )


@pytest.mark.parametrize(
    ("changes", "tolerance"),
    [
        ({}, 1e-6),
        ({"sv": 1.2}, 1e-6),
        ({"v_ratio": 8}, 1e-5),
        ({"up": 0.3, "down": 2}, 1e-4),
        ({"noise": 0.05}, 1e-3),
        ({"up_rate": 0.8, "down_rate": -0.6}, 1e-4),
    ],
)
def test_a_rating_without_its_time_gets_the_sum_over_all_times(changes, tolerance):
    values = CLEAN | changes
    joint, table = (
        after_a_choice(values),
        outcomes(0.7, rt=[0.9], confidence_rt=[np.nan]).query("response == 1"),
    )
    choice = p2.log_likelihood(table, "ddm", sv=values.get("sv", 0), **DECISION)
    assert joint.sum() == pytest.approx(1, abs=1e-5)
    np.testing.assert_allclose(
        np.exp(p2.log_likelihood(table, MODEL, **values) - choice), joint.sum(axis=1), atol=tolerance
    )


def test_without_a_rating_and_its_time_the_model_is_the_ddm():
    table = outcomes(0.7, 0, rt=[0.1, 0.5, 2.0]).assign(rating=np.nan, confidence_rt=np.nan)
    ours = p2.log_likelihood(table, MODEL, **VALUES[MODEL] | {"sv": 0.5})
    np.testing.assert_allclose(ours, p2.log_likelihood(table, "ddm", sv=0.5, contaminant=0.02, **DECISION))


def test_a_model_that_integrates_its_density_up_to_a_deadline_leaves_the_rating_out():
    integrating = type("Integrating", (Stopping,), {"name": "integrating", "answered": p2.Model.answered})
    trials = p2.read_trials(study(MODEL, 1, 200), where="rt < 1.2")
    assert trials.reading.truncated
    each = [p2.log_likelihood(trials.for_times, model, **VALUES[MODEL]) for model in (MODEL, integrating)]
    np.testing.assert_allclose(*each, atol=1e-5)


def test_a_lapse_in_rating_leaves_the_choice_to_the_decision():
    table = outcomes(0.7, rt=[0.9], confidence_rt=[0.001, 1000])
    ours = p2.log_likelihood(table, MODEL, **CLEAN | {"rating_contaminant": 0.05})
    lapse = 0.05 / 4 / (1 + table["confidence_rt"]) ** 2
    np.testing.assert_allclose(ours, p2.log_likelihood(table, "ddm", **DECISION) + np.log(lapse))


@given(
    bounds=st.tuples(st.floats(0.05, 6), st.floats(0.05, 6)),
    rate=st.sampled_from([0, 1e-9, 0.3, 30]),
    stimulus=st.floats(-20, 20),
    sv=st.sampled_from([0, 0.5]),
)
def test_every_density_is_finite_from_a_millisecond_to_a_thousand_seconds(bounds, rate, stimulus, sv):
    values = {"up": bounds[0], "down": bounds[1], "up_rate": rate, "down_rate": 0, "motor_delay": 0, "t0": 0}
    table = outcomes(stimulus, rt=[0.001, 1, 1000], confidence_rt=[np.nan, *np.geomspace(0.001, 1000, 7)])
    assert np.isfinite(p2.log_likelihood(table, MODEL, sv=sv, **CLEAN | values)).all()


@pytest.mark.parametrize("fixed", [{}, {"up_rate": 0}, {"down_rate": -0.4}])
def test_the_gap_between_the_bounds_never_widens(fixed):
    design = p2.build(study(MODEL, 2, 20), MODEL, fixed=fixed)
    p = design.values(design.linear(design.prior_mean - 2, np.zeros((2, len(design.varying)))))
    np.testing.assert_allclose(p["up_rate"] + p["down_rate"], 0, atol=1e-6)
    assert all(p[name] == value for name, value in fixed.items())
    with pytest.raises(p2.InputError, match="might never end"):
        p2.build(design.trials, MODEL, fixed={"up_rate": 0.1, "down_rate": -0.2})


def test_files_without_the_ratings_own_time_are_refused_with_the_reason():
    table = study(MODEL, 2, 30)
    with pytest.raises(p2.InputError, match=r"needs ratings' times \(--confidence-rt\)"):
        p2.build(table.drop(columns="confidence_rt"), MODEL)
    with pytest.raises(p2.InputError, match="one response gave both"):
        p2.build(table, MODEL, timing="simultaneous")
    with pytest.raises(p2.InputError, match="one response gave both"):
        p2.build(table.drop(columns="confidence_rt").rename(columns={"rt": "RT_decConf"}), MODEL)
    with pytest.raises(p2.InputError, match="motor_delay is fixed at 200 s"):
        p2.fit(table, MODEL, fixed={"motor_delay": 200}, **ROUGH)


def test_a_cut_in_the_ratings_times_is_refused_and_a_steep_collapse_is_not():
    table = study(MODEL, 3, 1000)
    with pytest.raises(p2.InputError, match=r"ratings' times end sharply at 1.3 s"):
        check_outcomes(p2.build(p2.read_trials(table, where="confidence_rt < 1.3"), MODEL))
    for trials in (60, 300, 3000):
        check_outcomes(p2.build(study(MODEL, 1, trials, **CLEAN | {"up_rate": 2, "down_rate": 2}), MODEL))


def test_hasty_late_and_missing_times_of_ratings_leave_the_estimates_alone():
    table = study(MODEL, 1, 1200, k=1.1, contaminant=0, rating_contaminant=0)
    table.loc[::12, "confidence_rt"] = np.linspace(0.001, 0.05, 100)
    table.loc[[1, 2], "confidence_rt"] = [300, 5000]
    table.loc[3::400, "confidence_rt"] = np.nan
    fit = p2.fit(table, MODEL, sensitivity="linear", **QUICK | {"chains": 1})
    assert len(fit.trials) == 1200
    assert_recovers(
        fit, {f"{name}_group": CLEAN[name] for name in ("k", "up", "down", "motor_delay")}, converged=False
    )
    assert fit.summary().loc["rating_contaminant_group", "mean"] > 1 / 12
    assert fit.summary().loc["contaminant_group", "mean"] < 0.02
    np.testing.assert_array_equal(np.isnan(fit.predict(2)["confidence_rt"][0]), table["confidence_rt"].isna())


def test_clusters_of_fast_choices_and_of_fast_ratings_each_make_two_peaks():
    known = {name: CLEAN[name] for name in CLEAN.keys() - {"t0", "motor_delay"}}
    known |= {"contaminant": 0.01, "rating_contaminant": 0.01, "theta": 0.8, "up": 0.8, "down": 0.8}
    table = p2.simulate(
        layout(2, 150),
        MODEL,
        seed=0,
        t0=0.5,
        motor_delay=0.5,
        **known | {"contaminant": 0, "rating_contaminant": 0},
    )
    table.loc[:6, "rt"], table.loc[10:18, "confidence_rt"] = (
        np.linspace(0.42, 0.43, 7),
        np.linspace(0.42, 0.43, 9),
    )
    design = p2.build(table, MODEL, fixed=known, sensitivity="linear")
    laplace = find_laplace(design)
    delays = np.exp(
        [laplace.coefficient + laplace.deviation[0] + peak.deviation_jump for peak in laplace.peaks]
    )
    assert [peak.owner for peak in laplace.peaks] == [0] * 4
    assert (delays > 0.42).tolist() == [[False, False], [False, True], [True, False], [True, True]]


def test_an_effect_on_the_later_drift_is_not_read_off_the_level_of_the_ratings():
    design = p2.build(study(MODEL, 6, 40), MODEL, formulas=["v_ratio ~ anxiety"], adjust="none")
    assert {"v_ratio[anxiety]", "g[anxiety]"} <= {term.name for term in design.terms}


def test_an_effect_on_the_second_stage_shows_in_the_ratings_times_and_in_the_report(tmp_path):
    table = layout(2, 400)
    bound = np.where(table["condition"] == "rushed", 0.6, 1.0)
    table = p2.simulate(table, MODEL, seed=1, **CLEAN | {"up": bound, "down": bound})
    fit = p2.fit(table, MODEL, formulas=["up ~ condition", "down ~ condition"], adjust="none", **ROUGH)
    effects, seen = (
        fit.effects("outcomes").set_index("outcome"),
        table.groupby("condition")["confidence_rt"].mean(),
    )
    assert effects.loc["confidence_rt", "mean"] == pytest.approx(seen["rushed"] - seen["calm"], abs=0.05)
    assert abs(effects.loc["rt", "mean"]) < 0.01

    dots = [line for line in p2.plots.rating_times(fit).axes[0].lines if line.get_marker() == "o"]
    correct = table[np.sign(table["stimulus"]) == table["response"]]
    np.testing.assert_allclose(dots[0].get_ydata(), correct.groupby("rating")["confidence_rt"].median())
    p2.report(fit, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(
        words in page for words in ("Time of each rating", "mean time of the rating, in ms", "Herregods")
    )


def test_a_planned_study_has_the_ratings_times():
    study = p2.Study(MODEL, VALUES[MODEL], {"up": 0.2})
    simulation = study.simulate(3, 40, seed=1)
    pd.testing.assert_series_equal(
        study.design_for(simulation).trials.table["confidence_rt"], simulation.table["confidence_rt"]
    )
