"""What Python's users do with trials."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import ROUGH, study

import pystan2dsd as p2


def test_nothing_done_to_a_table_parts_it_from_the_predictors():
    trials = p2.read_trials(study("sdt", 3, 20))
    before = trials.table.join(trials.predictors[["anxiety", "condition"]])
    trials.table.sort_values("stimulus", inplace=True, ignore_index=True)
    predictors = trials.predictors
    predictors.sort_values("condition", inplace=True)
    predictors.loc[0, "anxiety"] = -1
    assert_frame_equal(trials.table.join(trials.predictors[["anxiety", "condition"]]), before)

    resorted = replace(trials, table=trials.table.sort_values("stimulus"))
    assert resorted.predictors["anxiety"].tolist() == before.sort_values("stimulus")["anxiety"].tolist()


@pytest.mark.parametrize("label", [int, "trial {}".format])
def test_perturbations_join_back_onto_a_filtered_table(tmp_path, label):
    whole = study("ddm", 3, 60).rename(index=label)
    part = whole[whole["stimulus"].abs() > 0.5].sort_values("rt")
    p2.fit(part, "ddm", **ROUGH).save(tmp_path / "fit.nc")
    joined = whole.join(p2.load(tmp_path / "fit.nc").perturbations()[["mean", "contaminant"]])
    assert set(joined.dropna(subset="contaminant").index) == set(part.index)
    by_position = p2.fit(part.reset_index(drop=True), "ddm", **ROUGH).perturbations()
    np.testing.assert_allclose(joined.loc[part.index, "mean"], by_position["mean"], atol=1e-4)


def test_an_index_with_repeats_gives_way_to_positions():
    trials = p2.read_trials(pd.DataFrame({"response": [0, 1, 1], "rt": 0.5}, index=[5, 5, 6]))
    assert trials.table.index.tolist() == [0, 1, 2]
    assert "reset_index" in " ".join(trials.reading.notes)


@pytest.mark.parametrize("codes", [0, [0, 9], np.int64(0)])
def test_missing_codes_by_column(codes):
    table = pd.DataFrame({"response": [0, 1, 0], "confidence": [1, 2, 0]})
    np.testing.assert_array_equal(
        p2.read_trials(table, missing={"confidence": codes}).table["rating"], [1, 2, np.nan]
    )


@pytest.mark.parametrize(
    "options",
    [
        {"where": lambda table: table},
        {"where": pd.Series([True, False])},
        {"response": ["response"]},
        {"missing": [{"rt": 0}]},
        {"ignore": {"rt": 0}},
        {"rating_levels": {"a", "b"}},
        {"bipolar": "no"},
        {"binning": np.array([1, 2])},
        {"covariates": {"id": [1]}},
        {"compute": 3},
        {"encoding": 8},
        {"positive": [1]},
    ],
    ids=lambda options: next(iter(options)),
)
def test_a_wrong_type_is_an_input_error(options):
    with pytest.raises(p2.InputError):
        p2.read_trials(pd.DataFrame({"response": [0, 1], "confidence": [1, 2], "rt": 0.5}), **options)
