"""The data options, the limits on a study's size, and how messages name an option."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Literal

import pandas as pd

from pystan2dsd.errors import InputError, unknown

MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_MEGABYTES = 500
MAX_PARTICIPANTS = 50_000
MAX_RATING_LEVELS = 50
MAX_DIFFICULTY_LEVELS = 24

FilePath = str | os.PathLike[str]
Source = FilePath | Iterable[FilePath] | pd.DataFrame

_CHOICES = {
    "binning": ("quantile", "pooled", "equal"),
    "stimulus_coding": ("signed", "categories"),
    "time_unit": ("s", "ms"),
    "confidence_rt_unit": ("s", "ms"),
    "decimal": (".", ","),
    "blank_accuracy": ("error", "missing"),
    "shared_ids": ("same", "different"),
    "repeated_rows": ("drop", "keep"),
    "bipolar": (True, False),
}
_COLUMNS = (
    "participant",
    "stimulus",
    "strength",
    "difficulty",
    "response",
    "correct",
    "confidence",
    "rt",
    "confidence_rt",
)
_TYPES = {
    **dict.fromkeys([*_COLUMNS, "sheet"], (str | Integral, "a name")),
    **dict.fromkeys(["where", "rating_rows", "encoding"], (str, "text")),
}


@dataclass(frozen=True, eq=False)
class DataOptions:
    """The keywords of `read_trials`, which describes them."""

    participant: str | None = None
    stimulus: str | None = None
    strength: str | None = None
    difficulty: str | None = None
    response: str | None = None
    correct: str | None = None
    confidence: str | None = None
    rt: str | None = None
    confidence_rt: str | None = None
    ignore: Sequence[str] = ()
    missing: Sequence[object] = ()
    where: str | None = None
    rating_rows: str | None = None
    compute: Sequence[str] = ()
    blank_accuracy: Literal["error", "missing"] | None = None
    shared_ids: Literal["same", "different"] | None = None
    repeated_rows: Literal["drop", "keep"] | None = None
    positive: object = None
    stimulus_coding: Literal["signed", "categories"] | None = None
    rating_levels: Sequence[object] = ()
    rating_range: Sequence[float] = ()
    bipolar: bool = False
    bins: int | None = None
    binning: Literal["quantile", "pooled", "equal"] | None = None
    time_unit: Literal["s", "ms"] | None = None
    confidence_rt_unit: Literal["s", "ms"] | None = None
    covariates: FilePath | pd.DataFrame | None = None
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None


def checked_options(keywords: dict[str, Any]) -> DataOptions:
    """The options as the reader expects them. `None` stands for an option's default."""
    names = [field.name for field in fields(DataOptions)]
    for name in keywords:
        if name not in names:
            raise unknown("data option", name, names)
    given = {name: value for name, value in keywords.items() if value is not None}
    for name, choices in _CHOICES.items():
        if name in given and not (pd.api.types.is_scalar(given[name]) and given[name] in choices):
            raise InputError(
                f"{option(name)} must be {' or '.join(map(repr, choices))}, not {given[name]!r}."
            )
    for name, (kind, words) in _TYPES.items():
        if name in given and (not isinstance(given[name], kind) or isinstance(given[name], bool)):
            raise InputError(f"{option(name)} must be {words}, not a {type(given[name]).__name__}.")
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
    for name in ("ignore", "missing", "rating_levels", "compute"):
        given[name] = _values(name, given.get(name, ()))
    if "rating_range" in given:
        given["rating_range"] = _as_range(given["rating_range"])
    return DataOptions(**given)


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
