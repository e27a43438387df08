import numpy as np
import pytest
from support import VALUES, outcomes, repeated

import pystan2dsd as p2


def test_values_and_criteria_may_change_by_row():
    table, g = outcomes(0.5, 3), np.linspace([0.5, 1.0], [1.0, 2.0], 6)
    k = np.linspace(0.5, 2, 6)
    together = p2.log_likelihood(table, "2dsd", k=k, tau=0.4, g=g)
    apart = [p2.log_likelihood(table.iloc[[i]], "2dsd", k=k[i], tau=0.4, g=g[i])[0] for i in range(6)]
    np.testing.assert_allclose(together, apart)


def test_criteria_per_response_and_sensitivity_per_level():
    table = outcomes(0, 3).assign(stimulus=[1, -2, 2, 0, -1, 1])
    options = {"criteria": "per-response", "sensitivity": "per-level"}
    short = p2.log_likelihood(table, "sdt", k=[0.3, 0.9], g=[[0.2, 0.8], [0.5, 1.5]], **options)
    by_row = [[0.2, 0.8]] * 3 + [[0.5, 1.5]] * 3
    np.testing.assert_allclose(
        short, p2.log_likelihood(table, "sdt", k=[0.3, 0.9, 0.9, 0, 0.3, 0.3], g=by_row)
    )


@pytest.mark.parametrize("model", ["2dsd", "wev", "meta-d", "dynamic-2dsd"])
def test_a_missing_rating_is_scored_on_the_rest(model):
    table = outcomes(0.5, rt=[0.9])
    summed = np.exp(p2.log_likelihood(table, model, **VALUES[model])).reshape(2, 4).sum(axis=1)
    unrated = p2.log_likelihood(table.iloc[[0, 4]].assign(rating=np.nan), model, **VALUES[model])
    np.testing.assert_allclose(np.exp(unrated), summed)


def test_simulation_is_seeded_and_leaves_its_input_alone():
    table = repeated(1.0, 50).assign(rating=9, site="a")
    first, again, other = (p2.simulate(table, "ddm", seed=seed, **VALUES["ddm"]) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert list(first) == ["participant", "stimulus", "site", "response", "rt"]
    assert list(table) == ["stimulus", "rating", "site"]


@pytest.mark.parametrize(
    ("model", "change", "message"),
    [
        ("2dsd", {"tua": 1}, "Did you mean 'tau'"),
        ("2dsd", {"tau": None}, "needs a value for tau"),
        ("2dsd", {"tau": -1}, "tau must be positive"),
        ("2dsd", {"z": 1}, "between -1 and 1"),
        ("2dsd", {"k": [1, 2, 3]}, "one for each of the 8 rows"),
        ("2dsd", {"g": [1, 0.5, 2]}, "increase"),
        ("2dsd", {"g": [1, 2]}, "from 1 to 3, not 4"),
        ("sdt", {"g": [-1, 1, 2]}, "negative"),
        ("ddm", {"omega": 1}, "has no omega"),
        ("ddm", {"z": 0.5, "sz": 1}, "between the bounds"),
        ("ddm", {"bound": "exponential", "omega": 20, "theta": 5}, "up to 40"),
        ("ddm", {"bound": "exp"}, "no bound 'exp'"),
    ],
)
def test_bad_values_are_named(model, change, message):
    with pytest.raises(p2.InputError, match=message):
        p2.log_likelihood(outcomes(1, rt=[1]), model, **VALUES[model] | change)


def test_responses_coded_0_and_1_are_refused():
    with pytest.raises(p2.InputError, match="response is -1 or 1, not 0"):
        p2.log_likelihood(outcomes(1).replace({"response": {-1: 0}}), "sdt", **VALUES["sdt"])
