"""The data options, the limits on a study's size, and how messages name an option."""

import os
from collections.abc import Iterable, Sequence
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


def checked_options(keywords: dict[str, Any]) -> DataOptions:
    """The options as the reader expects them. `None` stands for an option's default."""
    names = [field.name for field in fields(DataOptions)]
    for name in keywords:
        if name not in names:
            raise unknown("data option", name, names)
    given = {name: value for name, value in keywords.items() if value is not None}
    for name, choices in _CHOICES.items():
        if given.get(name, choices[0]) not in choices:
            raise InputError(
                f"{option(name)} must be {' or '.join(map(repr, choices))}, not {given[name]!r}."
            )
    bins = given.get("bins", 2)
    if not isinstance(bins, Integral) or not 2 <= int(bins) <= MAX_RATING_LEVELS:
        raise InputError(
            f"{option('bins')} must be a whole number from 2 to {MAX_RATING_LEVELS}, not {bins}."
        )
    if isinstance(given.get("rating_levels"), str):
        given["rating_levels"] = given["rating_levels"].split(",")
    for name in ("ignore", "missing", "rating_levels"):
        given[name] = as_list(given.get(name, ()))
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


def _as_range(ends: object) -> list[float]:
    problem = InputError(f"{option('rating_range')} must be two numbers, the lower first, not {ends}.")
    try:
        low, high = map(float, as_list(ends))
    except (TypeError, ValueError):
        raise problem from None
    if not 0 < high - low < float("inf"):
        raise problem
    return [low, high]
