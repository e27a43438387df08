"""What each trial could teach: the options on offer, and their outcomes.

A timeline's table gets these columns. The first option is response −1.

    context              within which values are learnt
    option_1, option_2   the options' names, or empty on a row that offers none
    outcome_1, outcome_2 NaN where unknown
    feedback             NO_FEEDBACK, CHOSEN or BOTH: whose outcomes were shown, if they are known
"""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import Cells, label_keys, name_key, name_words, quoted, to_numbers
from pystan2dsd.data.labels import accuracy_of
from pystan2dsd.data.options import DataOptions, checked_options, option
from pystan2dsd.data.sources import read_cells
from pystan2dsd.errors import InputError, listing
from pystan2dsd.frames import TEXT
from pystan2dsd.words import counted

NO_FEEDBACK, CHOSEN, BOTH = range(3)
OPTIONS, OUTCOMES = ["option_1", "option_2"], ["outcome_1", "outcome_2"]
KEYWORDS = ("reward", "forgone", "offered", "context", "feedback", "blank_reward")


def sides_for_options(
    cells: Cells, kept: pd.Index, columns: dict[str, str], options: DataOptions
) -> tuple[Cells, DataOptions]:
    """A response that names the chosen option becomes the name of the column that offered it."""
    if not options.offered or "response" not in columns or options.positive is not None:
        return cells, options
    names, column = list(map(cells.column, options.offered)), columns["response"]
    response, (first, second) = (
        label_keys(cells.filled(column)),
        (label_keys(cells.text[name]) for name in names),
    )
    named, given = (response == first) | (response == second), response[kept].dropna()
    if named[given.index].mean() < 0.9:
        return cells, replace(options, positive=_second_side(given, column, names[1]))
    if given.nunique() == 2 and to_numbers(given).notna().all() and first[given.index].nunique() > 1:
        raise InputError(
            f"The numbers in column '{column}' could be sides, or the options' names. If they are sides, give the one "
            f"that chooses '{names[1]}' with {option('positive')}. If they are names, add --compute "
            f'"second = {quoted(column)} == {quoted(names[1])}" --response second --positive 1.'
        )
    if (stray := ~named[given.index]).any():
        raise InputError(
            f"Column '{column}' names the chosen option, but {cells.place(stray)} has "
            f"'{cells.text[column][stray.idxmax()]}', which was not on offer. Correct it, or declare it with "
            f"{option('missing')}."
        )
    cells.notes.append(f"Column '{column}' was read as the name of the chosen option.")
    side = pd.Series(np.where(response == second, names[1], names[0]), response.index, TEXT).where(named, "")
    return replace(cells, text=cells.text.assign(**{column: side})), replace(options, positive=names[1])


def _second_side(responses: pd.Series, column: str, second: str) -> str | None:
    """Such as 'top' for the column top_image. None stands for the label that sorts last."""
    labels = responses.unique()
    if len(named := [label for label in labels if name_key(label) in name_words(second)]) == 1:
        return named[0]
    usual = all(re.search(r"left|right|^[lr]$|^-?\d+$|^(true|false)$", label) for label in labels)
    if len(labels) == 2 and not usual:
        raise InputError(
            f"Which response in column '{column}' chooses the option in '{second}': {listing(map(repr, labels))}? "
            f"Name it with {option('positive')}."
        )
    return None


def read_lessons(cells: Cells, response: pd.Series, fitted: pd.Series, options: DataOptions) -> pd.DataFrame:
    """The columns above. What the answered rows among those `fitted` lack is refused."""
    strict = fitted & response.notna()
    context = pd.Series("", response.index, TEXT)
    for name in options.context:
        context += _labels(cells, name, strict, "context") + "\t"
    first, second = [_labels(cells, name, strict, "offered") for name in options.offered] or ["-1", "+1"]
    table = pd.DataFrame({"context": context, "option_1": first, "option_2": second})
    if (same := strict & (table["option_1"] == table["option_2"])).any():
        raise InputError(f"Both columns of {option('offered')} name the same option on {cells.place(same)}.")
    offering = table.notna().all(axis=1) & (table["option_1"] != table["option_2"])

    given = [_rewards(cells, name, strict) for name in filter(None, [*options.reward, options.forgone])]
    if len(options.reward) == 2:
        chosen, other = (given[1].where(side, given[0]) for side in (response > 0, response < 0))
    else:
        chosen, other = [*given, np.nan * given[0]][:2]
    if (blank := chosen.isna() & response.notna()).any() and options.blank_reward == "zero":
        chosen = chosen.mask(blank, 0.0)
    elif (blank := blank & strict).any() and not options.blank_reward:
        raise InputError(
            f"The chosen option has no reward in {listing(map(repr, map(cells.column, options.reward)))} on "
            f"{counted(blank.sum(), 'trial')}, first on {cells.place(blank)}. Fill it in, or say what an empty cell "
            f"means: set {option('blank_reward')} to unshown or zero."
        )
    for name, side, own in zip(OUTCOMES, (-1, 1), given * 2, strict=False):
        unanswered = own if len(options.reward) == 2 else np.nan
        table[name] = (
            chosen.where(response == side, other).where(response.notna(), unanswered).where(offering)
        )
    both = (other.notna() if len(options.reward) == 1 else table[OUTCOMES].notna().all(axis=1)) & (
        options.feedback != "chosen"
    )
    table["feedback"] = np.select(
        [~offering, both, chosen.notna() | response.isna()], [NO_FEEDBACK, BOTH, CHOSEN]
    )
    if table[OUTCOMES][fitted].stack().nunique() < 2:
        raise InputError(
            f"The rewards in {listing(map(repr, options.reward))} never differ, so there is nothing to learn."
        )
    return table.fillna(dict.fromkeys(["context", *OPTIONS], "")).astype({"feedback": float})


def lessons_of(table: pd.DataFrame, keywords: dict[str, Any], response: pd.Series) -> pd.DataFrame:
    """For a plain table, and responses of −1, 1 or NaN. Of the `keywords`, only those of learning count."""
    options = checked_options({name: keywords.get(name) for name in KEYWORDS})
    if len(options.reward) < 2 and response.isna().all():
        raise InputError(
            "Trials without choices need both options' outcomes, in the two columns of reward=. If only the chosen "
            "option's is to be shown, add feedback='chosen'. For a fit to one column, read the trials with read_trials."
        )
    cells, response = read_cells(table, options)[0], response.reset_index(drop=True)
    return read_lessons(cells, response, pd.Series(True, response.index), options).set_axis(table.index)


def described(lessons: pd.DataFrame, options: DataOptions) -> str:
    offered = " and ".join(map(repr, options.offered)) + ", the second being response +1"
    contexts = ", apart for each " + " and ".join(map(repr, options.context))
    rewards, shares = lessons[OUTCOMES].stack(), lessons["feedback"].value_counts(normalize=True)
    shown = {CHOSEN: "the chosen option's outcome", BOTH: "both outcomes", NO_FEEDBACK: "no outcome"}
    return (
        f"outcomes from {rewards.min():g} to {rewards.max():g}; the options are "
        f"{offered if options.offered else 'the two responses'}{contexts * bool(options.context)}; "
        + ", ".join(
            f"{shares[kind]:.1%} of trials show {words}" for kind, words in shown.items() if kind in shares
        )
    )


def _labels(cells: Cells, name: str, strict: pd.Series, role: str) -> pd.Series:
    labels = label_keys(cells.filled(column := cells.column(name)))
    if (blank := strict & labels.isna()).any():
        raise InputError(
            f"Column '{column}', of {option(role)}, is empty on {cells.place(blank)}. Fill it in."
        )
    return labels


def _rewards(cells: Cells, name: str, strict: pd.Series) -> pd.Series:
    """Numbers, or true and false as 1 and 0."""
    text = cells.filled(column := cells.column(name))
    if to_numbers(text[strict]).isna().all() and accuracy_of(text[strict].dropna()).notna().all():
        return (accuracy_of(text) + 1) / 2
    if to_numbers(words := text[strict].dropna()).isna().all() and 0 < words.nunique() <= 3:
        raise InputError(
            f"The rewards in '{column}' are words: {listing(words.unique())}. Make numbers of them with "
            f"""{option("compute")}, as in "points = {quoted(column)} == {words.iloc[0]!r}"."""
        )
    cells.rows(strict).measurements(column)
    steps = (numbers := to_numbers(text))[strict].dropna().diff()
    if steps.gt(0).sum() > 10 * (1 + steps.lt(0).sum()):
        raise InputError(
            f"Column '{column}' looks like a running total. Give each trial's own outcome as the reward."
        )
    return numbers
