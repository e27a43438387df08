import numpy as np
import pandas as pd
import pytest

from pystan2dsd import InputError, read_trials


def study(difficulty):
    return pd.DataFrame({"stimulus": "right", "response": "right", "Difficulty": difficulty}).assign(
        stimulus=lambda table: np.resize(["left", "right"], len(table)), strength=2.0
    )


@pytest.mark.parametrize("levels", [["hard", "easy", None, "easy"], [3.0, 1.0, None, 1.0]])
def test_difficulty_stays_a_predictor_and_rows_without_it_are_counted(levels):
    trials = read_trials(study(levels), difficulty="difficulty")
    assert trials.reading.columns["difficulty"] == "Difficulty"
    assert trials.predictors["Difficulty"].tolist() == [levels[0], levels[1], levels[3]]
    assert list(trials.table) == ["participant", "stimulus", "response"]
    assert trials.table["stimulus"].tolist() == [-2, 2, 2]
    assert trials.reading.left_out == {"no stimulus or strength": 1}
    assert "2 levels, each with its own sensitivity" in str(trials)


def test_difficulty_is_named_but_never_taken_unasked():
    trials = read_trials(study(["hard", "easy"] * 3).drop(columns="strength"))
    assert "difficulty" not in trials.reading.columns
    assert "--difficulty" in " ".join(trials.reading.notes)


def test_too_many_levels_are_refused():
    assert len(read_trials(study(range(24)), difficulty="Difficulty")) == 24
    with pytest.raises(InputError, match=r"25 levels.*--strength"):
        read_trials(study(range(25)), difficulty="Difficulty")
