"""The manual's recipes recover the same trials from each program's layout."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from pystan2dsd.cli import main

PAGE = (Path(__file__).parents[2] / "docs" / "exports.md").read_text(encoding="utf-8")
RECIPES = [
    shlex.split(code.replace("\\\n", "")) for code in re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL)
]


def jspsych(t):
    common = {"subject_id": t.person, "coherence": t.coherence}
    yield common | {"task": "fixation", "stimulus": '<p style="a">\n+</p>', "rt": "null", "response": "null"}
    answer = {"response": t.key or "null", "rt": t.ms if t.key else "null", "correct": str(t.right).lower()}
    yield common | {"task": "practice" if t.practice else "choice", "stimulus": f"{t.answer}.png"} | answer
    if t.key:
        yield common | {"task": "confidence", "stimulus": "Sure?", "response": t.rating, "rt": t.rating_ms}


def psychopy(t):
    keys = "practice_resp" if t.practice else "key_resp"
    row = {
        "corrAns": t.answer,
        "coherence": t.coherence,
        f"{keys}.keys": t.key or "None",
        f"{keys}.corr": int(t.right),
    }
    if t.key:
        row |= {f"{keys}.rt": t.ms / 1000, "slider.response": t.rating, "slider.rt": t.rating_ms / 1000}
    yield row | {"participant": t.person, "session": "001", "": ""}


def gorilla(t):
    def zone(kind, ms, response="", correct=""):
        own = {"Zone Type": kind, "Reaction Time": ms, "Response": response, "Correct": correct}
        ids = {"Participant Public ID": "BLIND", "Participant Private ID": t.person}
        return ids | own | {"ANSWER": t.answer, "coherence": t.coherence}

    if not t.practice:
        yield zone("fixation", 500)
        yield (
            zone("response_keyboard", t.ms, t.key, 1 if t.right else "")
            if t.key
            else zone("timelimit_screen", 2000)
        )
        yield zone("timelimit_screen", 250)
        yield zone("response_slider_endValue", t.rating_ms, t.rating)


def opensesame(t):
    yield {
        "subject_nr": t.person,
        "practice": "yes" if t.practice else "no",
        "accuracy": 81.5,
        "correct": "undefined",
        "correct_choice": int(t.right),
        "correct_response": t.answer,
        "coherence": t.coherence,
        "response_choice": t.key or "None",
        "response_time_choice": t.ms if t.key else 2000,
        **dict.fromkeys(["response", "response_rating"], t.rating),
        **dict.fromkeys(["response_time", "response_time_rating"], t.rating_ms),
    }


def eprime(t):
    yield {
        "Subject": t.person,
        "Procedure[Trial]": "PracProc" if t.practice else "TrialProc",
        "coherence": t.coherence,
        "Conf.RESP": t.rating if t.key else "NULL",
        "Conf.RT": t.rating_ms if t.key else "NULL",
        "Stim.ACC": int(t.right),
        "Stim.CRESP": t.answer,
        "Stim.RESP": t.key,
        "Stim.RT": t.ms if t.key else 0,
    }


def save(program, trials, folder):
    folder.mkdir()
    for person, own in trials.groupby("person"):
        table = pd.DataFrame([row for trial in own.itertuples() for row in program(trial)], dtype=object)
        if program is eprime:
            content = ("merged.emrg2\n" + table.to_csv(index=False, sep="\t")).encode("utf-16")
        else:
            content = (table.to_csv(index=False) + "END OF FILE" * (program is gorilla)).encode("utf-8-sig")
        (folder / f"{person}.{'txt' if program is eprime else 'csv'}").write_bytes(content)


@pytest.mark.parametrize("program", [jspsych, psychopy, gorilla, opensesame, eprime])
def test_recipe(program, study, tmp_path):
    keys, ms = {-1: "f", 1: "j"}, (1000 * study["rt"]).round().astype(int)
    trials = pd.DataFrame(
        {
            "person": study["participant"],
            "practice": study.index % 100 < 6,
            "coherence": study["stimulus"].abs(),
            "answer": np.sign(study["stimulus"]).map(keys),
            "key": study["response"].map(keys).mask(study.index % 13 == 7, ""),
            "rating": study["rating"].astype(int),
            "ms": ms,
            "rating_ms": ms + 100,
        }
    )
    save(program, trials.assign(right=trials["key"] == trials["answer"]), tmp_path / program.__name__)
    ((_, command, files, *options),) = [each for each in RECIPES if each[2].startswith(program.__name__)]
    tidy = tmp_path / "tidy.csv"
    assert main([command, *map(str, sorted(tmp_path.glob(files))), *options, "--tidy", str(tidy)]) == 0
    expected = study.assign(confidence_rt=study["rt"] + 0.1)[~trials["practice"] & (trials["key"] != "")]
    assert_frame_equal(
        pd.read_csv(tidy).dropna(subset="response", ignore_index=True),
        expected.reset_index(drop=True),
        check_dtype=False,
    )
