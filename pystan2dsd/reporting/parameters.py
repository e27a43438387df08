"""The report's account of each fit's parameters."""

from typing import Any

import pandas as pd

from pystan2dsd import plots
from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.summaries import BETWEEN_ITEMS, BETWEEN_PEOPLE, TYPICAL, in_words, named
from pystan2dsd.reporting import page
from pystan2dsd.reporting.contents import Contents, as_written
from pystan2dsd.words import joined

LOW_RELIABILITY = 0.5
_INTERVAL = "95% interval"
_RHAT = "R\N{NON-BREAKING HYPHEN}hat"


def section(contents: Contents) -> list[page.Block]:
    return contents.for_each(contents.fits, _of_fit)


def reliability_warning(fit: Fit) -> str:
    low, table = [], _reliability(fit)
    # The curve is there to protect the other parameters, and few designs resolve a person's own.
    table = table[~table["parameter"].isin([each.name for each in fit.design.model.curve])]
    for name, rows in table.groupby("parameter", sort=False):
        weak = rows[rows["reliability"] < LOW_RELIABILITY]
        if len(weak) == len(rows):
            low.append(f"{named(fit.design, str(name), '')} at {rows['reliability'].mean():.2f}")
        else:
            low += [
                f"{named(fit.design, row.parameter, row.element)} at {row.reliability:.2f}"
                for row in weak.itertuples()
            ]
    if not low:
        return ""
    return (
        f"Reliability is low for {joined(low)}. Individual values there are mostly the prior, that is, the "
        "population, so do not rank participants by them or correlate them with anything. The effects "
        "in a formula allow for this doubt, and can be trusted. So put any covariate in a formula."
    )


def _reliability(fit: Fit) -> pd.DataFrame:
    if fit.design.spec.prior_only:
        return pd.DataFrame(columns=["parameter", "element", "reliability"])
    return fit.reliability()


def _of_fit(name: str, fit: Fit) -> list[page.Block]:
    summary, several = fit.summary(), len(fit.design.participants) > 1
    blocks = [page.paragraph(f"This is {fit.design.model.title}. {_settings(fit)}"), _typical(fit, summary)]
    if warning := reliability_warning(fit):
        blocks.append(page.callout(warning, "warning"))
    if several and fit.design.varying:
        blocks += [page.heading("Differences between participants"), _plain(fit, BETWEEN_PEOPLE, _SPREADS)]
        if not fit.design.spec.prior_only:
            caption = "Each participant's mean and 95% interval. The dashed line is the median participant."
            blocks.append(page.figure(plots.participants({name: fit}), caption))
    if len(fit.design.items):
        caption = "Each item's effect with its 95% interval. fit.items() and the table of items name them."
        blocks += [page.heading("Differences between items"), _plain(fit, BETWEEN_ITEMS, _ITEMS)]
        blocks.append(page.figure(plots.items({name: fit}), caption))
    if fit.design.spec.correlated:
        blocks += [page.heading("Correlations"), _plain(fit, "correlation", _CORRELATIONS)]
    if len(in_words(fit.design, summary, "coefficient")):
        blocks.append(page.folded("Coefficients", [_plain(fit, "coefficient", _COEFFICIENTS)]))
    priors = fit.design.priors.rename(columns=str.capitalize)
    return [*blocks, page.folded("Priors", [page.table(priors)])]


_SPREADS = "SDs between participants, on the link scale. The list of priors names each link. The criteria are left out."
_ITEMS = "SDs between items, on the link scale, beyond what the formula's other terms explain."
_CORRELATIONS = (
    "Between participants' deviations, on the link scales. A correlation of an average with an effect is not one "
    "between two conditions: for that, fit them as tasks with --task."
)
_COEFFICIENTS = (
    "On the link scale, per unit of each predictor. Report the effects, which are in natural units."
)


def _settings(fit: Fit) -> str:
    """The options, formulas and fixed values, as sentences."""
    design = fit.design
    present = {each.name for each in design.model.all_parameters if each.status != "absent"}
    fixed = {name: value for name, value in design.hierarchy.fixed.items() if name in present}
    parts = {
        "Options": [f"{option} {value}" for option, value in design.model.options.items()],
        "Formulas": design.spec.formulas,
        "Fixed": [f"{name} = {as_written(value)}" for name, value in (fixed | design.spec.fixed).items()],
        "The same for everyone": design.spec.pooled,
    }
    return " ".join(f"{title}: {'; '.join(items)}." for title, items in parts.items() if items)


def _estimates(rows: pd.DataFrame, title: str) -> dict[str, Any]:
    intervals = [page.interval(*ends) for ends in zip(rows["lower"], rows["upper"], strict=True)]
    return {title: rows["mean"].to_numpy(), _INTERVAL: intervals}


def _diagnostics(rows: pd.DataFrame) -> dict[str, Any]:
    if "r_hat" not in rows:
        return {}
    effective = rows[["ess_bulk", "ess_tail"]].min(axis=1).round().to_numpy()
    return {_RHAT: [f"{x:.3f}" for x in rows["r_hat"]], "Least ESS": effective}


def _typical(fit: Fit, summary: pd.DataFrame) -> page.Block:
    rows, several = in_words(fit.design, summary, TYPICAL), len(fit.design.participants) > 1
    keys = list(zip(rows["parameter"], rows["element"], strict=True))
    meanings = [fit.design.hierarchy.parameters[name].meaning for name in rows["parameter"]]
    shown = pd.DataFrame(
        {"Parameter": rows["words"].to_numpy()}
        | {"Meaning": pd.Series(meanings).mask(rows["parameter"].duplicated().to_numpy(), "")}
        | _estimates(rows, "Median participant" if several else "Estimate")
    )
    source = "Prior" if fit.design.spec.prior_only else "Posterior"
    caption = f"{source} means in natural units."
    if several:
        caption += " The median participant is not the mean of the participants."
    if fit.design.hierarchy.predictors:
        caption += " Predictors are at their average."
    if len(reliability := _reliability(fit).set_index(["parameter", "element"])["reliability"]):
        shown["Reliability"] = [f"{reliability[key]:.2f}" if key in reliability else "–" for key in keys]
        caption += " Reliability is the share of the variance between participants that the data resolve."
    return page.table(shown.assign(**_diagnostics(rows)), caption, numeric=[_INTERVAL, "Reliability", _RHAT])


def _plain(fit: Fit, quantity: str | tuple[str, ...], caption: str) -> page.Block:
    rows = in_words(fit.design, fit.summary(), quantity)
    shown = pd.DataFrame(
        {"Quantity": rows["words"].to_numpy()} | _estimates(rows, "Estimate") | _diagnostics(rows)
    )
    return page.table(shown, caption, numeric=[_INTERVAL, _RHAT])
