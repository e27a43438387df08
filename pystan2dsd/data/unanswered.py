"""Trials without a response: which of them the models with times score, and by which deadline."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import DOUBTFUL_BLANKS, Cells, label_key
from pystan2dsd.data.deadlines import (
    NO_DEADLINE,
    Deadlines,
    Timed,
    described,
    doubt,
    late_were_deleted,
    shown_deadlines,
    stated_deadlines,
)
from pystan2dsd.data.labels import NO_ANSWER, Labels
from pystan2dsd.data.options import DataOptions, option
from pystan2dsd.data.trials import Reading
from pystan2dsd.errors import InputError, listing, unknown
from pystan2dsd.frames import TEXT


def with_withheld(responses: Labels, label: object) -> Labels:
    """In go/no-go, whatever stands for no response is the withheld one."""
    key, keys = label_key(label), responses.keys
    keys = keys.mask(keys.isna() | keys.isin(DOUBTFUL_BLANKS), key)
    if keys[keys != key].nunique() > 1:
        keys = keys.mask(keys.str.fullmatch(NO_ANSWER, na=False), key)
    given = {each: spelling for each, spelling in responses.spellings.items() if (keys == each).any()}
    if len(spellings := {key: str(label)} | given) != 2:
        raise InputError(
            f"With {option('withheld')}, a trial has one response or none, and none is '{label}'. Apart from that, "
            f"the file has {listing(f'{each!r}' for each in given.values() if each != spellings[key]) or 'none'}."
        )
    return Labels(keys.astype(TEXT), spellings)


def withheld_response(labels: list[str], label: object) -> int:
    """−1 or 1, and 0 unless the task is go/no-go."""
    if label is None:
        return 0
    if label_key(label) not in (keys := [label_key(each) for each in labels]):
        raise unknown("response", label, labels)
    return 2 * keys.index(label_key(label)) - 1


def read_deadlines(
    timed: Timed, reading: Reading, cut: tuple[float, float], options: DataOptions
) -> tuple[Deadlines, Reading]:
    """`cut` is the range of times that the row filter kept."""
    rt, (earliest, latest) = timed.table["rt"], cut
    if options.deadline is None:
        found = shown_deadlines(timed)
        reading = replace(reading, deadline_doubt=doubt(timed, found))
    elif str(options.deadline).casefold() == NO_DEADLINE:
        found, earliest, latest = Deadlines(pd.Series(np.nan, rt.index)), 0, np.inf
    else:
        found = stated_deadlines(timed, options.deadline)
    if len(found.late):
        timed.cells.notes.append(
            f"Trials with a time at or past the deadline were read as unanswered: {len(found.late):,}, first on "
            f"{timed.cells.place(pd.Series(rt.index.isin(found.late), rt.index))}."
        )
    if timed.go_no_go:
        if not found.seconds.count():
            found = replace(found, source="after the slowest response, since none shows")
        found = replace(found, seconds=found.seconds.fillna(np.ceil(rt.max() * 100) / 100))
        return found, replace(
            reading, about_deadline=f"{_known(found)}. A withheld response is no key by then"
        )
    # An edge just short of the filter's is the filter's.
    if np.isfinite(latest) and (filtered := ~(found.seconds < 0.98 * latest)).any():
        source = "set by the row filter" if filtered.all() else f"{found.source}, or by the row filter"
        found = replace(found, seconds=found.seconds.mask(filtered, latest), source=source)
    if earliest > 0 or np.isfinite(latest) or late_were_deleted(timed, found):
        reading = replace(reading, truncated=True, earliest=earliest, deadline_doubt="")
    return found, replace(reading, about_deadline=_about(found, reading, timed.n_blank + len(found.late)))


def _known(found: Deadlines) -> str:
    return f"{described(found.seconds)}, {found.source}" if found.seconds.count() else "none"


def _about(found: Deadlines, reading: Reading, n_unanswered: int) -> str:
    if reading.deadline_doubt:
        return f"unclear. {reading.deadline_doubt.removesuffix('.')}"
    if reading.truncated:
        early = f", or faster than {reading.earliest:g} s," * bool(reading.earliest)
        return f"{_known(found)}. Trials that were late{early} are missing, so models with times truncate their density"
    if not n_unanswered:
        return _known(found) * bool(found.seconds.count())
    late = "late or as " * bool(found.seconds.count())
    return f"{_known(found)}. Models with times score the unanswered trials ({n_unanswered:,}) as {late}omissions"


def filter_cut(limits: list[float], kept: pd.Series, dropped: pd.Series) -> tuple[float, float]:
    """Of the numbers that a row filter compared the times with, those that cut some off at either end."""
    below = [limit for limit in limits if limit <= kept.min() and dropped.between(0, limit, "right").any()]
    above = [limit for limit in limits if limit >= kept.max() and (dropped >= limit).any()]
    return max(below, default=0), min(above, default=np.inf)


def coded_times(cells: Cells, column: str, among: pd.Series) -> pd.Series:
    """The rows whose times are piled on a code such as 999."""
    counts, coded = (
        (numbers := cells.rows(among).numbers(column)).value_counts(),
        pd.Series(False, among.index),
    )
    for code in (99, 999, 9999, 99999):
        nearby = counts[(np.abs(counts.index / code - 1) < 0.05) & (counts.index != code)]
        if counts.get(code, 0) >= 3 + 3 * max(nearby, default=0) and len(counts) > 1:
            coded[numbers.index[numbers == code]] = True
    if coded.any():
        cells.notes.append(
            f"Trials with a code such as 999 in column '{column}' were read as unanswered: {coded.sum():,}, first on "
            f"{cells.place(coded)}. If only their times are unknown, declare the code with {option('missing')}."
        )
    return coded
