"""No trial is invented, doubled or dropped by its outcome."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from pystan2dsd import InputError, read_trials


def experiment(seed=0, people=3, each=60):
    """Two categories, answered rightly on four trials in five."""
    rng, size = np.random.default_rng(seed), people * each
    side, correct = rng.choice([-1, 1], size), rng.random(size) < 0.8
    return pd.DataFrame(
        {
            "participant": np.repeat([f"p{number}" for number in range(people)], each),
            "stimulus": side,
            "response": np.where(correct, side, -side),
            "correct": correct.astype(int),
            "confidence": rng.integers(1, 5, size),
            "rt": rng.integers(300, 1500, size),
        }
    )


RAW = experiment()
CLEAN = read_trials(RAW).table
IS_ERROR = RAW["correct"] == 0
IS_LATE = RAW.index % 9 == 4


def assert_reads_as(expected, source, **options):
    table = read_trials(source, **options).table
    assert_frame_equal(table.reset_index(drop=True), expected.reset_index(drop=True))


@pytest.mark.parametrize("lacking", ["stimulus", "response"])
@pytest.mark.parametrize("people", [["p1"], ["p0", "p1", "p2"]])
def test_accuracy_that_is_true_or_blank(lacking, people):
    raw = RAW.assign(correct=RAW["correct"].mask(IS_ERROR & RAW["participant"].isin(people))).drop(
        columns=lacking
    )
    with pytest.raises(InputError, match="--blank-accuracy"):
        read_trials(raw)
    assert_reads_as(CLEAN, raw, blank_accuracy="error")
    assert_reads_as(CLEAN[raw["correct"].notna()], raw, blank_accuracy="missing")


@pytest.mark.parametrize(
    "marks",
    [
        {"rt": RAW["rt"].mask(IS_LATE)},
        {"rt": RAW["rt"].mask(IS_LATE, 0)},
        {"rt": RAW["rt"].mask(IS_LATE, 2000 + RAW["rt"] % 9)},
        {"key_resp.keys": RAW["response"].map({-1: "f", 1: "j"}).mask(IS_LATE, "None")},
        {"Timed Out": np.where(IS_LATE, "1", "")},
        {"feedback": np.where(IS_LATE, "too slow", "")},
    ],
)
def test_timeout_that_is_logged_as_an_error_gets_no_response(marks):
    raw = RAW.drop(columns="response").assign(correct=RAW["correct"].mask(IS_LATE, 0), **marks)
    assert_reads_as(CLEAN[~IS_LATE], raw)


def test_an_error_just_before_the_deadline_stays():
    times = RAW["rt"].mask(IS_LATE, 2000)
    times[(IS_ERROR & ~IS_LATE).idxmax()] = 1995
    raw = RAW.drop(columns="response").assign(correct=RAW["correct"].mask(IS_LATE), rt=times)
    assert len(read_trials(raw)) == (~IS_LATE).sum()


def test_answers_that_only_lack_a_time_stay():
    raw = RAW.drop(columns="response").assign(rt=RAW["rt"].mask(IS_LATE))
    assert_reads_as(CLEAN.assign(rt=CLEAN["rt"].mask(IS_LATE)), raw)


@pytest.mark.parametrize("sign", [RAW["response"], 2 * RAW["correct"] - 1])
@pytest.mark.parametrize("lacking", [[], "response"])
def test_signed_times(sign, lacking):
    assert_reads_as(CLEAN, RAW.assign(rt=RAW["rt"] * sign).drop(columns=lacking))


def test_times_with_an_unexplained_sign_are_refused():
    raw = RAW.assign(rt=RAW["rt"] * RAW["stimulus"])
    with pytest.raises(InputError, match=r"abs\(rt\)"):
        read_trials(raw)
    assert_reads_as(CLEAN, raw, compute="unsigned = abs(rt)", rt="unsigned")


@pytest.mark.parametrize("column", ["rt", "confidence", "stimulus"])
@pytest.mark.parametrize(("rows", "name"), [(IS_ERROR, "errors"), (RAW["response"] == 1, "responses '1'")])
def test_an_outcome_that_always_lacks_a_value_is_refused(column, rows, name):
    with pytest.raises(InputError, match=f"All {rows.sum()} {name} lack"):
        read_trials(RAW.assign(**{column: RAW[column].mask(rows)}))


def test_errors_are_not_all_left_out_as_unanswered():
    with pytest.raises(InputError, match=f"All {IS_ERROR.sum()} errors"):
        read_trials(RAW.drop(columns="response"), missing=0)
    unsaved = RAW.assign(response=RAW["response"].mask(IS_ERROR))
    with pytest.raises(InputError, match=f"All {IS_ERROR.sum()} errors"):
        read_trials(unsaved)
    assert len(read_trials(unsaved.assign(rt=RAW["rt"].mask(IS_ERROR)))) == (~IS_ERROR).sum()


def test_a_withheld_response_is_not_dropped():
    with pytest.raises(InputError, match="go/no-go"):
        read_trials(RAW.assign(response=np.where(RAW["response"] == 1, "space", "")))


@pytest.mark.parametrize("where", ["correct == 1", "stimulus == response", "response == 1"])
def test_a_filter_on_the_outcome_is_refused(where):
    with pytest.raises(InputError, match="leaves out all"):
        read_trials(RAW, where=where)
    assert_reads_as(CLEAN[RAW["rt"] < 1000], RAW, where="rt < 1000")


def screens(raw, between=()):
    """jsPsych's layout: a row for each screen, with key and slider in one column."""
    choice = raw.drop(columns="confidence").assign(screen="choice")
    rating = raw[["participant"]].assign(screen="rating", response=raw["confidence"], rt=raw["rt"] + 7)
    blanks = [raw[["participant"]].assign(screen=name) for name in between]
    return pd.concat([choice, *blanks, rating]).sort_index(kind="stable").reset_index(drop=True)


@pytest.mark.parametrize("between", [[], ["blank"]])
def test_each_rating_row_goes_to_its_own_trial(between):
    raw = screens(RAW.assign(response=RAW["response"].mask(IS_LATE)), between)
    # The trials before the unanswered ones get no rating, and must not take the next.
    is_unrated = np.roll(IS_LATE, -1)
    raw = raw.drop(raw.index[raw["screen"] == "rating"][is_unrated])
    expected = CLEAN.assign(confidence_rt=(RAW["rt"] + 7) / 1000)
    expected.loc[is_unrated, ["rating", "confidence_rt"]] = np.nan
    options = {"rating_rows": "screen == 'rating'", "confidence": "response"}
    kept = ~IS_LATE & (RAW["rt"] > 400)
    assert_reads_as(expected[kept], raw, where="screen == 'choice' and rt > 400", **options)


def test_rows_for_other_screens_are_not_taken_for_trials():
    rating = RAW[["participant", "confidence"]]
    apart = pd.concat([RAW.drop(columns="confidence"), rating]).sort_index(kind="stable")
    with pytest.raises(InputError, match="--rating-rows"):
        read_trials(apart)
    feedback = pd.concat([RAW, RAW.assign(rt=500)]).sort_index(kind="stable")
    with pytest.raises(InputError, match="several rows"):
        read_trials(feedback)
    choice = RAW.drop(columns=["response", "confidence"]).assign(screen="choice")
    with pytest.raises(InputError, match=r"'fixation' are never correct.*--where"):
        read_trials(
            pd.concat([choice.assign(screen="fixation", correct=0), choice]).sort_index(kind="stable")
        )


def test_ratings_on_every_second_trial_are_sound():
    assert len(read_trials(RAW.assign(confidence=RAW["confidence"][1::2]))) == len(RAW)


COPIES = {
    "everything": (RAW, lambda raw: pd.concat([raw, raw])),
    "everything, without times": (RAW.drop(columns="rt"), lambda raw: pd.concat([raw, raw])),
    "each row": (RAW, lambda raw: raw.loc[raw.index.repeat(2)]),
    "one person": (RAW, lambda raw: pd.concat([raw, raw[:60]])),
    "a few rows": (RAW, lambda raw: pd.concat([raw[:40], raw[30:]])),
    "one counted row": (RAW.assign(trial=RAW.index), lambda raw: pd.concat([raw[:40], raw[39:]])),
}


@pytest.mark.parametrize("kind", COPIES)
def test_copied_rows_are_refused_until_the_user_decides(kind):
    raw, copy = COPIES[kind]
    with pytest.raises(InputError, match="--repeated-rows"):
        read_trials(copy(raw))
    assert len(read_trials(copy(raw), repeated_rows="keep")) == len(copy(raw))
    assert_reads_as(read_trials(raw).table, copy(raw), repeated_rows="drop")


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.integers(1, 8),
    st.sampled_from([20, 60, 400]),
    st.sets(st.sampled_from(["confidence", "rt"])),
    st.sampled_from(["stimulus", "response", "correct"]),
    st.booleans(),
)
def test_sound_trials_are_all_read(seed, people, each, unrecorded, lacking, is_sorted):
    raw = experiment(seed, people, each).drop(columns=[*unrecorded, lacking])
    assert len(read_trials(raw.sort_values(list(raw)) if is_sorted else raw)) == len(raw)
