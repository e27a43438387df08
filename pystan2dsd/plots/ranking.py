"""The comparison of models as a picture."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from pystan2dsd.comparison import Comparison, compare
from pystan2dsd.plots.style import COLOURS, GREY, Fits, by_name, legend, panels, plain


def comparison(fits: Fits | Comparison) -> Figure:
    """How well each model predicts, how frequent it is, and who follows it. Fits are compared first."""
    result = fits if isinstance(fits, Comparison) else compare(by_name(fits))
    table, several = result.table, result.participants["participant"].nunique() > 1
    labels = [str(row.model) + " (approximate)" * (row.method == "approximate") for row in table.itertuples()]
    colours = [COLOURS[i % len(COLOURS)] for i in range(len(table))]
    figure, axes = panels(3 if several else 1, height=1.5 + 0.27 * len(table))
    y = -np.arange(len(table))

    difference, reach = table["elpd_diff"], 2 * table["elpd_diff_se"]
    axes[0].axvline(0, color=GREY, linewidth=0.8)
    axes[0].hlines(y, difference - reach, difference + reach, colours, linewidth=2)
    axes[0].scatter(difference, y, c=colours, zorder=3)
    axes[0].set_yticks(y, [plain(label, 32) for label in labels])
    axes[0].set_ylim(y[-1] - 0.6, 0.6)
    axes[0].xaxis.set_major_locator(MaxNLocator(4))
    _name(axes[0], "Prediction", "elpd less the best, ± 2 SE")
    if not several:
        return figure

    axes[1].barh(y, table["frequency"], 0.6, color=colours)
    (joint,) = axes[1].plot(table["joint_frequency"], y, "D", color="black", markersize=4, clip_on=False)
    axes[1].set(xlim=(0, 1), ylim=axes[0].get_ylim(), yticks=y, yticklabels=[])
    _name(axes[1], "Prevalence", "frequency among participants")

    by_person = result.participants.pivot(index="participant", columns="model", values="probability")
    chances = by_person[table["model"]].to_numpy()
    chances = chances[np.lexsort([-chances.max(axis=1), chances.argmax(axis=1)])]
    steps = np.vstack([chances, chances[-1]]).T
    axes[2].stackplot(np.arange(len(chances) + 1), steps, colors=colours, step="post", linewidth=0)
    axes[2].set(xlim=(0, len(chances)), ylim=(0, 1))
    axes[2].xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes[2].set_ylabel("probability", fontsize=10)
    _name(axes[2], "Who follows which", "participants")
    legend(figure, [Patch(color=GREY), joint], ["random-effects selection", "joint selection"])
    return figure


def _name(axes: Axes, title: str, x_label: str) -> None:
    axes.set_title(title, fontsize=10)
    axes.set_xlabel(x_label, fontsize=10)
