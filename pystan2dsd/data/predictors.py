"""The columns that formulas may use."""

from dataclasses import replace

import pandas as pd

from pystan2dsd.data.cells import Cells, missing_code_in, once_per_value, usual_spellings
from pystan2dsd.data.columns import OUTCOMES
from pystan2dsd.data.options import MAX_DIFFICULTY_LEVELS, option
from pystan2dsd.data.stimuli import join_rounded
from pystan2dsd.errors import InputError
from pystan2dsd.frames import TEXT


def read_predictors(cells: Cells, columns: dict[str, str]) -> pd.DataFrame:
    """Every column but the participant and the outcomes."""
    taken = {columns.get(role) for role in ("participant", *OUTCOMES)}
    predictors = {name: _predictor(cells, name) for name in cells.text if name not in taken}
    if name := columns.get("difficulty"):
        predictors[name] = levels = read_difficulty(cells, name)
        if (count := levels.nunique()) > MAX_DIFFICULTY_LEVELS:
            raise InputError(
                f"Column '{name}' has {count:,} levels, and {option('difficulty')} takes at most "
                f"{MAX_DIFFICULTY_LEVELS}. Give a number that is larger on easier trials as "
                f"{option('strength')}."
            )
    return pd.DataFrame(predictors, index=cells.text.index)


def with_unanswered(predictors: pd.DataFrame, cells: Cells, columns: dict[str, str]) -> pd.DataFrame:
    """For all rows of `cells`. A column that says something else on the unanswered ones is missing there."""
    if len(predictors) == len(cells.text):
        return predictors
    wider = read_predictors(replace(cells, notes=[]), columns)
    for name, own in predictors.items():
        known = own.dtype == float or wider[name].dropna().isin(own.dropna().unique()).all()
        if wider[name].dtype != own.dtype or not known:
            wider[name] = own.reindex(wider.index)
    return wider


def read_difficulty(cells: Cells, name: str) -> pd.Series:
    """Each row's level, as a number or text, NaN where it has none."""
    levels = _predictor(cells, name)
    return join_rounded(cells.measurements(name)) if levels.dtype == float else levels


def _predictor(cells: Cells, name: str) -> pd.Series:
    if name in cells.categories:
        order = pd.CategoricalDtype(list(dict.fromkeys(filter(None, cells.categories[name]))))
        declared = cells.text[name].where(cells.text[name].isin(order.categories))
        values = declared.mask(declared.isin(cells.missing.get(name, [])))
        return values.astype(order).cat.remove_unused_categories()
    if (numbers := cells.numbers_if_all(name)) is not None and not _is_dose(cells, name, numbers):
        if (code := missing_code_in(numbers)) is not None:
            cells.notes.append(
                f"Column '{name}' has {code:g}, far from its other values. If that marks a missing value, "
                f"declare it with {option('missing')} before using the column in a formula."
            )
        return numbers
    text = cells.filled(name)
    keys = once_per_value(lambda each: each.str.normalize("NFKC").str.casefold())(text)
    if keys.nunique() == text.nunique():
        return text
    cells.notes.append(f"In column '{name}', labels that differ only by letter case were read as one.")
    return keys.map(usual_spellings(text, keys)).astype(TEXT)


def _is_dose(cells: Cells, name: str, numbers: pd.Series) -> bool:
    """Whether 'none' is a condition beside numbered ones, as in none, 10, 20. Python's None is a blank."""
    return numbers.hasnans and bool(cells.filled(name)[numbers.isna()].eq("none").any())
