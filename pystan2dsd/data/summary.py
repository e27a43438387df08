"""What was understood about the data, as facts for a report and as a page of text."""

import textwrap
from dataclasses import dataclass

import pandas as pd

from pystan2dsd.data.trials import Reading, Trials
from pystan2dsd.errors import listing
from pystan2dsd.words import counted

_WIDTH = 100
_BINNINGS = {
    "quantile": "at each participant's own quantiles, equal ratings together",
    "pooled": "at the quantiles of everyone's ratings, equal ratings together",
    "equal": "of equal width",
}


@dataclass(frozen=True)
class Facts:
    """Plain text, not escaped for HTML. Empty parts are left off the page."""

    headline: str
    columns: list[tuple[str, str, str]]
    """Each role, the file's column for it (empty if it has none), and how it was read."""
    left_out: list[str]
    incomplete: list[str]
    """Trials that stay although they lack a rating or a time."""
    odd: list[str]
    notes: list[str]


def facts(trials: Trials) -> Facts:
    reading, everyone, trials = trials.reading, trials, trials.answered
    if trials.tasks:
        sizes = (f"{name}\u00a0({len(each):,})" for name, each in everyone.tasks.items())
        task = ("task", reading.columns["task"], f"each with its own parameters: {listing(sizes, 12)}")
        return Facts(_headline(everyone), [task], _left_out(reading, {}), [], [], list(reading.notes))
    meanings = {
        "participant": _participants(everyone),
        "stimulus": _stimulus(trials),
        "strength": _strength(trials),
        "difficulty": _difficulty(trials),
        "response": _response(trials),
        "correct": _accuracy(trials),
        "rating": _rating(trials),
        "rt": _time(trials, "rt"),
        "confidence_rt": _time(trials, "confidence_rt"),
        "deadline": reading.about_deadline,
        "rewards" if "rewards" in reading.columns else "reward": reading.about_learning,
    }
    return Facts(
        headline=_headline(everyone),
        columns=[
            (role, reading.columns.get(role, ""), meaning) for role, meaning in meanings.items() if meaning
        ],
        left_out=_left_out(reading, reading.unanswered if trials is everyone else {}),
        incomplete=_incomplete(everyone),
        odd=[f"{reason}: {listing(people, 20)}" for reason, people in reading.odd.items()],
        notes=list(reading.notes),
    )


def _headline(trials: Trials) -> str:
    people, sources = counted(len(trials.participants), "participant"), listing(trials.reading.sources, 3)
    return f"{counted(len(trials), 'trial')} of {people}, from {sources or 'a table'}"


def _left_out(reading: Reading, unanswered: dict[str, int]) -> list[str]:
    return [
        f"{reason}: {count:,} of {reading.rows_read:,} rows"
        + (_by_participant(pd.Series(unanswered)) if reason == "no response" and unanswered else "")
        for reason, count in reading.left_out.items()
    ]


def describe(trials: Trials) -> str:
    """The page that `pystan2dsd check` prints."""
    found = facts(trials)
    lines = [found.headline, "", "Columns"]
    for role, column, meaning in found.columns:
        source = f"'{column}'" if column else "no column"
        lines.append(_wrapped(f"{source}: {meaning}", f"  {role:<15}"))
    sections = {
        "Rows left out": found.left_out or ["none"],
        "Trials kept with an empty cell": found.incomplete,
        "Participants to look at (all are kept)": found.odd,
        "Notes": found.notes,
    }
    for title, items in sections.items():
        if items:
            lines += ["", title, *(_wrapped(item, "  - ") for item in items)]
    for name, own in trials.tasks.items():
        lines += ["", f"The task '{name}': {describe(own)}"]
    return "\n".join(lines)


def _participants(trials: Trials) -> str:
    counts = trials.table["participant"].value_counts()
    each = f"{counts.min():,} to " * int(counts.min() < counts.max()) + counted(counts.max(), "trial")
    return f"{listing(trials.participants, 4)}; {each} each"


def _stimulus(trials: Trials) -> str:
    reading, stimulus = trials.reading, trials.table["stimulus"]
    size = "strength" if "strength" in reading.columns else "1"
    if reading.coding != "stimulus" and reading.about_learning:
        return "with --learning, s is the difference between the two options' learnt values"
    if reading.coding != "stimulus":
        unknown = "which stimulus was shown" if reading.coding == "accuracy" else "which answer was right"
        return f"s = +{size} on every trial, because the data do not say {unknown}"
    if reading.stimulus_labels:
        first, last = reading.stimulus_labels
        return f"s = -{size} for '{first}' and +{size} for '{last}'"
    if reading.columns and "stimulus" not in reading.columns:
        return f"s = -{size} or +{size}, with the side following from response and accuracy"
    return f"signed; s runs from {stimulus.min():g} to {stimulus.max():g}, and above 0 favours response +1"


def _strength(trials: Trials) -> str:
    if "strength" not in trials.reading.columns:
        return ""
    strength = trials.table["stimulus"].abs()
    return f"{counted(strength.nunique(), 'value')} from {strength.min():g} to {strength.max():g}"


def _difficulty(trials: Trials) -> str:
    if "difficulty" not in trials.reading.columns:
        return ""
    counts = trials.predictors[trials.reading.columns["difficulty"]].value_counts().sort_index()
    shown = (
        f"{format(level, 'g' if isinstance(level, float) else '')}\u00a0({count:,})"
        for level, count in counts.items()
    )
    return f"{counted(len(counts), 'level')}, each with its own sensitivity: {listing(shown, 12)}"


def _response(trials: Trials) -> str:
    reading = trials.reading
    first, last = reading.labels
    share = trials.table["response"].eq(1).mean()
    meaning = f"'{first}' is -1 and '{last}' is +1 ({share:.1%} of trials)"
    if reading.withheld:
        meaning += f"; '{reading.labels[reading.withheld > 0]}' is to withhold a response"
    if reading.coding == "accuracy":
        return f"accuracy coding, which cannot show a bias; {meaning}"
    return meaning


def _accuracy(trials: Trials) -> str:
    reading = trials.reading
    agreement = trials.table["stimulus"] * trials.table["response"]
    if reading.coding == "response" or not agreement.any():
        return ""
    share = f"{agreement[agreement != 0].gt(0).mean():.1%} correct" + " where s is not 0" * int(
        not agreement.all()
    )
    if "correct" not in reading.columns:
        return f"{share}, going by stimulus and response"
    if {"stimulus", "response"} <= set(reading.columns):
        return f"{share}; agrees with stimulus and response"
    return share + "; gives the response" * ("response" not in reading.columns)


def _rating(trials: Trials) -> str:
    reading = trials.reading
    if "rating" not in trials.table:
        return ""
    shares = trials.table["rating"].value_counts(normalize=True)
    names = reading.rating_labels or [str(level) for level in range(1, reading.n_ratings + 1)]
    usage = ", ".join(f"{name}\u00a0({shares.get(level, 0):.0%})" for level, name in enumerate(names, 1))
    if reading.binning == "levels":
        return f"{counted(reading.n_ratings, 'level')}, least confident first: {usage}"
    edges = next(iter(reading.bin_edges.values()), []) if reading.binning != "quantile" else []
    cuts = f" (cut at {', '.join(f'{edge:g}' for edge in edges)})" if edges else ""
    return f"{reading.n_ratings} bins {_BINNINGS[reading.binning]}{cuts}: {usage}"


def _time(trials: Trials, role: str) -> str:
    if role not in trials.table:
        return ""
    times = trials.table[role]
    unit = "milliseconds, converted to seconds" if trials.reading.time_units.get(role) == "ms" else "seconds"
    together = "; choice and confidence were one response" * (role == "rt" and trials.reading.simultaneous)
    return f"{unit}; median {times.median():.3g} s, from {times.min():.3g} to {times.max():.4g} s{together}"


def _incomplete(trials: Trials) -> list[str]:
    table = trials.table.drop(columns="deadline", errors="ignore")
    gaps = table.isna()
    gaps.loc[gaps["response"], gaps.columns != "response"] = False
    if "rt" in table:
        gaps["rt"] &= table["response"] != trials.reading.withheld
    return [
        f"no {role}: {counted(gaps[role].sum(), 'trial')}"
        + _by_participant(gaps[role].groupby(table["participant"]).sum())
        for role in table
        if gaps[role].any()
    ]


def _by_participant(counts: pd.Series) -> str:
    most_first = counts[counts > 0].sort_values(ascending=False, kind="stable")
    shown = listing((f"{person}\u00a0({count:,})" for person, count in most_first.items()), 12)
    return f"; by participant: {shown}" if shown else ""


def _wrapped(text: str, start: str) -> str:
    page = textwrap.fill(
        text, _WIDTH, initial_indent=start, subsequent_indent=" " * len(start), break_on_hyphens=False
    )
    # No-break spaces have kept each label beside its count.
    return page.replace("\u00a0", " ")
