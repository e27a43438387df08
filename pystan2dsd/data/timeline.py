"""The trials in the order in which they were run, with those that are not fitted. History and learning need them."""

from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import Cells, label_keys, to_numbers
from pystan2dsd.data.options import DataOptions, option
from pystan2dsd.data.trials import Trials
from pystan2dsd.errors import InputError, listing


def in_run_order(
    cells: Cells, ids: pd.Series, kept: pd.Index, columns: dict[str, str], options: DataOptions
) -> pd.Series:
    """`ids`, sorted. The answered rows among those `kept` must each have a place of their own."""
    cells, keys = cells.at(ids.index), pd.DataFrame({"": pd.factorize(ids)[0]}, ids.index)
    for name in map(cells.column, options.order):
        numbers = cells.numbers_if_all(name)
        keys[name] = _ranks(cells.filled(name), name, kept) if numbers is None else numbers
    answer = next(columns[role] for role in ("response", "correct", "rating") if role in columns)
    answered, names = (
        cells.filled(answer).notna() & ids.index.isin(kept),
        listing(map(repr, keys.columns[1:])),
    )
    if (unplaced := answered & keys.isna().any(axis=1)).any():
        raise InputError(f"{option('order')} needs {names} on every trial, unlike {cells.place(unplaced)}.")
    # Trials of different contexts teach each other nothing, so a counter may run within each.
    places = pd.concat(
        [keys, cells.text[list(map(cells.column, options.context))]], axis=1, ignore_index=True
    )
    if (tied := places[answered].duplicated()).any():
        raise InputError(
            f"Two trials of participant {ids[tied.idxmax()]} have the same {names}, as on {cells.place(tied)}. Give "
            f"{option('order')} every column that it takes, such as the block and then the trial."
        )
    return ids[keys.sort_values(list(keys), kind="stable").index]


def _ranks(labels: pd.Series, name: str, kept: pd.Index) -> pd.Series:
    """Of labels such as B2 and B10, or of dates that begin with the year. Words have no order that we could know."""
    own = labels[labels.index.isin(kept)].dropna().drop_duplicates()
    numbers = own.str.findall(r"\d+").map(lambda found: tuple(map(int, found)))
    one_number_differs = (pd.DataFrame(numbers.tolist()).nunique() > 1).sum() <= 1
    is_time = own.str.match(r"(\d{4}\D|\d\d:\d\d[\d:.]*$)", na=False).all()
    if own.str.replace(r"\d+", "0", regex=True).nunique() > 1 or not (one_number_differs or is_time):
        raise InputError(
            f"{option('order')} cannot tell which of the labels in '{name}' came first: {listing(own)}. Give it a "
            "column of numbers, or leave it out if the file is in the order run."
        )
    # Times of day have equal widths, and their fractions of a second may not.
    ranked = (
        own.sort_values()
        if is_time and own.str.contains(":", na=False).all()
        else own[numbers.sort_values().index]
    )
    return labels.map({label: rank for rank, label in enumerate(ranked)})


def timeline_of(trials: Trials, cells: Cells, ids: pd.Series) -> Trials:
    """`cells` and `ids` have every row. Those that are no `trials` are coded as the trials are, where they can be."""
    ids = ids[ids.isin(trials.table["participant"].unique())]
    if len(ids) == len(trials):
        return Trials(trials.table, trials.predictors, trials.reading)
    cells, known, others = (
        cells.at(ids.index),
        trials.table,
        ids.index.difference(trials.table.index, sort=False),
    )
    rest = _coded(trials, cells, ids[others])
    lacking = [name for name in ("response", "rating") if name in known and known[name].notna().mean() > 0.5]
    incomplete = rest[lacking].isna().any(axis=1)
    before_a_trial = pd.Series(ids.index.isin(known.index), ids.index).shift(-1, fill_value=False)
    # Something that comes before most trials is a screen, such as a fixation cross.
    rest = rest[~incomplete] if before_a_trial[others][incomplete].sum() > len(known) / 2 else rest
    left = cells.at(rest.index)
    predictors = {
        name: to_numbers(left.filled(name))
        if own.dtype == float
        else _as_seen(own, cells, [name], rest.index)
        for name, own in trials.predictors.items()
    }
    index = ids.index[ids.index.isin(known.index) | ids.index.isin(rest.index)]
    return Trials(
        pd.concat([known, rest]).loc[index],
        pd.concat([trials.predictors, pd.DataFrame(predictors, rest.index)]),
        trials.reading,
    )


def _coded(trials: Trials, cells: Cells, ids: pd.Series) -> pd.DataFrame:
    table, reading, columns = trials.table, trials.reading, trials.reading.columns

    def as_seen(name: str, *roles: str) -> pd.Series:
        return _as_seen(table[name], cells, [columns[role] for role in roles if role in columns], ids.index)

    def numbers(role: str) -> pd.Series:
        return to_numbers(cells.at(ids.index).filled(columns[role]))

    chosen = (
        ["response"]
        if "response" in columns
        else ["stimulus", "correct" if "correct" in columns else "rating"]
    )
    shown = ["stimulus"] if "stimulus" in columns else ["response", "correct"] * ("correct" in columns)
    rest = pd.DataFrame(
        {
            "participant": ids,
            "stimulus": as_seen("stimulus", *shown, "strength"),
            "response": as_seen("response", *chosen),
        }
    )
    if "rating" in table and (reading.binning == "levels" or trials.slider is None):
        rest["rating"] = as_seen("rating", "rating")
    elif "rating" in table and trials.slider is not None:
        # A bipolar scale is folded about its middle, and a scale of words is numbered.
        values = _as_seen(trials.slider, cells, [columns["rating"]], ids.index)
        is_plain = (
            to_numbers(cells.at(table.index).filled(columns["rating"])).sub(trials.slider).abs().max() < 1e-6
        )
        values = values.fillna(numbers("rating")) if is_plain else values
        edges = pd.DataFrame.from_dict(reading.bin_edges, "index").reindex(ids).to_numpy()
        rest["rating"] = 1 + (values.to_numpy()[:, None] >= edges).sum(axis=1) + 0 * (values + edges[:, 0])
    if "rt" in table:
        rest["rt"] = numbers("rt").where(lambda rt: rt > 0) / (
            1000 if reading.time_units["rt"] == "ms" else 1
        )
    outcomes = rest.columns.intersection(["rating", "rt"])
    rest.loc[rest["response"].isna(), outcomes] = np.nan
    return rest


def _as_seen(coded: pd.Series, cells: Cells, names: list[str], index: pd.Index) -> pd.Series:
    """For the rows of `index`, what the same cells always stand for in `coded`."""
    keys: Any = sum((label_keys(cells.text[name]) + "\t" for name in names), pd.Series("", cells.text.index))
    meanings = coded.dropna().groupby(keys).agg(["first", "nunique"])
    return (
        keys[index]
        .map(meanings["first"][meanings["nunique"] == 1])
        .astype(float if pd.api.types.is_numeric_dtype(coded) else coded.dtype)
    )
