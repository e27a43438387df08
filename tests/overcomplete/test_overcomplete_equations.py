"""The paper's equations and Figures 1 to 5, and the exact density. No Stan is needed."""

import numpy as np
import pandas as pd
import pytest
from optimality import optimality
from scipy import integrate, stats

import pystan2dsd as p2
from pystan2dsd.data import Reading
from pystan2dsd.maths.moments import decision_moments, pooled_moments
from pystan2dsd.maths.perturbations import no_barrier_moments
from pystan2dsd.models.overcomplete import Overcomplete
from pystan2dsd.observations import Rows

PAPER = {"v": 0.5, "z": 1.0, "theta": 10.0, "sigma": 4.0}


def walk(gamma, height, n_paths=400, step=1e-4):
    """Eqs. 2 and 8, step by step: each path's response, time and normalised sum of its own noise."""
    rng, ends = np.random.default_rng(1), []
    time = step * np.arange(1, 60_001)
    for _ in range(n_paths):
        noise = np.cumsum(rng.standard_normal(len(time)))
        state = 0.15 + 0.8 * time + 1.3 * np.sqrt(step) * noise
        last = np.argmax(np.abs(state * np.exp(gamma * np.sign(state))) >= height(time))
        ends.append((np.sign(state[last]), time[last] + 0.3, noise[last] / np.sqrt(last + 1)))
    return pd.DataFrame(ends, columns=["response", "rt", "eta"]).assign(stimulus=1.0)


@pytest.mark.parametrize(
    ("bound", "omega", "gamma", "height"),
    [
        ("constant", 0, 0, lambda t: 1),
        ("exponential", 0.7, 0, lambda t: np.exp(-0.7 * t)),
        ("linear", 0.5, 0.4, lambda t: 1 - 0.5 * t),
    ],
)
def test_the_equation_gives_back_the_noise_of_simulated_paths(bound, omega, gamma, height):
    paths = walk(gamma, height, n_paths=150)
    model = Overcomplete(bound=bound, transform="asymmetric" if gamma else "none")
    given = {"k": 0.8, "theta": 1, "z": 0.15, "t0": 0.3, "sigma": 1.3, "omega": omega, "gamma": gamma}
    p = {each.name: np.array(given.get(each.name, each.neutral), dtype=float) for each in model.parameters}
    eta = model.perturbations(Rows.of(paths, model.outcomes, Reading()), p)[0]
    # All that is left is the last step's overshoot, whose SD is 0.01 of the noise.
    assert np.abs((eta - paths["eta"]) * np.sqrt(paths["rt"] - 0.3)).max() < 0.04


@pytest.mark.parametrize("correct", [0.5, 0.7, 0.95, 0.995])
def test_no_barrier_moments_match_numerical_integration(correct):
    edge = stats.norm.ppf(1 - correct)
    for share, sign, limits in [(correct, 1, (edge, np.inf)), (1 - correct, -1, (-np.inf, edge))]:
        first, second = (
            integrate.quad(lambda x, n=n: x**n * stats.norm.pdf(x), *limits)[0] / share for n in (1, 2)
        )
        assert no_barrier_moments(share) == pytest.approx((sign * first, np.sqrt(second - first**2)))


def signature(**changed):
    """Up and down in the rows; share, mean, variance and skewness in the columns."""
    v, z, theta, sigma = (PAPER | changed).values()
    return np.array([pooled_moments(r, v / sigma, theta / sigma, z / sigma) for r in (1, -1)])


def trend(name, values, **held):
    """1 where a statistic always rises with the parameter, −1 where it always falls, else between."""
    return (
        np.sign(np.diff([signature(**held, **{name: value}) for value in values], axis=0))
        .mean(axis=0)
        .tolist()
    )


def test_the_papers_defaults_give_about_thirty_percent_errors():
    assert signature()[1, 0] == pytest.approx(0.30, abs=0.01)
    table = pd.DataFrame({"stimulus": np.ones(20_000)})
    simulated = p2.simulate(table, "overcomplete", seed=1, k=0.5, z=1, theta=10, sigma=4, t0=0)
    assert (simulated["response"] < 0).mean() == pytest.approx(signature()[1, 0], abs=0.01)


def test_figure_1_the_start_moves_up_and_down_times_in_opposite_ways():
    assert trend("z", np.linspace(-8, 8, 9)) == [[1, -1, -1, 1], [-1, 1, 1, -1]]


def test_figure_2_times_are_longest_at_zero_drift():
    assert [row[:3] for row in trend("v", np.linspace(0, 2, 9))] == [[1, -1, -1], [-1, -1, -1]]
    assert [row[:3] for row in trend("v", np.linspace(-2, 0, 9))] == [[1, 1, 1], [-1, 1, 1]]


def test_figure_3_noise_speeds_and_skews_times_and_their_variance_peaks():
    for share, mean, variance, skewness in trend("sigma", np.geomspace(0.7, 20, 12)):
        assert (abs(share), mean, skewness) == (1, -1, 1)
        assert abs(variance) < 1
    assert signature(sigma=1000, z=0)[0, 0] == pytest.approx(0.5, abs=1e-4)


def test_figure_4_higher_bounds_are_slower_and_more_accurate():
    up, down = trend("theta", np.linspace(4, 20, 9), z=0)
    assert (up, down) == ([1, 1, 1, -1], [-1, 1, 1, -1])


@pytest.mark.parametrize("changed", [{}, {"v": 2.0}, {"sigma": 1.5}, {"theta": 4.0}])
def test_up_and_down_times_are_equal_only_without_bias(changed):
    up, down = signature(**changed, z=0)
    assert up[1:] == pytest.approx(down[1:])
    up, down = signature(**changed)
    assert up[1] < 0.95 * down[1]


@pytest.mark.parametrize("drift", [0, 1e-7, 0.2, 0.24, -0.6, 5])
@pytest.mark.parametrize("r", [-1, 1])
def test_exact_moments_match_the_density(drift, r):
    time = np.geomspace(1e-3, 60, 4001)
    table = pd.DataFrame({"stimulus": drift, "response": r, "rt": time})
    mass = (
        np.exp(p2.log_likelihood(table, "ddm", k=1, theta=1.1, z=0.3, t0=0))
        * time
        * np.log(time[1] / time[0])
    )
    mean = np.average(time, weights=mass)
    expected = [mass.sum(), mean, *(np.average((time - mean) ** n, weights=mass) for n in (2, 3))]
    assert decision_moments(r, drift, 1.1, 0.3) == pytest.approx(expected, rel=1e-6)


def test_moments_pooled_over_drifts_match_simulation():
    drift = np.tile([-1.0, 0.0, 3.0], 30_000)
    table = p2.simulate(pd.DataFrame({"stimulus": drift}), "ddm", seed=2, k=1, theta=1, z=-0.2, t0=0)
    up = table["rt"][table["response"] > 0]
    expected = [len(up) / len(table), up.mean(), up.var(), up.skew()]
    assert pooled_moments(1, drift[:3], 1, -0.2) == pytest.approx(expected, rel=0.04)


def test_optimality_matches_the_closed_form_for_one_drift():
    theta = np.linspace(0.001, 5, 5000)
    rate = 1 / (1 + np.exp(-2 * 1.5 * theta)) / (theta / 1.5 * np.tanh(1.5 * theta) + 2)
    assert optimality(np.array([3.0, -3.0]), 2 * theta[1999], 0, 2, sigma=2) == pytest.approx(
        rate[1999] / rate.max(), rel=1e-4
    )


@pytest.mark.parametrize("residual", [0.005, 0.02, 0.1])
@pytest.mark.parametrize(
    "bound", [{}, {"bound": "exponential", "omega": 1}, {"bound": "linear", "omega": 0.6}]
)
def test_the_density_is_the_ddms_blurred_by_the_residual(bound, residual):
    values = {"k": 1.5, "theta": 1, "z": 0.2} | bound
    rt, time = np.array([0.25, 0.3, 0.35, 0.4, 0.6, 1.5]), np.arange(1, 4000) * 5e-4
    sharp = p2.log_likelihood(pd.DataFrame({"stimulus": 1, "response": 1, "rt": time}), "ddm", t0=0, **values)
    blurred = stats.norm.pdf(rt[:, None] - 0.3 - time, 0, residual) @ np.exp(sharp) * 5e-4
    table = pd.DataFrame({"stimulus": 1, "response": 1, "rt": rt})
    ours = p2.log_likelihood(table, "overcomplete", t0=0.3, residual=residual, **values)
    assert ours == pytest.approx(np.log(blurred), abs=1e-3)


def test_the_simulator_follows_the_density():
    values = {"k": 1, "theta": 1, "z": 0.1, "t0": 0.4, "residual": 0.08, "contaminant": 0.05, "sigma": 1.2}
    values |= {"bound": "linear", "omega": 0.5, "transform": "asymmetric", "gamma": -0.4}
    table = p2.simulate(pd.DataFrame({"stimulus": np.full(40_000, 0.7)}), "overcomplete", seed=5, **values)
    edges = np.linspace(0, 3, 601)
    for r in (-1, 1):
        grid = pd.DataFrame({"stimulus": 0.7, "response": r, "rt": edges[1:] - 0.0025})
        expected = np.cumsum(np.exp(p2.log_likelihood(grid, "overcomplete", **values))) * 0.005
        observed = np.cumsum(np.histogram(table["rt"][table["response"] == r], edges)[0]) / len(table)
        assert np.abs(observed - expected).max() < 0.008
