"""Each trial's deadline, and whether the trials that missed it are in the file. docs/lapses.md has the rules."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from pystan2dsd.data.cells import Cells, to_numbers
from pystan2dsd.data.columns import has_word
from pystan2dsd.data.doubts import correlation
from pystan2dsd.data.edges import Edge, find_edge, missing_beyond
from pystan2dsd.data.options import option
from pystan2dsd.errors import InputError
from pystan2dsd.frames import TEXT

NO_DEADLINE = "none"
_MOST_LEVELS = 24
# Evidence for an edge, in nats.
_WITH_BLANKS, _WITHOUT_BLANKS, _FOR_A_GROUPING = 3, 6, 5
# Fewer unanswered trials than both of these would change no estimate.
_FEWEST_THAT_MATTER, _SHARE_THAT_MATTERS = 8, 0.015


@dataclass(frozen=True, eq=False)
class Timed:
    """The trials that have a time or no response."""

    table: pd.DataFrame
    """`participant`, `stimulus` and `rt`, which is NaN without a response."""
    cells: Cells
    predictors: pd.DataFrame
    go_no_go: bool = False
    """Then a trial without a time is no sign of a deadline."""

    @property
    def n_blank(self) -> int:
        return 0 if self.go_no_go else int(self.table["rt"].isna().sum())


@dataclass(frozen=True, eq=False)
class Deadlines:
    seconds: pd.Series
    """NaN where there is none."""
    source: str = ""
    late: pd.Index = field(default_factory=lambda: pd.Index([]))
    """The trials whose times are at or past their deadline."""


def stated_deadlines(timed: Timed, given: Any) -> Deadlines:
    rt, cells = timed.table["rt"], timed.cells
    if (number := to_numbers(pd.Series([str(given).strip()], dtype=TEXT)).iloc[0]) == number:
        seconds, source = pd.Series(number, rt.index), "as given"
    else:
        seconds, source = _column(timed, name := cells.column(given)), f"from column '{name}'"
    if not (seconds.dropna() > 0).all() or not np.isfinite(seconds.dropna()).all():
        raise InputError(f"{option('deadline')} must be seconds above 0, a column, or {NO_DEADLINE}.")
    typical, piled = f"{seconds.median():g} s, and the median time is {rt.median():.3g} s", rt == seconds
    if seconds.median() > max(100 * rt.median(), 10 * rt.quantile(0.99)):
        raise InputError(
            f"The deadline is {typical}. Its unit seems wrong: give {option('deadline')} in seconds."
        )
    late = (rt > seconds) | (piled & (piled.sum() >= 3))
    if late.sum() > rt.count() / 2:
        raise InputError(
            f"Most times are past the deadline, first on {cells.place(late)}. It is {typical}. Check its unit: "
            f"{option('deadline')} is in seconds, from the same moment as the times."
        )
    return Deadlines(seconds, source, rt.index[late])


def shown_deadlines(timed: Timed) -> Deadlines:
    """From a column that is named as the deadline, or else from where the times end."""
    rt = timed.table["rt"]
    for name in timed.predictors.select_dtypes(float):
        if has_word(name, "deadline|timelimit"):
            slack = _column(timed, name) - rt
            # A flag or a condition's number has such a name too, and the times do not run up to it.
            if slack.count() and (slack < 0).mean() < 0.01 and slack.min() < 0.2 * rt.median():
                return stated_deadlines(timed, name)
    least = _WITH_BLANKS if timed.n_blank else _WITHOUT_BLANKS
    overall = find_edge(rt.dropna().to_numpy(), least, stragglers=True)
    best, edges, source = float(_FOR_A_GROUPING), [(rt.index, overall)], "where the times end sharply"
    for name, levels in _groupings(timed).items():
        score, own = _edges_by(rt, levels, overall, least)
        if score > best:
            best, edges, source = score, own, f"where the times end sharply for each level of '{name}'"
    seconds, late = pd.Series(np.nan, rt.index), pd.Series(False, rt.index)
    for rows, edge in edges:
        if edge:
            seconds[rows], late[rows] = edge.time, (rt[rows] >= edge.time) & edge.piled
    # A straggler was evidently not held to the deadline.
    return Deadlines(seconds.mask((rt > seconds) & ~late), source, rt.index[late])


def late_were_deleted(timed: Timed, deadlines: Deadlines) -> bool:
    """Whether the times run up to the deadline, with far fewer unanswered trials than must have missed it."""
    slack = (timed.table["rt"].drop(deadlines.late) - deadlines.seconds).dropna().sort_values().to_numpy()
    if timed.go_no_go or not len(slack):
        return False
    reaches = -slack[-1] <= slack[-1] - slack[-10:][0]
    return bool(reaches and timed.n_blank + len(deadlines.late) <= max(1, missing_beyond(slack)[0] / 3))


def doubt(timed: Timed, deadlines: Deadlines) -> str:
    """Why the unanswered trials may have missed a deadline that the times do not show, if so."""
    rt, n_blank = timed.table["rt"].drop(deadlines.late), timed.n_blank
    if n_blank < max(_FEWEST_THAT_MATTER, _SHARE_THAT_MATTERS * len(rt)):
        return ""
    shown = deadlines.seconds.count() > 0
    alike = (
        [own.dropna().to_numpy() for _, own in rt.groupby(deadlines.seconds)]
        if shown
        else [rt.dropna().to_numpy()]
    )
    most = sum(missing_beyond(times)[1] for times in alike)
    if not shown and n_blank <= most:
        reason = "there are too few times to show whether they missed a deadline"
    elif n_blank > 2 * most and _blanks_follow_slowness(timed.table, most):
        seen = (
            f"the deadline of {described(deadlines.seconds)} explains too few"
            if shown
            else "no deadline shows"
        )
        reason = f"they come mostly where answers are slow, yet {seen}"
    else:
        return ""
    return (
        f"{n_blank:,} trials are unanswered, and {reason}. That changes the estimates of a model with times. Give "
        f"the deadline in seconds, or its column, with {option('deadline')}. If there was none, give {NO_DEADLINE}."
    )


def described(seconds: pd.Series) -> str:
    values = np.unique(seconds.dropna())
    text = (
        " or ".join(f"{each:g}" for each in values)
        if len(values) <= 4
        else f"{values[0]:g} to {values[-1]:g}"
    )
    return f"{text} s" + " on some trials" * bool(seconds.isna().mean() > 0.01)


def _column(timed: Timed, name: str) -> pd.Series:
    numbers = timed.cells.numbers(name)
    numbers = numbers.where(numbers != 0)
    return numbers / 1000 if numbers.median() > 100 * timed.table["rt"].median() else numbers


def _groupings(timed: Timed) -> dict[str, pd.Series]:
    found = {str(name): own for name, own in timed.predictors.items() if 2 <= own.nunique() <= _MOST_LEVELS}
    person, blank = timed.table["participant"], timed.table["rt"].isna()
    if timed.n_blank and person.nunique() > 1:
        found["participant"] = person.where(blank.groupby(person).transform("sum") >= _FEWEST_THAT_MATTER)
    return found


def _edges_by(
    rt: pd.Series, levels: pd.Series, overall: Edge | None, least: float
) -> tuple[float, list[tuple[pd.Index, Edge | None]]]:
    """How clearly some levels' times end before the others', and each level's rows with its edge."""
    score, edges, last = 0.0, [(rt.index, overall)], overall.time if overall else rt.max()
    for _, own in rt.groupby(levels, observed=True):
        if not (edge := find_edge(own.dropna().to_numpy(), 0)) or edge.time + 3 * edge.gap > last:
            continue
        # In steps of the span of this level's 20 slowest times.
        others = (rt.drop(own.index) - edge.time) / (20 * edge.gap)
        before, just_after = others.between(-1, 0).sum(), others.between(0, 1).sum()
        # A column that was made from the times, such as a flag for outliers, has a level that begins there.
        if just_after > 5 + 2 * before:
            return 0, []
        expected_after = 20 * (others > 0).sum() / (before + 2)
        score += max(min(edge.evidence - least, expected_after - _FEWEST_THAT_MATTER), 0)
        if edge.evidence >= _WITH_BLANKS / 2 or own.isna().sum() >= 3:
            edges.append((own.index, edge))
    return score, edges


def _blanks_follow_slowness(table: pd.DataFrame, explained: float) -> bool:
    """Whether slow people and conditions have half as many again as fast ones, beyond those `explained`."""
    person, blank, strength = table["participant"], table["rt"].isna(), table["stimulus"].abs()
    pace = table["rt"].groupby([person, strength > strength.median()]).transform("median")
    fast, slow = blank[pace < pace.median()], blank[pace > pace.median()]
    n_slow = max(int(slow.sum() - explained), 0)
    if not len(fast) or not len(slow) or n_slow / len(slow) <= 1.5 * fast.mean():
        return False
    by_chance = binom.cdf(fast.sum(), fast.sum() + n_slow, len(fast) / (len(fast) + len(slow)))
    # People differ in how often they look away, so with enough of them the trend must hold over people too.
    people = pd.DataFrame({"pace": pace, "blank": blank}).groupby(person).mean().rank()
    holds = len(people) < 10 or correlation(people["pace"], people["blank"]) > 2 / np.sqrt(len(people))
    return bool(by_chance < 0.001 and holds)
