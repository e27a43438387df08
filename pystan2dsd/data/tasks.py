"""Several tasks or sessions in one table. Each is read as if it were a file of its own."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from pystan2dsd.data.cells import in_order, label_key, label_keys, usual_spellings
from pystan2dsd.data.expressions import matching_rows
from pystan2dsd.data.options import MAX_TASKS, DataOptions, as_given, as_list, checked_options, option
from pystan2dsd.data.selection import Sheet
from pystan2dsd.data.trials import Reading, Trials
from pystan2dsd.errors import InputError, in_task, listing, unknown
from pystan2dsd.words import counted

_FEWEST_ROWS = 10
"""A task with fewer, beside a much larger one, is a mistyped label."""
_OF_THE_FILE = (
    "participant",
    "covariates",
    "missing",
    "compute",
    "sheet",
    "encoding",
    "decimal",
    "task",
    "for_task",
)


def read_tasks(
    sheet: Sheet, keywords: dict[str, Any], read: Callable[[Sheet, DataOptions], Trials]
) -> Trials:
    options, cells = checked_options(keywords), sheet.cells
    column = cells.column(options.task)
    keys = label_keys(text := cells.filled(column))
    keys = keys.ffill() if options.rating_rows else keys
    kept = pd.Series(True, keys.index)
    if options.where is not None:
        kept = matching_rows(cells, "where", options.where, sheet.id_column)[0]
    spellings = usual_spellings(text.mask(keys.str.fullmatch(r"-?[0-9.]+", na=False), keys), keys)
    names = {key: spellings[key] for key in in_order(keys[kept].dropna().unique())}
    if not 1 < len(names) <= MAX_TASKS:
        raise InputError(
            f"{option('task')} takes 2 to {MAX_TASKS} tasks, and column '{column}' has {len(names):,} in the rows "
            f"that are kept: {listing(names.values()) or 'none'}."
        )
    counts = keys[kept].value_counts()
    if counts.iloc[-1] < min(_FEWEST_ROWS, counts.iloc[0] / _FEWEST_ROWS):
        raise InputError(
            f"The task '{names[counts.index[-1]]}' has only {counted(counts.iloc[-1], 'row')}, first on "
            f"{cells.place(kept & (keys == counts.index[-1]))}. Correct it, or leave it out with {option('where')}."
        )
    own, tasks = _own_options(options, spellings), {}
    for key, name in names.items():
        with in_task(name):
            tasks[name] = read(_of_rows(sheet, keys == key), _combined(keywords, own.get(key, {})))
    _check_all_have_tasks(sheet, kept & keys.isna(), column, tasks)

    left_out = sum((Counter(each.reading.left_out) for each in tasks.values()), Counter[str]())
    left_out += {"excluded by the row filter": int((~kept & ~keys.isin(names)).sum())}
    left_out += {"no task": int((kept & keys.isna()).sum())}
    reading = Reading(
        sources=[file for file, _ in sheet.headers if file],
        columns={"task": column} | ({"participant": sheet.id_column} if sheet.id_column else {}),
        rows_read=len(keys),
        left_out=dict(left_out),
        options=as_given(options),
        notes=list(dict.fromkeys(cells.notes + _about_people(tasks))),
    )
    return Trials.of_tasks(tasks, reading, pd.Index(keys.index))


def _own_options(options: DataOptions, spellings: dict[str, str]) -> dict[str, dict[str, Any]]:
    for task, given in (options.for_task or {}).items():
        if label_key(task) not in spellings:
            raise unknown("task", task, spellings.values())
        if not isinstance(given, dict) or given.keys() & _OF_THE_FILE:
            raise InputError(
                f"{option('for_task')} takes data options for each task, other than {listing(_OF_THE_FILE, 10)}."
            )
    return {label_key(task): dict(given) for task, given in (options.for_task or {}).items()}


def _combined(general: dict[str, Any], own: dict[str, Any]) -> DataOptions:
    """A task's options replace the general ones, but its filter and its ignored columns add to them."""
    both = {
        name: [*as_list(general[name]), *as_list(own[name])]
        for name in ("where", "ignore")
        if general.get(name) and own.get(name)
    }
    return checked_options(general | own | both)


def _of_rows(sheet: Sheet, own: pd.Series) -> Sheet:
    """Without the columns that only other tasks fill."""
    cells = replace(sheet.cells.rows(own), notes=[])
    filled = [name for name in cells.text if cells.filled(name).count()]
    return replace(
        sheet,
        cells=cells,
        headers=[sheet.headers[part] for part in cells.origin["part"].unique()],
        ids=sheet.ids[own],
        numeric=sheet.numeric & set(filled),
        in_files=[name for name in sheet.in_files if name in filled],
    )


def _check_all_have_tasks(sheet: Sheet, without: pd.Series, column: str, tasks: dict[str, Trials]) -> None:
    cells = sheet.cells.rows(without)
    answers = {each.reading.columns.get(role) for each in tasks.values() for role in ("response", "correct")}
    for name in sorted(filter(None, answers & set(cells.text))):
        if (answered := cells.filled(name).notna()).any():
            raise InputError(
                f"These participants have trials in no task: {listing(sheet.ids[without][answered].unique())}. Column "
                f"'{column}' is empty on {cells.place(answered)}. Fill it in, or leave those rows out with "
                f"{option('where')}."
            )


def _about_people(tasks: dict[str, Trials]) -> list[str]:
    counts = Counter(person for each in tasks.values() for person in each.participants)
    notes = [
        f"These participants lack the task '{name}', and are fitted in the rest: {listing(lacking, 20)}."
        for name, each in tasks.items()
        if (lacking := sorted(counts.keys() - set(each.participants)))
    ]
    if max(counts.values()) == 1:
        return [
            "No participant did two tasks, so nothing can be learnt of correlations. Check that the ids match."
        ]
    return notes
