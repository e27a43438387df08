"""What holds for any trials."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from pystan2dsd.data import Reading, read_trials
from pystan2dsd.data.binning import bin_ratings
from pystan2dsd.errors import InputError
from pystan2dsd.output import write_csv

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=20)

IDS = st.sampled_from(["007", "7", "1.0", "1,5", "NA", "-99", "=1+1", "a;b", 'say "a"', "it's", "é", "被试"])
SLIDERS = st.lists(
    st.tuples(
        st.sampled_from("abc"),
        st.sampled_from([0, 50, 100, np.nan]) | st.integers(0, 1000).map(lambda step: step / 10),
    ),
    min_size=1,
    max_size=60,
).filter(lambda rows: not all(np.isnan(value) for _, value in rows))
BINNINGS = st.sampled_from(["quantile", "pooled", "equal"])


@st.composite
def tidy_tables(draw):
    trial = st.tuples(
        IDS,
        st.integers(-5000, 5000).map(lambda step: step / 7),
        st.sampled_from([-1, 1]),
        st.sampled_from([1, 2, 3, 4, np.nan]),
        st.floats(0.01, 15) | st.just(np.nan),
    )
    # Two complete trials settle the sides and the decimal mark.
    rows = [("7", -0.5, -1, 1.0, 0.5), ("7", 0.5, 1, 2.0, 0.75), *draw(st.lists(trial, max_size=7))]
    return pd.DataFrame(rows, columns=["participant", "stimulus", "response", "rating", "rt"])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "trials.csv"


def binned(rows, bins, binning):
    table = pd.DataFrame(rows, columns=["participant", "value"]).astype({"value": float})
    table["bin"], edges = bin_ratings(table["value"], table["participant"], bins, binning, (0, 100))
    return table, edges


@seeded
@given(
    tidy_tables(),
    st.sampled_from([",", ";", "\t"]),
    st.sampled_from([".", ","]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["", "Dots, second run"]),
)
def test_any_dialect_gives_the_same_trials(path, table, separator, decimal, line_end, encoding, title):
    text = table.to_csv(index=False, sep=separator, decimal=decimal, lineterminator=line_end)
    path.write_bytes((title + line_end + text).encode(encoding))
    assert_frame_equal(read_trials(path).table, table, check_exact=True)


@seeded
@given(tidy_tables())
def test_tidy_file_and_record_survive_saving(path, table):
    trials = read_trials(table)
    write_csv(trials.table, path)
    assert_frame_equal(read_trials(path).table, table, check_exact=True)
    assert Reading(**json.loads(json.dumps(asdict(trials.reading), allow_nan=False))) == trials.reading


@seeded
@given(tidy_tables(), st.randoms(use_true_random=False))
def test_order_of_rows_changes_no_trial(table, random):
    order = random.sample(range(len(table)), len(table))
    first, second = read_trials(table, bins=3), read_trials(table.iloc[order], bins=3)
    assert_frame_equal(second.table.set_axis(order).sort_index(), first.table)
    assert (first.participants, first.reading.bin_edges) == (second.participants, second.reading.bin_edges)


@settings(seeded, max_examples=100)
@given(
    st.lists(
        st.sampled_from(["participant", "stimulus", "strength", "correct", "confidence", "rt"]), unique=True
    ),
    st.lists(st.sampled_from(["1", "0", "-1", "2", "0.5", "", "-99", "a", "None"]), min_size=1, max_size=3),
    st.randoms(use_true_random=False),
)
def test_every_row_is_fitted_or_counted_unless_the_table_is_refused(columns, cells, random):
    table = pd.DataFrame({name: random.choices(cells, k=6) for name in ["response", *columns]})
    try:
        trials = read_trials(table)
    except InputError:
        return
    assert len(trials) + sum(trials.reading.left_out.values()) == 6
    assert trials.table["response"].isin([-1, 1]).all()
    assert np.isfinite(trials.table["stimulus"]).all()
    assert "nan" not in str(trials).split()


@settings(seeded, max_examples=100)
@given(SLIDERS, st.integers(2, 8), BINNINGS)
def test_bins_keep_order_ties_and_everyone(rows, bins, binning):
    table, edges = binned(rows, bins, binning)
    assert table["bin"].isna().equals(table["value"].isna())
    rated = table.dropna().sort_values("value")
    assert rated["bin"].between(1, bins).all()
    assert set(edges) == set(rated["participant"])
    groups = [own for _, own in rated.groupby("participant")] if binning == "quantile" else [rated]
    for group in groups:
        assert group["bin"].is_monotonic_increasing
        assert group.groupby("value")["bin"].nunique().max() == 1


@seeded
@given(st.sets(st.integers(0, 100), min_size=8), st.integers(2, 8))
def test_quantile_bins_without_ties_are_even(values, bins):
    table, _ = binned([("a", value) for value in values], bins, "quantile")
    sizes = table["bin"].value_counts()
    assert len(sizes) == bins
    assert sizes.max() - sizes.min() <= 1
