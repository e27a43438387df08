"""Tables of the posterior. Intervals are central and hold 95%."""

import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from pystan2dsd.design import Design
from pystan2dsd.design.predictors import Change
from pystan2dsd.fitting.arviz_bridge import diagnostics
from pystan2dsd.fitting.posterior import median_participant, own_axes
from pystan2dsd.maths import Array
from pystan2dsd.models.parameter import LINKS
from pystan2dsd.sampling.draws import Draws

INTERVAL = 0.95
_KINDS = {
    "_group": "median participant",
    "_sd": "SD between participants (link scale)",
    "_coef": "coefficient (link scale)",
    "_slope_sd": "SD of an effect between participants (link scale)",
}


def describe(draws: Array) -> dict[str, Array]:
    """Of draws along the first axis."""
    lower, median, upper = np.quantile(draws, [(1 - INTERVAL) / 2, 0.5, (1 + INTERVAL) / 2], axis=0)
    mean, sd = draws.mean(axis=0, dtype=float), draws.std(axis=0, dtype=float)
    return {"mean": mean, "sd": sd, "median": median, "lower": lower, "upper": upper}


def elements(variable: xr.DataArray) -> Iterator[tuple[str, Array]]:
    """Each element's label, empty for a plain parameter, with its draws as (chain, draw[, participant])."""
    axes = [axis for axis in variable.dims if axis not in ("chain", "draw", "participant")]
    for position in itertools.product(*(range(variable.sizes[axis]) for axis in axes)):
        labels = [variable[axis].to_numpy()[i] for axis, i in zip(axes, position, strict=True)]
        label = ", ".join(each if isinstance(each, str) else f"{each:.12g}" for each in labels)
        yield label, variable.isel(dict(zip(axes, position, strict=True))).to_numpy()


def group_summary(design: Design, posterior: xr.Dataset, with_diagnostics: bool) -> pd.DataFrame:
    wanted = [
        (name + suffix, name, kind) for suffix, kind in _KINDS.items() for name in design.hierarchy.parameters
    ]
    labels, columns = {}, []
    for variable, name, kind in [*wanted, ("correlation", "", "correlation between participants")]:
        # Without a formula, the only coefficient is the median participant over again.
        repeats = variable.endswith("_coef") and not any(
            t.source for t in design.terms if t.parameter == name
        )
        if variable in posterior and not repeats:
            for label, values in elements(posterior[variable]):
                labels[f"{variable}[{label}]" if label else variable] = (name, kind, label)
                columns.append(values)
    draws = np.stack(columns, axis=-1)
    table = pd.DataFrame(
        labels.values(), pd.Index(labels, name="variable"), ["parameter", "quantity", "element"]
    )
    table = table.assign(**describe(np.concatenate(draws)))
    return table.assign(**diagnostics(draws)) if with_diagnostics else table


def participant_summary(design: Design, posterior: xr.Dataset) -> pd.DataFrame:
    names = [name + suffix for name in design.hierarchy.parameters for suffix in ("", "_slope")]
    parts = [
        pd.DataFrame(
            {"participant": design.participants, "parameter": name, "element": label}
            | describe(np.concatenate(values))
        )
        for name in names
        if name in posterior
        for label, values in elements(posterior[name])
    ]
    return pd.concat(parts).sort_values("participant", kind="stable", ignore_index=True)


def on_link_scale(design: Design, name: str, values: Array) -> Array:
    """Parameters that are sampled relative to others stay in natural units."""
    parameter = design.hierarchy.parameters[name]
    return values if "/" in parameter.sampled_as else LINKS[parameter.link].forward(values)


def reliability(design: Design, posterior: xr.Dataset) -> pd.DataFrame:
    rows = []
    for name in design.hierarchy.parameters:
        for label, values in elements(posterior[name]) if f"{name}_sd" in posterior else []:
            linked = on_link_scale(design, name, np.concatenate(values))
            # Doubt about the whole population moves everyone alike, and does not blur who is higher.
            linked = linked - linked.mean(axis=1, keepdims=True)
            rows.append((name, label, float(linked.mean(axis=0).var() / linked.var())))
    return pd.DataFrame(rows, columns=["parameter", "element", "reliability"])


def effects(design: Design, draws: Draws) -> pd.DataFrame:
    """Contrasts for the median participant, with the other predictors averaged over."""
    coefficient, formulas = np.concatenate(draws.coefficient), design.hierarchy.predictors

    def at(setting: dict[str, object]) -> dict[str, Array]:
        # A predictor changes in every formula at once, so that criteria come out in natural units.
        averages = {name: predictors.average_with(setting) for name, predictors in formulas.items()}
        x = np.array(
            [averages[term.source[0]][term.source[1]] if term.source else 1.0 for term in design.terms]
        )
        return median_participant(design, coefficient, x)

    def ends(changes: tuple[Change, ...], given: dict[str, object]) -> list[dict[str, Array]]:
        """Before and after the last change: the parameters, or in an interaction, the contrast of the others."""
        *others, last = changes
        settings = [given | {last.column: value} for value in (last.start, last.end)]
        if not others:
            return [at(setting) for setting in settings]
        inner = [ends(tuple(others), setting) for setting in settings]
        return [{name: after[name] - before[name] for name in before} for before, after in inner]

    rows = {}
    for source, predictors in formulas.items():
        affected = dict.fromkeys(
            term.parameter for term in design.terms if term.source and term.source[0] == source
        )
        for changes in predictors.contrasts():
            predictor = ":".join(change.column for change in changes)
            contrast = " × ".join(
                f"[{change.label}]" if len(changes) > 1 else change.label for change in changes
            )
            before, after = ends(changes, {})
            for name in affected:
                for label, start, end in _compared(design, name, before[name], after[name]):
                    direction = max(np.mean(end > start), np.mean(end < start))
                    rows[name, label, predictor, contrast] = (
                        {"from": start.mean(), "to": end.mean()}
                        | describe(end - start)
                        | {"p_direction": direction}
                    )
    keys = ["parameter", "element", "predictor", "contrast"]
    numbers = ["from", "to", "mean", "sd", "median", "lower", "upper", "p_direction"]
    return pd.DataFrame([[*key, *row.values()] for key, row in rows.items()], columns=keys + numbers)


def _compared(design: Design, name: str, before: Array, after: Array) -> list[tuple[str, Array, Array]]:
    start, end = before.reshape(len(before), -1), after.reshape(len(after), -1)
    if name == "g":
        return [("average", start.mean(axis=1), end.mean(axis=1))]
    labels = [f"{level:.12g}" for level in own_axes(design, name).get("strength", [])] or [""]
    return list(zip(labels, start.T, end.T, strict=True))
