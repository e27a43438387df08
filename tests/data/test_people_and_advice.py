"""Who gave the trials, slips of the hand, computed columns, and the advice that `check` gives."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from pystan2dsd import InputError, read_trials


def notes(table, **options):
    return " ".join(read_trials(table, **options).reading.notes)


@pytest.mark.parametrize("name", ["ID", "pp", "subject_nr", "Participant Private ID", "PROLIFIC_PID", "VP"])
def test_likely_participant_column_is_used(study, name):
    assert_frame_equal(read_trials(study.rename(columns={"participant": name})).table, study)


def test_other_ids_are_not_taken_for_people(study):
    nameless = study.drop(columns="participant")
    assert read_trials(nameless.assign(id=study.index // 3)).participants == ["1"]
    with pytest.raises(InputError, match=r"scattered.*--participant"):
        read_trials(nameless.assign(id=study.index % 30))
    assert "one of rat, name it with --participant" in notes(nameless.assign(rat=study["participant"]))


def test_one_id_in_several_files(study, saved):
    def files(*names, **columns):
        parts = [study[:100], study[100:200].assign(participant="p1", **columns)]
        return [saved(part.to_csv(index=False), name) for part, name in zip(parts, names, strict=True)]

    with pytest.raises(InputError, match=r"p1 is in several files \(a.csv, b.csv\).*--shared-ids"):
        read_trials(files("a.csv", "b.csv"))
    assert read_trials(files("a.csv", "b.csv"), shared_ids="different").participants == ["p1 (a)", "p1 (b)"]
    assert read_trials(files("a.csv", "b.csv"), shared_ids="same").participants == ["p1"]
    assert "sessions of one person: p1" in notes(files("p1_day1.csv", "p1_day2.csv"))
    assert "sessions of one person: p1" in notes(files("a.csv", "b.csv", session=2))


def test_copied_file_or_person(study, saved):
    text = study[:100].drop(columns="participant").to_csv(index=False)
    with pytest.raises(InputError, match=r"a \(1\).csv is a copy of a.csv"):
        read_trials([saved(text, "a.csv"), saved(text, "a (1).csv")])
    assert "may be copies: p1, p4" in notes(pd.concat([study, study[:100].assign(participant="p4")]))


@pytest.mark.parametrize(
    ("column", "slip"),
    [("rating", 2.5), ("rating", 7), ("rating", 33), ("stimulus", 15), ("stimulus", -0.05)],
)
def test_one_mistyped_cell_is_refused_with_its_row(study, column, slip):
    study.loc[41, column] = slip
    with pytest.raises(InputError, match=rf"has {slip} .*row 42"):
        read_trials(study)


def test_the_rare_levels_of_a_staircase_are_sound(study):
    steps = np.repeat([2, 6, 10, 14], [90, 150, 59, 1])
    assert len(read_trials(study.assign(stimulus=np.sign(study["stimulus"]) * steps))) == 300


def test_strengths_that_differ_by_rounding_are_one_level(study):
    noisy = study["stimulus"].astype("float32").astype(float).where(study.index % 2 == 0, study["stimulus"])
    assert_frame_equal(read_trials(study.assign(stimulus=noisy)).table, study, check_exact=True)


@pytest.mark.parametrize(
    ("name", "factor", "unit"),
    [("RT (s)", 100, 1), ("rt_sec", 30, 1), ("choiceRT_ms", 10**5, 1000), ("RTs", 1000, 1000)],
)
def test_a_name_that_states_its_unit_is_believed(study, name, factor, unit):
    table = read_trials(study.drop(columns="rt").assign(**{name: study["rt"] * factor})).table
    np.testing.assert_allclose(table["rt"], study["rt"] * factor / unit)


def test_computed_columns(study):
    raw = study.drop(columns="stimulus").assign(left=2.0, **{"right value": 2 + study["stimulus"]})
    raw.loc[0, "left"] = -99
    compute = ["dv = `right value` - left", "stimulus = sign(dv) * sqrt(dv ** 2)"]
    assert_frame_equal(read_trials(raw, compute=compute, missing=-99).table, study[1:])
    with pytest.raises(InputError, match="'left' has -99"):
        read_trials(raw.assign(left=raw["left"] + (raw.index % 2)), compute=compute)


def test_a_computed_comparison_leaves_unanswered_trials_unanswered():
    raw = pd.DataFrame({"key": ["a", "b", None], "answer": "a"})
    assert read_trials(raw, compute="correct = key == answer").table["response"].tolist() == [1, -1]


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("rt * 2", "cannot understand"),
        ("x = open('made', 'w')", "cannot understand"),
        ("x = rtt", "Did you mean 'rt'"),
        ("rt = rt * 2", "already"),
        ("x = participant + 1", "must hold numbers"),
        ("x = 1 / (rating - 1)", "'x' must hold numbers.*inf"),
        ("x = 9 ** 9 ** 9", "'x' must hold numbers"),
    ],
)
def test_bad_computation(study, definition, message):
    with pytest.raises(InputError, match=message):
        read_trials(study, compute=definition)


def test_no_outcome_is_offered_as_a_strength(study):
    right = (study["stimulus"] * study["response"] > 0).astype(int)
    raw = study.assign(stimulus=np.sign(study["stimulus"]), level=right, gain=10 * right + study["rating"])
    assert "--strength" not in notes(raw.assign(conf_level=study["rating"] + 2 * right))


def test_real_responses_are_never_to_be_declared_missing(study):
    with pytest.raises(InputError, match="choice between two") as refusal:
        read_trials(study.assign(response=np.resize(["red", "green", "blue"], 300)))
    assert "--missing" not in str(refusal.value)
    with pytest.raises(InputError, match="--missing"):
        read_trials(study.assign(response=np.resize(["red", "green", "timeout"], 300)))


def test_accuracy_in_the_response_column(study):
    raw = study.assign(response=(study["stimulus"] * study["response"] > 0).astype(int))
    with pytest.raises(InputError, match="--correct"):
        read_trials(raw)
    assert_frame_equal(read_trials(raw, correct="response").table, study)


def test_practice_and_tasks_are_named(study):
    raw = study.assign(phase=np.where(study.index % 100 < 9, "Practice", "main"))
    assert "\"phase not in ['Practice']\"" in notes(raw)
    assert "practice" not in notes(raw, where="phase == 'main'")
    assert "several tasks (dots, words)" in notes(study.assign(task=np.resize(["dots", "words"], 300)))


def test_a_reversed_scale_is_named(study):
    sure = np.where(study["stimulus"] * study["response"] > 0, 3, 1) + study.index % 2
    trials = read_trials(study.assign(rating=np.where(study["participant"] == "p2", 5 - sure, sure)))
    assert trials.reading.odd == {"are surer of their errors, as with a reversed scale": ["p2"]}
