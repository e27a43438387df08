"""The method of moments and the method of trial means."""

import numpy as np
import pandas as pd
import pytest

import pystan2dsd as p2
from pystan2dsd.comparators import method_of_moments, method_of_trial_means
from pystan2dsd.maths.moments import decision_moments

both_methods = pytest.mark.parametrize("method", [method_of_moments, method_of_trial_means])
TRUTH = pd.DataFrame(
    {"k": [1.0, 0.6], "theta": [0.8, 1.4], "z": [0.2, -0.3], "t0": [0.25, 0.6]}, index=["b", "a"]
)


def simulated(n_each):
    people = np.repeat(TRUTH.index, n_each)
    table = pd.DataFrame(
        {"participant": people, "stimulus": np.resize([-1.0, 0.0, 0.5, 1.0, 3.0], len(people))}
    )
    return p2.simulate(table, "ddm", seed=1, **TRUTH.loc[people].to_dict("list"))


@both_methods
def test_each_person_is_recovered_from_many_trials(method):
    # These statistics say so little about t0 that its default prior still pulls it, and k, down.
    estimates = method(simulated(20_000), priors={"t0": "normal(1, 10)"})
    pd.testing.assert_frame_equal(estimates, TRUTH.sort_index(), check_names=False, rtol=0.1, atol=0.03)


def test_trial_means_is_exact_on_expected_times_with_known_drifts():
    table = simulated(500)
    p = TRUTH.loc[table["participant"]].reset_index()
    table["rt"] = (
        p["t0"] + decision_moments(table["response"], p["k"] * table["stimulus"], p["theta"], p["z"])[1]
    )
    # With the stimulus as the drift, the unit of evidence is 1 / k.
    expected = TRUTH.assign(
        theta=TRUTH["theta"] / TRUTH["k"], z=TRUTH["z"] / TRUTH["k"], sigma=1 / TRUTH["k"]
    )
    estimates = method_of_trial_means(table, free=["sigma"], fixed={"k": 1})
    pd.testing.assert_frame_equal(
        estimates, expected.drop(columns="k").sort_index(), check_names=False, rtol=0.01
    )


@both_methods
def test_someone_who_gives_one_response_gets_estimates(method):
    table = simulated(100)
    table.loc[table["participant"] == "a", "response"] = 1
    assert np.isfinite(method(table).loc["a"]).all()


@both_methods
def test_what_they_cannot_estimate_is_refused(method):
    table = p2.simulate(pd.DataFrame({"stimulus": np.tile([-1, 1], 30)}), "ddm", seed=1, k=1, theta=1, t0=0.3)
    with pytest.raises(p2.InputError, match="bound"):
        method(table, bound="exponential")
    with pytest.raises(p2.InputError, match="scale"):
        method(table, free=["sigma"])
