"""The report's account of how each parameter correlates with itself across tasks or sessions."""

import pandas as pd

from pystan2dsd import plots
from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.summaries import correlations_in_words
from pystan2dsd.reporting import page
from pystan2dsd.reporting.contents import Contents
from pystan2dsd.words import probability

_WIDE = 1.2
"""An interval that covers this much of −1 to 1 says little."""


def leading_table(contents: Contents) -> list[page.Block]:
    fits = list(contents.leaders.items())
    return [
        block
        for name, fit in fits
        if (table := _table(fit))
        for block in (page.heading(f"Correlations across tasks under {contents.label(name)}"), table)
    ]


def section(contents: Contents) -> list[page.Block]:
    def of_fit(name: str, fit: Fit) -> list[page.Block]:
        if not (table := _table(fit)):
            return []
        caption = (
            "Each participant's posterior mean in two tasks. The model draws the dots toward its own line, so their "
            "scatter is no correlation to report. The table has those."
        )
        priors = page.table(fit.design.priors.rename(columns=str.capitalize))
        return [table, page.figure(plots.across_tasks(fit), caption), page.folded("Prior", [priors])]

    return contents.for_each(contents.whole, of_fit)


def _table(fit: Fit) -> page.Block | None:
    if not fit.tasks or not len(rows := correlations_in_words(fit.design, fit.correlations())):
        return None
    positive = (fit.posterior["correlation"] > 0).mean(["chain", "draw"]).to_numpy()[rows.index]
    findings = [
        "positive"
        if row.lower > 0
        else "negative"
        if row.upper < 0
        else "unclear" + ": the data say little" * (row.upper - row.lower > _WIDE)
        for row in rows.itertuples()
    ]
    table = pd.DataFrame(
        {
            "Parameter": rows["words"].to_numpy(),
            "Tasks": (rows["first"] + " with " + rows["second"]).to_numpy(),
            "Correlation": [page.with_minus(f"{value:z.2f}") for value in rows["mean"]],
            "95% interval": [
                page.with_minus(f"{row.lower:z.2f} to {row.upper:z.2f}") for row in rows.itertuples()
            ],
            "P(positive)": list(map(probability, positive)),
            "Finding": findings,
        }
    )
    caption = (
        "How far the people who have a higher value in one task have a higher one in the other, on the link scale. "
        "These are correlations of the true values, so the noise in each person's estimate does not lower them."
    )
    caption += " What the predictors explain is taken out first." * bool(fit.design.hierarchy.predictors)
    return page.table(table, caption, numeric=["Correlation", "95% interval", "P(positive)"])
