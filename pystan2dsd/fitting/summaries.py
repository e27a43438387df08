"""Tables of the posterior. Intervals are central and hold 95%."""

import itertools
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from pystan2dsd.design import Design
from pystan2dsd.fitting.arviz_bridge import diagnostics
from pystan2dsd.fitting.posterior import pairs_across_tasks
from pystan2dsd.maths import Array
from pystan2dsd.observations import CRITERIA
from pystan2dsd.parameter import LINKS

INTERVAL = 0.95
TYPICAL = "median participant"
ADJUSTMENT = "adjustment: "
BETWEEN_PEOPLE = ("SD between participants", "SD of an effect")
BETWEEN_ITEMS = "SD between items (link scale)"
ACROSS_TASKS = "correlation across tasks"
_KINDS = {
    "_group": TYPICAL,
    "_sd": "SD between participants (link scale)",
    "_common_sd": "SD between participants of what its elements share (link scale)",
    "_coef": "coefficient (link scale)",
    "_slope_sd": "SD of an effect between participants (link scale)",
    "_item_sd": BETWEEN_ITEMS,
}


def describe(draws: Array) -> dict[str, Array]:
    """Of draws along the first axis."""
    lower, median, upper = np.quantile(draws, [(1 - INTERVAL) / 2, 0.5, (1 + INTERVAL) / 2], axis=0)
    mean, sd = draws.mean(axis=0, dtype=float), draws.std(axis=0, dtype=float)
    return {"mean": mean, "sd": sd, "median": median, "lower": lower, "upper": upper}


def elements(variable: xr.DataArray) -> Iterator[tuple[str, Array]]:
    """Each element's label, empty for a plain parameter, with its draws as (chain, draw[, participant or item])."""
    axes = [
        axis
        for axis in variable.dims
        if not re.fullmatch(r"chain|draw|participant|\w+_item_label", str(axis))
    ]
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
    averages = [design.terms[index].source is None for index in design.varying]
    for label, (first, second) in zip(
        posterior.get("pair", []), itertools.combinations(averages, 2), strict=False
    ):
        if not (first and second):
            name, kind, element = labels[key := f"correlation[{label.item()}]"]
            labels[key] = name, f"{kind}, with an effect and so not between two conditions", element
    return _summarised(labels, np.stack(columns, axis=-1), with_diagnostics)


def across_tasks(design: Design, posterior: xr.Dataset, with_diagnostics: bool) -> pd.DataFrame:
    """As `group_summary`, with the `first` and the `second` task."""
    pairs = pairs_across_tasks(design)
    labels = {
        f"correlation[{row.Index}]": (row.parameter, ACROSS_TASKS, row.element) for row in pairs.itertuples()
    }
    table = _summarised(labels, posterior["correlation"].to_numpy(), with_diagnostics)
    return table.assign(first=pairs["first"].to_numpy(), second=pairs["second"].to_numpy())


def _summarised(
    labels: dict[str, tuple[str, str, str]], draws: Array, with_diagnostics: bool
) -> pd.DataFrame:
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


def named(design: Design, name: str, element: str) -> str:
    """A parameter, one of its elements, or an effect on it, in words."""
    own = design.hierarchy.parameters[name].words
    for column in (column for each in design.hierarchy.predictors.values() for column in each.columns):
        if column.label == element:
            return f"effect of {column.words} on {own}"
    if name == CRITERIA.name and re.fullmatch(r"(-?1, )?\d+", element):
        side, _, number = element.rpartition(", ")
        return f"{own}, number {number}" + (
            f" after '{design.trials.reading.labels[side == '1']}'" if side else ""
        )
    levels = design.hierarchy.levels
    if levels and element in levels.labels:
        return f"{own} at {levels.axis} {element}"
    return f"{own}, {element}" if element else own


def in_words(design: Design, summary: pd.DataFrame, quantity: str | tuple[str, ...]) -> pd.DataFrame:
    """The rows of this kind that mean something to a reader, with their `words`.

    The spreads and coefficients of the criteria do not: they are of standardised steps.
    """
    rows = for_reading(design, summary).loc[lambda table: table["quantity"].str.startswith(quantity)]
    rows = rows if quantity in (TYPICAL, BETWEEN_ITEMS) else rows[rows["parameter"] != CRITERIA.name]
    varying = [design.terms[index] for index in design.varying]
    with_effects = {term.parameter for term in varying if term.source}
    terms = {
        term.name: "each person's average " * (not term.source and term.parameter in with_effects)
        + named(design, term.parameter, term.label * (term.label != "Intercept"))
        for term in varying
    }
    pairs = {f"{a} with {b}": f"{terms[a]} with {terms[b]}" for a, b in itertools.combinations(terms, 2)}
    words = [
        named(design, name, "in common" if str(variable).endswith("_common_sd") else element)
        if name
        else pairs[element]
        for variable, name, element in rows[["parameter", "element"]].itertuples()
    ]
    return rows.assign(words=words)


def correlations_in_words(design: Design, correlations: pd.DataFrame) -> pd.DataFrame:
    """Without those of the criteria's steps and of the adjustments, as for the spreads."""
    parts, rows = (
        {part.task: part for part in design.parts},
        correlations[correlations["parameter"] != CRITERIA.name],
    )
    unasked = [(term.parameter, term.label) for term in design.terms if term.role == "adjustment"]
    rows = rows.loc[[key not in unasked for key in zip(rows["parameter"], rows["element"], strict=True)]]
    return rows.assign(
        words=[named(parts[row.first], row.parameter, row.element) for row in rows.itertuples()]
    )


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


def item_summary(design: Design, posterior: xr.Dataset) -> pd.DataFrame:
    parts = []
    for each in design.items.groupings:
        labels = [f"{each.column}: {label}" for label in each.labels]
        draws = posterior[f"{each.parameter}_item"].sel({f"{each.parameter}_item_label": labels}).to_numpy()
        own = {"parameter": each.parameter, "column": each.column, "item": each.labels}
        parts.append(
            pd.DataFrame(own | {"trials": np.bincount(each.of_trial)} | describe(np.concatenate(draws)))
        )
    return pd.concat(parts, ignore_index=True)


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
