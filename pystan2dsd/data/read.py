"""From files to tidy trials, one step after another."""

from dataclasses import replace
from inspect import getdoc
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import Cells, name_key
from pystan2dsd.data.choices import read_choices
from pystan2dsd.data.doubts import doubts, odd_participants
from pystan2dsd.data.labels import Labels, two_labels
from pystan2dsd.data.learning import described, read_lessons, sides_for_options
from pystan2dsd.data.omissions import (
    answered_accuracy,
    check_both_responses,
    check_errors_answered,
    check_outcomes_survive,
)
from pystan2dsd.data.options import DataOptions, Source, as_given, checked_options, described_options, option
from pystan2dsd.data.participants import check_joined
from pystan2dsd.data.predictors import read_difficulty
from pystan2dsd.data.ratings import code_ratings
from pystan2dsd.data.repeats import check_one_row_a_trial
from pystan2dsd.data.scales import Scale, read_scale, unfold
from pystan2dsd.data.selection import Sheet, read_sheet, select_rows
from pystan2dsd.data.tasks import read_tasks
from pystan2dsd.data.timeline import timeline_of
from pystan2dsd.data.timing import with_times
from pystan2dsd.data.trials import Reading, Trials
from pystan2dsd.data.unanswered import with_withheld, withheld_response
from pystan2dsd.data.unused import unused_columns
from pystan2dsd.errors import InputError, listing

_TIDY = ["participant", "stimulus", "response", "rating", "rt", "confidence_rt", "deadline"]


def read_trials(source: Source, **data_options: Any) -> Trials:
    """Read trials from a file, a list of files, or a DataFrame. docs/data.md lists the formats.

    Print the result to see what was understood. Input that cannot be read safely raises `InputError`.
    """
    options = checked_options(data_options)
    sheet = read_sheet(source, options)
    trials = _read(sheet, options) if options.task is None else read_tasks(sheet, data_options, _read)
    return _answered_first(
        _under_own_index(trials, source.index) if isinstance(source, pd.DataFrame) else trials
    )


def _read(sheet: Sheet, options: DataOptions) -> Trials:
    rows, given_options = select_rows(sheet, options), as_given(options)
    run, options = sides_for_options(rows.run, rows.ids.index, rows.columns, options)
    rows = replace(rows, cells=rows.cells if run is rows.run else run.at(rows.ids.index))
    cells, ids = rows.cells, rows.ids
    columns = _without_empty(cells, rows.columns, options)

    responses = two_labels(cells, columns, "response") if "response" in columns else None
    if responses and options.withheld is not None:
        responses = with_withheld(responses, options.withheld)
    check_both_responses(cells, columns, responses)
    scale = None
    if options.bipolar:
        responses, scale = _split_bipolar(cells, columns, responses, options)
    accuracy = answered_accuracy(cells, ids, columns, responses, options)
    choices = read_choices(cells, columns, responses, accuracy, options)
    table = pd.DataFrame(
        {"participant": ids, "stimulus": choices.stimulus + 0.0, "response": choices.response}
    )
    # +1 for a correct answer and −1 for an error, even where the strength is missing.
    score = np.sign(choices.stimulus) * choices.response * (choices.coding != "response")
    score = score if accuracy is None else accuracy.fillna(score).where(choices.response.notna())
    check_one_row_a_trial(cells, table, score, columns, options)
    shown, answered = _rows_with_a_stimulus(cells, table, columns), choices.response.notna()
    check_errors_answered(cells, columns, answered)
    check_outcomes_survive(choices, score, shown & answered, answered, "stimulus or strength", None)
    reading = Reading(
        sources=rows.files,
        columns=columns,
        coding=choices.coding,
        labels=choices.labels,
        stimulus_labels=choices.stimulus_labels,
        simultaneous=name_key(columns.get("rt")) == "rtdecconf",
        rows_read=len(ids) + int(sum(rows.left_out.values())),
        withheld=withheld_response(choices.labels, options.withheld),
    )
    trials = with_times(Trials(table[shown], pd.DataFrame(), reading), rows, score, options)
    table, reading = trials.table, trials.reading

    responded = table["response"].notna()
    unanswered = ~responded.reindex(ids.index).fillna(~shown & answered).astype(bool)
    left_out = rows.left_out | {
        "no response": unanswered.sum(),
        "no stimulus or strength": (~shown & answered).sum(),
    }
    reading = replace(
        reading,
        left_out=_nonzero(left_out),
        unanswered=_nonzero(ids[unanswered & (ids != "")].value_counts().sort_index()),
    )
    if lost := sorted(set(ids.unique()) - set(table["participant"].unique()) - {""}):
        cells.notes.append(f"These participants have no usable trial and are left out: {listing(lost, 50)}.")
    check_joined(table["participant"], rows.has_covariates)

    # Only the answered rows set the scale: the others often hold a rating of 0.
    cells = cells.rows(responded.reindex(ids.index, fill_value=False))
    if scale is None and "rating" in columns and not _is_empty(cells, columns["rating"]):
        scale = read_scale(cells, columns["rating"], options)
    if scale is not None:
        reading = _add_ratings(table, reading, scale, options)
    pressed = (responded & (table["response"] != reading.withheld)).reindex(ids.index, fill_value=False)
    for role in table.columns.intersection(["rating", "rt"]):
        check_outcomes_survive(choices, score, table[role].notna(), pressed, "value", columns[role])

    trials = Trials(table.filter(_TIDY), trials.predictors, reading)
    given = trials.answered
    notes = list(dict.fromkeys(cells.notes + doubts(given) + unused_columns(given)))
    odd = odd_participants(given, scale.values[given.table.index] if scale else None)
    reading = replace(reading, notes=notes, odd=odd, options=given_options)
    slider = scale.values.reindex(table.index) if scale and reading.binning != "levels" else None
    return _with_timeline(replace(trials, reading=reading, slider=slider), run, rows.run_ids, options)


def _with_timeline(trials: Trials, cells: Cells, ids: pd.Series, options: DataOptions) -> Trials:
    timeline, reading = timeline_of(trials, cells, ids), trials.reading
    if not options.reward:
        return replace(trials, timeline=timeline) if len(timeline) > len(trials) else trials
    table = timeline.table
    fitted = pd.Series(table.index.isin(trials.table.index), table.index)
    lessons = read_lessons(cells.at(table.index), table["response"], fitted, options)
    rewards = {
        "reward" if len(options.reward) == 1 else "rewards": ", ".join(map(cells.column, options.reward))
    }
    reading = replace(
        reading, columns=reading.columns | rewards, about_learning=described(lessons[fitted], options)
    )
    return replace(
        trials, reading=reading, timeline=replace(timeline, table=table.join(lessons), reading=reading)
    )


def _answered_first(trials: Trials) -> Trials:
    """The rest, and the deadlines, matter only to models with times."""
    if trials.tasks:
        tasks = {name: _answered_first(each) for name, each in trials.tasks.items()}
        return Trials.of_tasks(tasks, trials.reading, trials.table.index)
    given, reading = trials.answered, trials.reading
    if given is trials and "deadline" not in trials.table:
        return trials
    unscored = reading.left_out.get("no response", 0) - (len(trials) - len(given))
    for_times = replace(
        trials, reading=replace(reading, left_out=_nonzero(reading.left_out | {"no response": unscored}))
    )
    return replace(given, table=given.table.drop(columns="deadline", errors="ignore"), for_times=for_times)


def _under_own_index(trials: Trials, index: pd.Index) -> Trials:
    """So that results for each trial join back onto a DataFrame that was filtered or sorted."""
    if index.is_unique and index.inferred_type in ("integer", "string") and not index.hasnans:
        labels = pd.Index(index.to_numpy()[trials.table.index])
        parts = {
            name: part.set_axis(labels) for name, part in vars(trials).items() if hasattr(part, "set_axis")
        }
        tasks = {name: _under_own_index(each, index) for name, each in trials.tasks.items()}
        return replace(
            trials,
            **parts,
            tasks=tasks,
            timeline=trials.timeline and _under_own_index(trials.timeline, index),
        )
    if any(own.reading.about_learning for own in trials.by_task.values()):
        raise InputError(
            "The table's index does not give each row a number or name of its own, as after pd.concat, so each "
            "trial's learnt values could be joined to the wrong rows. Call reset_index(drop=True) on it first."
        )
    if "rt" in trials.table:  # Only times give a result for each trial.
        trials.reading.notes.append(
            "The table's index does not give each row a number or name of its own, so trials are numbered by "
            "position. To join perturbations back, call reset_index() on the table."
        )
    return trials


read_trials.__doc__ = f"{getdoc(read_trials)}\n\n{described_options()}"


def _without_empty(cells: Cells, columns: dict[str, str], options: DataOptions) -> dict[str, str]:
    """A file may have columns for ratings, times or accuracy that the study never filled."""
    empty = {role for role, name in columns.items() if role != "participant" and _is_empty(cells, name)}
    spare = {"rt", "confidence_rt"} | (set() if options.bipolar else {"rating"})
    spare |= {"correct"} if "response" in columns else set()
    # Another task may be the only one to fill a column.
    answers = {"response", "correct"} - empty
    if options.task is not None and answers & columns.keys():
        spare |= {"stimulus", "strength", "difficulty", "response"}
    for role in [role for role in columns if role in empty]:
        if role not in spare:
            raise InputError(
                f"Column '{columns[role]}', the {role}, has no values. Name another column, or set this one "
                f"aside with {option('ignore')}."
            )
        cells.notes.append(f"Column '{columns[role]}' has no values and was not used.")
    return {role: name for role, name in columns.items() if role not in empty}


def _is_empty(cells: Cells, column: str) -> bool:
    numbers = cells.numbers_if_all(column)
    return numbers is not None and not numbers.count()


def _split_bipolar(
    cells: Cells, columns: dict[str, str], responses: Labels | None, options: DataOptions
) -> tuple[Labels, Scale]:
    sides, scale = unfold(cells, columns["rating"], read_scale(cells, columns["rating"], options), options)
    if responses and (sides.keys.groupby(responses.keys).nunique() > 1).any():
        raise InputError(
            f"The side of the scale in column '{columns['rating']}' does not follow the responses in "
            f"'{columns['response']}'. Leave out {option('bipolar')}, or set the responses aside with "
            f"{option('ignore')}."
        )
    return responses or sides, scale


def _rows_with_a_stimulus(cells: Cells, table: pd.DataFrame, columns: dict[str, str]) -> pd.Series:
    shown = table["stimulus"].notna()
    if "difficulty" in columns:
        shown &= read_difficulty(cells, columns["difficulty"]).notna()
    usable = shown & table["response"].notna()
    if not usable.any():
        raise InputError("No row has both a response and a stimulus, so there is nothing to fit.")
    if (nameless := usable & (table["participant"] == "")).any():
        raise InputError(
            f"There is no participant on {cells.place(nameless)}; rows without one: {nameless.sum():,}. "
            f"Fill in the ids, or leave these rows out with {option('where')}."
        )
    return shown & (table["participant"] != "")


def _add_ratings(table: pd.DataFrame, reading: Reading, scale: Scale, options: DataOptions) -> Reading:
    person = table["participant"][table["response"].notna()]
    if not scale.values[person.index].count():
        return reading
    ratings = code_ratings(scale, person, options)
    table["rating"] = ratings.values
    return replace(
        reading,
        n_ratings=ratings.count,
        binning=ratings.binning,
        rating_labels=ratings.labels,
        bin_edges=ratings.edges,
    )


def _nonzero(counts: dict[str, int] | pd.Series) -> dict[str, int]:
    return {str(name): int(count) for name, count in counts.items() if count}
