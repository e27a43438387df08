"""Figures of recovery and power, drawn from the studies' tables."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pystan2dsd.plots.style import COLOURS, GREY, legend, panels, plain

_MOST_POINTS = 3000
_MOST_PANELS = 24
_CONFUSIONS = {
    "individuals": "Individuals",
    "group_by_prediction": "Group, by prediction",
    "group_by_frequency": "Group, by frequency",
}


def truth_and_estimate(points: pd.DataFrame) -> Figure:
    by_parameter = list(points.groupby("parameter", sort=False))[:_MOST_PANELS]
    figure, axes = panels(len(by_parameter), height=2.6)
    for each, (name, own) in zip(axes, by_parameter, strict=True):
        shown = own.iloc[:: 1 + len(own) // _MOST_POINTS]
        alpha = 0.8 if len(shown) < 300 else 0.3
        each.scatter(shown["truth"], shown["estimate"], s=8, color=COLOURS[0], alpha=alpha, linewidths=0)
        limits = min(each.get_xlim() + each.get_ylim()), max(each.get_xlim() + each.get_ylim())
        each.plot(limits, limits, color=GREY, linewidth=1)
        each.set(xlim=limits, ylim=limits, title=plain(str(name), 30), xlabel="true", ylabel="estimated")
        each.xaxis.set_major_locator(MaxNLocator(4))
        each.yaxis.set_major_locator(MaxNLocator(4))
    return figure


def recovery_matrix(matrix: pd.DataFrame) -> Figure:
    grid = matrix.pivot_table("partial_r2", "estimate", "truth", sort=False)
    figure = Figure(
        (min(1.8 + 0.6 * grid.shape[1], 9.6), min(1.2 + 0.5 * len(grid), 9.6)), layout="constrained"
    )
    _shares(figure.subplots(), grid, "true", "estimated")
    return figure


def confusion(models: pd.DataFrame) -> Figure:
    count = models["selected"].nunique()
    figure = Figure((9.6, 2.2 + 0.25 * count), layout="constrained")
    for each, (column, title) in zip(figure.subplots(1, 3), _CONFUSIONS.items(), strict=True):
        _shares(
            each, models.pivot_table(column, "model", "selected", sort=False), "selected", "simulated from"
        )
        each.set_title(title)
    return figure


def correlations(parameters: pd.DataFrame, goal: float) -> Figure:
    margin = 2 * parameters["correlation_se"].fillna(0)
    table = parameters.assign(
        lower=parameters["correlation"] - margin, upper=parameters["correlation"] + margin
    )
    return _as_studies_grow(table.dropna(subset="correlation"), "correlation", goal)


def power(table: pd.DataFrame, goal: float) -> Figure:
    return _as_studies_grow(
        table.rename(columns={"power_lower": "lower", "power_upper": "upper"}), "power", goal
    )


def _as_studies_grow(table: pd.DataFrame, column: str, goal: float) -> Figure:
    """One panel for each parameter. Of trials and people, the one with more sizes runs along the axis."""
    along, lines = (
        ("trials", "people")
        if table["trials"].nunique() >= table["people"].nunique()
        else ("people", "trials")
    )
    by_parameter = list(table.groupby("parameter", sort=False))[:_MOST_PANELS]
    figure, axes = panels(len(by_parameter), 3, 2.6, sharey=True)
    ticks = sorted(table[along].unique())
    for each, (name, own) in zip(axes, by_parameter, strict=True):
        for index, (count, line) in enumerate(own.groupby(lines)):
            errors = np.abs(line[["lower", "upper"]].to_numpy().T - line[column].to_numpy())
            colour, beside = COLOURS[index % len(COLOURS)], line[along] * 1.02**index
            each.errorbar(beside, line[column], errors, marker="o", color=colour, label=f"{count:,} {lines}")
        each.axhline(goal, color=GREY, linestyle="--", linewidth=1)
        each.set(xscale="log", ylim=(min(0, table[column].min() - 0.05), 1.03), title=plain(str(name), 30))
        each.set(xlabel="trials per person" if along == "trials" else "people", ylabel=column)
        each.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
        each.minorticks_off()
    legend(figure, *axes[0].get_legend_handles_labels())
    return figure


def _shares(axes: Axes, grid: pd.DataFrame, across: str, down: str) -> None:
    axes.imshow(grid, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    size = 10 if grid.shape[1] < 6 else 7
    for (row, column), share in np.ndenumerate(grid.to_numpy()):
        colour = "white" if share > 0.6 else "black"
        axes.text(column, row, f"{share:.2f}", ha="center", va="center", color=colour, fontsize=size)
    slanted: dict[str, Any] = {"rotation": 40, "ha": "right"} if sum(map(len, grid.columns)) > 20 else {}
    axes.set_xticks(range(grid.shape[1]), [plain(name, 24) for name in grid.columns], **slanted)
    axes.set_yticks(range(len(grid)), [plain(name, 24) for name in grid.index])
    axes.set(xlabel=across, ylabel=down)
