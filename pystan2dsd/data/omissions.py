"""Rows without an answer, and the checks that no trial is invented or lost by its outcome."""

import pandas as pd

from pystan2dsd.data.cells import DOUBTFUL_BLANKS, Cells, is_blank, label_keys, to_numbers
from pystan2dsd.data.choices import Choices
from pystan2dsd.data.columns import OUTCOMES, has_word
from pystan2dsd.data.labels import NO_ANSWER, TIMEOUT, Labels, accuracy_of, read_accuracy
from pystan2dsd.data.options import DataOptions, option
from pystan2dsd.errors import InputError

_FEWEST = 3
"""Fewer rows than this show no pattern."""
_CHANCE = 1e-3
_KEYS = "resp|response|key|keys|choice|answer|button"
_FEEDBACK = "feedback|outcome|status|result"
_SCREENS = "screen|zone|type|event|display|phase|task|routine|part"
_FLAGS = "timeout|timed|missed|slow|late|omission"


def answered_accuracy(
    cells: Cells, ids: pd.Series, columns: dict[str, str], responses: Labels | None, options: DataOptions
) -> pd.Series | None:
    """+1 for a correct answer, −1 for an error, and NaN where there was no answer."""
    if "correct" not in columns:
        return None
    accuracy = read_accuracy(cells, columns["correct"])
    text = cells.text[columns["correct"]]
    blank = is_blank(text) | label_keys(text).isin(DOUBTFUL_BLANKS)
    if options.blank_accuracy == "error":
        accuracy = accuracy.mask(blank, -1.0)
    elif options.blank_accuracy is None and not (responses and "stimulus" in columns):
        if responses:
            blank &= responses.keys.notna()
        elif "rt" in columns:
            blank &= to_numbers(cells.filled(columns["rt"])) > 0
        _check_blanks(cells, ids, columns["correct"], accuracy, blank)
    if responses:
        return accuracy
    accuracy = _without_timeouts(cells, columns, accuracy)
    _check_screens(cells, columns, accuracy)
    return accuracy


def check_errors_answered(cells: Cells, columns: dict[str, str], answered: pd.Series) -> None:
    """Goes by the accuracy as it was written, before any code was declared missing."""
    if "correct" not in columns or answered.all():
        return
    score = accuracy_of(cells.text[columns["correct"]])
    # Someone may make no errors but timeouts, which have no time.
    timed = to_numbers(cells.filled(columns["rt"])) > 0 if "rt" in columns else True
    rows = answered | (score.notna() & timed)
    if lost := _lost(_by_score(score[rows]), answered[rows]):
        raise InputError(
            f"All {lost} in column '{columns['correct']}' would be left out as unanswered, first on "
            f"{cells.place(rows & ~answered)}. If a code in {option('missing')} hits them, declare it for one column "
            f"only, as COLUMN=CODE. If their responses were not saved, set that column aside with {option('ignore')}."
        )


def check_both_responses(cells: Cells, columns: dict[str, str], responses: Labels | None) -> None:
    if responses is None or "response" not in columns or len(responses.spellings) != 1:
        return
    if (blank := responses.keys.isna()).sum() >= max(_FEWEST, 0.1 * len(blank)):
        raise InputError(
            f"Column '{columns['response']}' is '{next(iter(responses.spellings.values()))}' or else missing, as on "
            f"{cells.place(blank)}. If an empty cell is the other response, as in a go/no-go task, leaving those "
            f"{blank.sum():,} rows out would lose all of that response. Name it with {option('withheld')}."
        )


def check_filter(
    cells: Cells, ids: pd.Series, columns: dict[str, str], keep: pd.Series, used: set[str]
) -> None:
    """Refuses a row filter that looks at an outcome, and leaves no error or only one response."""
    if not used & {columns.get(role) for role in OUTCOMES}:
        return
    theirs = ids.isin(ids[keep].unique())
    cells, keep = cells.rows(theirs), keep[theirs]
    labels = {
        role: label_keys(cells.filled(columns[role])) for role in ("stimulus", "response") if role in columns
    }
    score = accuracy_of(cells.filled(columns["correct"])) if "correct" in columns else None
    if score is None and len(labels) == 2:
        stimulus, response = labels["stimulus"], labels["response"]
        score = (2.0 * (stimulus == response) - 1).where(response.isin(stimulus[keep].dropna().unique()))
    groups = {} if score is None else _by_score(score)
    if "response" in labels and labels["response"][keep].nunique() == 1:
        given = labels["response"].value_counts().index[:2]
        groups |= {f"responses '{label}'": labels["response"] == label for label in given}
    if lost := _lost(groups, keep):
        raise InputError(
            f"{option('where')} leaves out all {lost}. The models need both outcomes, and a fit to the rest "
            "would be wrong. Choose trials by their conditions, not by how they were answered."
        )


def check_outcomes_survive(
    choices: Choices, score: pd.Series, has_value: pd.Series, among: pd.Series, what: str, column: str | None
) -> None:
    """Refuses trials in which all the errors, or all of one response, lack something that the others have."""
    response = choices.response[among]
    groups = _by_score(score[among]) | {
        f"responses '{label}'": response == sign for sign, label in zip((-1, 1), choices.labels, strict=True)
    }
    if lost := _lost(groups, has_value[response.index]):
        raise InputError(
            f"All {lost} lack a {what}{f' in column {column!r}' if column else ''}, so a fit would lose them and "
            f"keep the rest. Fill in their values, or set the column aside with {option('ignore')}."
            + f" If that response is to withhold a key, name it with {option('withheld')}."
            * ("responses" in lost)
        )


def _by_score(score: pd.Series) -> dict[str, pd.Series]:
    return {"errors": score < 0, "correct answers": score > 0}


def _lost(groups: dict[str, pd.Series], kept: pd.Series) -> str | None:
    """The first outcome of which nothing is kept, if chance cannot explain that."""
    for name, rows in groups.items():
        count = int(rows.sum())
        if count < _FEWEST or kept[rows].any():
            continue
        # The chance that the rows kept would all miss this outcome, were they chosen blindly.
        if (1 - rows.mean()) ** kept.sum() < _CHANCE or (1 - kept.mean()) ** count < _CHANCE:
            return f"{count:,} {name}"
    return None


def _check_blanks(cells: Cells, ids: pd.Series, column: str, accuracy: pd.Series, blank: pd.Series) -> None:
    """Some programs write only one of true and false. One person's file may, though the others' do not."""
    if not blank.any():
        return
    one_sided = accuracy.groupby(ids).transform("nunique") < 2
    is_typical = blank.groupby(ids).transform("sum") >= _FEWEST
    has_any = accuracy.groupby(ids).transform("count") > 0
    if (doubtful := blank if accuracy.nunique() < 2 else blank & one_sided & is_typical & has_any).any():
        raise InputError(
            f"Column '{column}' has one value or none for participant {ids[doubtful].iloc[0]}, and is empty on "
            f"{cells.place(doubtful)}. Leaving such rows out could drop every error. Say what an empty cell means: "
            f"set {option('blank_accuracy')} to error or missing."
        )


def _without_timeouts(cells: Cells, columns: dict[str, str], accuracy: pd.Series) -> pd.Series:
    """Most programs log a timeout as an error, from which a response would be invented."""
    for name, marked in _signs_of_no_answer(cells, columns, accuracy):
        timeouts = marked & (accuracy < 0)
        # Where no other errors are left, the sign may as well be that of an error.
        if timeouts.sum() > 9 * (marked & (accuracy > 0)).sum() and (accuracy[~marked] < 0).any():
            cells.notes.append(
                f"Errors that column '{name}' shows to be timeouts were read as unanswered: {timeouts.sum():,}, "
                f"first on {cells.place(timeouts)}."
            )
            accuracy = accuracy.mask(timeouts)
    return accuracy


def _check_screens(cells: Cells, columns: dict[str, str], accuracy: pd.Series) -> None:
    """Some programs mark fixations and instructions as wrong answers."""
    for name in (name for name in cells.text if name not in columns.values() and has_word(name, _SCREENS)):
        kinds = accuracy.groupby(cells.text[name]).agg(["min", "max", "count"])
        never_right = kinds.index[(kinds["max"] < 0) & (kinds["count"] >= 20)]
        if len(never_right) and (kinds["min"] < kinds["max"]).any():
            raise InputError(
                f"Rows where '{name}' is '{never_right[0]}' are never correct, so they seem to be no trials, and "
                f"would become errors. Keep the trials with {option('where')}."
            )


def _signs_of_no_answer(
    cells: Cells, columns: dict[str, str], accuracy: pd.Series
) -> list[tuple[str, pd.Series]]:
    signs = []
    if name := columns.get("rt"):
        times = to_numbers(cells.filled(name))
        is_signed = times[times < 0].nunique() > _FEWEST
        signs.append((name, ~((times.abs() if is_signed else times) > 0)))
        # Timeouts pile up within a frame or so of the deadline.
        at_deadline = (times >= 0.99 * times.max()) & accuracy.notna()
        if at_deadline.sum() > max(_FEWEST, (times / times.max()).between(0.98, 0.99).sum()):
            signs.append((name, at_deadline))
    for name in (name for name in cells.text if name not in columns.values()):
        if has_word(name, _FLAGS):
            signs.append((name, accuracy_of(cells.filled(name)) > 0))
        elif has_word(name, _FEEDBACK):
            signs.append((name, label_keys(cells.filled(name)).str.fullmatch(TIMEOUT, na=False)))
        elif has_word(name, _KEYS):
            keys = label_keys(cells.filled(name))
            unanswered = keys.isna() | keys.isin(DOUBTFUL_BLANKS) | keys.str.fullmatch(NO_ANSWER, na=False)
            if keys[~unanswered].nunique() == 2:
                signs.append((name, unanswered))
    return signs
