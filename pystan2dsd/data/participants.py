"""Who gave each trial, and what a second table says about them."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pystan2dsd.data.cells import Cells, label_key, name_key
from pystan2dsd.data.columns import participant_names
from pystan2dsd.data.options import DataOptions, option
from pystan2dsd.data.sources import read_parts, stack
from pystan2dsd.errors import InputError, listing


def read_ids(parts: list[Cells], cells: Cells, column: str | None) -> pd.Series:
    """Each row's participant, empty where there is none. A file without the column is one person."""
    named = [column is not None and name_key(column) in map(name_key, part.text) for part in parts]
    stems = [Path(part.origin["file"].iloc[0]).stem or "1" for part in parts]
    after_file = [stem for stem, has_column in zip(stems, named, strict=True) if not has_column]
    if twice := [stem for stem, count in Counter(after_file).items() if count > 1]:
        raise InputError(
            "Files without a participant column are named after the file, and several are called "
            f"{twice[0]}. Rename them, or name a column with {option('participant')}."
        )
    if after_file:
        cells.notes.append(
            f"No participant column was found, so each file is one person: {listing(after_file)}. "
            f"If there is such a column, name it with {option('participant')}."
        )
    sizes = [len(part.text) for part in parts]
    from_file = pd.Series(stems, dtype="str").mask(pd.Series(named)).repeat(sizes).set_axis(cells.text.index)
    return from_file.fillna(cells.text[column]) if column else from_file


def join_covariates(cells: Cells, ids: pd.Series, options: DataOptions) -> tuple[Cells, pd.Series]:
    """The cells with each participant's covariates beside them, and which rows found theirs."""
    assert options.covariates is not None
    table = stack(read_parts(options.covariates, replace(options, sheet=None)))
    table = table.rows(table.text.ne("").any(axis=1))
    id_column = _id_column(table, options)
    covariates = table.text.set_index(id_column)
    if "" in covariates.index:
        raise InputError(f"The covariates have no participant on {table.place(table.text[id_column] == '')}.")
    if covariates.index.has_duplicates:
        twice = covariates.index[covariates.index.duplicated()].unique()
        raise InputError(
            f"The covariates need one row a participant, but have several for: {listing(twice)}."
        )
    if shared := [name for name in covariates if name in cells.text]:
        raise InputError(
            f"Both the trials and the covariates have a column '{shared[0]}'. Rename one of them."
        )
    cells.notes.extend(table.notes)
    if len(spare := covariates.index.difference(ids.unique())):
        cells.notes.append(f"These participants have covariates but no trials: {listing(spare)}.")
    beside = covariates.reindex(ids).fillna("").set_axis(ids.index)
    categories = {**table.categories, **cells.categories}
    joined = replace(cells, text=pd.concat([cells.text, beside], axis=1), categories=categories)
    return joined, ids.isin(covariates.index)


def check_joined(ids: pd.Series, joined: pd.Series) -> None:
    if len(lost := ids[~joined[ids.index]].unique()):
        raise InputError(
            f"The covariates have no row for these participants: {listing(sorted(lost))}. Ids must match as "
            f"text (007 is not 7). Add their rows, or leave them out with {option('where')}."
        )


def lookalike_ids(ids: pd.Series) -> list[str]:
    """Ids that differ only by case, spaces or zeros, and so may be one person typed in two ways."""
    counts = Counter(map(label_key, ids.unique()))
    return sorted(name for name in ids.unique() if counts[label_key(name)] > 1)


def _id_column(table: Cells, options: DataOptions) -> str:
    for names in ({name_key(options.participant or "participant")}, participant_names(options), {"id"}):
        found = [column for column in table.text if name_key(column) in names]
        if len(found) == 1:
            return found[0]
    raise InputError(
        "The covariates need one column of ids, named 'participant' or as in the trials. "
        f"Their columns are: {listing(table.text.columns, 30)}."
    )
