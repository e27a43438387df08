"""Which deadline the reader finds, and what it makes of the trials that missed it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import by_person, layout

import pystan2dsd as p2
from pystan2dsd.cli import main

EXPORTS = Path(__file__).parents[1] / "data" / "exports"


def experiment(seed=0, **values):
    table = layout(20, 200, seed)
    people = {"k": by_person(table, 0.7, 0.2, 1), "theta": by_person(table, 1, 0.2, 2), "t0": 0.3}
    return p2.simulate(table, "ddm", seed=seed, **people | values).round({"rt": 3})


@pytest.fixture(scope="module")
def table():
    return experiment()


def blanked(table, lost):
    return table.assign(response=table["response"].mask(lost), rt=table["rt"].mask(lost))


def found(table, **options):
    """The deadlines, the number of trials scored as unanswered, and whether the density is truncated."""
    trials = p2.build(p2.read_trials(table, **options), "ddm").trials
    deadlines = sorted(trials.table.get("deadline", pd.Series()).dropna().unique())
    return deadlines, trials.table["response"].isna().sum(), trials.reading.truncated


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("values", [{}, {"bound": "linear", "omega": 0.25}, {"contaminant": 0.02}])
def test_times_that_fade_out_have_no_deadline(seed, values):
    assert found(experiment(seed, **values)) == ([], 0, False)


@pytest.mark.parametrize("deadline", [1.5, 2, 3.5])
def test_a_deadline_is_found_and_stated(table, deadline):
    late = table["rt"] > deadline
    assert found(blanked(table, late)) == ([deadline], late.sum(), False)
    assert f"{deadline:g} s, where the times end sharply" in str(p2.read_trials(blanked(table, late)))


def test_models_without_times_see_only_the_answered_trials(table):
    late = table["rt"] > 2
    trials = p2.read_trials(blanked(table, late).assign(rating=np.resize([1, 2, 3], len(table))))
    assert len(trials) == len(p2.build(trials, "sdt").trials) == (~late).sum()
    assert list(trials.table) == ["participant", "stimulus", "response", "rating", "rt"]


@pytest.mark.parametrize("options", [{}, {"deadline": 2}])
@pytest.mark.parametrize("strays", [0, 1])
def test_deleted_trials_truncate_the_density_with_or_without_a_stray_blank(table, options, strays):
    kept = table[table["rt"] <= 2].reset_index(drop=True)
    assert found(blanked(kept, kept.index < strays), **options) == ([2], 0, True)


@pytest.mark.parametrize("unit", [1, 1000])
def test_a_filter_on_the_times_truncates_at_both_ends(table, unit):
    trials = p2.read_trials(table.assign(rt=table["rt"] * unit), where=f"{0.45 * unit} < rt < {4.2 * unit}")
    assert (trials.reading.earliest, set(trials.for_times.table["deadline"])) == (0.45, {4.2})
    assert trials.reading.truncated
    assert found(table, where="rt < 400") == found(table, where="rt < 2", deadline="none") == ([], 0, False)


def test_blanks_at_random_are_omissions(table):
    lost = np.random.default_rng(0).random(len(table)) < 0.05
    assert found(blanked(table, lost)) == ([], lost.sum(), False)


@pytest.mark.parametrize(
    ("column", "options"), [("", {}), ("deadline_ms", {}), ("limit", {"deadline": "limit"})]
)
def test_deadlines_that_differ_by_condition(table, column, options):
    seconds = np.where(table["condition"] == "calm", 2.5, 1.5)
    late = table["rt"] > seconds
    named = {column: 1000 * seconds} if column else {}
    assert found(blanked(table, late).assign(**named), **options) == ([1.5, 2.5], late.sum(), False)


def test_a_deadline_that_cannot_be_seen_is_asked_for(table):
    hidden = blanked(table, table["rt"] > np.random.default_rng(0).uniform(1.3, 3, len(table)))
    with pytest.raises(p2.InputError, match=r"mostly where answers are slow.*--deadline"):
        found(hidden)
    assert found(hidden, deadline="none")[0] == []
    assert p2.build(hidden.assign(rating=np.resize([1, 2], len(table))), "sdt").trials


def test_a_column_made_from_the_times_is_no_deadline(table):
    flags = {"outlier": ~table["rt"].between(0.4, 2.5), "quartile": pd.qcut(table["rt"], 4, labels=False)}
    assert found(table.assign(**flags)) == ([], 0, False)


def test_a_few_stragglers_neither_hide_the_deadline_nor_are_lost(table):
    late = table["rt"] > 2
    late[table["rt"].nlargest(2).index] = False
    assert found(blanked(table, late)) == ([2], late.sum(), False)


@pytest.mark.parametrize("logged", [2.0, 999, "jitter"])
def test_piled_times_are_unanswered_trials(table, logged):
    late, jitter = table["rt"] >= 2, np.random.default_rng(0).uniform(2, 2.016, len(table))
    deadlines, unanswered, truncated = found(
        table.assign(rt=table["rt"].mask(late, jitter if logged == "jitter" else logged))
    )
    assert (deadlines, unanswered, truncated) == (
        pytest.approx([2], abs=0.01),
        pytest.approx(late.sum(), abs=3),
        False,
    )


def test_a_code_among_the_milliseconds_is_told_from_a_frame(table):
    milliseconds = (1000 * table["rt"]).round()
    late = milliseconds > 2000
    assert found(table.assign(rt=milliseconds.mask(late, 999)))[1] >= late.sum()
    assert found(table.assign(rt=(milliseconds // 16.65 * 16.65).round()))[1] == 0


def test_times_past_a_stated_deadline_are_late_and_named(table):
    trials = p2.read_trials(table, deadline=2.0005)
    assert found(table, deadline=2.0005)[1] == (table["rt"] > 2).sum()
    assert any("past the deadline" in note and "row" in note for note in trials.reading.notes)


@pytest.mark.parametrize(
    ("deadline", "message"),
    [
        (1500, "unit seems wrong"),
        (0.0015, "Check its unit"),
        (-1, "above 0"),
        ("nowhere", "column"),
        ([2], "seconds"),
    ],
)
def test_a_deadline_that_cannot_be_right_is_refused(table, deadline, message):
    with pytest.raises(p2.InputError, match=message):
        p2.read_trials(table, deadline=deadline)


def test_a_predictor_that_unanswered_trials_lack_truncates_the_density(table):
    late = table["rt"] > 2
    lacking = blanked(table, late).assign(pupil=np.where(late, np.nan, np.sin(table.index)))
    design = p2.build(lacking, "ddm", formulas=["k ~ pupil"])
    assert (len(design.trials), design.rows.truncated) == ((~late).sum(), True)
    assert "lack pupil" in str(design)


def test_go_no_go_keeps_the_withheld_trials_and_their_ratings():
    file = pd.read_csv(EXPORTS / "go_nogo.csv")
    file["rating"] = np.resize([1, 2, 3], len(file))
    trials = p2.read_trials(file, withheld="nogo")
    withheld = trials.table["response"] == trials.reading.withheld
    assert withheld.tolist() == file["response"].isna().tolist()
    assert (trials.table["stimulus"] * trials.table["response"] > 0).tolist() == file["accuracy"].eq(
        1
    ).tolist()
    assert p2.build(trials, "sdt").trial_rows.rating.tolist() == file["rating"].tolist()
    assert len(p2.build(trials, "dynamic-2dsd").trials) == len(file)
    with pytest.raises(p2.InputError, match="--withheld"):
        p2.read_trials(file)


def test_withheld_needs_a_file_with_one_response(table):
    with pytest.raises(p2.InputError, match="one response or none"):
        p2.read_trials(table.replace({"response": {-1: "f", 1: "j"}}), withheld="nogo")


def test_the_tidy_table_keeps_its_columns(tmp_path):
    assert main(["check", str(EXPORTS / "deadline.csv"), "--tidy", str(tmp_path / "tidy.csv")]) == 0
    tidy, file = pd.read_csv(tmp_path / "tidy.csv"), pd.read_csv(EXPORTS / "deadline.csv")
    pd.testing.assert_frame_equal(tidy, file, check_dtype=False)
