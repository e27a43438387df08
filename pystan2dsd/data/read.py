"""From files to tidy trials, one step after another."""

from dataclasses import replace
from typing import Any

import pandas as pd

from pystan2dsd.data.cells import Cells, has_label, name_key
from pystan2dsd.data.choices import Choices, read_choices
from pystan2dsd.data.columns import find_columns
from pystan2dsd.data.doubts import doubts, odd_participants
from pystan2dsd.data.labels import Labels, two_labels
from pystan2dsd.data.options import (
    MAX_PARTICIPANTS,
    DataOptions,
    Source,
    check_limit,
    checked_options,
    option,
)
from pystan2dsd.data.participants import check_joined, join_covariates, read_ids
from pystan2dsd.data.predictors import read_difficulty, read_predictors
from pystan2dsd.data.ratings import code_ratings
from pystan2dsd.data.scales import Scale, read_scale, unfold
from pystan2dsd.data.sources import read_parts, stack
from pystan2dsd.data.times import read_times
from pystan2dsd.data.trials import Reading, Trials
from pystan2dsd.data.where import matching_rows
from pystan2dsd.errors import InputError, listing


def read_trials(source: Source, **data_options: Any) -> Trials:
    """Read trials from a CSV, TSV, Excel or Parquet file, a list of such files, or a DataFrame.

    Print the result to see what was understood. Input that cannot be read safely raises `InputError`.

    Parameters
    ----------
    participant, response, correct, confidence, rt, confidence_rt
        Column names. Usual names are found unasked.
    stimulus, strength
        Columns of two categories or a signed number, and of unsigned strengths.
    difficulty
        A column of levels in any order, such as easy and hard. Each gets its own sensitivity.
    ignore
        Columns that are not to be given a role, whatever their name.
    missing
        Codes for a missing cell, such as -99, or "COLUMN=CODE" for one column only.
    where
        The rows to keep, such as "session == 1 and rt < 4".
    positive
        The response that is +1. By default, the label that sorts last.
    stimulus_coding
        "signed" or "categories", where the values alone do not tell.
    rating_levels
        Every level of the scale, from least to most confident. Needed for words.
    rating_range
        The two ends of a numeric scale.
    bipolar
        Whether the confidence column runs from sure of one response to sure of the other.
    bins, binning
        For sliders: 4 bins by default, by "quantile" of each participant, "pooled" quantile or "equal" width.
    time_unit, confidence_rt_unit
        "s" or "ms", for both time columns and for the second alone. By default each is judged by its size.
    covariates
        A file or DataFrame with one row per participant, joined by id.
    sheet, decimal
        The sheet of a workbook, and the decimal mark where 1,234 could be read in two ways.
    """
    options = checked_options(data_options)
    parts = read_parts(source, options)
    cells = stack(parts)
    columns = find_columns(cells, options)
    _check_every_file(parts, columns)
    ids = read_ids(parts, cells, columns.get("participant"))
    rows_read, joined = len(ids), pd.Series(True, ids.index)
    if options.covariates is not None:
        cells, joined = join_covariates(cells, ids, options)
    cells = _filtered(_with_missing_codes(cells, columns, options), columns, options)
    ids = ids[cells.text.index]
    check_limit(ids.nunique(), MAX_PARTICIPANTS, "participants")
    columns = _without_empty(cells, columns, options)

    responses = two_labels(cells, columns["response"], "response") if "response" in columns else None
    scale = None
    if options.bipolar:
        responses, scale = _split_bipolar(cells, columns, responses, options)
    choices = read_choices(cells, columns, responses, options)
    kept = _usable_rows(cells, ids, choices, columns)
    unanswered = choices.response.isna()
    reading = Reading(
        sources=[file for part in parts if (file := part.origin["file"].iloc[0])],
        columns=columns,
        coding=choices.coding,
        labels=choices.labels,
        stimulus_labels=choices.stimulus_labels,
        simultaneous=name_key(columns.get("rt")) == "rtdecconf",
        rows_read=rows_read,
        left_out=_nonzero(
            {
                "excluded by the row filter": rows_read - len(ids),
                "no response": unanswered.sum(),
                "no stimulus or strength": (~kept & ~unanswered).sum(),
            }
        ),
        unanswered=_nonzero(unanswered[ids != ""].groupby(ids).sum()),
    )
    if lost := sorted(set(ids.unique()) - set(ids[kept].unique()) - {""}):
        cells.notes.append(f"These participants have no usable trial and are left out: {listing(lost, 50)}.")
    check_joined(ids[kept], joined)

    cells = cells.rows(kept)
    table = pd.DataFrame(
        {"participant": ids, "stimulus": choices.stimulus + 0.0, "response": choices.response}
    )
    table = table[kept].astype({"response": int})
    # Only the rows that are fitted set the scale: unanswered trials often hold a rating of 0.
    if scale is None and "rating" in columns and not _is_empty(cells, columns["rating"]):
        scale = read_scale(cells, columns["rating"], options)
    if scale is not None:
        reading = _add_ratings(table, reading, scale, options)
    reading = _add_times(table, reading, cells, options)
    trials = Trials(table, read_predictors(cells, columns), reading)
    notes = list(dict.fromkeys(cells.notes + doubts(trials)))
    odd = odd_participants(trials, scale.values[table.index] if scale else None)
    return replace(trials, reading=replace(reading, notes=notes, odd=odd))


def _check_every_file(parts: list[Cells], columns: dict[str, str]) -> None:
    for part in parts:
        names = set(map(name_key, part.text))
        for role, column in columns.items():
            if role != "participant" and name_key(column) not in names:
                raise InputError(
                    f"{part.origin['file'].iloc[0]} has no column '{column}', which other files have. "
                    f"Leave that file out, or set the column aside with {option('ignore')}."
                )


def _with_missing_codes(cells: Cells, columns: dict[str, str], options: DataOptions) -> Cells:
    codes: dict[str, list[str]] = {}
    # Participant 99 is a person even where 99 marks a missing rating.
    everywhere = [column for column in cells.text if column != columns.get("participant")]
    for declared in options.missing:
        name, _, code = str(declared).rpartition("=")
        for column in [cells.column(name)] if name else everywhere:
            codes.setdefault(column, []).append(code)
    coded = {name: cells.text[name][has_label(cells.text[name], codes[name])] for name in codes}
    if found := [f"{len(text):,} in '{name}'" for name, text in coded.items() if len(text)]:
        cells.notes.append(f"Cells that hold a declared missing code: {listing(found, 30)}.")
    return replace(cells, missing={name: text.unique().tolist() for name, text in coded.items()})


def _filtered(cells: Cells, columns: dict[str, str], options: DataOptions) -> Cells:
    if options.where is None:
        return cells
    keep = matching_rows(cells, options.where, columns.get("participant"))
    if not keep.any():
        raise InputError(f"No row passes {option('where')}: {options.where}")
    cells.notes.append(f"Only rows where {options.where} were kept.")
    return cells.rows(keep)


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


def _usable_rows(cells: Cells, ids: pd.Series, choices: Choices, columns: dict[str, str]) -> pd.Series:
    usable = choices.response.notna() & choices.stimulus.notna()
    if "difficulty" in columns:
        usable &= read_difficulty(cells, columns["difficulty"]).notna()
    if not usable.any():
        raise InputError("No row has both a response and a stimulus, so there is nothing to fit.")
    if (nameless := usable & (ids == "")).any():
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


def _add_times(table: pd.DataFrame, reading: Reading, cells: Cells, options: DataOptions) -> Reading:
    declared = {"rt": options.time_unit, "confidence_rt": options.confidence_rt_unit or options.time_unit}
    columns, units = dict(reading.columns), {}
    for role, unit in declared.items():
        if role not in columns:
            continue
        seconds, file_unit = read_times(cells, columns[role], table["participant"], unit)
        if seconds.count():
            table[role], units[role] = seconds, file_unit
        else:
            cells.notes.append(f"Column '{columns.pop(role)}' has no time above zero and was not used.")
    return replace(reading, columns=columns, time_units=units)


def _nonzero(counts: dict[str, int] | pd.Series) -> dict[str, int]:
    return {str(name): int(count) for name, count in counts.items() if count}
