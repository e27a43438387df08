"""`pystan2dsd check`, as it is typed."""

import csv
import shlex
from pathlib import Path

import pytest

from pystan2dsd.cli import main

AWKWARD = Path(__file__).parent / "awkward"
CASES = list(csv.DictReader((AWKWARD / "cases.csv").read_text(encoding="utf-8").splitlines()))


def check(*arguments):
    return main(["check", *map(str, arguments)])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_awkward_file(case, tmp_path, capsys):
    tidy = tmp_path / "tidy.csv"
    status = check(AWKWARD / case["file"], *shlex.split(case["options"]), "--tidy", tidy)
    if case["expect"] == "refusal":
        assert status == 2
        assert case["mention"] in capsys.readouterr().err
        assert not tidy.exists()
    else:
        assert status == 0
        assert tidy.read_text("utf-8-sig") == (AWKWARD / case["expect"]).read_text("utf-8-sig")


def test_page_says_what_was_understood(saved, capsys):
    path = saved(
        "Subj_idx,Stimulus,Response,Confidence,RT_decConf\n"
        "a,L,L,50,800\na,R,L,70,900\na,R,,,\nb,R,R,,700\nb,L,L,80,600\n"
    )
    assert check(path) == 0
    page = " ".join(capsys.readouterr().out.split())
    for statement in [
        "4 trials of 2 participants, from trials.csv",
        "'L' is -1 and 'R' is +1",
        "75.0% correct",
        "4 levels, least confident first: 50 (33%), 60 (0%), 70 (33%), 80 (33%)",
        "milliseconds, converted to seconds",
        "choice and confidence were one response",
        "no response: 1 of 5 rows; by participant: a (1)",
        "no rating: 1 trial; by participant: b (1)",
        "make no errors: b",
    ]:
        assert statement in page


def test_raw_psychopy_files(saved, tmp_path):
    header = "\ufeffblock,rt,resp,cor,cresp,cj,rtconf,coherence,sub,\n"
    practice = "1,2.5,['n'],1,right,-99,-99,0.5,{0},\n"
    trials = (
        "2,0.5,['c'],1,left,2,0.25,0.1,{0},\n2,5.0,x,-99,left,-99,-99,0.2,{0},\n"
        "2,0.75,['n'],1,right,1,0.5,0.2,{0},\n3,0.5,['n'],0,left,2,0.5,0.2,{0},\n"
    )
    files = [saved(header + (practice + trials).format(person), f"{person}.csv") for person in (22, 23)]
    options = shlex.split(
        "--stimulus cresp --response resp --correct cor --strength coherence --confidence cj "
        "--confidence-rt rtconf --missing=-99 --missing resp=x --where 'block > 1' --where 'block < 3'"
    )
    assert check(*files, *options, "--tidy", tmp_path / "tidy.csv") == 0
    assert (tmp_path / "tidy.csv").read_text().splitlines() == [
        "participant,stimulus,response,rating,rt,confidence_rt",
        "22,-0.1,-1,2,0.5,0.25",
        "22,-0.2,,,,",
        "22,0.2,1,1,0.75,0.5",
        "23,-0.1,-1,2,0.5,0.25",
        "23,-0.2,,,,",
        "23,0.2,1,1,0.75,0.5",
    ]


def test_tidy_never_replaces_the_input(saved, capsys):
    path = saved("response,rt\n0,500\n1,600\n")
    assert check(path, "--tidy", path) == 2
    assert "overwrite" in capsys.readouterr().err
    assert path.read_text() == "response,rt\n0,500\n1,600\n"


@pytest.mark.parametrize("target", [".", "trials.csv/tidy.csv"])
def test_tidy_to_an_impossible_place_is_refused(saved, tmp_path, target, capsys):
    assert check(saved("response,rt\n0,500\n1,600\n"), "--tidy", tmp_path / target) == 2
    assert str(tmp_path) in capsys.readouterr().err
