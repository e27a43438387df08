"""Posteriors that a single search gets wrong, against sums over a grid."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import halfnorm, multivariate_normal, norm
from support import QUICK, ROUGH, by_person, layout, study

import pystan2dsd as p2
from pystan2dsd.sampling.search import find_laplace

KNOWN = {"k": 1.2, "theta": 0.8, "z": 0, "contaminant": 0.01}
T0 = np.geomspace(0.2, 0.7, 500)


def with_fast_cluster(people, fast, at, seed=0):
    """The first person's t0 is 0.5 s, yet they have `fast` answers near `at` seconds."""
    t0 = np.repeat([0.5, 0.62][:people], 150)
    table = p2.simulate(layout(people, 150), "ddm", seed=seed, t0=t0, **KNOWN | {"contaminant": 0})
    table.loc[: fast - 1, "rt"] = at + np.linspace(0, 0.01, fast)
    return table


def profile(table, person, t0=T0):
    own = table[table["participant"] == person]
    on_grid = own.loc[own.index.repeat(len(t0))].reset_index(drop=True)
    by_trial = p2.log_likelihood(on_grid, "ddm", t0=np.tile(t0, len(own)), **KNOWN)
    return np.reshape(by_trial, (len(own), -1)).sum(axis=0)


def exact_posterior(table):
    """Of the first person's t0, among one or two people, under the default priors."""
    first, log_t0 = profile(table, "p000"), np.log(T0)
    if table["participant"].nunique() == 1:
        return softmax(first + norm.logpdf(log_t0, -1, 0.7))
    pairs = np.stack(np.meshgrid(log_t0, log_t0, indexing="ij"), axis=-1)
    spreads = halfnorm(0, 0.5).ppf((np.arange(60) + 0.5) / 60)
    prior = sum(multivariate_normal([-1, -1], 0.7**2 + sd**2 * np.eye(2)).pdf(pairs) for sd in spreads)
    return softmax(first[:, None] + profile(table, "p001") + np.log(prior)).sum(axis=1)


@settings(max_examples=8)
@example(fast=5, at=0.45, pooled=False, seed=0)
@example(fast=20, at=0.38, pooled=True, seed=0)
@given(fast=st.integers(1, 25), at=st.floats(0.35, 0.5), pooled=st.booleans(), seed=st.integers(0, 99))
def test_the_approximation_stands_on_the_highest_peak(fast, at, pooled, seed):
    table = with_fast_cluster(1 + pooled, fast, at, seed)
    fit = p2.fit(table, "ddm", fixed=KNOWN, pooled=["t0"] * pooled, **ROUGH)
    heights = sum(profile(table, person) for person in fit.design.participants)
    assert np.interp(fit.posterior["t0_group"].median(), T0, heights) > heights.max() - 2


@pytest.mark.parametrize("gap", [0.06, 0.12])
def test_a_person_with_many_fast_answers_gets_the_delay_that_explains_them(gap):
    model, options = "dynamic-2dsd", {"timing": "simultaneous"}
    table = study(model, 4, 400, t0=0.9, contaminant=0, **options)
    own = table.index[table["participant"] == "p001"]
    table.loc[own[:30], "rt"] = table["rt"].min() - gap + np.linspace(0, 0.01, 30)
    chance = p2.fit(table, model, **options, **ROUGH).perturbations()["contaminant"]
    assert chance[own[:30]].max() < 0.5


@pytest.mark.parametrize("people", [1, 2])
def test_draws_are_shared_between_two_peaks_as_their_masses_are(people):
    table = with_fast_cluster(people, fast=9, at=0.42)
    exact = exact_posterior(table)
    early, valley = exact[T0 < 0.42].sum(), exact[(T0 > 0.39) & (T0 < 0.44)].min()
    assert 0.15 < early < 0.85
    assert valley < 1e-9 * exact.max()

    t0 = p2.fit(table, "ddm", fixed=KNOWN, **QUICK | {"draws": 1000}).posterior["t0"].sel(participant="p000")
    np.testing.assert_allclose((t0 < 0.42).mean("draw"), early, atol=0.07)
    below = [(t0 <= value).mean() for value in T0]
    np.testing.assert_allclose(below, exact.cumsum() - exact / 2, atol=0.06)


def test_the_approximation_knows_the_curvature_from_a_rating_that_was_never_used():
    table = study("sdt", 6, 1500)
    table["rating"] = table["rating"].mask((table["participant"] == "p000") & (table["rating"] == 4), 3)
    design = p2.build(table, "sdt")
    laplace = find_laplace(design)

    def height(step):
        deviation = laplace.deviation.copy()
        deviation[0, -1] += step
        return design.count @ design.log_likelihood(design.linear(laplace.coefficient, deviation))

    curvature = (2 * height(0) - height(1e-3) - height(-1e-3)) / 1e-6
    assert curvature > 10
    assert laplace.information[0, -1, -1] == pytest.approx(curvature, rel=0.1)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("ddm", {"bound": "linear", "formulas": ["t0 ~ condition + (condition | participant)"]}),
        ("ddm", {"pooled": ["t0"], "fixed": {"contaminant": 0.05}}),
        ("dynamic-2dsd", {"timing": "simultaneous", "fixed": {"tau": 0.8}}),
        ("dynamic-2dsd", {"timing": "simultaneous", "pooled": ["t0"]}),
    ],
)
def test_odd_times_leave_the_approximation_finite(model, options):
    table = study(model, 5, 30)
    person = table["participant"]
    table.loc[person == "p000", "rt"] = np.resize([0.6, 0.7, 0.8], 30)
    table.loc[person == "p001", "rt"] = np.geomspace(0.001, 90, 30)
    table.loc[person == "p002", "rt"] = np.resize([0.1, 2.0], 30) + np.linspace(0, 0.01, 30)
    laplace = find_laplace(p2.build(table.drop(table.index[person == "p003"][1:]), model, **options))
    assert all(np.isfinite(value).all() for value in laplace.stan_data().values())
    assert all(basin.low < basin.high for peak in laplace.peaks for basin in peak.basins)


def test_mostly_equal_times_are_refused_only_where_times_are_fitted():
    table = study("dynamic-2dsd", 3, 40)
    table.loc[40:59, "rt"] = 0.9
    with pytest.raises(p2.InputError, match=r"participants: p001 \(0.9 s\)\. If that is a deadline"):
        p2.fit(table, "ddm", **ROUGH)
    assert len(p2.fit(table, "2dsd", **ROUGH).trials) == 120
    assert len(p2.fit(p2.read_trials(table, missing="rt=0.9"), "ddm", **ROUGH).trials) == 100


def test_a_peak_is_found_where_the_fast_trials_are_all_in_one_condition():
    table = layout(8, 200)
    rushed = (table["condition"] == "rushed") - 0.5
    t0 = by_person(table, 0.55, 0.1, seed=1) * by_person(table, 1, 0.3, seed=2) ** rushed
    table = p2.simulate(table, "ddm", seed=1, t0=t0, **KNOWN | {"contaminant": 0})
    table.loc[1:29:2, "rt"] = t0[1] - np.linspace(0.25, 0.24, 15)
    laplace = find_laplace(p2.build(table, "ddm", fixed=KNOWN, formulas=["t0 ~ condition"]))
    assert [peak.owner for peak in laplace.peaks] == [0, 0]


def test_two_peaks_in_one_condition_are_found_where_the_mean_delay_hides_them():
    """The other condition has so few trials that its delay can make up any mean."""
    first = with_fast_cluster(1, fast=10, at=0.415).assign(block="a")
    second = first.iloc[20:23].assign(block="b", rt=[1.5, 1.7, 1.9])
    design = p2.build(table := pd.concat([first, second]), "ddm", fixed=KNOWN, formulas=["t0 ~ block"])
    assert [[len(basin.patterns) for basin in peak.basins] for peak in find_laplace(design).peaks] == [
        [1],
        [1],
    ]

    other = np.geomspace(0.05, 2, len(T0))
    pairs = np.stack(np.meshgrid(np.log(T0), np.log(other), indexing="ij"), axis=-1)
    prior = multivariate_normal(design.x @ design.prior_mean, design.x * design.prior_sd**2 @ design.x.T)
    likelihood = profile(first, "p000")[:, None] + profile(second, "p000", other)
    early = softmax(likelihood + prior.logpdf(pairs))[T0 < 0.42].sum()
    assert 0.15 < early < 0.85

    fit = p2.fit(table, "ddm", fixed=KNOWN, formulas=["t0 ~ block"], **QUICK | {"draws": 1000})
    t0 = np.exp(fit.draws.coefficient @ design.x[0])
    np.testing.assert_allclose((t0 < 0.42).mean(axis=1), early, atol=0.07)
