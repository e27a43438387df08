"""Likelihoods and simulations for a plain table and given parameter values. No Stan is needed."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data import Reading, Trials
from pystan2dsd.data.history import outcome_of
from pystan2dsd.data.learning import KEYWORDS, lessons_of
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.maths import Array
from pystan2dsd.models import AnyModel, model_class, options_of
from pystan2dsd.models.base import Model
from pystan2dsd.models.in_turn import replicate_in_turn
from pystan2dsd.models.lessons import Lessons
from pystan2dsd.models.outcomes import for_likelihood, log_density
from pystan2dsd.models.protocols import HasWalk
from pystan2dsd.models.replicates import replicate
from pystan2dsd.models.rules import STARTING_VALUE
from pystan2dsd.observations import CRITERIA, KINDS, RATING, TIME, Observation, Rows, Values
from pystan2dsd.observations.rating import checked_criteria


def log_likelihood(table: Trials | pd.DataFrame, model: AnyModel, **values: Any) -> Array:
    """The log-likelihood of each row of a tidy table.

    `values` holds the model's options and its parameters in natural units, each a number or one value per
    row. `g` has the shape (L − 1,) or (rows, L − 1), or (2, L − 1) with `criteria="per-response"`. A row
    without a rating is scored on the rest; a row without a time that the model needs gives NaN.
    With a `deadline`, in seconds, a row without a response is scored as late or as an `omission`.
    Sensitivity is linear in strength unless `bend` or `bend_saturation` is given.
    With `learning`, the rows are taken in their order. A table that is no `Trials` then needs `reward`, and takes
    the other options of `read_trials` that go with it. `q0` is by default the middle of the rewards' range.
    """
    table, chosen, p, reading, lessons = _given(table, model, values)
    rows = _rows(table, (*chosen.outcomes, *chosen.inputs), p, reading)
    if np.any(late := (rows.rt > rows.deadline) & (rows.deadline > 0)):
        raise InputError(
            f"A time of {rows.rt[late][0]:g} s is past its deadline. Leave its response and time blank."
        )
    if lessons:
        rows = replace(rows, s=np.ones(len(rows)))
        p[chosen.sensitivity] = p[chosen.sensitivity] * lessons.differences(p, np.arange(len(rows)))
    found = log_density(chosen, rows, for_likelihood(chosen, rows, p, np.arange(len(rows))))
    return np.where(chosen.can_score(table, reading), found, np.nan)


def simulate(
    table: Trials | pd.DataFrame,
    model: AnyModel,
    *,
    seed: Any = None,
    walk: bool = False,
    eta: bool = False,
    **values: Any,
) -> pd.DataFrame:
    """A copy of a table that has a `stimulus` column, with simulated outcomes in the tidy columns.

    `values` holds the model's options and its parameters in natural units, each a number or one value per row.
    With L ratings, `g` is the L − 1 criteria between them. With `walk`, 2dsd runs the two-stage walk itself in
    place of its closed form. With `eta`, diffusion models add each trial's true perturbation as a column.
    With a `deadline`, in seconds, late trials are left blank. `learning` is as for `log_likelihood`, and adds the
    column `reward` with the chosen option's outcome, in place of any of that name.
    """
    table, chosen, p, reading, lessons = _given(table, model, values)
    if walk and not isinstance(chosen, HasWalk):
        raise InputError(f"walk=True is for 2dsd; {chosen.name} has only one simulator.")
    rows, simulator = (
        _rows(
            table.assign(**{kind.column: 1 for kind in chosen.outcomes}),
            (*chosen.outcomes, *chosen.inputs),
            p,
            reading,
            True,
        ),
        getattr(chosen, "walk" if walk else "simulate"),
    )
    rng = np.random.default_rng(seed)
    if lessons:
        everyone = np.arange(len(lessons.order.steps))
        made = replicate_in_turn(
            chosen,
            rows,
            lessons.order,
            everyone,
            lambda _, trial, __: {name: p[name][trial] for name in p},
            rng,
            (),
            lessons,
        )
        columns = {name: own[np.argsort(made["trial"])] for name, own in made.items()}
        columns["reward"] = outcome_of(columns, "reward")
    else:
        columns = replicate(chosen, rows, p, rng, simulator)
    wanted = [kind.column for kind in chosen.outcomes] + ["eta"] * eta + ["reward"]
    kept = {name: column for name, column in columns.items() if name in wanted}
    # Outcomes that the model does not make belonged to the old responses.
    stale = [name for name, kind in KINDS.items() if kind not in (*chosen.outcomes, *chosen.inputs)]
    simulated = table.drop(columns=stale, errors="ignore")
    if "participant" not in simulated:
        simulated.insert(0, "participant", "1")
    return simulated.assign(**kept)


def _given(
    source: Trials | pd.DataFrame, given: AnyModel, values: dict[str, Any]
) -> tuple[pd.DataFrame, Model, Values, Reading, Lessons | None]:
    (table, reading), kind = _tidy(source, values), model_class(given)
    model = kind(
        **options_of(given) | {name: values.pop(name) for name in kind.all_choices() if name in values}
    )
    trials, keywords = source, {name: values.pop(name) for name in KEYWORDS if model.rule and name in values}
    if not isinstance(trials, Trials):
        table = table.assign(stimulus=1.0) if model.rule and "stimulus" not in table else table
        tidy = (
            table.reset_index(drop=True).reindex(columns=["participant", "stimulus", "response"])
            if keywords
            else table[[]]
        )
        if keywords:
            tidy["participant"] = tidy["participant"].astype(object).fillna("1").astype(str)
            tidy = tidy.join(lessons_of(table, keywords, _numbers(tidy["response"])).reset_index(drop=True))
        trials = Trials(tidy, tidy[[]], Reading(about_learning="given" * bool(keywords)))
    if lessons := Lessons.of(trials, model):
        values.setdefault(STARTING_VALUE.name, lessons.middle)
        if TIME not in model.outcomes and CRITERIA.name not in values:
            model.explain_choices_alone()
    return table, model, _parameters(table, model, values), reading, lessons


def _tidy(table: object, values: dict[str, Any]) -> tuple[pd.DataFrame, Reading]:
    """Takes the deadline out of `values`."""
    if not isinstance(table, Trials | pd.DataFrame):
        raise InputError(
            f"Expected a tidy DataFrame or trials from read_trials, not a {type(table).__name__}."
        )
    if isinstance(table, Trials) and table.tasks:
        raise InputError(
            "Each task has its own parameters. Give one task's trials, as in trials.tasks[NAME]."
        )
    tidy, reading = (table.table, table.reading) if isinstance(table, Trials) else (table, Reading())
    if (deadline := values.pop("deadline", None)) is not None:
        seconds = _numbers(pd.Series(np.ravel(deadline))).to_numpy()
        if len(seconds) not in (1, len(tidy)) or not np.all((seconds > 0) & (seconds < np.inf)):
            raise InputError("deadline must be seconds above 0: one number, or one for each row.")
        tidy = tidy.assign(deadline=np.broadcast_to(seconds, len(tidy)))
    return tidy, reading


def _parameters(table: pd.DataFrame, model: Model, values: dict[str, Any]) -> Values:
    name, parameters, rated = model.name, [*model.all_parameters, *model.curve], RATING in model.outcomes
    known = [each.name for each in parameters] + [CRITERIA.name] * rated
    for key in values:
        if key not in known:
            raise unknown(f"{name} parameter or option", key, [*known, *model.options])
    if "stimulus" not in table:
        raise unknown("column", "stimulus", table)
    p = {}
    for each in parameters:
        if values.get(each.name, each.neutral) is None:
            raise InputError(f"{name} needs a value for {each.name}, the {each.meaning}.")
        value = each.checked(values.get(each.name, each.neutral))
        if each.status == "absent" and np.any(value != each.neutral):
            raise InputError(f"{name} has no {each.name} with the options {model.options}.")
        if each.name == model.sensitivity and model.options["sensitivity"] == "per-level":
            value = _by_level(value, table["stimulus"])
        if value.shape not in ((), (1,), (len(table),)):
            raise InputError(f"{each.name} must be one number or one for each of the {len(table)} rows.")
        p[each.name] = np.broadcast_to(value, len(table))
    model.check_values(p)
    if rated:
        p[CRITERIA.name] = _criteria(model, values.get(CRITERIA.name), len(table))
    return p


def _by_level(k: Array, stimulus: pd.Series) -> Array:
    strengths = np.unique(stimulus.abs()[stimulus != 0])
    return k[np.searchsorted(strengths, stimulus.abs())] if k.shape == strengths.shape else k


def _criteria(model: Model, given: Any, n_rows: int) -> Array:
    if given is None:
        raise InputError(f"{model.name} needs g, the criteria between ratings.")
    g = checked_criteria(given, model.positive_criteria)
    by_side = model.options["criteria"] == "per-response" and g.ndim > 1 and g.shape[-2] == 2
    g = g if by_side else g[..., None, :]
    if g.shape[:-2] not in ((), (n_rows,)):
        raise InputError(f"g must have the shape (L − 1,) or ({n_rows}, L − 1), not {np.shape(given)}.")
    return np.broadcast_to(g, (n_rows, *g.shape[-2:]))


def _rows(
    table: pd.DataFrame, kinds: tuple[Observation, ...], p: Values, reading: Reading, complete: bool = False
) -> Rows:
    n_ratings = p[CRITERIA.name].shape[-1] + 1 if CRITERIA.name in p else 0
    if len(wrong := table["stimulus"][~np.isfinite(_numbers(table["stimulus"]))]):
        raise InputError(f"In a tidy table, stimulus is a finite number, not {wrong.iloc[0]}.")
    for kind in kinds:
        if kind.column not in table:
            raise unknown("column", kind.column, table)
        values = table[kind.column] if complete else table[kind.column].dropna()
        coding, valid = kind.coding(_numbers(values), n_ratings)
        if len(wrong := values[~valid]):
            raise InputError(f"In a tidy table, {kind.column} is {coding}, not {wrong.iloc[0]}.")
    return Rows.of(table, kinds, replace(reading, n_ratings=n_ratings))


def _numbers(values: pd.Series) -> pd.Series:
    return pd.to_numeric(values, errors="coerce").astype(float)
