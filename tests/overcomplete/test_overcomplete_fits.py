"""Fits with real CmdStan, and what is refused before any."""

import numpy as np
import pandas as pd
import pytest

import pystan2dsd as p2
from pystan2dsd.maths.perturbations import no_barrier_moments
from pystan2dsd.plots.perturbations import eta_by_outcome, self_consistency

SHORT = {
    "chains": 1,
    "warmup": 150,
    "draws": 250,
    "adapt_delta": 0.9,
    "cores": 1,
    "seed": 1,
    "progress": False,
}
KNOWN_DRIFT = {"free": ["sigma"], "fixed": {"k": 1.0}}
LITERAL = {"perturbations": "moments", "targets": "normal"}
TRUTH = {"theta": 1.2, "z": 0.2, "t0": 0.35, "sigma": 0.9}


def simulated(stimulus, seed=1, **values):
    table = pd.DataFrame({"stimulus": stimulus})
    return p2.simulate(table, "overcomplete", seed=seed, eta=True, k=1, **TRUTH | values)


def assert_recovers(fit, truth):
    for name, value in truth.items():
        draws = fit.posterior[name].to_numpy()
        assert abs(draws.mean() - value) < 3 * draws.std() < max(0.5 * abs(value), 0.3), name


@pytest.fixture(scope="module")
def table():
    """A fifth of the drifts are zero. Rounding makes trials repeat; one is a guess and one has no time."""
    table = simulated(np.tile([-2.0, -0.7, 0.0, 0.7, 2.0], 60)).round({"rt": 2})
    table.loc[[5, 9], "rt"] = 0.08, np.nan
    return table


@pytest.fixture(scope="module")
def barrier(table):
    return p2.fit(table, "overcomplete", **KNOWN_DRIFT, **SHORT)


@pytest.fixture(scope="module")
def moments(table):
    return p2.fit(table, "overcomplete", perturbations="moments", **KNOWN_DRIFT, **SHORT)


@pytest.fixture(scope="module")
def literal(table):
    return p2.fit(
        table[table["stimulus"] != 0].drop(index=5), "overcomplete", **LITERAL, **KNOWN_DRIFT, **SHORT
    )


@pytest.fixture(params=["barrier", "moments"])
def fit(request):
    return request.getfixturevalue(request.param)


def test_the_truth_is_recovered_with_zero_drifts(fit):
    assert len(fit.design.rows) == len(fit.trials)
    assert fit.convergence.divergences == 0
    assert_recovers(fit, TRUTH)
    assert "biased" not in repr(fit)


def test_guesses_and_very_slow_trials_hardly_move_the_moments(table, moments):
    spoilt = table.copy()
    spoilt.loc[10:15, "rt"] = [0.03, 0.11, 0.19, 0.27, 25, 140]
    fit = p2.fit(spoilt, "overcomplete", perturbations="moments", **KNOWN_DRIFT, **SHORT)
    for name in TRUTH:
        clean = moments.posterior[name].to_numpy().astype(float)
        assert float(fit.posterior[name].mean()) == pytest.approx(clean.mean(), abs=0.6 * clean.std())
    assert (fit.perturbations().loc[10:15, "contaminant"] > 0.9).all()


def test_moments_allow_for_a_deadline_and_collapsing_bounds():
    truth = {"omega": 0.4}
    table = simulated(np.tile([-2.0, -0.7, 0.0, 0.7, 2.0], 160), bound="linear", **truth)
    table.loc[table["rt"] > 1.3, ["response", "rt"]] = np.nan
    assert table["rt"].isna().mean() > 0.15
    trials = p2.read_trials(table, deadline=1.3)
    fit = p2.fit(trials, "overcomplete", perturbations="moments", bound="linear", **KNOWN_DRIFT, **SHORT)
    assert_recovers(fit, TRUTH | truth)


def test_moments_find_an_effect_on_t0_across_people():
    block, people = np.arange(600) // 10 % 2, np.repeat(list("abcdef"), 100)
    table = simulated(np.tile([-2.0, -0.7, 0.0, 0.7, 2.0], 120), t0=0.3 + 0.15 * block, sigma=1)
    options = {"formulas": ["t0 ~ block"], "adjust": "none", "sensitivity": "linear"}
    table = table.assign(block=block, participant=people)
    effect = p2.fit(table, "overcomplete", perturbations="moments", **options, **SHORT).effects().iloc[0]
    assert 0.07 < effect["lower"] < 0.15 < effect["upper"] < 0.23


def test_perturbations_line_up_with_the_users_rows(fit, table):
    eta = fit.perturbations()
    assert eta.index.tolist() == table.index.tolist()
    assert np.isnan(eta.loc[9, "mean"])
    assert eta.loc[5, "contaminant"] > 0.99
    real = eta.drop(index=[5, 9])
    assert real["mean"].corr(table["eta"]) > 0.99
    assert (np.abs(real["mean"] - table["eta"].drop(index=[5, 9])) < 3 * real["sd"]).mean() > 0.95


def test_barrier_is_scored_like_the_ddm_that_it_nearly_is(barrier, table):
    ddm = p2.fit(table, "ddm", **KNOWN_DRIFT, **SHORT, method="approximate")
    ours, theirs = (
        fit.with_log_likelihood(100).log_likelihood["outcome"].mean(["chain", "draw"])
        for fit in (barrier, ddm)
    )
    assert np.abs(ours - theirs).mean() < 0.03


@pytest.mark.parametrize("prior", ["barrier", "moments"])
def test_nobody_needs_to_make_errors(prior):
    table = simulated(np.tile([-6.0, -4.0, 4.0, 6.0], 50))
    assert (table["response"] == np.sign(table["stimulus"])).all()
    assert_recovers(p2.fit(table, "overcomplete", perturbations=prior, **KNOWN_DRIFT, **SHORT), TRUTH)


def test_the_transformation_is_recovered():
    table = simulated(np.tile([-1.0, 1.0], 100), sigma=1, z=0, gamma=0.4, transform="asymmetric")
    fit = p2.fit(table, "overcomplete", transform="asymmetric", fixed={"z": 0}, **SHORT)
    assert_recovers(fit, {"gamma": 0.4, "theta": 1.2, "k": 1})


def test_exact_targets_stay_exact_through_a_save(moments, tmp_path):
    moments.save(tmp_path / "fit.nc")
    opened = p2.load(tmp_path / "fit.nc")
    assert opened.design.model.options["targets"] == "exact"
    pd.testing.assert_frame_equal(opened.perturbations(), moments.perturbations())


def test_normal_targets_keep_their_sampled_eta_through_a_save(literal, tmp_path):
    literal.save(tmp_path / "fit.nc")
    eta, trials = p2.load(tmp_path / "fit.nc").perturbations(), literal.trials.table
    pd.testing.assert_frame_equal(eta, literal.perturbations())
    for _, own in (eta["mean"] * trials["response"]).groupby(trials["stimulus"] * trials["response"] > 0):
        mean, sd = no_barrier_moments(len(own) / len(trials))
        assert own.mean() == pytest.approx(mean, abs=1e-6)
        assert own.var(ddof=0) + np.mean(eta["sd"][own.index] ** 2) == pytest.approx(sd**2, abs=1e-6)


def test_normal_targets_warn_and_moments_are_never_scored(moments, literal):
    assert "biased" in repr(literal)
    with pytest.raises(p2.InputError, match="both sides"):
        p2.compare({"one": moments, "other": moments})
    with pytest.raises(p2.InputError, match="both sides"):
        moments.with_log_likelihood()


def test_the_mappings_keep_each_person_within_their_own_limits():
    stimulus = np.tile([-2.0, -1.0, 1.0, 2.0], 20)
    table = simulated(stimulus, t0=np.repeat([0.2, 0.9], 40)).assign(participant=np.repeat(["a", "b"], 40))
    design = p2.build(table, "overcomplete", **LITERAL, sensitivity="linear")
    p = design.values(np.random.default_rng(0).normal(0, 3, (2000, 2, 4)))
    fastest = table.groupby("participant")["rt"].min().to_numpy()
    ballistic = (p["theta"] + np.abs(p["z"])) / (fastest - p["t0"])
    for share in (p["t0"] / fastest, np.abs(p["z"]) / p["theta"], 2 * p["k"] / ballistic):
        assert share.max(axis=0) == pytest.approx(1, abs=0.01)
        assert share.max() < 1 + 1e-9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"free": ["sigma"]}, "nothing sets the scale"),
        ({"free": ["sv"]}, "sv"),
        ({"fixed": {"residual": 0}}, "this model is ddm"),
        ({"transform": "asymmetric"}, "gamma and z do the same"),
        ({"transform": "asymmetric", "bound": "linear", "free": ["v0"]}, "Fix one of them"),
        ({"transform": "asymmetric", "bound": "exponential"}, "constant or a linear"),
        (LITERAL | {"fixed": {"t0": 0.3}}, "below the fastest time"),
        ({"targets": "normal"}, "needs perturbations"),
    ],
)
def test_refusals(table, options, message):
    with pytest.raises(p2.InputError, match=message):
        p2.fit(table, "overcomplete", **options, **SHORT)


def test_no_scale_can_be_asked_for_by_name(table):
    design = p2.build(table, "overcomplete", free=["sigma"], scale="unidentified")
    assert {"k", "theta", "sigma"} <= design.hierarchy.parameters.keys()


def test_the_plot_of_the_equation_has_trials_on_their_bounds(barrier):
    times, evidence = self_consistency(barrier).axes
    consistent, rt = np.concatenate([dots.get_offsets().data for dots in times.collections]).T
    assert np.nanmedian(np.abs(consistent - rt)) < 0.01
    reached = np.concatenate([dots.get_offsets().data for dots in evidence.collections])[:, 1]
    assert len(reached) == 298
    assert np.quantile(np.abs(np.abs(reached) - 1), 0.9) < 0.03


def test_the_plot_of_eta_counts_every_trial_of_any_prior(barrier, moments, literal):
    for fit, expected in [(barrier, 298), (moments, 298), (literal, len(literal.trials))]:
        assert (
            sum(bar.get_height() for axes in eta_by_outcome(fit).axes for bar in axes.containers[0])
            == expected
        )


@pytest.mark.parametrize("plot", [self_consistency, eta_by_outcome])
def test_the_plots_take_any_model_with_times_and_no_other(plot):
    table = pd.DataFrame({"stimulus": np.tile([-1.0, 1.0], 60)})
    table = p2.simulate(table, "dynamic-2dsd", seed=1, k=1, theta=1, t0=0.3, tau=0.5, g=[1, 2])
    quick = {"method": "approximate", "draws": 50, "progress": False}
    assert len(plot(p2.fit(table, "dynamic-2dsd", **quick)).axes) == 2
    with pytest.raises(p2.InputError, match="response times"):
        plot(p2.fit(table, "sdt", **quick))
