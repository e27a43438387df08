import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import invgauss
from support import VALUES, assert_counts_match, outcomes, repeated, study

import pystan2dsd as p2
from pystan2dsd.maths.race import log_win, won_by

RHO = {"irm": 0, "pcrm": -0.5}


def by_all_images(time, u, own, other, rho, near, far):
    """The flux through the winner's threshold from every mirror image, with digits enough for any cancelling."""
    with mp.workdps(400):
        time, u, rho, p, q = (mp.mpf(x) for x in (time, u, rho, -own, -other))
        images = [(1, p, q), (-1, -p, q), (-1, p, -q), (1, -p, -q)]
        if rho:
            images = [
                (1, p, q),
                (-1, -p, p + q),
                (-1, p + q, -q),
                (1, q, -p - q),
                (1, -p - q, p),
                (-1, -q, -p),
            ]
        sd, total = mp.sqrt(time * (1 - rho**2)), 0
        for sign, x, y in images:
            m, n = x + u * time, y - u * time
            a, b = ((rho * m - n - d) / sd for d in (near, far))
            mass = mp.ncdf(a) - mp.ncdf(b) if b < 0 else mp.ncdf(-b) - mp.ncdf(-a)
            flux = m / time * mass - rho / sd * (mp.npdf(a) - mp.npdf(b))
            total -= sign * mp.exp(u * (x - p - y + q) / (1 - rho)) * mp.npdf(m, 0, mp.sqrt(time)) * flux / 2
        return float(mp.log(total))


@pytest.mark.parametrize("rho", RHO.values())
@pytest.mark.parametrize("time", [0.001, 0.03, 1, 30, 1000])
@pytest.mark.parametrize("u", [-3, 0, 0.4, 3])
def test_the_density_keeps_its_digits_from_a_millisecond_to_a_thousand_seconds(rho, time, u):
    for near, far in [(0, 0.5), (0.5, 1.8), (1.8, 1e4), (0, 1e4)]:
        ours = log_win(*np.array([[time], [u], [0.8], [1.1]]), rho, near, far)
        assert ours == pytest.approx(by_all_images(time, u, 0.8, 1.1, rho, near, far), abs=1e-4)


def test_an_independent_race_is_won_by_the_first_of_two_inverse_gaussian_times():
    table, (v, own, other) = outcomes(1.0, 0, rt=[0.4, 1.0, 2.5]).query("response == 1"), (0.9, 0.7, 1.1)
    found = p2.log_likelihood(
        table.assign(rating=np.nan), "irm", k=v, theta=0.9, z=0.2, t0=0, w_time=0, w_ratio=0, g=[1]
    )
    # A walk against its drift arrives as one with the drift does, if it arrives at all.
    lost = np.exp(-2 * v * other) * invgauss.cdf(table["rt"], 1 / (v * other), scale=other**2)
    np.testing.assert_allclose(
        np.exp(found), invgauss.pdf(table["rt"], 1 / (v * own), scale=own**2) * (1 - lost)
    )


@pytest.mark.parametrize("model", RHO)
@given(
    theta=st.floats(0.1, 6),
    stimulus=st.floats(-20, 20),
    weights=st.sampled_from([(0, 0), (1, 0), (0, 1), (0.3, 0.7), (0.2, 0.4)]),
    st0=st.sampled_from([0, 0.2]),
)
def test_every_density_is_finite(model, theta, stimulus, weights, st0):
    values = {"theta": theta, "z": 0, "t0": 0, "contaminant": 0, "w_time": weights[0], "w_ratio": weights[1]}
    table = outcomes(stimulus, rt=np.geomspace(0.001, 1000, 7))
    found = p2.log_likelihood(table, model, st0=st0, **VALUES[model] | values)
    assert np.isfinite(found).all()
    assert found.max() < 10


@pytest.mark.parametrize("rho", RHO.values())
@pytest.mark.parametrize(
    ("u", "longest", "st0"), [(0, 5, 0), (6, 3, 0), (-1, 0.5, 0.3), (2, 0.4, 1), (0.5, 60, 0)]
)
def test_the_chance_of_winning_in_time_is_the_integral_of_the_density(rho, u, longest, st0):
    def density(time):
        in_time = min((longest - time) / st0, 1) if st0 else 1
        return in_time * np.exp(log_win(np.array([time]), u, 0.6, 1.0, rho, 0, 1e10)).item()

    exact = quad(density, 0, longest, points=[0.05, 0.1, 0.2, 0.3], limit=200)[0]
    assert won_by(*np.array([[longest], [st0], [u], [0.6], [1.0]]), rho) == pytest.approx(exact, abs=1e-5)


def test_the_simulator_matches_a_race_in_small_steps():
    size, step, rng = 6000, 0.001, np.random.default_rng(0)
    values = VALUES["pcrm"] | {"contaminant": 0, "k": 1.5}
    # Thresholds that are nearer by this much make up for the crossings between steps.
    thresholds = values["theta"] + np.array([1, -1]) * values["z"]
    position, time, going = np.zeros((size, 2)), np.zeros(size), np.arange(size)
    root = np.linalg.cholesky([[1, -0.5], [-0.5, 1]])
    while len(going):
        position[going] += [-1.5 * step, 1.5 * step] + np.sqrt(step) * rng.standard_normal(
            (len(going), 2)
        ) @ root.T
        time[going] += step
        going = going[(position[going] < thresholds - 0.5826 * np.sqrt(step)).all(axis=1)]
    distance, w_time, w_ratio = (thresholds - position).max(axis=1), values["w_time"], values["w_ratio"]
    confidence = (1 - w_time - w_ratio) * distance + (w_time + w_ratio * distance) / np.sqrt(time)

    def counts(response, rating, rt):
        return np.bincount((response > 0) * 8 + (rating - 1) * 2 + (rt > 0.7), minlength=16)

    ours = p2.simulate(repeated(1.0, 200_000), "pcrm", seed=1, **values)
    walked = counts(
        (thresholds - position).argmin(axis=1), 1 + np.searchsorted(values["g"], confidence), time + 0.3
    )
    assert_counts_match(walked, counts(ours["response"], ours["rating"], ours["rt"]) / len(ours))


@pytest.mark.parametrize("fixed", [{}, {"w_time": 0.7}, {"w_ratio": 0.7}])
def test_the_weights_never_sum_to_more_than_one(fixed):
    design = p2.build(study("pcrm", 2, 20), "pcrm", fixed=fixed)
    p = design.values(design.linear(design.prior_mean + 4, np.zeros((2, len(design.varying)))))
    assert np.all((p["w_time"] + p["w_ratio"] > 0.97) & (p["w_time"] + p["w_ratio"] < 1))
    assert all(p[name] == value for name, value in fixed.items())


@pytest.mark.parametrize(
    ("fixed", "message"),
    [({"w_time": 0.6, "w_ratio": 0.6}, "sum cannot be above 1"), ({"theta": 1, "z": 1}, "above 0")],
)
def test_impossible_values_are_refused(fixed, message):
    with pytest.raises(p2.InputError, match=message):
        p2.build(study("irm", 2, 20), "irm", fixed=fixed)
