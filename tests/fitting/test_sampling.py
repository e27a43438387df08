"""Real NUTS on simulated data whose truth is known."""

import numpy as np
import pytest
from scipy import stats
from support import QUICK, UNTIL_CONVERGED, VALUES, assert_recovers, by_person, layout, study

import pystan2dsd as p2


@pytest.mark.parametrize(("model", "rival"), [("2dsd", "sdt"), ("sdt", "2dsd")])
def test_truth_is_recovered_and_the_generating_model_wins(model, rival):
    table = layout(16, 500)
    k = by_person(table, 0.9, 0.3, seed=5)
    trials = p2.read_trials(p2.simulate(table, model, seed=1, **VALUES[model] | {"k": k}))
    fit = p2.fit(trials, model, **UNTIL_CONVERGED)
    others = {f"{name}_group": value for name, value in VALUES[model].items() if name not in ("k", "g")}
    criteria = {f"g_group[{i}]": value for i, value in enumerate(VALUES[model]["g"], 1)}
    assert_recovers(fit, {"k_group": 0.9, "k_sd": 0.3} | others | criteria)
    assert np.corrcoef(fit.posterior["k"].mean(["chain", "draw"]), k[::500])[0, 1] > 0.9

    best, second = p2.compare([p2.fit(trials, rival, **QUICK), fit]).table.itertuples()
    assert best.model == model
    assert second.elpd_diff < -2 * second.elpd_diff_se
    assert best.frequency > 0.8
    assert best.protected_exceedance > 0.95


@pytest.mark.parametrize("model", VALUES)
def test_each_model_recovers_one_persons_truth(model):
    table = p2.simulate(layout(1, 1500), model, seed=2, **VALUES[model])
    # One person's trials give only the sum of visibility's two variances.
    fixed = {name: value for name, value in VALUES[model].items() if name == "sigvis"}
    fit = p2.fit(table, model, fixed=fixed, **UNTIL_CONVERGED)
    assert_recovers(
        fit, {f"{name}_group": value for name, value in VALUES[model].items() if name not in ("g", *fixed)}
    )
    assert "k_sd" not in fit.posterior


def test_draws_from_the_prior_alone_do_not_pass_for_recovery():
    fit = p2.fit(study("gn", 1, 100), "gn", prior_only=True, **UNTIL_CONVERGED)
    with pytest.raises(AssertionError, match="taught too little"):
        assert_recovers(fit, {"k_group": 0.9, "noise_group": 0.7})


@pytest.mark.parametrize(("model", "least"), [("2dsd", 0.058), ("wev", 0.012), ("ddm", 0.03)])
def test_effective_draws_per_gradient(model, least):
    """Of the slowest population parameter. The limits are half of what was measured."""
    fit = p2.fit(study(model, 20, 150), model, **QUICK | {"warmup": 200, "draws": 400})
    assert fit.convergence.smallest_ess / fit.draws.stats["n_steps"].sum() > least


def test_collapsing_bounds_with_contaminants_and_each_trials_eta():
    truth = {"k": 1.2, "theta": 1.3, "omega": 0.6, "t0": 0.3}
    table = p2.simulate(
        layout(4, 400), "ddm", seed=3, eta=True, bound="exponential", contaminant=0.03, **truth
    )
    table.loc[:2, ["rt", "eta"]] = [[0.05, np.nan], [480, np.nan], [np.nan, np.nan]]
    fit = p2.fit(table, "ddm", bound="exponential", **UNTIL_CONVERGED)
    assert_recovers(fit, {f"{name}_group": value for name, value in truth.items()})

    eta = fit.perturbations()
    assert eta.index.tolist() == table.index.tolist()
    assert (eta["contaminant"][:2] > 0.999).all()
    assert eta.loc[2, ["mean", "sd"]].isna().all()
    assert eta["mean"].corr(table["eta"]) > 0.98
    assert fit.posterior["t0"].sel(participant="p000").mean() > 0.25


def test_an_effect_on_tau_is_found_and_an_unrelated_one_is_not():
    table = layout(60, 200)
    tau = 0.5 * np.exp(-0.04 * (table["anxiety"] - 40))
    simulated = p2.simulate(table, "2dsd", seed=4, **VALUES["2dsd"] | {"tau": tau})
    fit = p2.fit(simulated, "2dsd", formulas=["tau ~ anxiety + group"], **UNTIL_CONVERGED)
    assert_recovers(fit, {"tau_coef[anxiety]": -0.04, "tau_coef[group[T.patient]]": 0}, sds=3)
    assert fit.summary().loc["tau_coef[anxiety]", "upper"] < 0


def test_slopes_by_participant_and_correlations():
    table = layout(40, 300)
    k, slope = by_person(table, 1, 0.3, seed=1), np.log(by_person(table, 0.7, 0.3, seed=2))
    rushed = (table["condition"] == "rushed") - 0.5
    simulated = p2.simulate(table, "sdt", seed=5, k=k * np.exp(slope * rushed), c=np.log(k), g=[0.8])
    formula = "k ~ condition + (condition | participant)"
    fit = p2.fit(simulated, "sdt", formulas=[formula], correlated=True, pooled=["g"], **UNTIL_CONVERGED)
    assert_recovers(fit, {"k_coef[condition[T.rushed]]": np.log(0.7), "k_slope_sd[condition[T.rushed]]": 0.3})
    assert np.corrcoef(fit.posterior["k_slope"].mean(["chain", "draw"]).squeeze(), slope[::300])[0, 1] > 0.75
    assert fit.summary().loc["correlation[k with c]", "lower"] > 0.7


def test_prior_only_draws_follow_the_priors():
    priors = {"tau": "normal(-1, 0.5)", "tau_sd": "half-normal(0.3)"}
    fit = p2.fit(study("2dsd", 5, 20), "2dsd", prior_only=True, priors=priors, **QUICK | {"draws": 1500})
    thinned = fit.posterior.isel(draw=slice(None, None, 5))
    assert stats.kstest(np.log(thinned["tau_group"]).data.ravel(), stats.norm(-1, 0.5).cdf).pvalue > 1e-3
    assert stats.kstest(thinned["tau_sd"].data.ravel(), stats.halfnorm(0, 0.3).cdf).pvalue > 1e-3


def test_seed_order_unit_and_cores():
    table = study("2dsd", 8, 80)
    fit = p2.fit(table, "2dsd", **QUICK)
    shuffled = p2.fit(table.sample(frac=1, random_state=0), "2dsd", **QUICK | {"cores": 4})
    assert shuffled.posterior.equals(fit.posterior)
    assert not p2.fit(table, "2dsd", **QUICK | {"seed": 2}).posterior.equals(fit.posterior)

    rescaled = p2.fit(table.assign(stimulus=1000 * table["stimulus"]), "2dsd", **QUICK).summary()
    rescaled.loc["k_group", "mean"] *= 1000
    summary = fit.summary()
    error = summary["sd"] * np.sqrt(1 / summary["ess_bulk"] + 1 / rescaled["ess_bulk"])
    assert ((rescaled["mean"] - summary["mean"]).abs() < 4 * error).all()


def test_odd_participants_are_fitted():
    table = study("2dsd", 8, 60)
    person = table["participant"]
    table.loc[person == "p000", "response"] = 1
    table.loc[person == "p001", "rating"] = 4
    table.loc[person == "p002", "response"] = np.sign(table["stimulus"]).astype(int)
    table.loc[person == "p003", "response"] *= -1
    table.loc[person == "p004", "rating"] = np.nan
    fit = p2.fit(table.drop(table.index[person == "p005"][1:]), "2dsd", careless="keep", **UNTIL_CONVERGED)
    assert fit.convergence.converged
    medians = fit.posterior.median(["chain", "draw"])
    assert medians["z"].idxmax() == "p000"
    assert medians["k"].idxmax() == "p002"
    assert medians["g"].sel(criterion=3).idxmin() == "p001"
    assert np.isfinite(fit.participants()["mean"]).all()


@pytest.mark.parametrize(
    "setting",
    [{"chains": 0}, {"draws": 1.5}, {"adapt_delta": 1}, {"seed": -1}, {"method": "vb"}, {"cores": 0}],
)
def test_impossible_settings_are_named(setting):
    with pytest.raises(p2.InputError, match=next(iter(setting))):
        p2.fit(study("sdt"), "sdt", **setting)


def test_quantile_bins_do_not_shrink_the_spreads():
    table = layout(150, 120, strengths=[0.6])
    k, tau = by_person(table, 1, 0.2, seed=1), by_person(table, 0.5, 0.6, seed=2)
    slider = p2.simulate(table, "2dsd", seed=6, k=k, tau=tau, g=np.linspace(-3, 5, 300))
    fit = p2.fit(slider, "2dsd", **UNTIL_CONVERGED)
    assert fit.trials.reading.binning == "quantile"
    assert_recovers(fit, {"tau_group": 0.5, "tau_sd": 0.6, "k_sd": 0.2}, sds=2.5)
