"""Raw exports and slips of the hand: each is read rightly, or refused with its cause."""

import csv
import shlex
from pathlib import Path

import pandas as pd
import pytest

from pystan2dsd.cli import main

EXPORTS = Path(__file__).parent / "exports"
CASES = list(csv.DictReader((EXPORTS / "cases.csv").read_text(encoding="utf-8").splitlines()))


def figures(tidy):
    table = pd.read_csv(tidy, dtype={"participant": str}).dropna(subset="response", ignore_index=True)
    table = table.reindex(columns=["participant", "stimulus", "response", "rating", "rt", "confidence_rt"])
    return {
        "trials": len(table),
        "people": table["participant"].nunique(),
        "first": table["participant"][0],
        "accuracy": f"{(table['stimulus'] * table['response'] > 0).mean():.3f}",
        "rated": table["rating"].count(),
        "timed": table["rt"].count(),
        "rating_timed": table["confidence_rt"].count(),
        "slow": (table["rt"] > 20).sum(),
    }


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_export(case, tmp_path, capsys):
    tidy = tmp_path / "tidy.csv"
    status = main(["check", str(EXPORTS / case["file"]), *shlex.split(case["options"]), "--tidy", str(tidy)])
    output = " ".join("".join(capsys.readouterr()).split())
    if case["refusal"] and (status or not case["read"]):
        assert status == 2
        assert case["refusal"] in output
    elif case["read"]:
        assert status == 0, output
        expected = dict(pair.split("=") for pair in case["read"].split())
        assert {name: str(value) for name, value in figures(tidy).items() if name in expected} == expected
    assert case["says"] in output
    assert not (case["never_says"] and case["never_says"] in output)
