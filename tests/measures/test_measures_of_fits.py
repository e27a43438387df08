"""What fits imply, against closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import pystan2dsd as p2
from pystan2dsd.measures import measure, measure_draws

QUICK = {"method": "approximate", "draws": 200, "progress": False, "seed": 1}
G = [0.6, 1.1, 1.6]


def pinned(model, k, stimuli=(-1.0, 1.0), link="log", **fixed):
    """A fit whose parameters are all known: k by its prior, the rest fixed."""
    table = p2.simulate(pd.DataFrame({"stimulus": np.tile(stimuli, 100)}), model, seed=1, k=k, **fixed)
    typical = k * np.sqrt(np.mean(np.square(stimuli)))
    prior = {"k": [np.log(typical) if link == "log" else typical, 1e-4]}
    return p2.fit(table, model, fixed=fixed, priors=prior, links={"k": link}, sensitivity="linear", **QUICK)


@pytest.fixture
def fixed_measures_shown(monkeypatch):
    """A pinned fit fixes every measure, and those values are the ones to check."""
    monkeypatch.setattr("pystan2dsd.measures.fixed_by_construction", lambda fit: [])


@pytest.mark.parametrize(
    ("model", "fixed", "missing"),
    [
        ("sdt", {}, {"meta_d_prime", "m_ratio", "meta_i1r"}),
        ("meta-d", {"m_ratio": 0.8, "c": 0}, {"meta_d_prime", "m_ratio", "meta_i1r", "criterion"}),
        ("meta-d", {}, set()),
    ],
)
def test_what_a_model_fixes_is_not_estimated(model, fixed, missing):
    table = p2.simulate(pd.DataFrame({"stimulus": [-1, 1] * 200}), "sdt", seed=1, k=0.8, g=G)
    found = means(p2.fit(table, model, fixed=fixed, **QUICK))
    assert set(found.index[found.isna()]) == missing


def means(fit):
    return measure(fit).set_index("measure")["mean"]


def quartiles(v, tau):
    right = special.expit(2 * v)

    def below(e, share):
        correct, error = stats.norm.cdf(e, [1 + v * tau, 1 - v * tau], np.sqrt(tau))
        return right * correct + (1 - right) * error - share

    return [optimize.brentq(below, -5, 5, (share,)) for share in (0.25, 0.5, 0.75)]


@pytest.mark.parametrize(("tau", "bits"), [(0.48, 0.056), (0.56, 0.065)])
def test_2dsd_has_its_known_measures(tau, bits):
    found, right = means(pinned("2dsd", 0.5, z=0, tau=tau, g=quartiles(0.5, tau))), special.expit(1)
    assert found["meta_i"] == pytest.approx(bits, abs=5e-4)
    assert found["meta_i2r"] == pytest.approx(
        found["meta_i"] / stats.entropy([right, 1 - right], base=2), 1e-3
    )
    assert found["d_prime"] == pytest.approx(2 * stats.norm.ppf(right), 1e-3)
    assert found["G"] == pytest.approx(1 / (0.5 * np.sqrt(tau)), 1e-3)
    changes = stats.norm.cdf(0, [1 + 0.5 * tau, 1 - 0.5 * tau], np.sqrt(tau))
    assert found["change_of_mind"] == pytest.approx(changes @ [right, 1 - right], 1e-3)


def test_trials_without_a_stimulus_count_for_g_but_not_for_d_prime():
    found = means(pinned("2dsd", 0.5, (-1.0, 0.0, 0.0, 1.0), z=0, tau=0.49, g=G))
    assert found["G"] == pytest.approx(1 / (0.25 * 0.7), 1e-3)
    assert found["d_prime"] == pytest.approx(2 * stats.norm.ppf(special.expit(1)), 1e-3)


def test_sdt_has_an_m_ratio_of_one_at_each_strength_but_more_when_pooled(fixed_measures_shown):
    fit = pinned("sdt", 0.3, (-4.0, -1.0, 1.0, 4.0), c=0.2, g=G)
    apart = measure(fit, by="strength").pivot(index="level", columns="measure", values="mean")
    assert apart["d_prime"].to_dict() == pytest.approx({1: 0.6, 4: 2.4}, abs=1e-3)
    assert apart["criterion"].tolist() == pytest.approx([0.2, 0.2], abs=1e-3)
    assert apart["m_ratio"].tolist() == pytest.approx([1, 1], abs=1e-3)
    assert means(fit)["m_ratio"] > 1.005


def test_the_m_ratio_of_a_guesser_is_undefined(fixed_measures_shown):
    found = measure(pinned("pda", 0.01, link="identity", c=0.1, b=1, g=G)).set_index("measure")
    assert found.loc["m_ratio", ["mean", "sd", "median", "lower", "upper"]].isna().all()
    assert found.loc["d_prime", "mean"] == pytest.approx(0.02, abs=1e-3)


def test_simulation_of_a_model_with_times_agrees_with_the_exact_static_values():
    """Without variability, dynamic 2DSD is static 2DSD, so draw by draw the two should give the same."""
    table = pd.DataFrame(
        {"participant": np.repeat(list("abcdef"), 80), "stimulus": np.tile([-1.0, 1.0], 240)}
    )
    k = np.repeat(np.linspace(0.4, 1, 6), 80)
    table = p2.simulate(table, "dynamic-2dsd", seed=1, k=k, theta=1, t0=0.3, tau=0.5, g=G)
    static = p2.fit(table, "2dsd", **QUICK)
    design = p2.build(table, "dynamic-2dsd", fixed={"theta": 1, "t0": 0.3, "contaminant": 0})
    dynamic = p2.Fit(design, static.draws, static.posterior, static.settings)
    exact, simulated = measure_draws(static), measure_draws(dynamic)
    for name in ("d_prime", "criterion", "m_ratio", "auroc2", "meta_i"):
        sd = exact[name].std(axis=0)
        assert (np.abs(simulated[name].mean(axis=0) - exact[name].mean(axis=0)) < 0.35 * sd).all()
        assert np.mean(simulated[name].std(axis=0) / sd) == pytest.approx(1, abs=0.15)


def test_each_participant_gets_their_own_values_whatever_the_order():
    truth = pd.Series({"b": 1.1, "007": 0.3, "a": 0.7})
    table = pd.DataFrame({"participant": np.tile(truth.index, 1000), "stimulus": np.tile([-1.0, 1.0], 1500)})
    table = p2.simulate(table, "sdt", seed=2, k=truth[table["participant"]].to_numpy(), g=G)
    found = measure(p2.fit(table, "sdt", **QUICK)).query("measure == 'd_prime'").set_index("participant")
    assert (np.abs(found["mean"] - 2 * truth) < 3 * found["sd"]).all()
    assert found["sd"].between(0.05, 0.12).all()
    assert (found["method"] == "approximate").all()


def test_the_design_decides_which_measures_exist():
    table = p2.simulate(
        pd.DataFrame({"stimulus": np.tile([-1.0, 1.0], 60)}), "ddm", seed=1, k=1, theta=1, t0=0.3
    )
    assert list(measure(p2.fit(table, "ddm", **QUICK))["measure"]) == ["d_prime", "criterion"]
    assert measure(p2.fit(table.drop(columns="stimulus"), "ddm", **QUICK)).empty


def test_bad_arguments_are_refused():
    fit = pinned("sdt", 0.5, c=0, g=G)
    with pytest.raises(p2.InputError, match="at least 20"):
        measure(fit, draws=0)
    with pytest.raises(p2.InputError, match="observed_measures"):
        measure(fit.trials)


@pytest.mark.parametrize(
    "extra",
    [
        {},
        {"sv": 1.2, "sz": 0.6, "st0": 0.2, "timing": "simultaneous"},
        {"bound": "linear", "omega": 0.8},
        {"bound": "exponential", "omega": 2.0, "sv": 0.5},
    ],
)
@pytest.mark.parametrize("k", [0.05, 1.0, 4.0])
def test_dynamic_2dsd_changes_its_mind_as_often_as_its_simulator(k, extra):
    # With one criterion at 0, the lower rating is a change of mind.
    values = {"theta": 0.7, "z": 0.2, "t0": 0.3, "tau": 0.8, "g": [0.0]} | extra
    many = p2.simulate(
        pd.DataFrame({"stimulus": [-1.0, 1.0] * 50_000}), "dynamic-2dsd", seed=2, k=k, **values
    )
    options = {name: values.pop(name) for name in ("timing", "bound") if name in values}
    fixed = values | {"contaminant": 0.05, "g": [1.0]}
    table = many[:20].assign(rating=[1, 2] * 10)
    fit = p2.fit(table, "dynamic-2dsd", fixed=fixed, priors={"k": [np.log(k), 1e-4]}, **options, **QUICK)
    found, share = means(fit), (many["rating"] == 1).mean()
    assert found["change_of_mind"] == pytest.approx(share, abs=4 * np.sqrt(share / len(many)) + 2e-5)
    assert found["G"] == pytest.approx(1 / (k * np.sqrt(0.8)), 1e-3)


def test_a_measured_tau_gives_each_trial_its_own_measures():
    values = {"theta": 1, "z": 0, "t0": 0.3, "g": G}
    table = p2.simulate(
        pd.DataFrame({"stimulus": [-1.0, 1.0] * 50}), "dynamic-2dsd", seed=1, k=1, tau=1, **values
    )
    table["confidence_rt"] = np.repeat([0.45, 1.2], 50)
    options = {
        "tau_from": "confidence-rt",
        "fixed": values | {"motor_delay": 0.2},
        "priors": {"k": [0, 1e-4]},
    }
    assert means(p2.fit(table, "dynamic-2dsd", **options, **QUICK))["G"] == pytest.approx(1 / 0.75, 1e-3)
    assert "G" not in means(p2.fit(table, "dynwev", **QUICK))


def test_meta_d_prime_for_each_response():
    """The simulated M-ratios are 0.7·exp(∓0.4), and the counts and the model both find them."""
    table = pd.DataFrame({"stimulus": np.tile([-1.0, 1.0], 15_000)})
    table = p2.simulate(table, "meta-d", seed=1, k=0.8, c=0.2, m_ratio=0.7, m_bias=0.8, g=[0.4, 0.9, 1.5])
    expected = 0.7 * np.exp([-0.4, 0.4])
    observed = p2.observed_measures(table, by="response")
    assert observed["m_ratio"].tolist() == pytest.approx(expected, abs=0.07)
    assert observed["trials"].tolist() == table["response"].value_counts().sort_index().tolist()
    fit = p2.fit(table, "meta-d", free=["m_bias"], chains=1, draws=200, seed=1, progress=False)
    implied = p2.measure(fit, by="response").query("measure == 'm_ratio'")
    assert implied["level"].tolist() == observed["level"].tolist() == ["-1", "1"]
    assert implied["mean"].tolist() == pytest.approx(expected, abs=0.07)
