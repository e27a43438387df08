"""The same trials, saved in many ways, give the same table or a message that names the cause."""

import csv

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from pystan2dsd.data import read_trials
from pystan2dsd.errors import InputError


def as_csv(table, **options):
    return table.to_csv(index=False, **{"lineterminator": "\n", **options})


FORMS = {
    "tabs": lambda table: as_csv(table, sep="\t"),
    "bars": lambda table: as_csv(table, sep="|"),
    "decimal commas": lambda table: as_csv(table, sep=";", decimal=","),
    "quoted decimal commas": lambda table: as_csv(table, decimal=","),
    "all quoted": lambda table: as_csv(table, quoting=csv.QUOTE_ALL),
    "spaces after commas": lambda table: as_csv(table).replace(",", ", "),
    "CR": lambda table: as_csv(table, lineterminator="\r"),
    "CRLF": lambda table: as_csv(table, lineterminator="\r\n"),
    "byte-order mark": lambda table: as_csv(table).encode("utf-8-sig"),
    "UTF-16": lambda table: as_csv(table, sep="\t").encode("utf-16"),
    "Windows": lambda table: as_csv(table).encode("cp1252"),
    "decomposed accents": lambda table: as_csv(table).replace("é", "e\u0301"),
    "typographic minus": lambda table: as_csv(table).replace("-", "−"),
    "capital header": lambda table: as_csv(table.rename(columns=str.upper)),
    "row numbers": lambda table: table.to_csv(),
    "trailing separators": lambda table: as_csv(table, lineterminator=",\n"),
    "long title with commas": lambda table: "Dots, version 2, pilot\n" * 15 + "\n" + as_csv(table, sep=";"),
    "title over two lines": lambda table: '"Dots\nversion 2"\n\n' + as_csv(table),
    "name over two lines": lambda table: as_csv(table.assign(**{"a\nb": 1, "c": 2})),
    "lists of keys": lambda table: as_csv(table.assign(keys="['a', 'b', 'c']"), sep="\t"),
    "pasted together": lambda table: as_csv(table[:50]) + "\n" + as_csv(table[50:]),
    "grouped milliseconds": lambda table: as_csv(
        table.assign(rt=[f"{round(1000 * rt):,}" for rt in table["rt"]])
    ),
    "Parquet": lambda table: table.to_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_form_changes_nothing(study, saved, form):
    study["participant"] += "é"
    assert_frame_equal(read_trials(saved(FORMS[form](study))).table, study)


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("Иван", "utf-8"), ("€", "utf-8"), ("→", "utf-8"), ("€", "cp1252"), ("à", "cp1252")],
)
def test_text_that_is_unlike_prose_is_decoded(saved, word, encoding):
    for row in (f"{word},1,0.5\n", f"{word},{word},0.5\n"):
        path = saved(("participant,response,rt\n" + 2 * row).encode(encoding))
        assert read_trials(path).participants == [word]


def test_workbook_with_a_title_and_a_sheet_of_notes(study, tmp_path):
    path = tmp_path / "study.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"notes": ["pilot"]}).to_excel(book, sheet_name="Notes", index=False)
        study.to_excel(book, sheet_name="Trials", index=False, startrow=2)
    assert_frame_equal(read_trials(path).table, study)


def test_two_sheets_of_trials_need_a_choice(study, tmp_path):
    path = tmp_path / "study.xlsx"
    with pd.ExcelWriter(path) as book:
        study[:20].to_excel(book, sheet_name="First", index=False)
        study[:30].to_excel(book, sheet_name="Second", index=False)
    with pytest.raises(InputError, match=r"First, Second.*--sheet"):
        read_trials(path)
    assert len(read_trials(path, sheet="Second")) == 30


def test_file_per_person(study, saved):
    paths = [
        saved(as_csv(rows.drop(columns="participant").rename(columns=case)), f"{person}.csv")
        for (person, rows), case in zip(
            study.groupby("participant"), [str, str.upper, str.title], strict=True
        )
    ]
    assert_frame_equal(read_trials(paths).table, study)


def test_files_that_would_be_confused_are_refused(saved):
    first = saved("response,rt\n0,0.5\n1,0.6\n")
    with pytest.raises(InputError, match="given twice"):
        read_trials([first, first])
    with pytest.raises(InputError, match="several are called trials"):
        read_trials([first, saved(first.read_text(), "other/trials.csv")])
    with pytest.raises(InputError, match=r"untimed\.csv has no column 'rt'"):
        read_trials([first, saved("response,block\n0,1\n", "untimed.csv")])


def test_frame_is_not_changed_and_its_named_index_is_a_column(study):
    indexed = study.set_index("participant")
    assert_frame_equal(read_trials(indexed).table, study)
    assert_frame_equal(indexed, study.set_index("participant"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("response,rt\n", "no rows"),
        (bytes(range(256)), "not a table"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1 cut short", "damaged"),
        ('response,rt,note\n1,0.5,"a\n0,0.6,b\n', "cannot be split"),
        ("response,rt\n" + "1,0.5\n" * 30 + "0,0,6\n", "Line 32 .* more cells"),
        ("response,rt,rt\n1,0.5,0.6\n", "Several columns could be the rt"),
        ("Title\n\nresponse,rt\n1,0.5\n0,fast\n", "line 5 of trials.csv has 'fast'"),
        ("key,time\n1,0.5\n", "No column of responses.*key, time"),
        ("participant,response\na,1\n,0\n", "no participant on line 3"),
    ],
)
def test_refusal_names_the_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_trials(saved(content))


def test_wrong_paths_options_and_cells_are_refused(study, tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        read_trials(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_trials(tmp_path)
    with pytest.raises(InputError, match="Did you mean 'strength'"):
        read_trials(study, strenght="rt")
    with pytest.raises(InputError, match="Did you mean 'rating'"):
        read_trials(study, confidence="ratings")
    with pytest.raises(InputError, match="binary data"):
        read_trials(study.assign(picture=b"\xff\xd8"))


def test_stray_quotes_that_swallow_rows_are_pointed_out(saved):
    trials = read_trials(saved('response,rt,note\n1,0.5,a\n1,0.5,"b\n0,0.6,c\n1,0.7,"d\n0,0.3,e\n'))
    assert "quoted cell on line 3" in " ".join(trials.reading.notes)


@pytest.mark.parametrize("mark", [",", "."])
def test_mark_that_could_separate_thousands_needs_an_option(saved, mark):
    path = saved(f"response;rt\n0;834\n1;1{mark}234\n1;700\n")
    with pytest.raises(InputError, match=r"line 3.*--decimal"):
        read_trials(path)
    decimal = "." if mark == "," else ","
    assert read_trials(path, decimal=decimal).table["rt"].tolist() == [0.834, 1.234, 0.7]
