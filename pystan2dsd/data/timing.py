"""Giving trials their times and deadlines."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import Cells
from pystan2dsd.data.deadlines import Timed
from pystan2dsd.data.options import DataOptions
from pystan2dsd.data.predictors import read_predictors, with_unanswered
from pystan2dsd.data.selection import Selection
from pystan2dsd.data.times import read_times
from pystan2dsd.data.trials import Reading, Trials
from pystan2dsd.data.unanswered import coded_times, read_deadlines


def with_times(shown: Trials, rows: Selection, score: pd.Series, options: DataOptions) -> Trials:
    """With their predictors too. An unanswered trial stays if a model with times can score it."""
    table, reading, cells = shown.table, shown.reading, rows.cells

    def marked(index: pd.Index) -> pd.Series:
        return pd.Series(cells.text.index.isin(index), cells.text.index)

    def pressed() -> pd.Series:
        return marked(table.index[table["response"].notna() & (table["response"] != reading.withheld)])

    def unanswer(index: pd.Index) -> None:
        table.loc[index, "response"] = reading.withheld or np.nan
        table.loc[index, table.columns.intersection(["rt", "confidence_rt"])] = np.nan

    if "rt" in reading.columns:
        unanswer(cells.text.index[coded_times(cells, reading.columns["rt"], pressed())])
    answered = marked(table.index[table["response"].notna()])
    reading = _add_times(
        table, reading, {"rt": cells.rows(pressed()), "confidence_rt": cells.rows(answered)}, score, options
    )
    predictors = read_predictors(cells.rows(answered), rows.columns)
    if "rt" in table:
        predictors = with_unanswered(predictors, cells.rows(marked(table.index)), rows.columns)
        known = table.index[table["rt"].notna() | ~pressed()[table.index]]
        # A reward comes after the choice, so no deadline can depend on it.
        rewards = list(map(cells.column, filter(None, [*options.reward, options.forgone])))
        before = predictors.loc[known].drop(columns=rewards, errors="ignore")
        timed = Timed(table.loc[known], cells.rows(marked(known)), before, bool(reading.withheld))
        earliest, latest = np.divide(rows.cut, 1000 if reading.time_units["rt"] == "ms" else 1).tolist()
        deadlines, reading = read_deadlines(timed, reading, (earliest, latest), options)
        unanswer(deadlines.late)
        if deadlines.seconds.count():
            table["deadline"] = deadlines.seconds
    elif options.deadline is not None:
        cells.notes.append("The deadline was not used, because the trials have no times.")
    responded = table["response"].notna()
    scored = responded.groupby(table["participant"]).transform("any") & (
        "rt" in table and not reading.truncated
    )
    table = table[responded | scored]
    return Trials(
        table if table["response"].hasnans else table.astype({"response": int}), predictors, reading
    )


def _add_times(
    table: pd.DataFrame, reading: Reading, sources: dict[str, Cells], score: pd.Series, options: DataOptions
) -> Reading:
    """`sources` has the rows that may give each kind of time."""
    declared = {"rt": options.time_unit, "confidence_rt": options.confidence_rt_unit or options.time_unit}
    columns, units = dict(reading.columns), {}
    for role, unit in declared.items():
        if role not in columns:
            continue
        cells = sources[role]
        own = table.assign(score=score).loc[cells.text.index]
        seconds, file_unit = read_times(
            cells, columns[role], own["participant"], unit, [own["response"], own["score"]]
        )
        if seconds.count():
            table[role], units[role] = seconds, file_unit
        else:
            cells.notes.append(f"Column '{columns.pop(role)}' has no time above zero and was not used.")
    return replace(reading, columns=columns, time_units=units)
