"""The exact moments of eta, and the weight that enforces them. No Stan is needed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pystan2dsd as p2
from pystan2dsd.maths.passage import log_choice
from pystan2dsd.maths.perturbations import EtaMoments, eta_moments, time_range
from pystan2dsd.sampling.search import find_laplace

HEIGHTS = {
    "constant": (0, lambda t: 1.1),
    "exponential": (0.7, lambda t: 1.1 * np.exp(-0.7 * t)),
    "linear": (0.5, lambda t: 1.1 * (1 - 0.5 * t)),
}


def targets(bound, u, start, theta, omega, deadline=np.inf):
    u, start, theta, omega = np.atleast_1d(u, start, theta, omega)
    first, last = time_range(bound, np.abs(u), np.abs(u), start, theta, omega)
    found = eta_moments(bound, u, start, theta, omega, first, np.minimum(last, deadline))
    return EtaMoments(*(each[0] for each in found))


def walks(drift, height, n_paths=20_000, step=1e-3):
    """Each path's response, time, and the normalised sum of its own noise. The bound allows for the overshoot."""
    rng, noise, time, ends = np.random.default_rng(1), np.zeros(n_paths), 0, []
    while len(noise):
        noise, time = noise + rng.normal(0, np.sqrt(step), len(noise)), time + step
        state = 0.25 + drift * time + noise
        out = np.abs(state) >= height(time) - 0.5826 * np.sqrt(step)
        ends.append(np.column_stack([np.sign(state), np.full(len(noise), time), noise / np.sqrt(time)])[out])
        noise = noise[~out]
    return pd.DataFrame(np.vstack(ends), columns=["response", "time", "eta"])


@pytest.mark.parametrize("drift", [0, 0.9, -2.5])
@pytest.mark.parametrize("bound", HEIGHTS)
def test_the_targets_match_simulated_walks(bound, drift):
    omega, height = HEIGHTS[bound]
    paths = walks(drift, height)
    for deadline in (np.inf, 0.6):
        for r, own in paths[paths["time"] <= deadline].groupby("response"):
            exact, eta = targets(bound, r * drift, r * 0.25, 1.1, omega, deadline), r * own["eta"]
            sd, error = np.sqrt(exact.variance), 4 / np.sqrt(len(eta))
            assert len(eta) / len(paths) == pytest.approx(exact.choice, abs=0.012)
            assert eta.mean() == pytest.approx(exact.mean, abs=error * sd + 0.002)
            assert eta.std() == pytest.approx(sd, rel=error * np.sqrt(exact.covariance[1, 1]) / 2 + 0.003)
            assert own["time"].mean() == pytest.approx(
                exact.mean_time, rel=error * np.sqrt(exact.covariance[2, 2]) + 0.003
            )


@given(st.floats(-6, 6), st.floats(-0.8, 0.8), st.floats(0.2, 4))
def test_the_nodes_hold_the_whole_probability_of_a_choice(drift, start, theta):
    exact = targets("constant", drift / theta, start * theta, theta, 0)
    assert np.log(exact.choice) == pytest.approx(log_choice(np.array(drift), np.array(start)), abs=1e-4)


def design_of(people, trials, **options):
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"participant": np.repeat(np.arange(people), trials).astype(str)})
    table = table.assign(stimulus=rng.normal(0, 1.2, len(table)), block=np.arange(len(table)) // 10 % 2)
    table = p2.simulate(table, "ddm", seed=rng, k=1, theta=1, z=0.1, t0=0.3)
    shared = {"pooled": ["k", "theta", "z", "t0"], "fixed": {"contaminant": 0}, "careless": "keep"}
    return p2.build(table, "overcomplete", perturbations="moments", sensitivity="linear", **shared | options)


def log_moments(design, settled, coefficient):
    linear = design.linear(coefficient, np.zeros((len(design.participants), 0)))
    return settled.log_terms("constant", design.rows, design.row_values(linear, design.rows, design.pattern))[
        1
    ]


def test_the_tolerance_is_the_moments_sampling_error_and_short_sessions_leave_little_bias():
    """At the truth, the enforced moments are standard normal, and hardly move t0."""
    design = design_of(200, 80)
    truth = np.array([0, 0, np.arctanh(0.1), np.log(0.3)])
    settled = design.settled_at(truth, np.zeros((200, 0)))
    n_classes = np.sum(settled.class_basis**2)
    uncorrected = replace(settled, self_gradient=0 * settled.self_gradient)
    # The time's tolerance is looser than its error, so its term is below 1.
    assert 2.2 < -2 * log_moments(design, uncorrected, truth) / n_classes < 3

    def bias_of_log_t0(settled):
        low, middle, high = (
            log_moments(design, settled, truth + step * np.eye(4)[3]) for step in (-1e-3, 0, 1e-3)
        )
        return 1e-3 * (high - low) / 2 / (2 * middle - high - low)

    assert abs(bias_of_log_t0(settled)) < 0.02 < -bias_of_log_t0(uncorrected)


def test_the_classes_take_in_the_predictors():
    design = design_of(2, 200, formulas=["t0 ~ block"])
    basis = find_laplace(design).settled.class_basis[design.rows.participant == 0]
    block = design.x[design.pattern][design.rows.participant == 0, -1]
    assert basis.shape[1] == 5
    assert basis @ (basis.T @ block) == pytest.approx(block)
