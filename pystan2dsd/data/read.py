"""From files to tidy trials, one step after another."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import Cells, name_key
from pystan2dsd.data.choices import read_choices
from pystan2dsd.data.doubts import doubts, odd_participants
from pystan2dsd.data.labels import Labels, two_labels
from pystan2dsd.data.omissions import (
    answered_accuracy,
    check_both_responses,
    check_errors_answered,
    check_outcomes_survive,
)
from pystan2dsd.data.options import DataOptions, Source, checked_options, described_options, option
from pystan2dsd.data.participants import check_joined
from pystan2dsd.data.predictors import read_difficulty, read_predictors
from pystan2dsd.data.ratings import code_ratings
from pystan2dsd.data.repeats import check_one_row_a_trial
from pystan2dsd.data.scales import Scale, read_scale, unfold
from pystan2dsd.data.selection import select_rows
from pystan2dsd.data.times import read_times
from pystan2dsd.data.trials import Reading, Trials
from pystan2dsd.data.unused import unused_columns
from pystan2dsd.errors import InputError, listing


def read_trials(source: Source, **data_options: Any) -> Trials:
    """Read trials from a file, a list of files, or a DataFrame. docs/data.md lists the formats.

    Print the result to see what was understood. Input that cannot be read safely raises `InputError`.
    """
    options = checked_options(data_options)
    rows = select_rows(source, options)
    cells, ids = rows.cells, rows.ids
    columns = _without_empty(cells, rows.columns, options)

    responses = two_labels(cells, columns, "response") if "response" in columns else None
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
    kept = _usable_rows(cells, table, columns)
    unanswered = choices.response.isna()
    check_errors_answered(cells, columns, ~unanswered)
    check_outcomes_survive(choices, score, kept, ~unanswered, "stimulus or strength", None)
    left_out = {"no response": unanswered.sum(), "no stimulus or strength": (~kept & ~unanswered).sum()}
    reading = Reading(
        sources=rows.files,
        columns=columns,
        coding=choices.coding,
        labels=choices.labels,
        stimulus_labels=choices.stimulus_labels,
        simultaneous=name_key(columns.get("rt")) == "rtdecconf",
        rows_read=len(ids) + int(sum(rows.left_out.values())),
        left_out=_nonzero(rows.left_out | left_out),
        unanswered=_nonzero(ids[unanswered & (ids != "")].value_counts().sort_index()),
    )
    if lost := sorted(set(ids.unique()) - set(ids[kept].unique()) - {""}):
        cells.notes.append(f"These participants have no usable trial and are left out: {listing(lost, 50)}.")
    check_joined(ids[kept], rows.has_covariates)

    cells, table = cells.rows(kept), table[kept].astype({"response": int})
    # Only the rows that are fitted set the scale: unanswered trials often hold a rating of 0.
    if scale is None and "rating" in columns and not _is_empty(cells, columns["rating"]):
        scale = read_scale(cells, columns["rating"], options)
    if scale is not None:
        reading = _add_ratings(table, reading, scale, options)
    reading = _add_times(table, reading, cells, score[kept], options)
    for role in table.columns.intersection(["rating", "rt"]):
        check_outcomes_survive(choices, score, table[role].notna(), kept, "value", columns[role])

    trials = Trials(table, read_predictors(cells, columns), reading)
    notes = list(dict.fromkeys(cells.notes + doubts(trials) + unused_columns(trials)))
    odd = odd_participants(trials, scale.values[table.index] if scale else None)
    trials = replace(trials, reading=replace(reading, notes=notes, odd=odd))
    return _under_own_index(trials, source.index) if isinstance(source, pd.DataFrame) else trials


def _under_own_index(trials: Trials, index: pd.Index) -> Trials:
    """So that results for each trial join back onto a DataFrame that was filtered or sorted."""
    if index.is_unique and index.inferred_type in ("integer", "string") and not index.hasnans:
        labels = pd.Index(index.to_numpy()[trials.table.index])
        return Trials(trials.table.set_axis(labels), trials.predictors.set_axis(labels), trials.reading)
    if "rt" in trials.table:  # Only times give a result for each trial.
        trials.reading.notes.append(
            "The table's index does not give each row a number or name of its own, so trials are numbered by "
            "position. To join perturbations back, call reset_index() on the table."
        )
    return trials


read_trials.__doc__ = f"{read_trials.__doc__}\n{described_options()}"


def _without_empty(cells: Cells, columns: dict[str, str], options: DataOptions) -> dict[str, str]:
    """A file may have columns for ratings, times or accuracy that the study never filled."""
    empty = {role for role, name in columns.items() if role != "participant" and _is_empty(cells, name)}
    spare = {"rt", "confidence_rt"} | (set() if options.bipolar else {"rating"})
    spare |= {"correct"} if "response" in columns else set()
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


def _usable_rows(cells: Cells, table: pd.DataFrame, columns: dict[str, str]) -> pd.Series:
    usable = table["response"].notna() & table["stimulus"].notna()
    if "difficulty" in columns:
        usable &= read_difficulty(cells, columns["difficulty"]).notna()
    if not usable.any():
        raise InputError("No row has both a response and a stimulus, so there is nothing to fit.")
    if (nameless := usable & (table["participant"] == "")).any():
        raise InputError(
            f"There is no participant on {cells.place(nameless)}; rows without one: {nameless.sum():,}. "
            f"Fill in the ids, or leave these rows out with {option('where')}."
        )
    return usable


def _add_ratings(table: pd.DataFrame, reading: Reading, scale: Scale, options: DataOptions) -> Reading:
    if not scale.values[table.index].count():
        return reading
    ratings = code_ratings(scale, table["participant"], options)
    table["rating"] = ratings.values
    return replace(
        reading,
        n_ratings=ratings.count,
        binning=ratings.binning,
        rating_labels=ratings.labels,
        bin_edges=ratings.edges,
    )


def _add_times(
    table: pd.DataFrame, reading: Reading, cells: Cells, score: pd.Series, options: DataOptions
) -> Reading:
    declared = {"rt": options.time_unit, "confidence_rt": options.confidence_rt_unit or options.time_unit}
    columns, units = dict(reading.columns), {}
    for role, unit in declared.items():
        if role not in columns:
            continue
        seconds, file_unit = read_times(
            cells, columns[role], table["participant"], unit, [table["response"], score]
        )
        if seconds.count():
            table[role], units[role] = seconds, file_unit
        else:
            cells.notes.append(f"Column '{columns.pop(role)}' has no time above zero and was not used.")
    return replace(reading, columns=columns, time_units=units)


def _nonzero(counts: dict[str, int] | pd.Series) -> dict[str, int]:
    return {str(name): int(count) for name, count in counts.items() if count}
