import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import logsumexp
from scipy.stats import beta, norm
from support import QUICK, ROUGH, TEXTBOOK, VALUES, study

import pystan2dsd as p2
from pystan2dsd.comparison.evidence import Evidence, Normal, evidence
from pystan2dsd.comparison.loo import clustered_error, loo
from pystan2dsd.comparison.psis import smoothed_log_weights
from pystan2dsd.comparison.selection import select, select_jointly

ONLY_K = {name: VALUES["2dsd"][name] for name in ("z", "tau", "g")} | TEXTBOOK


def on_grid(table, log_k):
    """Log-likelihoods as (grid, trials)."""
    return np.array([p2.log_likelihood(table, "2dsd", k=np.exp(each), **ONLY_K) for each in log_k])


def test_loo_matches_exact_leave_one_out():
    table, log_k = study("2dsd", 1, 40, strengths=[1.0]), np.linspace(-4, 3, 300)
    by_trial = on_grid(table, log_k)
    joint = by_trial.sum(axis=1) + norm.logpdf(log_k)
    exact = logsumexp(joint) - logsumexp(joint[:, None] - by_trial, axis=0)
    score = loo(p2.fit(table, "2dsd", fixed=ONLY_K, **QUICK | {"draws": 4000}), draws=8000)
    np.testing.assert_allclose(score.elpd, exact, atol=0.04)
    assert score.elpd.sum() == pytest.approx(exact.sum(), abs=0.15)
    assert score.pareto_k.max() < score.k_limit


def test_evidence_matches_quadrature_within_its_stated_error():
    table = study("2dsd", 5, 150)
    fit = p2.fit(table, "2dsd", fixed=ONLY_K, sensitivity="linear", **QUICK)
    found = evidence(fit)
    estimate, error = found.under(found.fitted)
    log_k = np.linspace(-2, 2, 300)
    population = norm(
        float(np.log(fit.posterior["k_group"]).mean()), float(np.sqrt((fit.posterior["k_sd"] ** 2).mean()))
    )
    by_person = on_grid(table, log_k).reshape(300, 5, 150).sum(axis=2)
    exact = logsumexp(by_person + population.logpdf(log_k)[:, None], axis=0) + np.log(log_k[1] - log_k[0])
    assert (np.abs(estimate - exact) < 4 * error).all()
    assert error.max() < 0.05


def test_decisive_evidence_gives_the_counts():
    selection = select(100 * np.eye(2)[[0] * 7 + [1] * 3])
    np.testing.assert_allclose(selection.alpha, [8, 4])
    assert selection.exceedance[0] == pytest.approx(beta.sf(0.5, 8, 4), abs=1e-5)
    # Seven of ten under a uniform frequency, against a frequency of one half.
    assert selection.omnibus_risk == pytest.approx(1 / (1 + 2**10 / (11 * 120)))


def test_exceedance_matches_dirichlet_draws():
    selection = select(np.random.default_rng(0).normal(0, 3, (40, 4)))
    draws = np.random.default_rng(1).dirichlet(selection.alpha, 400_000)
    np.testing.assert_allclose(selection.exceedance, np.bincount(draws.argmax(axis=1)) / 400_000, atol=3e-3)


@given(
    arrays(float, (12, 3), elements=st.floats(-20, 20)), arrays(float, (12, 1), elements=st.floats(-1e4, 0))
)
def test_selection_ignores_each_persons_baseline(log_evidence, baseline):
    plain, shifted = select(log_evidence), select(log_evidence + baseline)
    assert plain.protected_exceedance.sum() == pytest.approx(1)
    np.testing.assert_allclose(plain.omnibus_risk, shifted.omnibus_risk, atol=1e-4)


def test_joint_selection_finds_a_mixture_that_one_population_blurs():
    """Both models are "a value near a population's mean". They start apart, but too close together."""
    rng = np.random.default_rng(0)
    values = np.repeat([-2.0, 2.0], [45, 15]) + rng.normal(0, 0.4, 60)
    samples = [rng.normal(value, 0.2, (300, 1)) for value in values]
    starts = [Normal(np.array([mean]), np.array([[4.0]])) for mean in (-1.5, -0.5)]
    evidences = [Evidence(start, samples, [np.zeros(300)] * 60) for start in starts]
    np.testing.assert_allclose(select_jointly(evidences).frequency, [0.75, 0.25], atol=0.05)


def test_the_error_of_a_difference_is_clustered_by_participant():
    totals = np.array([3.0, -1, 8, 2])
    error = clustered_error(np.repeat(totals / 50, 50), np.repeat(np.arange(4), 50))
    assert error == pytest.approx(2 * totals.std(ddof=1))


@pytest.fixture(scope="module")
def table():
    return study("dynamic-2dsd", 3, 50)


@pytest.mark.parametrize(
    ("model", "change", "message"),
    [
        ("sdt", lambda t: t[1:], "150 and 149 trials"),
        ("sdt", lambda t: t[50:], "only one of them has the participants p000"),
        ("sdt", lambda t: t.assign(rating=t["rating"].clip(upper=3)), "4 and 3 levels"),
        ("sdt", lambda t: t.assign(rating=5 - t["rating"]), "ratings, or their bins, differ"),
    ],
)
def test_fits_of_different_things_are_refused(table, model, change, message):
    with pytest.raises(p2.InputError, match=message):
        p2.compare([p2.fit(table, "2dsd", **ROUGH), p2.fit(change(table), model, **ROUGH)])


def test_the_same_trials_in_another_order_and_unit_are_comparable(table):
    other = table.assign(stimulus=8 * table["stimulus"]).sample(frac=1, random_state=0)
    comparison = p2.compare([p2.fit(each, "2dsd", **ROUGH) for each in (table, other)])
    assert comparison.table[["elpd_diff", "elpd_diff_se"]].abs().to_numpy().max() < 1e-2
    assert str(comparison).startswith("No model is named as the winner")


def test_a_comparison_says_when_it_is_provisional(tmp_path):
    table = study("sdt", 1, 3000, strengths=[0.25, 1, 4], bend=-0.7)
    sampler = {"seed": 1, "cores": 1, "progress": False}
    for model in ("sdt", "2dsd"):
        p2.fit(table, model, **sampler).save(tmp_path / f"{model}.nc")
    sound = p2.compare([tmp_path / "2dsd.nc", str(tmp_path / "sdt.nc")])
    assert sound.conclusion.startswith("sdt predicts the choices and ratings best")
    assert "provisional" not in sound.conclusion

    straight = {"sensitivity": "linear", "fixed": TEXTBOOK}
    linear = p2.compare([p2.fit(table, model, **straight, **sampler) for model in ("sdt", "2dsd")])
    assert "This is provisional, because even 2dsd misses how the choices follow" in linear.conclusion
    short = p2.fit(table, "2dsd", formulas=["tau ~ condition"], draws=50, **sampler)
    doubts = p2.compare([tmp_path / "sdt.nc", short]).doubts
    assert doubts == ["2dsd did not converge", "the models were not given the same predictors"]


@pytest.mark.parametrize("draws", [30, 200, 1000])
def test_smoothed_weights_are_those_of_arviz(draws):
    rng = np.random.default_rng(draws)
    rows = -rng.uniform(0.01, 1, (50, 1)) * rng.normal(1, 1, (50, draws)) ** 2
    (log_weights, pareto_k), theirs = smoothed_log_weights(rows), array_stats.psislw(rows, axis=-1)
    assert pareto_k.min() < 0.5 < 1 < pareto_k.max()
    np.testing.assert_allclose(log_weights, theirs[0], atol=1e-8)
    np.testing.assert_allclose(pareto_k, theirs[1], atol=1e-8)


def test_weights_of_tied_and_wild_likelihoods_are_usable():
    noise = np.random.default_rng(0).standard_normal(200)
    rows = np.array([0 * noise, np.maximum(noise, 0), np.minimum(noise, -1.8), -1e3 * noise**2, noise / 10])
    log_weights, pareto_k = smoothed_log_weights(rows)
    np.testing.assert_allclose(logsumexp(log_weights, axis=1), 0, atol=1e-9)
    assert (pareto_k[[0, 1, 4]] < 0.5).all()
    assert not pareto_k[3] < 1
    assert np.isinf(smoothed_log_weights(rows[:, :20])[1]).all()


@pytest.mark.parametrize(
    ("model", "criteria"), [("2dsd", "shared"), ("sdt", "shared"), ("2dsd", "per-response")]
)
def test_with_quantile_bins_the_criterias_prior_does_not_count_as_evidence(model, criteria, monkeypatch):
    slider = study("2dsd", 20, 120, g=np.linspace(-3, 5, 300))
    found = []
    for floor in (0.75, 3):
        monkeypatch.setattr("pystan2dsd.design.criteria_terms.BINNED_SPREAD_FLOOR", floor)
        samples = evidence(p2.fit(slider, model, criteria=criteria, **ROUGH))
        found.append(samples.under(samples.fitted)[0].mean())
    # Unconditioned, each of three criteria would cost ln 4. Differences between the responses still do.
    expected = 0 if criteria == "shared" else 3 * np.log(4)
    assert found[0] - found[1] == pytest.approx(expected, abs=0.1 if criteria == "shared" else 0.5)
