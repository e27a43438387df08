"""Tables and figures for overcomplete_recovery.py, after the paper's Figures 6 to 15."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pystan2dsd.maths.perturbations import no_barrier_moments

COMMON = ["sigma", "theta", "z", "t0"]
COLOURS = dict(
    zip(
        [*COMMON, "k", "omega"],
        ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#555555"],
        strict=True,
    )
)
FEWEST_FOR_MATRIX = 10


class Recovery:
    """One method in one study, with a row for each data set. Unconverged fits stay in."""

    def __init__(self, values):
        self.values = pd.DataFrame(values)
        self.truth, self.estimate = self._table("truth"), self._table("estimate")

    def _table(self, key):
        table = pd.DataFrame(self.values[key].tolist())
        return table[[name for name in COLOURS if name in table]]

    def matrix(self):
        """The squared partial correlation of each estimate (rows) with each true parameter (columns)."""
        matrix = pd.DataFrame(np.nan, self.estimate.columns, self.truth.columns)
        if len(self.truth) >= FEWEST_FOR_MATRIX:
            for name, estimate in self.estimate.items():
                precision = np.linalg.inv(np.cov(np.column_stack([estimate, self.truth]).T))
                matrix.loc[name] = precision[0, 1:] ** 2 / precision[0, 0] / np.diag(precision)[1:]
        return matrix

    def overall(self):
        error = np.log(
            ((self.estimate - self.truth)[COMMON] ** 2).sum(axis=1) / (self.truth[COMMON] ** 2).sum(axis=1)
        )
        matrix = self.matrix()
        row = {
            "datasets": len(error),
            "log_relative_error": error.mean(),
            "log_relative_error_se": error.sem(),
            "identifiability": np.mean(
                [2 * matrix.loc[name, name] - matrix.loc[name].sum() for name in COMMON]
            ),
        }
        if "converged" in self.values:
            row |= {
                "unconverged": (~self.values["converged"]).sum(),
                "with_divergences": (self.values["divergences"] > 0).sum(),
                "median_seconds": self.values["seconds"].median(),
                "largest_r_hat": self.values["r_hat"].fillna(np.inf).max(),
                "median_eta_correlation": self.values["eta_correlation"].median(),
                "lowest_eta_correlation": self.values["eta_correlation"].min(),
            }
        return row

    def by_parameter(self):
        truth, matrix = self.truth[self.estimate.columns], self.matrix()
        table = pd.DataFrame(
            {
                "median_ratio": (self.estimate / truth).median(),
                "correct_variation": {name: matrix.loc[name, name] for name in truth},
            }
        )
        if "lower" in self.values:
            table["coverage_90"] = ((self._table("lower") < truth) & (truth < self._table("upper"))).mean()
        return table


def write_report(results, folder):
    groups = {}
    for result in results:
        groups.setdefault((result.job["study"], result.job["method"]), []).append(result)
    done = {key: [each.value for each in group if each.error is None] for key, group in groups.items()}
    recoveries = {key: Recovery(values) for key, values in done.items() if values}
    if not recoveries:
        raise SystemExit(f"Every job failed, the first with {results[0].error}")

    overall = pd.DataFrame(
        [
            (recoveries[key].overall() if done[key] else {}) | {"failed": len(group) - len(done[key])}
            for key, group in groups.items()
        ],
        pd.MultiIndex.from_tuples(groups, names=["study", "method"]),
    )
    parameters = pd.concat(
        {key: each.by_parameter() for key, each in recoveries.items()}, names=["study", "method", "parameter"]
    )
    for name, table in {"overall": overall, "parameters": parameters}.items():
        table.to_csv(folder / f"{name}.csv")
        print(table.round(3).to_string(), end="\n\n")
    figures = {
        "eta": draw_eta(recoveries),
        "estimates": grid(recoveries, draw_estimates, "true value", "estimate"),
        "matrices": grid(recoveries, draw_matrix, "true parameter", "estimated parameter"),
        "summary": draw_summary(overall),
    }
    for name, figure in figures.items():
        figure.savefig(folder / f"overcomplete_{name}.png", dpi=80)


def grid(recoveries, draw, x_label, y_label):
    studies, methods = (list(dict.fromkeys(names)) for names in zip(*recoveries, strict=True))
    figure = Figure((1.5 + 2.2 * len(methods), 0.8 + 2.2 * len(studies)), layout="constrained")
    axes, labelled = figure.subplots(len(studies), len(methods), squeeze=False), {}
    for (study, method), recovery in recoveries.items():
        each = axes[studies.index(study), methods.index(method)]
        draw(each, recovery)
        each.set_title(f"{study}\n{method}", fontsize=10)
        labelled |= {label: handle for handle, label in zip(*each.get_legend_handles_labels(), strict=True)}
    figure.supxlabel(x_label)
    figure.supylabel(y_label)
    if labelled:
        figure.legend(labelled.values(), labelled, loc="outside right upper", frameon=False, markerscale=2)
    return figure


def draw_estimates(axes, recovery):
    axes.axline((0, 0), slope=1, color="grey", linewidth=0.7)
    for name, estimate in recovery.estimate.items():
        axes.scatter(recovery.truth[name], estimate, 8, COLOURS[name], linewidths=0, label=name)


def draw_matrix(axes, recovery):
    matrix = recovery.matrix()
    axes.imshow(matrix, vmin=0, vmax=1, cmap="Blues", aspect="auto")
    axes.set_xticks(range(matrix.shape[1]), matrix.columns, fontsize=8, rotation=45)
    axes.set_yticks(range(matrix.shape[0]), matrix.index, fontsize=8)
    for (row, column), share in np.ndenumerate(matrix):
        colour = "white" if share > 0.6 else "black"
        axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center", fontsize=8, color=colour)


def draw_summary(overall):
    figure = Figure((9.6, 3.4), layout="constrained")
    methods, studies = (overall.index.unique(level) for level in ("method", "study"))
    titles = {"log_relative_error": "mean log relative error", "identifiability": "identifiability index"}
    for axes, (column, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        bars = overall[column].unstack().loc[studies, methods]
        bars.plot.bar(ax=axes, rot=0, legend=False, xlabel="", ylabel=title, color=list(COLOURS.values()))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False)
    return figure


def draw_eta(recoveries):
    """The true perturbations' moments in each data set, against the no-barrier approximation."""
    by_study = {
        study: each for (study, _), each in sorted(recoveries.items(), key=lambda item: len(item[1].truth))
    }
    table = pd.DataFrame(
        [outcome for each in by_study.values() for both in each.values["eta_by_outcome"] for outcome in both]
    )
    figure = Figure((8, 3.4), layout="constrained")
    for index, (axes, moment) in enumerate(zip(figure.subplots(1, 2), ["mean", "sd"], strict=True)):
        axes.axline((0.5, 0.5), slope=1, color="grey", linewidth=0.7)
        for correct, own in table.groupby("correct"):
            expected = [no_barrier_moments(share)[index] for share in own["share"]]
            label, colour = ("correct", "#0072b2") if correct else ("errors", "#d55e00")
            axes.scatter(expected, own[moment], 8, colour, linewidths=0, label=label)
        axes.set(xlabel=f"no-barrier {moment}", ylabel=f"true {moment} of eta toward the choice")
    axes.legend(frameon=False, markerscale=2)
    return figure
