"""`where` compares cells and does nothing else."""

import pandas as pd
import pytest

from pystan2dsd.data import read_trials
from pystan2dsd.errors import InputError

TABLE = pd.DataFrame(
    {
        "participant": ["007", "7", "a", "A"],
        "response": [0, 1, 0, 1],
        "block": ["1", "2.0", "3", ""],
        "trial type": ["Main", "practice", "main", "main"],
        "key.rt": [0.5, 1.5, -1, 2.5],
        "valid": [True, False, True, True],
    }
)


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("block == 2", [1]),
        ("BLOCK != 2", [0, 2, 3]),
        ("1 < block <= 3", [1, 2]),
        ("not block > 1", [0]),
        ("block in [1, 3] and key.rt > -1", [0]),
        ("block not in (1, 3) or key.rt == -1", [1, 2, 3]),
        ("`trial type` == 'main'", [0, 2, 3]),
        ("participant in ['7', 'a']", [1, 2]),
        ("valid == False", [1]),
        ("block > key.rt", [0, 1, 2]),
    ],
)
def test_rows_kept(where, rows):
    trials = read_trials(TABLE, where=where)
    assert trials.table.index.tolist() == rows
    assert trials.reading.left_out == {"excluded by the row filter": 4 - len(rows)}


@pytest.mark.parametrize(
    "where",
    [
        "open({path!r}, 'w')",
        "block == open({path!r}, 'w')",
        "block in [__import__('pathlib').Path({path!r}).touch()]",
        "block > (lambda: open({path!r}, 'w'))()",
        "block == f\"{{open({path!r}, 'w')}}\"",
        "block == 1; open({path!r}, 'w')",
    ],
)
def test_filter_runs_no_code(where, tmp_path):
    path = tmp_path / "made"
    with pytest.raises(InputError, match="cannot understand"):
        read_trials(TABLE, where=where.format(path=str(path)))
    assert not path.exists()


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("blok == 1", "Did you mean 'block'"),
        ("`trial type` == main", "needs quotes"),
        ("block = 1", "cannot understand"),
        ("block > 9", "No row passes"),
        ("block > 'a'", "Only numbers"),
        pytest.param("not " * 4000 + "block == 1", "cannot understand", id="deep"),
        pytest.param("block == 1 or " * 2000, "at most 20,000 characters", id="long"),
    ],
)
def test_refusals(where, message):
    with pytest.raises(InputError, match=message):
        read_trials(TABLE, where=where)


def test_value_that_never_occurs_is_pointed_out():
    notes = read_trials(TABLE, where="`trial type` != 'practise'").reading.notes
    assert any("'practise', which column 'trial type' never holds" in note for note in notes)
