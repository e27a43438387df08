"""Exports that give the rating a row of its own, below its trial."""

from dataclasses import replace

import pandas as pd

from pystan2dsd.data.cells import Cells
from pystan2dsd.data.columns import RATING_ROLES
from pystan2dsd.data.expressions import matching_rows
from pystan2dsd.data.options import DataOptions, option
from pystan2dsd.errors import InputError


def join_rating_rows(
    cells: Cells, ids: pd.Series, columns: dict[str, str], options: DataOptions
) -> tuple[Cells, dict[str, str]]:
    """The other rows, each with the rating and time that followed it, and the columns that now hold those."""
    assert options.rating_rows is not None
    is_rating, _ = matching_rows(cells, "rating_rows", options.rating_rows, columns.get("participant"))
    if (again := is_rating & is_rating.shift(fill_value=True)).any():
        raise InputError(
            f"The rating on {cells.place(again)} has no trial above it. Narrow {option('rating_rows')} to one "
            "row for each trial."
        )
    trial = _trial_above(cells, ids, columns, is_rating)
    if lost := is_rating.sum() - len(trial):
        cells.notes.append(f"Rating rows that follow no answered trial, and were not used: {lost:,}.")

    text, missing, joined = cells.text.copy(deep=False), dict(cells.missing), dict(columns)
    of_trials = {name for role, name in columns.items() if role not in RATING_ROLES}
    sources = {"rating": columns["rating"], "confidence_rt": columns.get("confidence_rt", columns.get("rt"))}
    for role, source in sources.items():
        if source is not None:
            joined[role] = name = f"{source} (rating)" if source in of_trials else source
            given = cells.text[source][trial.index].set_axis(trial.to_numpy())
            # A time that the trial's own row holds stays, unless the rating row has one.
            own = cells.text[source] if role == "confidence_rt" and name == source else ""
            text[name] = given[given != ""].reindex(text.index).fillna(own)
            missing[name] = cells.missing.get(source, [])
    return replace(cells, text=text, missing=missing).rows(~is_rating), joined


def _trial_above(cells: Cells, ids: pd.Series, columns: dict[str, str], is_rating: pd.Series) -> pd.Series:
    """For each rating row that has one, the answered row above it, past any blank screens between them."""
    answered = ~is_rating
    for role in ("response", "correct"):
        # Accuracy that is only ever true or blank does not tell an error from another screen.
        if role in columns and (filled := cells.filled(columns[role])[~is_rating]).nunique() > 1:
            answered &= filled.reindex(answered.index).notna()
    row = cells.text.index.to_series()
    is_new_person = cells.origin["part"].diff().ne(0) | (ids.ne(ids.shift()) & ids.ne(""))
    stretch = (is_rating.shift(fill_value=False) | is_new_person).cumsum()
    trial = row.where(answered).groupby(stretch).ffill()[is_rating].dropna().astype(int)
    # Twice the usual distance leaves room for an unanswered trial, whose rating this would be.
    distance = trial.index - trial
    return trial[distance < 2 * distance.median()]
