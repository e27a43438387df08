"""A study that is too large is refused before the work that would be slow."""

import numpy as np
import pandas as pd
import pytest

from pystan2dsd.data import read_trials
from pystan2dsd.data.options import MAX_COLUMNS, MAX_MEGABYTES, MAX_PARTICIPANTS, MAX_RATING_LEVELS, MAX_ROWS
from pystan2dsd.errors import InputError


def forbid(monkeypatch, step):
    monkeypatch.setattr(step, lambda *_, **__: pytest.fail(f"{step} ran before the refusal"))


def test_large_file_is_not_opened(tmp_path, monkeypatch):
    path = tmp_path / "sparse.csv"
    with path.open("wb") as file:
        file.truncate((MAX_MEGABYTES + 1) * 10**6)
    forbid(monkeypatch, "pathlib.Path.read_bytes")
    with pytest.raises(InputError, match=r"501 megabytes.*limit is 500"):
        read_trials(path)


@pytest.mark.parametrize(
    ("rows", "columns", "message"),
    [(MAX_ROWS + 1, 2, "5,000,001 rows"), (1, MAX_COLUMNS + 1, "2,001 columns")],
)
def test_large_table_is_not_parsed(saved, monkeypatch, rows, columns, message):
    path = saved((",".join("1" * columns) + "\n") * (rows + 1))
    forbid(monkeypatch, "pyarrow.array")
    forbid(monkeypatch, "pystan2dsd.data.files.to_text")
    for source in (path, pd.DataFrame(np.ones((rows, columns), "int8"))):
        with pytest.raises(InputError, match=message):
            read_trials(source)


def test_too_many_participants():
    with pytest.raises(InputError, match="50,001 participants, and the limit is 50,000"):
        read_trials(pd.DataFrame({"participant": range(MAX_PARTICIPANTS + 1), "response": 1}))


@pytest.mark.parametrize(
    "options", [{"bins": MAX_RATING_LEVELS + 1}, {"bins": 1}, {"rating_levels": range(MAX_RATING_LEVELS + 1)}]
)
def test_number_of_rating_levels(study, options):
    with pytest.raises(InputError, match="2 to 50"):
        read_trials(study, **options)
