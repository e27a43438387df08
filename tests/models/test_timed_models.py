from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from check_references import relative_errors
from hypothesis import given
from hypothesis import strategies as st
from support import TIMED, VALUES, assert_counts_match, outcomes, repeated

import pystan2dsd as p2

FIXTURES = Path(__file__).parents[1] / "fixtures"
PLAIN = {"k": 1, "theta": 1, "t0": 0.2, "tau": 0.5, "g": [0.7, 1.2, 1.7]}
VARIANTS = [
    ("ddm", {}),
    ("ddm", {"bound": "exponential", "omega": 1.2, "theta": 1.6, "sv": 0.8}),
    ("ddm", {"bound": "linear", "omega": 0.7, "sz": 0.5, "st0": 0.2}),
    ("ddm", {"sigma": 0.6, "v0": -0.4}),
    ("dynamic-2dsd", {"sv": 1.0, "sz": 0.7, "st0": 0.15, "timing": "simultaneous"}),
    ("dynamic-2dsd", {"bound": "exponential", "omega": 0.8}),
    ("dynwev", {"sv": 0.7}),
    ("dynavite", {"sz": 0.4, "bound": "linear", "omega": 0.3}),
]
# Even in rt / (1 + rt), which follows the contaminants' tail.
_SHARE = (np.arange(2000) + 0.5) / 2000
TIMES, WIDTHS = _SHARE / (1 - _SHARE), 1 / 2000 / (1 - _SHARE) ** 2


def mass(model, stimulus=0.7, **values):
    """Probabilities as (response, rating, time)."""
    table = outcomes(stimulus, 4 if "g" in values else 0, rt=TIMES)
    return np.exp(p2.log_likelihood(table, model, **values)).reshape(2, -1, len(TIMES)) * WIDTHS


def mean_times(joint):
    return joint.sum(axis=1) @ TIMES / joint.sum(axis=(1, 2))


def confidence_by_time(joint):
    window = joint[:, :, (TIMES > 0.3) & (TIMES < 3)]
    return np.arange(1, 5) @ window / window.sum(axis=1)


@pytest.mark.parametrize(
    ("file", "model", "tolerance"),
    [("dynamic_2dsd", "dynamic-2dsd", 1e-3), ("moving_bounds", "ddm", 1e-3), ("dynwev", "dynavite", 3e-3)],
)
def test_reference_densities(file, model, tolerance):
    reference = pd.read_csv(FIXTURES / f"{file}.csv").query("density > 1e-4")
    assert relative_errors(reference, model).max() < tolerance


def test_reference_densities_without_quadrature():
    reference = pd.read_csv(FIXTURES / "dynamic_2dsd.csv").query("sz == 0 and st0 == 0")
    assert relative_errors(reference, "dynamic-2dsd").max() < 1e-6


@pytest.mark.parametrize(("model", "extra"), VARIANTS)
def test_density_integrates_to_one_and_matches_the_simulator(model, extra):
    values = VALUES[model] | extra
    joint = mass(model, **values)
    assert joint.sum() == pytest.approx(1, abs=2e-4)

    simulated = p2.simulate(repeated(0.7, 150_000), model, seed=3, **values)
    cuts = np.searchsorted(joint.sum(axis=(0, 1)).cumsum(), [0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98])
    cell = np.searchsorted(cuts / (2000 - cuts), simulated["rt"])
    counts = np.zeros((*joint.shape[:2], len(cuts) + 1))
    np.add.at(counts, ((simulated["response"] > 0) * 1, simulated.get("rating", 1) - 1, cell), 1)
    assert_counts_match(counts, np.add.reduceat(joint, [0, *cuts], axis=2))


@pytest.mark.parametrize("model", TIMED)
@given(
    bound=st.sampled_from(["exponential", "linear"]),
    steepness=st.sampled_from([0, 1e-9, 0.3, 39]),
    theta=st.floats(0.5, 6),
    stimulus=st.floats(-20, 20),
    widths=st.sampled_from([0, 0.2]),
    contaminant=st.sampled_from([0, 0.02]),
)
def test_nothing_is_nan_from_a_millisecond_to_a_thousand_seconds(
    model, bound, steepness, theta, stimulus, widths, contaminant
):
    values = VALUES[model] | {
        "theta": theta,
        "t0": 0,
        "contaminant": contaminant,
        "omega": steepness / theta**2,
    }
    table = outcomes(stimulus, 4 if "g" in values else 0, rt=np.geomspace(0.001, 1000, 7))
    found = p2.log_likelihood(table, model, bound=bound, sv=widths, st0=widths, **values)
    assert not np.isnan(found).any()
    assert found.max() < 10


def test_without_variability_time_integrates_out_to_the_static_model():
    joint = mass("dynamic-2dsd", z=0.2, **PLAIN)
    static = p2.log_likelihood(outcomes(0.7), "2dsd", k=1, z=0.2, tau=0.5, g=PLAIN["g"])
    np.testing.assert_allclose(joint.sum(axis=2).ravel(), np.exp(static), rtol=1e-6)
    assert np.ptp(confidence_by_time(joint), axis=1).max() < 1e-10


def test_drift_variability_gives_slow_errors_and_confidence_that_falls_with_time():
    joint = mass("dynamic-2dsd", sv=1, **PLAIN)
    errors, correct = mean_times(joint)
    assert errors > correct + 0.05
    assert (np.diff(confidence_by_time(joint)) < 0).all()


def test_start_variability_gives_fast_errors_and_flat_confidence():
    joint = mass("dynamic-2dsd", sz=1.4, **PLAIN)
    errors, correct = mean_times(joint)
    assert errors < correct - 0.05
    assert np.ptp(confidence_by_time(joint), axis=1).max() < 1e-10


def test_a_lower_bound_lowers_confidence():
    low, high = (mass("dynamic-2dsd", **PLAIN | {"theta": theta}).sum(axis=(0, 2)) for theta in (0.6, 1))
    assert low @ np.arange(1, 5) < high @ np.arange(1, 5) - 0.3


def test_without_visibility_dynwev_is_dynamic_2dsd():
    blind = mass("dynavite", w=0, svis=1, sigvis=1, time_penalty=0, sv=0.5, **PLAIN)
    np.testing.assert_allclose(blind, mass("dynamic-2dsd", sv=0.5, **PLAIN), atol=1e-14)


def test_measured_tau_is_the_ratings_time_less_the_motor_delay():
    table = outcomes(0.7, rt=[0.9], confidence_rt=[0.5, 1.4])
    values = {name: value for name, value in PLAIN.items() if name != "tau"}
    measured = p2.log_likelihood(table, "dynamic-2dsd", tau_from="confidence-rt", motor_delay=0.2, **values)
    given = p2.log_likelihood(table, "dynamic-2dsd", tau=table["confidence_rt"] - 0.2, **values)
    np.testing.assert_allclose(measured, given)


def test_guesses_and_lapses_have_the_same_density_whatever_the_parameters():
    table = outcomes(1, 0, rt=[0.05, 480])
    for theta in (0.5, 1.5):
        found = p2.log_likelihood(table, "ddm", k=1, theta=theta, t0=0.3, contaminant=0.02)
        np.testing.assert_allclose(np.exp(found), 0.02 / 2 / (1 + table["rt"]) ** 2)
