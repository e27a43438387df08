"""The top of the report: what was found, and whether it can be trusted."""

from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.effects.wording import about_adjustments
from pystan2dsd.fitting.summaries import TYPICAL, in_words
from pystan2dsd.reporting import effects, misfits, page, parameters, tasks
from pystan2dsd.reporting.contents import Contents
from pystan2dsd.words import joined


def section(contents: Contents) -> list[page.Block]:
    doubtful, converged = _verdicts(contents)
    blocks = doubtful + tasks.leading_table(contents) + effects.leading_table(contents)
    for name, fit in contents.leading.items():
        if adjustments := about_adjustments(fit.design, fit.effects()):
            blocks.append(page.callout(f"{contents.label(name)}: {adjustments}"))
    for comparison in contents.comparisons[: None if contents.has_winner else 1]:
        more = " There are warnings under Comparison." * bool(contents.has_winner and comparison.warnings)
        blocks.append(page.callout(comparison.conclusion + more))
    for name, fit in contents.leading.items():
        blocks.append(page.callout(f"Under {contents.label(name)}, {_typical(fit)}"))
    for name in [name for name in contents.fits if name not in contents.fitted]:
        blocks.append(page.callout(f"{name} was drawn from the prior alone. It says nothing about the data."))
    blocks += converged
    for task, careless in dict.fromkeys(
        (fit.design.task, fit.design.sample.about_careless) for fit in contents.fits.values()
    ):
        blocks += [page.callout(f"{task}: " * bool(task) + careless, "warning")] * bool(careless)
    for name, fit in contents.fits.items():
        blocks += [page.callout(f"{name}: {note}", "warning") for note in fit.design.model.notes]
    if contents.not_compared:
        blocks.append(page.callout(f"There is no comparison. {contents.not_compared}", "warning"))
    for name, fit in contents.leading.items():
        if summary := misfits.in_brief(fit):
            blocks.append(page.callout(f"{name} {summary}", "warning"))
        for warning in filter(
            None, [parameters.reliability_warning(fit), fit.design.hierarchy.slope_warning]
        ):
            blocks.append(page.callout(f"{name}: {warning}", "warning"))
    return blocks


def _typical(fit: Fit) -> str:
    rows = in_words(fit.design, fit.summary(), TYPICAL)
    # The criteria and a k for each level would crowd out the rest.
    rows = rows[rows["element"] == ""] if (rows["element"] == "").any() else rows
    rows = rows[~rows["parameter"].isin([each.name for each in fit.design.model.curve])]
    values = [
        f"{row.words} = {page.number(row.mean)} ({page.interval(row.lower, row.upper)})"
        for row in rows.itertuples()
    ]
    who = "the median participant" if len(fit.design.participants) > 1 else "the participant"
    return f"{who} has {joined(values)}. These are posterior means with 95% intervals."


def _verdicts(contents: Contents) -> tuple[list[page.Block], list[page.Block]]:
    """The doubtful and the good. Fits with the same verdict share it. The figures of many good ones are folded away."""
    names: dict[str, list[str]] = {}
    for name, fit in contents.whole.items():
        names.setdefault(str(fit.convergence), []).append(name)
    doubtful, good = [], []
    for verdict, sharing in names.items():
        convergence, text = contents.whole[sharing[0]].convergence, f"{', '.join(sharing)}. {verdict}"
        if convergence.converged:
            good.append(page.callout(text, "good"))
        else:
            doubtful.append(page.callout(text, "warning" if convergence.approximate else "bad"))
    if len(good) > 3:
        converged = [name for name, fit in contents.whole.items() if fit.convergence.converged]
        good = [page.callout(f"Converged: {', '.join(converged)}.", "good"), page.folded("Diagnostics", good)]
    return doubtful, good
