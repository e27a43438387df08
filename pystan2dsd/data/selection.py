"""From files to the rows that are meant as trials, and the column of each role."""

from dataclasses import dataclass, replace

import pandas as pd

from pystan2dsd.data.cells import Cells, has_label, name_key
from pystan2dsd.data.columns import find_columns, find_participant
from pystan2dsd.data.expressions import matching_rows, with_computed
from pystan2dsd.data.omissions import check_filter
from pystan2dsd.data.options import MAX_PARTICIPANTS, DataOptions, Source, check_limit, option
from pystan2dsd.data.participants import across_files, join_covariates, read_ids
from pystan2dsd.data.rating_rows import join_rating_rows
from pystan2dsd.data.repeats import check_no_copied_file, copied_rows
from pystan2dsd.data.sources import Headers, read_cells
from pystan2dsd.data.timeline import in_run_order
from pystan2dsd.data.unanswered import filter_cut
from pystan2dsd.errors import InputError, listing


@dataclass(frozen=True, eq=False)
class Sheet:
    """All rows, with their covariates and computed columns."""

    cells: Cells
    headers: Headers
    ids: pd.Series
    id_column: str | None
    covariates: list[str]
    has_covariates: pd.Series
    numeric: set[str]
    """The columns that must hold numbers in the rows that are trials."""
    in_files: list[str]


@dataclass(frozen=True, eq=False)
class Selection:
    cells: Cells
    ids: pd.Series
    columns: dict[str, str]
    files: list[str]
    left_out: dict[str, int]
    has_covariates: pd.Series
    cut: tuple[float, float]
    """The range of times that the row filter kept, in the file's unit."""
    run: Cells
    run_ids: pd.Series
    """Those two also have what the filter left out of the same people's rows."""


def read_sheet(source: Source, options: DataOptions) -> Sheet:
    cells, headers = read_cells(source, options)
    id_column = find_participant(cells, options)
    ids = read_ids(cells, headers, id_column)
    check_no_copied_file(cells, options)
    in_files, joined = list(cells.text), pd.Series(True, ids.index)
    if options.covariates is not None:
        cells, joined = join_covariates(cells, ids, id_column, options)
    covariates = list(cells.text)[len(in_files) :]
    cells, numeric = with_computed(_with_missing_codes(cells, id_column, options), options.compute, id_column)
    return Sheet(cells, headers, ids, id_column, covariates, joined, numeric, in_files)


def select_rows(sheet: Sheet, options: DataOptions) -> Selection:
    cells, ids, id_column = sheet.cells, sheet.ids, sheet.id_column
    columns = find_columns(cells, id_column, sheet.covariates, options)
    needed = (sheet.numeric | set(columns.values())) & set(sheet.in_files) - {id_column}
    _check_every_file(sheet.headers, needed)

    left_out, cut = {}, (0.0, float("inf"))
    if options.rating_rows is not None:
        cells, columns = join_rating_rows(cells, ids, columns, options)
        left_out["rating rows, joined to their trials"] = len(ids) - len(cells.text)
        ids = ids[cells.text.index]
    run, run_ids = cells, ids
    if options.where is not None:
        keep, used = matching_rows(cells, "where", options.where, id_column)
        check_filter(cells, ids, columns, keep, set(used))
        if limits := used.get(columns.get("rt", "")):
            times = cells.numbers(columns["rt"])
            cut = filter_cut(limits, times[keep & (times > 0)], times[~keep])
        cells.notes.append(f"Only rows where {options.where} were kept.")
        cells, ids, left_out["excluded by the row filter"] = cells.rows(keep), ids[keep], (~keep).sum()
    for name in sorted(sheet.numeric):
        cells.measurements(name)
    as_written, ids = ids, across_files(cells, ids, options)
    check_limit(ids.nunique(), MAX_PARTICIPANTS, "participants")
    if options.shared_ids == "different":
        people = ids.groupby([cells.origin["part"], as_written]).first()
        run_ids = pd.Series(people.reindex([run.origin["part"], run_ids]).to_numpy(), run_ids.index)
    copies = ids.index[copied_rows(cells, ids, columns, options)]
    ids, left_out["copies of other rows"] = ids.drop(copies), len(copies)
    run_ids = ids if options.history == "kept" else run_ids[run_ids.isin(ids.unique())].drop(copies)
    if options.order:
        run_ids = in_run_order(run, run_ids, ids.index, columns, options)
        ids = run_ids[run_ids.index.isin(ids.index)]
    files = [file for file, _ in sheet.headers if file]
    return Selection(
        run.at(ids.index),
        ids,
        columns,
        files,
        left_out,
        sheet.has_covariates,
        cut,
        run.at(run_ids.index),
        run_ids,
    )


def _check_every_file(headers: Headers, columns: set[str]) -> None:
    for file, names in headers:
        if lacking := sorted(column for column in columns if name_key(column) not in names):
            raise InputError(
                f"{file} has no column '{lacking[0]}', which other files have. "
                f"Leave that file out, or set the column aside with {option('ignore')}."
            )


def _with_missing_codes(cells: Cells, id_column: str | None, options: DataOptions) -> Cells:
    codes: dict[str, list[str]] = {}
    # Participant 99 is a person even where 99 marks a missing rating.
    everywhere = [column for column in cells.text if column != id_column]
    for declared in options.missing:
        name, _, code = str(declared).rpartition("=")
        for column in [cells.column(name)] if name else everywhere:
            codes.setdefault(column, []).append(code)
    coded = {name: cells.text[name][has_label(cells.text[name], codes[name])] for name in codes}
    if found := [f"{len(text):,} in '{name}'" for name, text in coded.items() if len(text)]:
        cells.notes.append(f"Cells that hold a declared missing code: {listing(found, 30)}.")
    return replace(cells, missing={name: text.unique().tolist() for name, text in coded.items()})
