"""Likelihoods and simulations for a plain table and given parameter values. No Stan is needed."""

from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data import Trials
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.maths import Array
from pystan2dsd.models import model_named
from pystan2dsd.models.base import Model, Outcome, Rows, Values
from pystan2dsd.models.criteria import around_ratings, checked_criteria, rate
from pystan2dsd.models.curve import along_curve


def log_likelihood(table: Trials | pd.DataFrame, model: str, **values: Any) -> Array:
    """The log-likelihood of each row of a tidy table.

    `values` holds the model's options and its parameters in natural units, each a number or one value per
    row. `g` has the shape (L − 1,) or (rows, L − 1), or (2, L − 1) with `criteria="per-response"`. A row
    without a rating is scored on the rest; a row without a time that the model needs gives NaN.
    Sensitivity is linear in strength unless `bend` or `bend_saturation` is given.
    """
    table = _tidy(table)
    chosen, p, g = _parameters(table, model, values)
    rows = _rows(table, ["stimulus", *dict.fromkeys([*chosen.outcomes, *chosen.needs])], g)
    p = along_curve(p, rows.s, rows.typical)
    if g is not None:
        p |= around_ratings(chosen, g, rows, np.arange(len(rows)))
    return np.where(table[chosen.needs].notna().all(axis=1), chosen.log_likelihood(rows, p), np.nan)


def simulate(
    table: Trials | pd.DataFrame,
    model: str,
    *,
    seed: Any = None,
    walk: bool = False,
    eta: bool = False,
    **values: Any,
) -> pd.DataFrame:
    """A copy of a table that has a `stimulus` column, with simulated outcomes in the tidy columns.

    `values` are as for `log_likelihood`. With `walk`, 2dsd runs the two-stage walk itself in place of its
    closed form. With `eta`, models with times add each trial's true perturbation as a column.
    """
    table = _tidy(table)
    chosen, p, g = _parameters(table, model, values)
    given = [column for column in chosen.needs if column not in chosen.outcomes]
    rows, rng = _rows(table, ["stimulus", *given], g, complete=True), np.random.default_rng(seed)
    p = along_curve(p, rows.s, rows.typical)
    columns = as_columns((chosen.walk if walk else chosen.simulate)(rows, p, rng), g, rng)
    kept = {name: column for name, column in columns.items() if name != "eta" or eta}
    # Outcomes that the model does not make belonged to the old responses.
    simulated = table.drop(columns=list({"rating", "rt", "confidence_rt"} - {*kept, *given}), errors="ignore")
    if "participant" not in simulated:
        simulated.insert(0, "participant", "1")
    return simulated.assign(**kept)


def as_columns(outcome: Outcome, g: Array | None, rng: np.random.Generator) -> dict[str, Any]:
    columns: dict[str, Any] = {"response": outcome.response.astype(int)}
    if outcome.confidence is not None and g is not None:
        columns["rating"] = rate(outcome.confidence, outcome.response, g, rng)
    return columns | outcome.extra


def _tidy(table: object) -> pd.DataFrame:
    if not isinstance(table, Trials | pd.DataFrame):
        raise InputError(
            f"Expected a tidy DataFrame or trials from read_trials, not a {type(table).__name__}."
        )
    return table.table if isinstance(table, Trials) else table


def _parameters(table: pd.DataFrame, name: str, values: dict[str, Any]) -> tuple[Model, Values, Array | None]:
    kind = model_named(name)
    model = kind(**{option: values.pop(option) for option in kind.all_choices() if option in values})
    known = [each.name for each in model.parameters + model.curve] + ["g"] * ("rating" in model.outcomes)
    for given in values:
        if given not in known:
            raise unknown(f"{name} parameter or option", given, [*known, *model.options])
    if "stimulus" not in table:
        raise unknown("column", "stimulus", table)
    p = {}
    for each in model.parameters + model.curve:
        if values.get(each.name, each.neutral) is None:
            raise InputError(f"{name} needs a value for {each.name}, the {each.meaning}.")
        value = each.checked(values.get(each.name, each.neutral))
        if each.status == "absent" and np.any(value != each.neutral):
            raise InputError(f"{name} has no {each.name} with the options {model.options}.")
        if each.name == "k" and model.options["sensitivity"] == "per-level":
            value = _by_level(value, table["stimulus"])
        if value.shape not in ((), (1,), (len(table),)):
            raise InputError(f"{each.name} must be one number or one for each of the {len(table)} rows.")
        p[each.name] = np.broadcast_to(value, len(table))
    model.check_values(p)
    return model, p, _criteria(model, values.get("g"), len(table)) if "g" in known else None


def _by_level(k: Array, stimulus: pd.Series) -> Array:
    strengths = np.unique(stimulus.abs()[stimulus != 0])
    return k[np.searchsorted(strengths, stimulus.abs())] if k.shape == strengths.shape else k


def _criteria(model: Model, given: Any, n_rows: int) -> Array:
    if given is None:
        raise InputError(f"{model.name} needs g, the criteria between ratings.")
    g = checked_criteria(model, given)
    by_side = model.options["criteria"] == "per-response" and g.ndim > 1 and g.shape[-2] == 2
    g = g if by_side else g[..., None, :]
    if g.shape[:-2] not in ((), (n_rows,)):
        raise InputError(f"g must have the shape (L − 1,) or ({n_rows}, L − 1), not {np.shape(given)}.")
    return np.broadcast_to(g, (n_rows, *g.shape[-2:]))


def _rows(table: pd.DataFrame, columns: list[str], g: Array | None, complete: bool = False) -> Rows:
    n_ratings = 0 if g is None else g.shape[-1] + 1
    rules: dict[str, tuple[str, Any]] = {
        "stimulus": ("a finite number", np.isfinite),
        "response": ("-1 or 1", lambda values: values.isin([-1, 1])),
        "rating": (
            f"a whole number from 1 to {n_ratings}",
            lambda values: values.isin(range(1, n_ratings + 1)),
        ),
    }
    for column in columns:
        if column not in table:
            raise unknown("column", column, table)
        rule, holds = rules.get(
            column, ("a time in seconds", lambda values: (values >= 0) & (values < np.inf))
        )
        cells = table[column] if complete or column == "stimulus" else table[column].dropna()
        if len(wrong := cells[~holds(pd.to_numeric(cells, errors="coerce").astype(float))]):
            raise InputError(f"In a tidy table, {column} is {rule}, not {wrong.iloc[0]}.")
    return Rows.of(table[columns], n_ratings)
