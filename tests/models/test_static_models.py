import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import ndtr
from scipy.stats import multivariate_normal, norm
from support import STATIC, VALUES, assert_counts_match, outcomes, repeated

import pystan2dsd as p2
from pystan2dsd.maths.normal import log_between_noisy_criteria, log_interval, log_rectangle


def probabilities(model, stimulus, **values):
    """As (response, rating)."""
    values = VALUES[model] | values
    return np.exp(p2.log_likelihood(outcomes(stimulus, len(values["g"]) + 1), model, **values)).reshape(2, -1)


def counts(simulated):
    return simulated.groupby(["response", "rating"]).size().unstack(fill_value=0).to_numpy()


def meta_i(joint):
    return np.sum(joint * np.log2(joint / np.outer(joint.sum(axis=1), joint.sum(axis=0))))


@pytest.mark.parametrize("model", STATIC)
@given(
    stimulus=st.floats(-6, 6),
    gaps=st.lists(st.floats(0.01, 2), min_size=1, max_size=11),
    scale=st.floats(0.1, 2.4),
)
def test_probabilities_sum_to_one(model, stimulus, gaps, scale):
    scaled = {name: value * scale for name, value in VALUES[model].items() if name != "g"}
    assert probabilities(model, stimulus, g=np.cumsum(gaps), **scaled).sum() == pytest.approx(1, abs=1e-8)


@pytest.mark.parametrize("stimulus", [0, -0.7, 1.5])
@pytest.mark.parametrize(
    ("model", "options"), [*((name, {}) for name in STATIC), ("meta-d", {"truncation": "hmeta-d"})]
)
def test_likelihood_matches_the_simulated_process(model, options, stimulus):
    simulated = p2.simulate(repeated(stimulus, 100_000), model, seed=1, **VALUES[model], **options)
    assert_counts_match(counts(simulated), probabilities(model, stimulus, **options))


@pytest.mark.parametrize(("stimulus", "z"), [(0, 0.3), (0.55, 0), (-1.6, 0.5)])
def test_closed_form_matches_two_stage_walks(stimulus, z):
    walks = p2.simulate(repeated(stimulus, 100_000), "2dsd", seed=2, walk=True, **VALUES["2dsd"] | {"z": z})
    assert_counts_match(counts(walks), probabilities("2dsd", stimulus, z=z))


def test_tau_leaves_accuracy_alone():
    for tau in (0.05, 0.5, 3):
        assert probabilities("2dsd", 1, k=0.5, z=0, tau=tau)[1].sum() == pytest.approx(1 / (1 + np.exp(-1)))


def test_start_moves_the_choice_but_not_confidence_given_the_choice():
    centred, biased = (probabilities("2dsd", 0.6, z=z) for z in (0, 0.6))
    assert biased[1].sum() > centred[1].sum() + 0.1
    given_choice = [joint / joint.sum(axis=1, keepdims=True) for joint in (centred, biased)]
    np.testing.assert_allclose(*given_choice)


def test_folded_x():
    joint = np.array([probabilities("2dsd", strength) for strength in (0, 0.5, 1, 2)])
    errors, correct = (joint @ np.arange(1, 5) / joint.sum(axis=2)).T
    assert errors[0] == pytest.approx(correct[0])
    assert (np.diff(correct) > 0).all()
    assert (np.diff(errors) < 0).all()


def equal_ratings(tau):
    """Joint probabilities at a drift of 0.5, with the criteria at the quartiles of the evidence."""
    grid, accuracy = np.linspace(-6, 6, 100_001), 1 / (1 + np.exp(-1))
    shift = 0.5 * np.sqrt(tau)
    below = accuracy * norm.cdf(grid - shift) + (1 - accuracy) * norm.cdf(grid + shift)
    g = 1 + np.sqrt(tau) * np.interp([0.25, 0.5, 0.75], below, grid)
    return probabilities("2dsd", 1, k=0.5, z=0, tau=tau, g=g)


@pytest.mark.parametrize(("tau", "bits"), [(0.48, 0.056), (0.56, 0.065), (1e-6, 0)])
def test_published_meta_i_and_none_without_a_second_stage(tau, bits):
    assert meta_i(equal_ratings(tau)) == pytest.approx(bits, abs=5e-4 if bits else 1e-6)


@pytest.mark.parametrize("drift", [0, 1e-12, -1e-7])
def test_choice_at_zero_drift(drift):
    assert probabilities("2dsd", drift, z=0.4)[1].sum() == pytest.approx(0.7, abs=1e-6)


def test_far_tails_keep_their_digits():
    table = outcomes(400, 2).iloc[[1]]
    ours = p2.log_likelihood(table, "2dsd", k=1, tau=0.25, g=[1])
    assert ours[0] == pytest.approx(-800 + norm.logsf(200), rel=1e-12)
    assert log_interval(np.array([50.0]), np.array([51.0]))[0] == pytest.approx(norm.logsf(50))


@pytest.mark.parametrize(
    ("model", "vanishing"),
    [
        ("gn", {"noise": 1e-7}),
        ("logn", {"noise": 1e-7}),
        ("wev", {"noise": 1e-7, "w": 0}),
        ("pda", {"b": 1e-12}),
        ("meta-d", {"m_ratio": 1}),
    ],
)
def test_rivals_reduce_to_sdt(model, vanishing):
    reduced = probabilities(model, 0.8, **VALUES["sdt"], **vanishing)
    np.testing.assert_allclose(reduced, probabilities("sdt", 0.8), atol=1e-6)


@given(st.floats(-3, 3), st.floats(-3, 3), st.floats(0.05, 3), st.floats(0, 0.999))
def test_rectangle_matches_scipy(edge, low, width, rho):
    normal = multivariate_normal([0, 0], [[1, rho], [rho, 1]])
    expected = normal.cdf([9, low + width], lower_limit=[edge, low])
    ours = log_rectangle(*map(np.atleast_1d, (edge, low, low + width, rho)))
    assert np.exp(ours[0]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("edge", "low", "rho"), [(5, 9, 0.7), (9, -1, 0.6), (4, 8, 0.99), (8, 1, 0)])
def test_rectangle_far_in_the_tails(edge, low, rho):
    def density(x):
        given_x = norm(rho * x, np.sqrt(1 - rho**2))
        return norm.pdf(x) * abs(given_x.sf(low) - given_x.sf(low + 1))

    x = np.linspace(edge, edge + 8, 20_001)
    ours = log_rectangle(*map(np.atleast_1d, (edge, low, low + 1, rho)))
    assert ours[0] == pytest.approx(np.log(np.trapezoid(density(x), x)), abs=0.1)


@given(st.floats(-3, 4), st.floats(0.02, 6), st.floats(0.02, 2))
def test_lognormal_criteria_match_adaptive_quadrature(lead, criterion, noise):
    def above(x):
        return (
            np.exp(-((x - lead) ** 2) / 2)
            / np.sqrt(2 * np.pi)
            * ndtr((np.log(x / criterion) + noise**2 / 2) / noise)
        )

    expected = quad(above, 0, 14, points=criterion * np.exp(noise * np.arange(-6, 7)), epsabs=1e-10)[0]
    ours = log_between_noisy_criteria(*map(np.atleast_1d, (lead, criterion, np.inf, noise)))
    assert np.exp(ours[0]) == pytest.approx(expected, abs=1e-6)
