"""A second table of participants, and the columns that formulas get."""

import numpy as np
import pandas as pd
import pytest

from pystan2dsd.data import read_trials
from pystan2dsd.errors import InputError

TRIALS = pd.DataFrame({"subject": ["7", "007", "7", "b"], "response": [0, 1, 1, 0], "block": [1, 1, 2, 1]})


@pytest.mark.parametrize("id_column", ["participant", "Subject", "ID"])
def test_join_is_by_id_as_text(saved, id_column):
    path = saved(f"{id_column};anxiety;group\nb;-99;x\n007;1,5;y\nspare;0;x\n7;2,5;x\n")
    trials = read_trials(TRIALS, covariates=path, missing=-99)
    np.testing.assert_array_equal(trials.predictors["anxiety"], [2.5, 1.5, 2.5, np.nan])
    assert trials.predictors["group"].tolist() == [*"xyxx"]
    assert "These participants have covariates but no trials: spare." in trials.reading.notes


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        ({"id": ["7", "b"], "age": [1, 2]}, "no row for these participants: 007"),
        ({"id": ["7", "007", "b", "b"], "age": [1, 2, 3, 4]}, "several for: b"),
        ({"id": ["7", "007", ""], "age": [1, 2, 3]}, "no participant on row 3"),
        ({"id": ["7", "007", "b"], "block": [1, 2, 3]}, "Both .* column 'block'"),
        ({"who": ["7", "007", "b"], "age": [1, 2, 3]}, "one column of ids"),
    ],
)
def test_bad_join_is_refused_by_name(covariates, message):
    with pytest.raises(InputError, match=message):
        read_trials(TRIALS, covariates=pd.DataFrame(covariates))


def test_filter_sees_covariates_and_excuses_those_it_leaves_out():
    covariates = pd.DataFrame({"id": ["7", "b"], "age": [30, 15]})
    assert read_trials(TRIALS, covariates=covariates, where="age >= 18").participants == ["7"]


def test_predictors_keep_their_kind():
    trials = read_trials(
        TRIALS.assign(
            rt=0.5,
            dose=["none", "10", "20", "10"],
            speed=["Ｆast", "fast", "fast", "slow"],
            load=pd.Categorical(["low", "high", "low", "high"], ["low", "high"]),
        )
    )
    predictors = trials.predictors
    assert list(predictors) == ["block", "dose", "speed", "load"]
    assert predictors["block"].dtype == float
    assert predictors["dose"].tolist() == ["none", "10", "20", "10"]
    assert predictors["speed"].tolist() == ["fast", "fast", "fast", "slow"]
    assert predictors["load"].cat.categories.tolist() == ["low", "high"]
