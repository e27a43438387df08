"""A fit's tables as plain text."""

from textwrap import fill

import pandas as pd

from pystan2dsd.design import Design
from pystan2dsd.fitting.effects import wording
from pystan2dsd.fitting.summaries import (
    BETWEEN_ITEMS,
    BETWEEN_PEOPLE,
    TYPICAL,
    correlations_in_words,
    in_words,
)
from pystan2dsd.words import estimates

_WIDTH = 120


def headline(name: str, design: Design) -> str:
    return f"{name}: {len(design.trials):,} trials, {len(design.participants):,} participants"


def across_tasks(design: Design, correlations: pd.DataFrame) -> str:
    title = "Correlation with itself, over participants"
    rows = [
        [
            f"  {row.words}",
            f"{row.first} with {row.second}",
            f"{row.mean:.2f}",
            f"{row.lower:.2f} to {row.upper:.2f}",
        ]
        for row in correlations_in_words(design, correlations).itertuples()
    ]
    table = pd.DataFrame(rows, columns=[title, "Tasks", "Mean", "95% interval"])
    return "\n".join(_aligned(table, left=[title, "Tasks"])) if rows else ""


def effects(design: Design, asked: pd.DataFrame, of_parameters: pd.DataFrame) -> str:
    table, lines = wording.in_words(design, asked), []
    if len(table):
        comparisons = table.pop("Comparison")
        table["Effect on"] = "  " + table["Effect on"]
        header, *rows = _aligned(table.rename(columns={"Effect on": "Effects"}), left=["Effects", "Finding"])
        lines.append(header)
        for row, comparison, is_first in zip(rows, comparisons, ~comparisons.duplicated(), strict=True):
            lines += [comparison] * is_first + [row]
    sentences = [*wording.cautions(design, asked), wording.about_adjustments(design, of_parameters)]
    return "\n".join(lines + [fill(text, _WIDTH, break_on_hyphens=False) for text in sentences if text])


def population(design: Design, summary: pd.DataFrame) -> str:
    """The median participant, and how people differ. The coefficients are in the effects."""
    spreads = in_words(design, summary, BETWEEN_PEOPLE)
    one = "Median participant" if len(design.participants) > 1 else "Parameter"
    parts = {one: in_words(design, summary, TYPICAL), "SD between participants, on the link scale": spreads}
    parts["SD between items, on the link scale"] = in_words(design, summary, BETWEEN_ITEMS)
    parts["Correlation between participants"] = in_words(design, summary, "correlation")
    lines = []
    for title, part in parts.items():
        rows = []
        for variable, row in part.iterrows():
            mean, lower, upper = estimates(row[["mean", "lower", "upper"]], row["upper"] - row["lower"])
            # The other variables' names would repeat the words, in the notation of formulas.
            name = str(variable) * (row["quantity"] == TYPICAL or not row["element"])
            rows.append([f"  {row['words']}", name, mean, f"{lower} to {upper}"])
        table = pd.DataFrame(rows, columns=[title, "Variable", "Mean", "95% interval"])
        lines += _aligned(table, left=[title, "Variable"]) if rows else []
    return "\n".join(lines)


def _aligned(table: pd.DataFrame, left: list[object]) -> list[str]:
    """A line for the header and for each row."""
    columns = []
    for name in table:
        cells = [str(name), *table[name]]
        width = max(map(len, cells))
        columns.append([cell.ljust(width) if name in left else cell.rjust(width) for cell in cells])
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
