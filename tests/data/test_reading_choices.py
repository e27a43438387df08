"""Stimuli, responses and times, and the people whose trials look odd."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from pystan2dsd.data import read_trials
from pystan2dsd.errors import InputError


def is_correct(study):
    return (study["stimulus"] * study["response"] > 0).astype(int)


def with_categories(study, labels):
    coded = dict(zip([-1, 1], labels, strict=True))
    return study.assign(
        stimulus=np.sign(study["stimulus"]).map(coded),
        strength=study["stimulus"].abs(),
        response=study["response"].map(coded),
    )


def notes(trials):
    return " ".join(trials.reading.notes)


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (1, 2), (2, 10), ("left", "Right"), (False, True)])
def test_label_that_sorts_last_is_plus_one(study, labels):
    trials = read_trials(with_categories(study, labels))
    assert_frame_equal(trials.table, study)
    assert trials.reading.labels == list(map(str, labels))


def test_positive_turns_stimuli_and_responses_together(study):
    trials = read_trials(with_categories(study, ("up", "down")), positive="UP")
    assert_frame_equal(trials.table, study.assign(stimulus=-study["stimulus"], response=-study["response"]))


def test_case_spaces_and_width_make_no_new_label():
    trials = read_trials(pd.DataFrame({"response": ["left", " LEFT ", "ｌｅｆｔ", "right"]}))
    assert trials.table["response"].tolist() == [-1, -1, -1, 1]


def test_keys_that_sort_against_the_stimulus_need_accuracy_or_an_option(study):
    keyed = study.assign(response=study["response"].map({-1: "z", 1: "m"}))
    with pytest.raises(InputError, match=r"below chance.*--positive"):
        read_trials(keyed)
    assert_frame_equal(read_trials(keyed, positive="m").table, study)
    assert_frame_equal(read_trials(keyed.assign(correct=is_correct(study))).table, study)


def test_only_accuracy_is_read_in_accuracy_coding(study):
    trials = read_trials(pd.DataFrame({"correct": is_correct(study), "strength": study["stimulus"].abs()}))
    assert trials.reading.coding == "accuracy"
    assert trials.table["response"].equals(2 * is_correct(study) - 1)
    assert trials.table["stimulus"].equals(study["stimulus"].abs())
    assert "accuracy coding" in str(trials)


def test_side_follows_from_response_and_accuracy(study):
    sideless = study.assign(correct=is_correct(study), strength=study["stimulus"].abs())
    assert_frame_equal(read_trials(sideless.drop(columns="stimulus")).table, study)


def test_zero_strength_needs_no_side():
    table = pd.DataFrame(
        {"stimulus": ["a", "b", None, None], "strength": [1, 2, 0, 2], "response": [*"abab"]}
    )
    trials = read_trials(table)
    assert trials.table["stimulus"].tolist() == [-1, 2, 0]
    assert trials.reading.left_out == {"no stimulus or strength": 1}


@pytest.mark.parametrize("code", [-1, -9, -99, 999])
def test_code_among_stimulus_categories_is_no_strength(study, code):
    coded = with_categories(study, (0, 1)).drop(columns="strength")
    coded.loc[5, "stimulus"] = code
    with pytest.raises(InputError, match=rf"has {code} \(row 6"):
        read_trials(coded)
    assert read_trials(coded, missing=code).table["stimulus"].equals(np.sign(study["stimulus"]).drop(5))


def test_signed_stimulus_may_be_zero():
    table = pd.DataFrame({"stimulus": [-1, 0, 1] * 10, "response": [0, 1, 1] * 10})
    assert read_trials(table).table["stimulus"].tolist() == [-1, 0, 1] * 10


def test_code_beside_a_single_response_is_no_label():
    with pytest.raises(InputError, match="has -99"):
        read_trials(pd.DataFrame({"response": [1, -99, 1]}))


def test_unsigned_stimulus_and_signed_strength_are_refused(study):
    coded = with_categories(study, (0, 1))
    with pytest.raises(InputError, match="values of one sign"):
        read_trials(coded.assign(stimulus=coded["strength"]).drop(columns="strength"))
    with pytest.raises(InputError, match="strength has no sign"):
        read_trials(coded.assign(strength=study["stimulus"]))


def test_doubtful_names_get_no_role():
    table = pd.DataFrame({"response": [0, 1], "conf": [1, 2], "stim": ["a", "b"], "Difficulty": [1, 2]})
    trials = read_trials(table)
    assert trials.reading.columns == {"response": "response"}
    assert trials.reading.coding == "response"
    assert list(trials.predictors) == ["conf", "stim", "Difficulty"]


def test_ignored_column_gets_no_role(study):
    assert_frame_equal(read_trials(study.assign(correct="left"), ignore="correct").table, study)


def test_strength_that_lowers_accuracy_is_pointed_out(study):
    coded = with_categories(study, (0, 1))
    assert "Accuracy falls" not in notes(read_trials(coded))
    assert "Accuracy falls as 'strength' grows" in notes(
        read_trials(coded.assign(strength=2 - coded.strength))
    )


def test_unused_strength_is_pointed_out(study):
    coded = with_categories(study, (0, 1)).rename(columns={"strength": "coherence"})
    assert "Accuracy rises with 'coherence'. That" in notes(read_trials(coded.assign(order=range(300))))


def test_odd_people_are_named_and_kept(study):
    usual = study[study["participant"] == "p1"]
    odd = [
        usual.assign(participant="stuck", response=1),
        usual.assign(participant="flat", rating=2),
        usual.assign(participant="perfect", response=np.sign(usual["stimulus"]).astype(int)),
        usual.assign(participant="reversed", response=-usual["response"]),
    ]
    trials = read_trials(pd.concat([study, *odd]))
    assert len(trials) == 700
    assert trials.reading.odd == {
        "give only one response": ["stuck"],
        "make no errors": ["perfect"],
        "are below chance, as with reversed keys": ["reversed"],
        "use only one rating": ["flat"],
    }


def test_unanswered_trials_are_counted_for_each_person(study):
    study.loc[[0, 1, *range(200, 300)], "response"] = np.nan
    trials = read_trials(study)
    assert trials.table.index.tolist() == list(range(2, 200))
    assert trials.reading.unanswered == {"p1": 2, "p3": 100}
    assert "no usable trial and are left out: p3" in notes(trials)


def test_ids_stay_text_and_lookalikes_are_pointed_out():
    ids = ["007", "7", "NA", "99"]
    trials = read_trials(pd.DataFrame({"subject": ids, "response": [0, 1, 0, 1]}), missing=99)
    assert trials.table["participant"].tolist() == ids
    assert "different people: 007, 7" in notes(trials)


def test_each_time_column_has_its_own_unit(study):
    trials = read_trials(study.assign(confidence_rt=(1000 * study["rt"]).round()))
    assert_frame_equal(trials.table, study.assign(confidence_rt=study["rt"]))
    assert trials.reading.time_units == {"rt": "s", "confidence_rt": "ms"}
    assert "'confidence_rt' was converted from milliseconds" in notes(trials)


def test_timeouts_are_missing_but_very_fast_and_slow_answers_stay(study):
    study.loc[:3, "rt"] = [0, -99, 0.001, 512]
    np.testing.assert_array_equal(read_trials(study).table["rt"][:4], [np.nan, np.nan, 0.001, 512])


@pytest.mark.parametrize("unrecorded", [0, None])
def test_column_without_any_time_is_not_used(study, unrecorded):
    trials = read_trials(study.assign(rt=unrecorded))
    assert_frame_equal(trials.table, study.drop(columns="rt"))
    assert "rt" not in trials.reading.columns


def test_doubtful_times_are_refused(study):
    with pytest.raises(InputError, match="mix seconds and milliseconds: see participants p3"):
        read_trials(study.assign(rt=study["rt"].mask(study["participant"] == "p3", 1000 * study["rt"])))
    with pytest.raises(InputError, match="has 999"):
        read_trials(study.assign(rt=study["rt"].mask(study.index == 3, 999)))
    with pytest.raises(InputError, match=r"unclear.*--time-unit"):
        read_trials(study.assign(rt=30))
    assert read_trials(study.assign(rt=30), time_unit="s").table["rt"].eq(30).all()
