"""Parameters and effects, with 95% intervals."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pystan2dsd.errors import InputError, unknown
from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.effects.wording import quantity
from pystan2dsd.fitting.summaries import correlations_in_words, describe, elements, named
from pystan2dsd.maths import Array
from pystan2dsd.plots.style import COLOURS, GREY, Fits, by_name, label_of, panels, plain, wrapped

_MOST_DRAWS = 1000
_MOST_NAMED = 12


def participants(fits: Fits, parameters: Sequence[str] | None = None) -> Figure:
    """Each participant's posterior mean, in rising order, and a dashed line for the median participant.

    Of a parameter with many elements, such as the criteria, the first, middle and last are shown, unless it
    is named in `parameters`.
    """
    fits = by_name(fits)
    known = dict.fromkeys(name for fit in fits.values() for name in fit.design.hierarchy.parameters)
    parameters = [parameters] if isinstance(parameters, str) else parameters
    for name in parameters or []:
        if name not in known:
            raise unknown("estimated parameter", name, known)
    shown = [(name, fit, *each) for name, fit in fits.items() for each in _elements(fit, parameters)]
    figure, axes = panels(len(shown), height=2.1)
    for each, (name, fit, parameter, values, group) in zip(axes, shown, strict=True):
        draws = np.concatenate(values[:, :: 1 + values[..., 0].size // (_MOST_DRAWS + 1)])
        summary = describe(draws)
        order, rank = np.argsort(summary["mean"]), np.arange(1, draws.shape[1] + 1)
        lower, mean, upper = (summary[key][order] for key in ("lower", "mean", "upper"))
        if len(rank) > 60:
            each.fill_between(rank, lower, upper, step="mid", color=COLOURS[0], alpha=0.25, linewidth=0)
        else:
            each.vlines(rank, lower, upper, COLOURS[0], alpha=0.45)
        each.plot(rank, mean, "o", color=COLOURS[0], markersize=1.2 if len(rank) > 60 else 3.5)
        each.axhline(group, color=COLOURS[1], linestyle="--", linewidth=1)
        each.set_title(
            plain(f"{label_of(name, fit)}\n") * (len(fits) > 1) + wrapped(parameter, 28), fontsize=9
        )
        if len(rank) <= _MOST_NAMED:
            ids = [plain(fit.design.participants[j], 12) for j in order]
            each.set_xticks(rank, ids, rotation=90 * (len("".join(ids)) > 12))
        else:
            each.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.supxlabel("participants, in rising order", fontsize=10)
    if len(fits) == 1:
        figure.suptitle(plain(label_of(name, fit)), fontsize=11)
    return figure


def across_tasks(fit: Fit) -> Figure:
    """Each participant's posterior mean in one task against that in another, for the parameters that are correlated."""
    rows = correlations_in_words(fit.design, fit.correlations())
    people = (
        fit.participants().set_index(["parameter", "element", "task", "participant"])["mean"].sort_index()
    )
    shown = [row for row in rows.itertuples() if (row.parameter, row.element) in people.index][:_MOST_NAMED]
    if not shown:
        raise InputError("No parameter differs between participants in two of these tasks.")
    figure, axes = panels(len(shown), 3, height=2.8)
    for each, row in zip(axes, shown, strict=True):
        both = people[row.parameter, row.element].unstack("task")
        each.plot(
            both[row.first],
            both[row.second],
            "o",
            color=COLOURS[0],
            markersize=3.2,
            alpha=0.55,
            markeredgewidth=0,
        )
        each.set_title(wrapped(row.words, 36), fontsize=10)
        each.set(xlabel=plain(row.first, 30), ylabel=plain(row.second, 30))
    return figure


def items(fits: Fits) -> Figure:
    """Each item's effect with its 95% interval, in rising order."""
    shown = [
        (
            label_of(name, fit),
            fit.design.hierarchy.parameters[parameter].words,
            column,
            rows.sort_values("mean"),
        )
        for name, fit in by_name(fits).items()
        if len(fit.design.items)
        for (parameter, column), rows in fit.items().groupby(["parameter", "column"], sort=False)
    ]
    if not shown:
        raise InputError("There are no items to plot. Fit with a formula such as 'k ~ (1 | word)'.")
    figure, axes = panels(len(shown), 2)
    for each, (title, words, column, rows) in zip(axes, shown, strict=True):
        rank = np.arange(1, len(rows) + 1)
        each.fill_between(
            rank, rows["lower"], rows["upper"], step="mid", color=COLOURS[0], alpha=0.25, linewidth=0
        )
        each.plot(rank, rows["mean"], "o", color=COLOURS[0], markersize=1.2 if len(rank) > 60 else 3.5)
        each.axhline(0, color=GREY, linewidth=0.8)
        each.set_title(plain(title, 40), fontsize=10)
        each.set_xlabel(plain(f"items in {column}, in rising order"), fontsize=9)
        each.set_ylabel(wrapped(f"effect on {words}, on its link scale", 32), fontsize=9)
    return figure


def _elements(fit: Fit, wanted: Sequence[str] | None) -> Iterator[tuple[str, Array, float]]:
    """Each one's name, its draws, and the median participant's value."""
    for name in fit.design.hierarchy.parameters:
        if wanted and name not in wanted:
            continue
        pairs = list(
            zip(elements(fit.posterior[name]), elements(fit.posterior[f"{name}_group"]), strict=True)
        )
        for i in range(len(pairs)) if wanted else sorted({0, len(pairs) // 2, len(pairs) - 1}):
            (label, values), (_, group) = pairs[i]
            yield named(fit.design, name, label), values, float(group.mean())


def effects(fits: Fits) -> Figure:
    """The effects that the formulas asked for, and those on outcomes, in natural units."""
    shown = [
        (label_of(name, fit), quantity(fit.design, str(subject)), rows)
        for name, fit in by_name(fits).items()
        for subject, rows in fit.asked_effects().groupby("parameter", sort=False)
    ]
    if not shown:
        raise InputError("There are no effects to plot. Fit with a formula, such as 'tau ~ anxiety'.")
    figure, axes = panels(len(shown), 2, height=1.0 + 0.5 * max(len(rows) for *_, rows in shown))
    for each, (title, (words, factor), rows) in zip(axes, shown, strict=True):
        y = -np.arange(len(rows))
        each.axvline(0, color=GREY, linewidth=0.8)
        each.hlines(y, factor * rows["lower"], factor * rows["upper"], COLOURS[0], linewidth=2)
        each.plot(factor * rows["mean"], y, "o", color=COLOURS[0])
        labels = [
            wrapped(row.comparison + f", at {row.element}" * (row.element not in ("", "average")), 32)
            for row in rows.itertuples()
        ]
        each.set_yticks(y, labels, fontsize=8)
        each.set_ylim(y[-1] - 0.6, 0.6)
        each.xaxis.set_major_locator(MaxNLocator(4))
        each.set_xlabel(wrapped(f"change in {words}", 42), fontsize=9)
        each.set_title(plain(title, 32), fontsize=10)
    return figure
