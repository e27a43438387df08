"""What all plots share. Figures are made without pyplot, so nothing global changes."""

import io
from collections.abc import Iterable, Mapping, Sequence
from textwrap import wrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pystan2dsd.comparison import named
from pystan2dsd.errors import InputError
from pystan2dsd.fitting import Fit

Fits = Fit | Iterable[Fit] | Mapping[str, Fit]

# These stay apart for readers with any common kind of colour blindness.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", "#555555"]
GREY = "#777777"
WIDTH = 9.6


class NotebookFigure(Figure):
    """Jupyter shows a plain Figure only once pyplot has drawn something."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def by_name(fits: Fits) -> dict[str, Fit]:
    """A fit of several tasks counts as a fit for each."""
    return {
        f"{name}, {part.design.task}" if fit.tasks else name: part
        for name, fit in whole_by_name(fits).items()
        for part in fit.parts
    }


def one_task(fit: Fit) -> Fit:
    if fit.tasks:
        raise InputError(f"This takes one task at a time, such as fit.tasks[{next(iter(fit.tasks))!r}].")
    return fit


def whole_by_name(fits: Fits) -> dict[str, Fit]:
    listed = [fits] if isinstance(fits, Fit) else fits
    if isinstance(listed, Iterable) and not isinstance(listed, Mapping):
        listed = list(listed)
    members = list(listed.values()) if isinstance(listed, Mapping) else listed
    if not isinstance(members, list) or not members or not all(isinstance(each, Fit) for each in members):
        raise InputError("Expected a fit, a list of fits, or a dictionary of fits by name.")
    return {str(name): fit for name, fit in named(listed).items()}


def label_of(name: str, fit: Fit) -> str:
    """Approximate and prior-only results say so wherever they appear."""
    return name + " (approximate)" * fit.approximate + " (prior only)" * fit.design.spec.prior_only


def plain(text: str, longest: int = 60) -> str:
    """A user's text, which matplotlib must not read as mathematics."""
    if len(text) > longest:
        text = f"{text[: longest // 2 - 1]}…{text[-longest // 2 :]}"
    return text.replace("$", r"\$")


def wrapped(text: str, width: int) -> str:
    return "\n".join(plain(line, width + 1) for line in wrap(text, width, max_lines=3, placeholder="…"))


def panels(
    count: int, most_columns: int = 4, height: float | None = None, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """An even grid. `height` is that of one row, and `shared` may be sharex or sharey."""
    n_rows = -(-count // most_columns)
    n_columns = -(-count // n_rows)
    height = height or (3.1 if n_columns <= 2 else 2.3)
    figure = NotebookFigure((WIDTH if n_columns > 1 else 6.8, 0.6 + height * n_rows), layout="constrained")
    axes = list(figure.subplots(n_rows, n_columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    for each in axes[:count]:
        each.spines[["top", "right"]].set_visible(False)
        each.tick_params(labelsize=9)
    return figure, axes[:count]


def legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    columns = min(len(labels), 7 if figure.get_figwidth() > 7 else 3 if sum(map(len, labels)) > 55 else 4)
    figure.legend(
        handles,
        [plain(label) for label in labels],
        loc="outside upper center",
        ncols=columns,
        frameon=False,
        fontsize=9,
        columnspacing=1.2,
    )
