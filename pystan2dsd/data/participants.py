"""Who gave each trial, and what a second table says about them."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pystan2dsd.data.cells import Cells, label_key, name_key
from pystan2dsd.data.columns import has_word, may_name_people
from pystan2dsd.data.files import COMPRESSIONS
from pystan2dsd.data.options import DataOptions, option
from pystan2dsd.data.sources import Headers, read_cells
from pystan2dsd.errors import InputError, listing
from pystan2dsd.frames import TEXT

_SESSION = "ses|sess|session|day|block|run|part|visit|wave|phase|pre|post|task|cond|condition"


def read_ids(cells: Cells, headers: Headers, column: str | None) -> pd.Series:
    """Each row's participant, empty where there is none. A file without the column is one person."""
    stems = [None if column and name_key(column) in names else _stem(file) for file, names in headers]
    after_file = [stem for stem in stems if stem]
    if twice := [stem for stem, count in Counter(after_file).items() if count > 1]:
        raise InputError(
            "Files without a participant column are named after the file, and several are called "
            f"{twice[0]}. Rename them, or name a column with {option('participant')}."
        )
    if column and not after_file:
        return cells.text[column]
    cells.notes.append(
        f"No participant column was found, so each file is one person: {listing(after_file)}. "
        f"If there is such a column, name it with {option('participant')}."
    )
    from_file = pd.Series(stems, dtype=TEXT).take(cells.origin["part"]).set_axis(cells.text.index)
    return from_file.fillna(cells.text[column]) if column else from_file


def across_files(cells: Cells, ids: pd.Series, options: DataOptions) -> pd.Series:
    """The ids, once it is clear whether one id in several files is one person."""
    if cells.origin["part"].nunique() == 1:
        return ids
    places = cells.origin.assign(id=ids)[ids != ""].drop_duplicates(["id", "part"])
    shared = places[places["id"].duplicated(keep=False)]
    if shared.empty:
        return ids
    if options.shared_ids == "different":
        names = places.drop_duplicates("part").set_index("part")["file"].astype(TEXT).map(_stem)
        names = names.mask(names.duplicated(keep=False), names + "-" + (names.index + 1).astype(TEXT))
        return ids.mask(ids.isin(shared["id"]), ids + " (" + cells.origin["part"].map(names) + ")")
    sessions = cells.text.loc[shared.index, [name for name in cells.text if has_word(name, _SESSION)]]
    for person, own in shared.groupby("id", sort=False):
        # Sessions show in a column, or in file names such as day1 and day2.
        in_column = not sessions.empty and not sessions.loc[own.index].duplicated().any()
        in_names = {
            tuple(re.findall(rf"(?<![a-z])({_SESSION})[\W_]?(\d*)(?![a-z])", file.lower()))
            for file in own["file"]
        }
        if not (options.shared_ids or in_column or len(in_names) == len(own)):
            raise InputError(
                f"Participant {person} is in several files ({listing(own['file'])}), and nothing marks them as "
                f"sessions. Set {option('shared_ids')} to same if they are one person's, or to different if "
                "several people were given one id. If a file is a copy or a false start, leave it out."
            )
    cells.notes.append(
        f"These ids are in several files, which were read as sessions of one person: {listing(shared['id'].unique())}. "
        f"If they are different people, set {option('shared_ids')} to different."
    )
    return ids


def _stem(file: str) -> str:
    path = Path(file)
    return (Path(path.stem) if path.suffix.lower() in COMPRESSIONS else path).stem or "1"


def join_covariates(
    cells: Cells, ids: pd.Series, column: str | None, options: DataOptions
) -> tuple[Cells, pd.Series]:
    """The cells with each participant's covariates beside them, and which rows found theirs."""
    assert options.covariates is not None
    table, _ = read_cells(options.covariates, replace(options, sheet=None))
    table = table.rows(table.text.ne("").any(axis=1))
    id_column = _id_column(table, column, options)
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


def _id_column(table: Cells, in_trials: str | None, options: DataOptions) -> str:
    likely = [column for column in table.text if may_name_people(column, options)]
    same = [column for column in table.text if name_key(column) == name_key(in_trials or "participant")]
    for found in (same, [column for column in likely if name_key(column) != "id"], likely):
        if len(found) == 1:
            return found[0]
    raise InputError(
        "The covariates need one column of ids, named 'participant' or as in the trials. "
        f"Their columns are: {listing(table.text.columns, 30)}."
    )
