"""The same trials, saved in many ways, give the same table or a message that names the cause."""

import csv
import sys

import matio
import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal
from scipy.io import savemat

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
    "trailing separators": lambda table: as_csv(table).replace("\n", ",\n"),
    "long title with commas": lambda table: "Dots, version 2, pilot\n" * 15 + "\n" + as_csv(table, sep=";"),
    "title over two lines": lambda table: '"Dots\nversion 2"\n\n' + as_csv(table),
    "name over two lines": lambda table: as_csv(table.assign(**{"a\nb": 1, "c": 2})),
    "lists of keys": lambda table: as_csv(table.assign(keys="['a', 'b', 'c']"), sep="\t"),
    "pasted together": lambda table: as_csv(table[:50]) + "\n" + as_csv(table[50:]),
    "grouped milliseconds": lambda table: as_csv(
        table.assign(rt=[f"{round(1000 * rt):,}" for rt in table["rt"]])
    ),
    "spaces": lambda table: as_csv(table, sep=" "),
    "aligned columns": lambda table: table.to_string(index=False),
    "R's write.table": lambda table: table.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC),
    "NumPy's savetxt": lambda table: "# " + as_csv(table, sep=" "),
    "a footer": lambda table: as_csv(table) + "END OF FILE\n",
    "JSON records": lambda table: table.to_json(orient="records", indent=1),
    "JSON lines": lambda table: table.to_json(orient="records", lines=True),
    "JSON under a key": lambda table: '{"trials": ' + table.to_json(orient="records") + "}",
    "Parquet": lambda table: table.to_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_form_changes_nothing(study, saved, form):
    study["participant"] = study["participant"].map({"p1": "José", "p2": "Renée", "p3": "Müller"})
    assert_frame_equal(read_trials(saved(FORMS[form](study))).table, study)


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("Иван", "utf-8"), ("€", "utf-8"), ("→", "utf-8"), ("€", "cp1252")],
)
def test_text_that_is_unlike_prose_is_decoded(saved, word, encoding):
    for row in (f"{word},1,0.5\n", f"{word},{word},0.5\n"):
        path = saved(("participant,response,rt\n" + 2 * row).encode(encoding))
        assert read_trials(path).participants == [word]


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["张三", "李四", "王五"], "gbk"),
        (["張三", "李四", "王五"], "big5"),
        (["田中", "佐藤", "鈴木"], "shift_jis"),
        (["김철수", "이영희", "박민수"], "euc_kr"),
        (["Иван", "Ольга", "Пётр"], "cp1251"),
        (["Łukasz", "Dvořák", "Małgorzata"], "cp1250"),
    ],
)
def test_ids_in_a_spreadsheet_s_own_encoding(study, saved, names, encoding):
    study["participant"] = study["participant"].map(dict(zip(["p1", "p2", "p3"], names, strict=True)))
    trials = read_trials(saved(as_csv(study).encode(encoding)))
    assert_frame_equal(trials.table, study)
    assert "--encoding" in " ".join(trials.reading.notes)


def test_encoding_can_be_named(saved):
    path = saved("participant,response\nà,1\nà,0\n".encode("cp850"))
    assert read_trials(path, encoding="cp850").participants == ["à"]
    with pytest.raises(InputError, match="not utf-8 text"):
        read_trials(path, encoding="utf-8")
    with pytest.raises(InputError, match="no encoding 'klingon'"):
        read_trials(path, encoding="klingon")


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_compressed_file_is_one_person_under_its_own_name(study, tmp_path, suffix):
    path = tmp_path / f"p1.csv.{suffix}"
    study[:100].drop(columns="participant").to_csv(path, index=False)
    assert_frame_equal(read_trials(path).table, study[:100])
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        read_trials(path)


def test_spss_file_is_read_as_its_codes(study, tmp_path):
    pyreadstat.write_sav(study, tmp_path / "a.sav", variable_value_labels={"rating": {1: "guess", 4: "sure"}})
    assert_frame_equal(read_trials(tmp_path / "a.sav").table, study)


MATLAB = {
    "table": lambda path, table: matio.save_to_mat(path, {"T": table}, version="v7"),
    "table in version 7.3": lambda path, table: matio.save_to_mat(path, {"T": table}, version="v7.3"),
    "struct": lambda path, table: savemat(
        path, {"n": 3, "S": {name: table[name].to_numpy() for name in table}}
    ),
    "struct array": lambda path, table: savemat(path, {"S": table.to_records(index=False)}),
}


@pytest.mark.parametrize("form", MATLAB)
def test_matlab_file(study, tmp_path, form):
    MATLAB[form](tmp_path / "a.mat", study)
    assert_frame_equal(read_trials(tmp_path / "a.mat").table, study)


def test_matlab_file_without_a_table_or_its_library_says_what_to_do(tmp_path, monkeypatch):
    savemat(tmp_path / "a.mat", {"data": [[1, 2], [3, 4]]})
    with pytest.raises(InputError, match="array2table"):
        read_trials(tmp_path / "a.mat")
    monkeypatch.setitem(sys.modules, "matio", None)
    with pytest.raises(InputError, match="pip install mat-io"):
        read_trials(tmp_path / "a.mat")


def test_each_file_has_its_own_decimal_mark(study, saved):
    paths = [saved(as_csv(study[:100]), "a.csv"), saved(as_csv(study[100:], sep=";", decimal=","), "b.csv")]
    assert_frame_equal(read_trials(paths).table, study)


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
        ('response,rt,note\n1,0.5,"a\n0,0.6,b\n', "stray quote on line 2"),
        ("response,rt\n" + "1,0.5\n" * 30 + "0,0,6\n", "Line 32 .* more cells"),
        ('response,rt,note\n1,0.5,a\n1,0.5,"b\n0,0.6,c\n1,0.7,"d\n0,0.3,e\n', "stray quote on line 3"),
        ('note,response,rt\na,1,0.5\n"b,1,0.5\nc,0,0.6\n', "stray quote on line 3"),
        ("response,rating,rt\n1,2,0.5\n0,0.6\n1,1,0.7\n", "Line 3 .* fewer cells"),
        ("response,rating,rt,\n1,2,0.5,\n0,0.6,\n1,1,0.7,\n", "Line 3 .* fewer cells"),
        ("response rating rt\n1 2 0.5\n1 1 0.7\n0 0.6\n", "Line 4 .* fewer cells"),
        ("response,rating,rt\n1,2,0.5\n0;1;0.6\n1,1,0.7\n", "Line 3 .* fewer cells"),
        ("*** Header Start ***\nVersionPersist: 1\n", "E-DataAid"),
        ('{"response": 1, "rt": 0.5}', "list of records"),
        ('[{"response": 1, "rt": 0.', "damaged"),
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


def test_text_over_several_lines_is_one_cell_and_later_lines_keep_their_numbers(saved):
    text = 'response,note,rt\n1,a,0.5\n0,"Ready, steady,\ngo",0.6\n1,b,0.7\n'
    assert read_trials(saved(text)).table["rt"].tolist() == [0.5, 0.6, 0.7]
    with pytest.raises(InputError, match="line 6 of"):
        read_trials(saved(text + "0,c,fast\n"))


@pytest.mark.parametrize("mark", [",", "."])
def test_mark_that_could_separate_thousands_needs_an_option(saved, mark):
    path = saved(f"response;rt\n0;834\n1;1{mark}234\n1;700\n")
    with pytest.raises(InputError, match=r"line 3.*--decimal"):
        read_trials(path)
    decimal = "." if mark == "," else ","
    assert read_trials(path, decimal=decimal).table["rt"].tolist() == [0.834, 1.234, 0.7]
