"""Each participant against a predictor that differs between people, with the fitted line."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pystan2dsd.design import Design
from pystan2dsd.design.what_if import average_row, conditions, predictor_values
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.effects.outcomes import observed_means
from pystan2dsd.fitting.effects.parameters import by_element
from pystan2dsd.fitting.effects.wording import quantity
from pystan2dsd.fitting.posterior import median_participant
from pystan2dsd.fitting.summaries import describe
from pystan2dsd.maths import Array
from pystan2dsd.plots.style import COLOURS, label_of, one_task, panels, plain, wrapped
from pystan2dsd.words import level_label

_POINTS = 15


def between_people(design: Design) -> pd.DataFrame:
    """Each participant's value of the predictors that never change within anyone."""
    people = predictor_values(design).groupby(design.trial_owner)
    return people.first().loc[:, people.nunique().le(1).all()]


def covariate(fit: Fit, column: str | None = None) -> Figure:
    """A panel for each parameter whose formula has the column, and for each outcome. By default it is the first."""
    design, available = one_task(fit).design, between_people(fit.design)
    if not len(available.columns):
        raise InputError("This plot needs a formula with a predictor that differs between people.")
    if (column := column or str(available.columns[0])) not in available:
        raise unknown("predictor that differs only between people called", column, available)
    levels = conditions(design).get(column)
    grid: Any = levels or np.linspace(available[column].min(), available[column].max(), _POINTS)
    x, along = available[column].to_numpy(), grid
    if levels:
        along = np.arange(len(levels))
        x = available[column].map(levels.index).to_numpy(float) + np.random.default_rng(0).uniform(
            -0.15, 0.15, len(x)
        )

    effects = fit.asked_effects().loc[lambda table: table["predictor"] == column]
    shown = list(effects.groupby(["parameter", "element"], sort=False))
    coefficient, observed = fit.draws.thinned(1000)[0], observed_means(design)
    lines = [median_participant(design, coefficient, average_row(design, {column: value})) for value in grid]
    figure, axes = panels(len(shown), 3, height=2.9)
    for each, ((name, element), rows) in zip(axes, shown, strict=True):
        words, factor = quantity(design, name, element)
        if name in design.hierarchy.parameters:
            draws = np.concatenate(fit.posterior[name].to_numpy())
            people = by_element(design, name, draws.mean(axis=0))[element]
            line = describe(np.transpose([by_element(design, name, at[name])[element] for at in lines]))
            band = np.array([line[key] for key in ("lower", "mean", "upper")])
        else:
            people, band = observed[name].to_numpy(), _straight(rows, available[column], grid, bool(levels))
        each.plot(x, factor * people, "o", color=COLOURS[0], markersize=3.2, alpha=0.55, markeredgewidth=0)
        _fitted(each, along, factor * band, levels)
        each.set_title(wrapped(words, 36), fontsize=10)
    figure.supxlabel(plain(f"{column}, under {label_of(fit.name, fit)}"), fontsize=10)
    return figure


def _straight(rows: pd.DataFrame, people: pd.Series, grid: Array, by_level: bool) -> Array:
    """Through an outcome's effects. The band is that of the change, so it has no width where that starts."""
    changes = rows[["lower", "mean", "upper"]].to_numpy().T
    steps = (
        np.pad(changes, [(0, 0), (1, 0)])
        if by_level
        else changes * (grid - people.mean()) / people.std(ddof=0)
    )
    return rows["from"].iloc[0] + steps


def _fitted(axes: Axes, x: Any, band: Array, levels: list[object] | None) -> None:
    lower, mean, upper = band
    if levels:
        axes.vlines(x, lower, upper, COLOURS[1], linewidth=12, alpha=0.3)
        axes.plot(x, mean, "_", color=COLOURS[1], markersize=24, markeredgewidth=2)
        axes.set_xticks(x, [plain(level_label(each), 14) for each in levels])
    else:
        axes.fill_between(x, lower, upper, color=COLOURS[1], alpha=0.2, linewidth=0)
        axes.plot(x, mean, color=COLOURS[1])
