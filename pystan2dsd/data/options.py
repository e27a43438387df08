"""The data options, the limits on a study's size, and how messages name an option."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from pystan2dsd.errors import InputError, unknown

MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_MEGABYTES = 500
MAX_PARTICIPANTS = 50_000
MAX_RATING_LEVELS = 50
MAX_DIFFICULTY_LEVELS = 24
MAX_TASKS = 12

FilePath = str | os.PathLike[str]
Source = FilePath | Iterable[FilePath] | pd.DataFrame

_NAME, _TEXT = (str | Integral, "a name"), (str, "text")
_COLUMNS, _ROWS, _CONFIDENCE = "columns (usual names are found unasked)", "rows and cells", "confidence"
_TASKS, _ORDER = "tasks and sessions", "history and learning"
_NAMES: dict[str, Any] = {"nargs": "+", "metavar": "COLUMN"}


def _option(group: str, meaning: str, kind: tuple[Any, str] | None = None, **flag: Any) -> Any:
    """`kind` is the type that Python must give, with words for it. `flag` is for argparse."""
    return field(default=None, metadata={"group": group, "meaning": meaning, "kind": kind, "flag": flag})


def _column(meaning: str) -> Any:
    return _option(_COLUMNS, meaning, _NAME, metavar="COLUMN")


@dataclass(frozen=True, eq=False)
class DataOptions:
    """The keywords of `read_trials`. Its help and the command line are made from this list."""

    participant: str | None = _column("Who gave the trial. Without it, each file is one person.")
    stimulus: str | None = _column("Two categories, or a signed number.")
    strength: str | None = _column("The unsigned strength of the stimulus, which is larger when easier.")
    difficulty: str | None = _column(
        "Levels in any order, such as easy and hard. Each gets its own sensitivity."
    )
    response: str | None = _column("The choice, as any two labels.")
    correct: str | None = _column("1 for a correct answer and 0 for an error.")
    confidence: str | None = _column("Ratings or a slider.")
    rt: str | None = _column("The time of the choice.")
    confidence_rt: str | None = _column("The time of the rating.")
    deadline: float | str | None = _option(
        _COLUMNS,
        "The time allowed for the choice: seconds, a column, or none. By default the times show it.",
        (str | Real, "seconds or a column's name"),
        metavar="SECONDS|COLUMN",
    )
    ignore: Sequence[str] = _option(_COLUMNS, "Give this column no role.", action="append", metavar="COLUMN")
    compute: Sequence[str] = _option(
        _COLUMNS, 'A new column, such as "dv = right - left".', action="append", metavar='"NAME = EXPRESSION"'
    )
    covariates: FilePath | pd.DataFrame | None = _option(
        _COLUMNS, "A table with one row for each participant, joined by id.", metavar="FILE"
    )
    where: str | None = _option(
        _ROWS,
        'The rows to keep, such as "session == 1 and rt < 4".',
        _TEXT,
        action="append",
        metavar="EXPRESSION",
    )
    missing: Sequence[object] = _option(
        _ROWS,
        'A code for a missing cell: -99, or "confidence=0" for one column.',
        action="append",
        metavar="VALUE",
    )
    rating_rows: str | None = _option(
        _ROWS, "Rows that give their rating and time to the trial above them.", _TEXT, metavar="EXPRESSION"
    )
    blank_accuracy: str | None = _option(
        _ROWS, "What an empty cell means where accuracy is only true or empty.", choices=("error", "missing")
    )
    shared_ids: str | None = _option(
        _ROWS, "Whether one id in several files is one person.", choices=("same", "different")
    )
    repeated_rows: str | None = _option(
        _ROWS, "What to do with rows that look like copies.", choices=("drop", "keep")
    )
    positive: object = _option(_ROWS, "The response that is +1. By default it sorts last.", metavar="LABEL")
    withheld: object = _option(
        _ROWS, "For go/no-go: a trial without a response gave this one.", metavar="LABEL"
    )
    stimulus_coding: str | None = _option(
        _ROWS, "How to read a stimulus that is given as numbers.", choices=("signed", "categories")
    )
    time_unit: str | None = _option(_ROWS, "By default it is judged by the times' size.", choices=("s", "ms"))
    confidence_rt_unit: str | None = _option(
        _ROWS, "That of the rating's time, if it differs.", choices=("s", "ms")
    )
    sheet: str | None = _option(
        _ROWS, "The sheet of a workbook, or table of a MATLAB file.", _NAME, metavar="NAME"
    )
    encoding: str | None = _option(
        _ROWS, "Such as cp1252 or gbk. By default it is detected.", _TEXT, metavar="NAME"
    )
    decimal: str | None = _option(
        _ROWS, "The decimal mark, where 1,234 is ambiguous.", choices=(".", ","), metavar="MARK"
    )
    rating_levels: Sequence[object] = _option(
        _CONFIDENCE, "Every level, the least confident first. Words need this.", metavar="A,B,..."
    )
    rating_range: Sequence[float] = _option(
        _CONFIDENCE, "The two ends of a numeric scale.", nargs=2, type=float, metavar=("LOW", "HIGH")
    )
    bipolar: bool | None = _option(
        _CONFIDENCE, "The scale runs from sure of one response to sure of the other.", action="store_true"
    )
    bins: int | None = _option(
        _CONFIDENCE, "How many a slider is cut into. The default is 4.", type=int, metavar="N"
    )
    binning: Literal["quantile", "pooled", "equal"] | None = _option(
        _CONFIDENCE,
        "Cut at each participant's quantiles (the default), at everyone's, or into equal widths.",
        choices=("quantile", "pooled", "equal"),
    )
    task: str | None = _option(
        _TASKS, "Tasks or sessions, each with its own labels, scales and parameters.", _NAME, metavar="COLUMN"
    )
    for_task: Mapping[str, Mapping[str, Any]] | None = _option(
        _TASKS,
        'Data options for one task alone, as in --for-task memory "--positive old".',
        (Mapping, "a dictionary of options by task"),
        nargs=2,
        action="append",
        metavar=("TASK", '"OPTIONS"'),
    )
    order: Sequence[str] = _option(
        _ORDER, "Columns that sort each person's trials as they were run. By default the file does.", **_NAMES
    )
    history: str | None = _option(
        _ORDER,
        "Whether rows that the filter leaves out still count as earlier trials.",
        choices=("all", "kept"),
    )
    reward: Sequence[str] = _option(
        _ORDER, "The chosen option's outcome, or both options' with that of response +1 second.", **_NAMES
    )
    forgone: str | None = _option(
        _ORDER, "The other option's outcome, empty where it was not shown.", _NAME, metavar="COLUMN"
    )
    offered: Sequence[str] = _option(
        _ORDER,
        "The two options on offer. The second is response +1. By default the responses are the options.",
        nargs=2,
        metavar=("FIRST", "SECOND"),
    )
    context: Sequence[str] = _option(
        _ORDER, "Values are learnt apart for each level, such as a pair or a block.", **_NAMES
    )
    feedback: str | None = _option(
        _ORDER, "Which of two outcomes in the file were shown.", choices=("both", "chosen")
    )
    blank_reward: str | None = _option(
        _ORDER, "What an empty cell means for the chosen option's outcome.", choices=("unshown", "zero")
    )


def described_options() -> str:
    """As the parameters of a docstring."""
    lines = []
    for each in fields(DataOptions):
        choices = " or ".join(map(repr, each.metadata["flag"].get("choices", ())))
        lines += [each.name + f" : {choices}" * bool(choices), f"    {each.metadata['meaning']}"]
    return "\n".join(["Parameters", "----------", *lines])


def checked_options(keywords: dict[str, Any]) -> DataOptions:
    """The options as the reader expects them. `None` stands for an option's default."""
    names = [each.name for each in fields(DataOptions)]
    for name in keywords:
        if name not in names:
            raise unknown("data option", name, names)
    given = {name: value for name, value in keywords.items() if value is not None}
    if (
        isinstance(where := given.get("where"), list)
        and where
        and all(isinstance(each, str) for each in where)
    ):
        given["where"] = " and ".join(f"({each})" for each in where) if len(where) > 1 else where[0]
    for each in fields(DataOptions):
        if each.name in given:
            _check_type(each.name, given[each.name], each.metadata)
    try:
        "".encode(given.get("encoding", "utf-8"))
    except (LookupError, ValueError):
        raise InputError(f"There is no encoding '{given['encoding']}'. Try utf-8, cp1252 or gbk.") from None
    bins = given.get("bins", 2)
    if not isinstance(bins, Integral) or not 2 <= int(bins) <= MAX_RATING_LEVELS:
        raise InputError(
            f"{option('bins')} must be a whole number from 2 to {MAX_RATING_LEVELS}, not {bins}."
        )
    if isinstance(given.get("rating_levels"), str):
        given["rating_levels"] = given["rating_levels"].split(",")
    if isinstance(codes := given.get("missing"), Mapping):
        given["missing"] = [
            f"{column}={code}" for column in codes for code in _values("missing", codes[column])
        ]
    for name in ("ignore", "missing", "rating_levels", "compute", "order", "reward", "offered", "context"):
        given[name] = _values(name, given.get(name, ()))
    _check_together(given)
    given["rating_range"] = _as_range(given["rating_range"]) if "rating_range" in given else []
    return DataOptions(**given)


def as_given(options: DataOptions) -> dict[str, Any]:
    """Those that are set, in JSON's types. A table is None, and a file loses its folder, which may be private."""
    given = {name: value for name, value in vars(options).items() if value is not None and value is not False}
    if "covariates" in given:
        given["covariates"] = (
            None if isinstance(file := given["covariates"], pd.DataFrame) else Path(file).name
        )
    plain = json.loads(
        json.dumps(given, default=lambda value: value.item() if hasattr(value, "item") else str(value))
    )
    return {name: value for name, value in plain.items() if value != []}


def option(name: str) -> str:
    """An option's name, for users of the command line and of Python alike."""
    return f"--{name.replace('_', '-')} ({name}= in Python)"


def check_limit(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(
            f"There are {count:,} {things}, and the limit is {limit:,}. Read a part of the data."
        )


def as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _check_together(given: dict[str, Any]) -> None:
    if len(given["reward"]) > 2 - ("forgone" in given) or len(given["offered"]) not in (0, 2):
        raise InputError(
            f"{option('offered')} takes two columns. {option('reward')} takes one or two, and only one beside "
            f"{option('forgone')}."
        )
    needs = dict.fromkeys(["forgone", "offered", "context", "feedback", "blank_reward"], "reward")
    for name, needed in (needs | {"for_task": "task"}).items():
        if given.get(name) and not given.get(needed):
            raise InputError(f"{option(name)} needs {option(needed)}.")


def _check_type(name: str, value: object, metadata: Mapping[str, Any]) -> None:
    flag, (kind, words) = metadata["flag"], metadata["kind"] or (None, "")
    choices = (True, False) if flag.get("action") == "store_true" else flag.get("choices")
    if choices and not (pd.api.types.is_scalar(value) and value in choices):
        raise InputError(f"{option(name)} must be {' or '.join(map(repr, choices))}, not {value!r}.")
    if kind and (not isinstance(value, kind) or isinstance(value, bool)):
        raise InputError(f"{option(name)} must be {words}, not a {type(value).__name__}.")


def _values(name: str, given: object) -> list[Any]:
    values = as_list(given)
    # A set has no order, and a dictionary would be read as its keys.
    is_unordered = isinstance(given, Mapping) or (name == "rating_levels" and isinstance(given, set))
    if is_unordered or not all(map(pd.api.types.is_scalar, values)):
        raise InputError(f"{option(name)} must be one value or a list of values, not {given!r:.80}.")
    return values


def _as_range(ends: object) -> list[float]:
    problem = InputError(f"{option('rating_range')} must be two numbers, the lower first, not {ends}.")
    try:
        low, high = map(float, as_list(ends))
    except (TypeError, ValueError):
        raise problem from None
    if not 0 < high - low < float("inf"):
        raise problem
    return [low, high]
