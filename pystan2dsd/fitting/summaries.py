"""Tables of the posterior. Intervals are central and hold 95%."""

import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from pystan2dsd.design import Design
from pystan2dsd.fitting.arviz_bridge import diagnostics
from pystan2dsd.maths import Array
from pystan2dsd.observations import CRITERIA
from pystan2dsd.parameter import LINKS

INTERVAL = 0.95
ADJUSTMENT = "adjustment: "
_KINDS = {
    "_group": "median participant",
    "_sd": "SD between participants (link scale)",
    "_common_sd": "SD between participants of what its elements share (link scale)",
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


def for_reading(design: Design, summary: pd.DataFrame) -> pd.DataFrame:
    """With the adjustments last, under a name of their own.

    Those of the criteria are left out. They are in standardised steps that mean nothing one by one.
    """
    unasked = {term.name for term in design.terms if term.role == "adjustment"}
    if not design.hierarchy.adjusted or not unasked:
        return summary
    asked = {term.parameter for term in design.terms if term.role == "asked"}
    of_effect = summary.index.str.contains(r"^\w+_(?:coef|slope_sd)\[")
    names = summary["parameter"] + "[" + summary["element"] + "]"
    adjusting = of_effect & (names.isin(unasked) | ~summary["parameter"].isin(asked))
    last = summary[adjusting & names.isin(unasked) & (summary["parameter"] != CRITERIA.name)]
    return pd.concat([summary[~adjusting], last.assign(quantity=ADJUSTMENT + last["quantity"])])


def participant_summary(design: Design, posterior: xr.Dataset) -> pd.DataFrame:
    names = [name + suffix for name in design.hierarchy.parameters for suffix in ("", "_slope")]
    adjustments = [term for term in design.terms if term.role == "adjustment" and design.hierarchy.adjusted]
    unasked = {f"{term.parameter}_slope[{term.label}]" for term in adjustments}
    parts = [
        pd.DataFrame(
            {"participant": design.participants, "parameter": name, "element": label}
            | describe(np.concatenate(values))
        )
        for name in names
        if name in posterior
        for label, values in elements(posterior[name])
        if f"{name}[{label}]" not in unasked
    ]
    return pd.concat(parts).sort_values("participant", kind="stable", ignore_index=True)


def on_link_scale(design: Design, name: str, values: Array) -> Array:
    """Parameters that are sampled relative to others stay in natural units."""
    parameter = design.hierarchy.parameters[name]
    return values if parameter.relative else LINKS[parameter.link].forward(values)


def reliability(design: Design, posterior: xr.Dataset) -> pd.DataFrame:
    rows = []
    for name in design.hierarchy.parameters:
        for label, values in elements(posterior[name]) if f"{name}_sd" in posterior else []:
            linked = on_link_scale(design, name, np.concatenate(values))
            # Doubt about the whole population moves everyone alike, and does not blur who is higher.
            linked = linked - linked.mean(axis=1, keepdims=True)
            rows.append((name, label, float(linked.mean(axis=0).var() / linked.var())))
    return pd.DataFrame(rows, columns=["parameter", "element", "reliability"])
