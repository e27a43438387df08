"""Levels, words, sliders and bipolar scales."""

import numpy as np
import pandas as pd
import pytest

from pystan2dsd.data import read_trials
from pystan2dsd.errors import InputError


def rated(confidence, participant="a", **options):
    table = pd.DataFrame({"participant": participant, "response": 1, "confidence": confidence})
    return read_trials(table, **options)


@pytest.mark.parametrize(
    ("values", "ratings", "levels"),
    [
        ([0, 1, 2, 3, 4], [1, 2, 3, 4, 5], 5),
        ([1, 2, 4], [1, 2, 4], 4),
        ([50, 60, 100], [1, 2, 6], 6),
        ([0.5, 0.6, 0.7, 0.1 + 0.7, 0.8, 1], [1, 2, 3, 4, 4, 6], 6),
        ([0, 0.33, 0.67, 1], [1, 2, 3, 4], 4),
        ([-2, -1, 0, 1, 2], [1, 2, 3, 4, 5], 5),
        (list(range(12)), list(range(1, 13)), 12),
    ],
)
def test_even_grid_keeps_its_unused_levels(values, ratings, levels):
    trials = rated(values)
    assert trials.table["rating"].tolist() == ratings
    assert (trials.reading.n_ratings, trials.reading.binning) == (levels, "levels")


def test_everyone_shares_one_scale():
    assert rated([1, 2, 3, 3, 4], [*"aaabb"]).table["rating"].tolist() == [1, 2, 3, 3, 4]


def test_range_keeps_unused_ends():
    trials = rated([2, 3, 4], rating_range=(1, 6))
    assert (trials.table["rating"].tolist(), trials.reading.n_ratings) == ([2, 3, 4], 6)
    with pytest.raises(InputError, match=r"7 on row 2.*outside"):
        rated([2, 7], rating_range=(1, 6))


def test_unanswered_trials_add_no_level():
    trials = read_trials(pd.DataFrame({"response": [0, 1, 1, None], "confidence": [1, 2, 3, 0]}))
    assert trials.reading.rating_labels == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("scale", "codes"),
    [
        ([1, 2, 3, 4], [-99]),
        ([1, 2, 3, 4], [9]),
        ([0, 1, 2, 3], [-1]),
        ([1, 2, 3], [97, 98, 99]),
        ([1], [99]),
        ([50, 60, 70, 80, 90, 100], [0]),
        (list(range(101)), [999]),
    ],
)
def test_stray_values_are_refused_until_declared(scale, codes):
    with pytest.raises(InputError, match=rf"has {codes[0]} .*--missing"):
        rated(scale + codes)
    assert rated(scale + codes, missing=codes).table["rating"].count() == len(scale)


def test_code_matches_any_spelling_and_can_be_for_one_column():
    table = pd.DataFrame({"response": 1, "confidence": ["1", "9.0", "Too  slow", "2"], "block": 9})
    trials = read_trials(table, missing=["confidence=9", "too slow"])
    np.testing.assert_array_equal(trials.table["rating"], [1, np.nan, np.nan, 2])
    assert trials.predictors["block"].eq(9).all()


def test_words_need_their_order():
    words = ["sure", "Guess", "sure"]
    with pytest.raises(InputError, match="--rating-levels"):
        rated(words)
    with pytest.raises(InputError, match="has 'Guess'"):
        rated(words, rating_levels="maybe,sure")
    assert rated(words, rating_levels="guess, maybe, sure").table["rating"].tolist() == [3, 1, 3]


@pytest.mark.parametrize(
    ("binning", "ratings"),
    [
        ("quantile", [1, 1, 2, 2, 1, 1, 2, 2]),
        ("pooled", [1, 1, 1, 1, 2, 2, 2, 2]),
        ("equal", [1, 1, 1, 1, 1, 2, 2, 2]),
    ],
)
def test_binnings(binning, ratings):
    trials = rated([0, 11, 23, 37, 49, 50, 83, 100], [*"aaaabbbb"], bins=2, binning=binning)
    assert trials.table["rating"].tolist() == ratings
    assert trials.reading.binning == binning


def test_more_than_twelve_steps_are_a_slider_in_four_bins():
    assert rated(range(13)).reading.binning == "quantile"
    assert rated(range(16)).table["rating"].tolist() == np.repeat([1, 2, 3, 4], 4).tolist()


def test_piles_on_a_slider_share_a_bin():
    trials = rated([3, 21, *[100] * 6, *[50] * 8], [*"a" * 8, *"b" * 8])
    assert trials.table["rating"].tolist() == [1, 1, *[3] * 14]


@pytest.mark.parametrize(
    ("values", "options"),
    [
        ([1, 2, 3, 4, 5, 6], {}),
        ([-3, -2, -1, 1, 2, 3], {}),
        ([11, 12, 13, 14, 15, 16], {"rating_range": (11, 16)}),
        ([*"uvwxyz"], {"rating_levels": [*"uvwxyz"]}),
    ],
)
def test_bipolar_scale_gives_choice_and_confidence(values, options):
    table = read_trials(pd.DataFrame({"confidence": values}), bipolar=True, **options).table
    assert table["response"].tolist() == [-1, -1, -1, 1, 1, 1]
    assert table["rating"].tolist() == [3, 2, 1, 1, 2, 3]


def test_middle_of_a_bipolar_scale_is_no_response():
    trials = read_trials(pd.DataFrame({"confidence": [-2, -1, 0, 1, 2]}), bipolar=True)
    assert trials.reading.left_out == {"no response": 1}


def test_bipolar_scale_must_follow_the_responses():
    with pytest.raises(InputError, match="does not follow the responses"):
        read_trials(pd.DataFrame({"response": [0, 1, 0, 1], "confidence": [1, 2, 3, 4]}), bipolar=True)
