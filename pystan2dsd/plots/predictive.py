"""The data as dots, against bands that hold 95% of the replicates. There is a panel for each fit.

With `split`, a column, there is one for each fit and level; a number with many values is split in thirds.
A fit that does not explain the outcome in question is left out.
"""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from pystan2dsd.checks import Check, Checks, split_checks
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.plots.style import COLOURS, GREY, Fits, by_name, label_of, legend, panels, plain

_SHADE = 0.25


def psychometric(fits: Fits, split: str | None = None) -> Figure:
    """The share of one response, or of correct ones, against the stimulus."""
    return _by_fit(fits, split, "psychometric", "choices")


def learning_curve(fits: Fits, of: str = "choices", split: str | None = None) -> Figure:
    """Choices of the better option, or with of="ratings" the mean rating, as a pair is offered again and again."""
    if of not in ("choices", "ratings"):
        raise unknown("learning curve of", of, ("choices", "ratings"))
    return _by_fit(fits, split, "learning" if of == "choices" else "learning_rating", f"{of} by learning")


def ratings_by_accuracy(fits: Fits, split: str | None = None) -> Figure:
    """How correct trials and errors are rated. Without a right answer, the split is by response."""
    return _by_fit(fits, split, "ratings_by_accuracy", "ratings")


def folded_x(fits: Fits, split: str | None = None) -> Figure:
    """The mean rating of correct trials and of errors against strength."""
    return _by_fit(fits, split, "folded_x", "ratings, on trials with a right answer")


def meta_i(fits: Fits, split: str | None = None) -> Figure:
    """Participants' plug-in meta-I, beside that of replicates of the same length, which share its bias."""
    return _by_fit(fits, split, "meta_i", "ratings, on trials with a right answer")


def time_distributions(fits: Fits, by: str = "response", split: str | None = None) -> Figure:
    """The times of each response, or with by="accuracy" of correct trials and errors, mirrored about 0."""
    if by not in ("response", "accuracy"):
        raise unknown("way to split the times", by, ("response", "accuracy"))
    return _by_fit(fits, split, f"times_by_{by}", "response times")


def omissions(fits: Fits, split: str | None = None) -> Figure:
    """The share of trials that went unanswered, against strength."""
    return _by_fit(fits, split, "omissions", "response times, with a deadline or unanswered trials")


def confidence_by_time(fits: Fits, split: str | None = None) -> Figure:
    """The mean rating in each fifth of a participant's own times."""
    return _by_fit(fits, split, "confidence_by_time", "both ratings and response times")


def rating_times(fits: Fits, by: str = "rating", split: str | None = None) -> Figure:
    """The median time of each rating, or with by="accuracy" the times of rating correct trials and errors."""
    if by not in ("rating", "accuracy"):
        raise unknown("way to split the ratings' times", by, ("rating", "accuracy"))
    return _by_fit(fits, split, f"rating_times_by_{by}", "the ratings' times")


def quantile_probability(fits: Fits, split: str | None = None) -> Figure:
    """Five quantiles of the times of correct trials and of errors, against their share at each strength."""
    found = _having(fits, split, "time_quantiles", "response times")
    figure, axes = panels(len(found), min(_columns(found), 3), height=3.4, sharey=not split)
    for each, (title, checks) in zip(axes, found.items(), strict=True):
        times, shares = checks.group["time_quantiles"], checks.group["shares"]
        (lower, median, upper), model_x = times.band, shares.band[1, 0]
        for colour, kind in zip(COLOURS, np.split(np.arange(len(model_x)), 2), strict=False):
            kind = kind[np.argsort(model_x[kind])]
            for low, middle, high, seen in zip(lower, median, upper, times.observed, strict=True):
                each.vlines(model_x[kind], low[kind], high[kind], colour, linewidth=6, alpha=_SHADE)
                each.plot(model_x[kind], middle[kind], "_-", color=colour, linewidth=1)
                _dots(each, shares.observed[0, kind], seen[kind], colour)
        each.set(xlim=(-0.03, 1.03), yscale="log")
        each.yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
        each.yaxis.set(major_formatter="{x:g}", minor_locator=NullLocator())
        each.set_title(_title(title, 40), fontsize=10)
    _label(figure, times, shares.statistic.series)
    return figure


def worst_fitted(fits: Fits, most: int = 8, split: str | None = None) -> Figure:
    """The counts of the participants whom one fit describes worst, the worst first."""
    (name, fit), *others = by_name(fits).items()
    if others or most < 1:
        raise InputError("worst_fitted shows at least one participant of one fit, or of one of its tasks.")
    levels = split_checks(fit, split)
    shown = [
        (checks.of_person(outcome, person), (checks.participants[person], level))
        for level, checks in levels.items()
        for person in checks.worst(max(most // len(levels), 1))
        for outcome in checks.people
    ]
    figure, axes = panels(len(shown))
    for each, (check, title) in zip(axes, shown, strict=True):
        _draw(each, check)
        each.set_title(_title(title, 24), fontsize=10)
        each.set_xlabel(check.statistic.x_label, fontsize=9)
    figure.supylabel("trials", fontsize=10)
    _legend(figure, check.statistic.series, source=label_of(name, fit))
    return figure


def _having(fits: Fits, split: str | None, statistic: str, needs: str) -> dict[tuple[str, str], Checks]:
    """By the labels of the fit and of the level."""
    found = {
        (label_of(name, fit), level): checks
        for name, fit in by_name(fits).items()
        for level, checks in split_checks(fit, split).items()
        if statistic in checks.group
    }
    if not found:
        raise InputError(f"This plot needs a fit that explains {needs}.")
    return found


def _columns(found: dict[tuple[str, str], Checks]) -> int:
    """A row for each fit, if its levels go into one."""
    n_levels = len({level for _, level in found})
    return n_levels if 1 < n_levels < 4 else 4


def _title(lines: tuple[str, str], longest: int) -> str:
    return "\n".join(plain(line, longest) for line in lines if line)


def _by_fit(fits: Fits, split: str | None, statistic: str, needs: str) -> Figure:
    found = _having(fits, split, statistic, needs)
    # Times differ so much between conditions that one axis would flatten the slow ones.
    labels = {checks.group[statistic].statistic.y_label for checks in found.values()}
    figure, axes = panels(len(found), _columns(found), sharey=not (split and "times_by" in statistic))
    for each, (title, checks) in zip(axes, found.items(), strict=True):
        check = checks.group[statistic]
        _draw(each, check)
        each.set_title(_title(title, 40 if len(found) < 3 else 28), fontsize=10)
        # Tasks may have labels of their own.
        each.set_ylabel(plain(check.statistic.y_label, 34) * (len(labels) > 1), fontsize=9)
    _label(figure, check, check.statistic.series)
    if len(labels) > 1:
        figure.supylabel("")
    return figure


def _draw(axes: Axes, check: Check) -> None:
    statistic, x = check.statistic, check.statistic.x
    mirrored = statistic.style == "histogram"
    for series, colour in enumerate(COLOURS[: len(check.observed)]):
        sign = -1 if mirrored and series else 1
        lower, median, upper = sign * check.band[:, series]
        # A band needs two neighbouring points, so one that stands alone gets a bar.
        drawn = np.pad(np.isfinite(median), 1)
        alone = (~drawn[:-2] & ~drawn[2:]) | (statistic.style == "categories")
        axes.vlines(x[alone], lower[alone], upper[alone], colour, linewidth=12, alpha=_SHADE)
        axes.plot(x[alone], median[alone], "_", color=colour, markersize=12)
        if not alone.all():
            axes.fill_between(x, lower, upper, color=colour, alpha=_SHADE, linewidth=0)
            axes.plot(x, median, color=colour, linewidth=1.1)
        _dots(axes, x, sign * check.observed[series], colour, 2.8 if mirrored else 4.5)

    if mirrored:
        axes.axhline(0, color=GREY, linewidth=0.6)
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{abs(value):.3g}"))
    elif statistic.style == "categories":
        axes.set_xticks(x, [point.removesuffix("th percentile") for point in statistic.points])
        axes.update_datalim([(0, 0)])
        axes.set_xlim(-0.6, len(x) - 0.4)
    elif len(x) == 1:
        axes.set_xticks(x, ["all trials"])
    elif np.array_equal(x, np.arange(1, len(x) + 1)):
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))


def _dots(axes: Axes, x: np.ndarray, y: np.ndarray, colour: str, size: float = 4.5) -> None:
    axes.plot(
        x, y, "o", color=colour, markersize=size, markeredgecolor="black", markeredgewidth=0.5, zorder=3
    )


def _label(figure: Figure, check: Check, series: Sequence[str]) -> None:
    figure.supxlabel(check.statistic.x_label, fontsize=10)
    figure.supylabel(plain(check.statistic.y_label, 44), fontsize=10)
    _legend(figure, series)


def _legend(figure: Figure, series: Sequence[str], source: str = "model") -> None:
    series = series if len(series) > 1 else []
    handles = [
        *(Patch(color=colour) for colour in COLOURS[: len(series)]),
        Line2D([], [], linestyle="", marker="o", color=GREY, markersize=4.5, markeredgecolor="black"),
        Patch(color=GREY, alpha=_SHADE, linewidth=0),
    ]
    legend(figure, handles, [*series, "data", f"{source}, 95%"])
