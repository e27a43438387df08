"""Draws in natural units, labelled as users see them."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pystan2dsd.design import Design
from pystan2dsd.design.design import MEDIAN_PARTICIPANT
from pystan2dsd.design.tasks import Tasks
from pystan2dsd.design.what_if import Setting, trial_rows
from pystan2dsd.maths import Array
from pystan2dsd.observations import CRITERIA, Values
from pystan2dsd.sampling.draws import Draws

_DRAW = ("chain", "draw")


def posterior(design: Design, draws: Draws, setting: Setting | None = None) -> xr.Dataset:
    """docs/fits.md lists the variables. Parameters are at the average of the predictors that have no `setting`."""
    if isinstance(design, Tasks):
        return _of_tasks(design, draws)
    typical = pd.DataFrame(trial_rows(design, setting or {})).groupby(design.trial_owner).mean().to_numpy()
    people = _in_chunks(design, draws, typical)
    group = median_participant(design, draws.coefficient, typical.mean(axis=0))

    variables: dict[str, Any] = {}
    coords: dict[str, Any] = {"chain": range(draws.shape[0]), "draw": range(draws.shape[1])}
    coords["participant"] = design.participants
    for name in design.hierarchy.parameters:
        axes = own_axes(design, name)
        coords |= axes
        variables[name] = ((*_DRAW, "participant", *axes), people[name])
        variables[f"{name}_group"] = ((*_DRAW, *axes), group[name])
        _add_spreads(design, draws, name, variables, coords)
        coords[f"{name}_term"], coefficients = _in_own_units(design, draws.coefficient, name)
        variables[f"{name}_coef"] = ((*_DRAW, f"{name}_term"), coefficients)
        _add_items(design, draws, name, variables, coords)
    if draws.correlation is not None:
        names, upper = [design.terms[i].name for i in design.varying], np.triu_indices(len(design.varying), 1)
        coords["pair"] = [
            f"{names[first]} with {names[second]}" for first, second in zip(*upper, strict=True)
        ]
        variables["correlation"] = ((*_DRAW, "pair"), draws.correlation[..., upper[0], upper[1]])
    return xr.Dataset(variables, coords)


def _of_tasks(design: Tasks, draws: Draws) -> xr.Dataset:
    """With a dimension `task`, and NaN for what a task lacks."""
    each = list(map(posterior, design.parts, draws.by_task(design)))
    # Labels keep their order, which a plain join would sort.
    labels = {
        axis: list(
            dict.fromkeys(
                label for own in each if axis in own.coords for label in own[axis].to_numpy().tolist()
            )
        )
        for own in each
        for axis in own.coords
    } | {"participant": design.participants}
    each = [own.reindex({axis: pd.Index(labels[axis]) for axis in own.coords}) for own in each]
    joined = xr.concat(each, pd.Index([part.task for part in design.parts], name="task"), coords="minimal")
    if draws.correlation is not None:
        pairs = pairs_across_tasks(design)
        correlation = draws.correlation[..., pairs["first_position"], pairs["second_position"]]
        joined = joined.assign(correlation=((*_DRAW, "pair"), correlation)).assign_coords(
            pair=pairs.index.tolist()
        )
    return joined.transpose(*_DRAW, ...)


def of_task(joined: xr.Dataset, task: str) -> xr.Dataset:
    """One task's part of that."""
    own = joined.drop_dims("pair", errors="ignore").sel(task=task, drop=True)
    own = own[[name for name in own if own[name][0, 0].notnull().any()]]
    present = own.isel(chain=0, draw=0, drop=True)
    for axis in list(present.dims):
        present = present.dropna(
            axis, how="all", subset=[name for name in present if axis in present[name].dims]
        )
    return own.sel({axis: present[axis] for axis in present.dims})


def pairs_across_tasks(design: Design) -> pd.DataFrame:
    """The deviations that are correlated, under their labels in the posterior."""
    terms, rows = [design.terms[index] for index in design.varying], {}
    for a, b in (pair for block in design.hierarchy.blocks for pair in combinations(block, 2)):
        first, second = terms[a], terms[b]
        element = first.label * (first.label != "Intercept")
        rows[f"{first.name}: {first.task} with {second.task}"] = (
            first.parameter,
            element,
            first.task,
            second.task,
            a,
            b,
        )
    columns = ["parameter", "element", "first", "second", "first_position", "second_position"]
    return pd.DataFrame(rows.values(), list(rows), columns)


def own_axes(design: Design, name: str) -> dict[str, Any]:
    """The dimensions of a parameter that is more than one number for a person."""
    if name == CRITERIA.name:
        sides = {"response": [-1, 1]} if design.hierarchy.sides == 2 else {}
        return sides | {"criterion": np.arange(1, design.rows.n_ratings)}
    levels = design.hierarchy.levels
    return {levels.axis: levels.values} if levels and name == design.model.sensitivity else {}


def natural_values(design: Design, coefficient: Array, deviation: Array, x: Array, owner: Any) -> Values:
    """The estimated parameters for design rows x (R, K) and deviations (..., R, Q), as (..., R, *own_axes)."""
    values = design.values(design.linear(coefficient, deviation, x), owner)
    values = {name: values[name] for name in design.hierarchy.parameters}
    if CRITERIA.name in values and design.hierarchy.sides == 1:
        values[CRITERIA.name] = values[CRITERIA.name][..., 0, :]
    if design.hierarchy.levels:
        k = design.model.sensitivity
        own = [i for i, term in enumerate(design.terms) if (term.parameter, term.role) == (k, "intercept")]
        at_level, by_level = x.copy(), []
        for indicator in np.eye(len(own)):
            at_level[:, own] = indicator
            by_level.append(design.values(design.linear(coefficient, deviation, at_level), owner)[k])
        values[k] = np.stack(by_level, axis=-1)
    return values


def median_participant(design: Design, coefficient: Array, x: Array) -> Values:
    """Someone with no deviations, at one design row."""
    leading = coefficient.shape[:-1]
    values = natural_values(
        design, coefficient, np.zeros((*leading, 1, len(design.varying))), x[None], MEDIAN_PARTICIPANT
    )
    return {name: value.squeeze(len(leading)) for name, value in values.items()}


def _in_chunks(design: Design, draws: Draws, x: Array) -> dict[str, Any]:
    people: dict[str, Any] = {}
    for chain, start in np.ndindex(draws.shape[0], -(-draws.shape[1] // 50)):
        part = np.s_[chain, 50 * start : 50 * start + 50]
        for name, value in natural_values(
            design, draws.coefficient[part], draws.deviation[part], x, np.arange(len(x))
        ).items():
            if name not in people:
                people[name] = np.empty((*draws.shape, *value.shape[1:]), dtype=np.float32)
            people[name][part] = value
    return people


def _add_spreads(
    design: Design, draws: Draws, name: str, variables: dict[str, Any], coords: dict[str, Any]
) -> None:
    own = {q: design.terms[i] for q, i in enumerate(design.varying) if design.terms[i].parameter == name}
    if intercepts := [q for q, term in own.items() if term.role == "intercept"]:
        axes = (
            {f"{name}_step": [own[q].label for q in intercepts]}
            if name == CRITERIA.name
            else own_axes(design, name)
        )
        coords |= axes
        variables[f"{name}_sd"] = ((*_DRAW, *axes), draws.spread[..., intercepts if axes else intercepts[0]])
    for q in [q for q, term in own.items() if term.role == "common"]:
        variables[f"{name}_common_sd"] = (_DRAW, draws.spread[..., q])
    if slopes := {q: term.source for q, term in own.items() if term.source is not None}:
        axis, chosen = f"{name}_slope_term", list(slopes)
        scale = np.array(
            [design.hierarchy.predictors[source].scale[column] for source, column in slopes.values()]
        )
        coords[axis] = [own[q].label for q in slopes]
        each = (
            draws.coefficient[:, :, None, [design.varying[q] for q in slopes]] + draws.deviation[..., chosen]
        )
        variables[f"{name}_slope"] = ((*_DRAW, "participant", axis), (each / scale).astype(np.float32))
        variables[f"{name}_slope_sd"] = ((*_DRAW, axis), draws.spread[..., chosen] / scale)


def _add_items(
    design: Design, draws: Draws, name: str, variables: dict[str, Any], coords: dict[str, Any]
) -> None:
    own = {g: each for g, each in enumerate(design.items.groupings) if each.parameter == name}
    if own and draws.item is not None and draws.item_spread is not None:
        coords[f"{name}_item_label"] = [
            f"{each.column}: {label}" for each in own.values() for label in each.labels
        ]
        coords[f"{name}_item_column"] = [each.column for each in own.values()]
        variables[f"{name}_item"] = (
            (*_DRAW, f"{name}_item_label"),
            draws.item[..., np.isin(design.items.group, list(own))],
        )
        variables[f"{name}_item_sd"] = ((*_DRAW, f"{name}_item_column"), draws.item_spread[..., list(own)])


def _in_own_units(design: Design, coefficient: Array, name: str) -> tuple[list[str], Array]:
    """Coefficients per unit of each predictor, and intercepts where the predictors are 0."""
    own = {i: term for i, term in enumerate(design.terms) if term.parameter == name and term.role != "common"}
    weights = {term.label: np.zeros(len(design.terms)) for term in own.values()}
    for i, term in own.items():
        if term.source is None:
            weights[term.label][i] = 1
            continue
        predictors = design.hierarchy.predictors[term.source[0]]
        offset, *slopes = predictors.to_own_units[:, term.source[1]]
        suffix = term.label.removeprefix(predictors.names[term.source[1]])
        for label, slope in zip(predictors.names, slopes, strict=True):
            # A column that another formula already supplied is not repeated under this one's label.
            if label + suffix in weights:
                weights[label + suffix][i] = slope
        for intercept in own.values():
            if intercept.source is None and intercept.slots[0] in term.slots:
                weights[intercept.label][i] = offset
    return list(weights), coefficient @ np.transpose(list(weights.values()))
