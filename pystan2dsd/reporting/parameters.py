"""The report's account of each fit's parameters."""

from typing import Any

import pandas as pd

from pystan2dsd import plots
from pystan2dsd.fitting import Fit
from pystan2dsd.reporting import page
from pystan2dsd.reporting.contents import Contents, as_written, element_name, joined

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
            low.append(f"{name} ({rows['reliability'].mean():.2f})")
        else:
            low += [f"{name}[{row.element}] ({row.reliability:.2f})" for row in weak.itertuples()]
    if not low:
        return ""
    return (
        f"Reliability is low for {joined(low)}. Individual values there are mostly the prior, that is, the "
        "population, so do not rank participants by them or correlate them with anything. To ask whether "
        "such a parameter depends on a covariate, put the covariate in a formula."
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
    if fit.design.hierarchy.predictors:
        blocks += _effects(name, fit)
    if several and fit.design.varying:
        blocks += [page.heading("Differences between participants"), _plain(summary, "SD", _SPREADS)]
        if not fit.design.spec.prior_only:
            caption = "Each participant's mean and 95% interval. The dashed line is the median participant."
            blocks.append(page.figure(plots.participants({name: fit}), caption))
    if fit.design.spec.correlated:
        blocks += [page.heading("Correlations"), _plain(summary, "correlation", _CORRELATIONS)]
    if summary["quantity"].str.startswith("coefficient").any():
        blocks.append(page.folded("Coefficients", [_plain(summary, "coefficient", _COEFFICIENTS)]))
    priors = fit.design.priors.rename(columns=str.capitalize)
    return [*blocks, page.folded("Priors", [page.table(priors)])]


_SPREADS = "SDs between participants, on the link scale. The list of priors names each link."
_CORRELATIONS = "Between participants' deviations, on the link scales."
_COEFFICIENTS = "On the link scale, per unit of each predictor."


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
    rows, several = summary.query("quantity == 'median participant'"), len(fit.design.participants) > 1
    keys = list(zip(rows["parameter"], rows["element"], strict=True))
    meanings = [fit.design.hierarchy.parameters[name].meaning for name in rows["parameter"]]
    shown = pd.DataFrame(
        {"Parameter": [element_name(*key) for key in keys]}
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


def _plain(summary: pd.DataFrame, quantity: str, caption: str) -> page.Block:
    rows = summary[summary["quantity"].str.startswith(quantity)]
    names = rows["element"].to_numpy() if quantity == "correlation" else rows.index
    shown = pd.DataFrame({"Quantity": names} | _estimates(rows, "Estimate") | _diagnostics(rows))
    return page.table(shown, caption, numeric=[_INTERVAL, _RHAT])


def _effects(name: str, fit: Fit) -> list[page.Block]:
    effects, blocks = fit.effects(), []
    if len(asked := effects.query("not adjustment")):
        figure = page.figure(plots.effects({name: fit}), "The changes, with 95% intervals.")
        blocks += [page.heading("Effects"), _contrasts(asked), figure]
    # Without adjustments, the only unasked effects are those on the criteria, which only protect the others.
    if fit.design.hierarchy.adjusted and len(unasked := effects.query("adjustment")):
        introduction = (
            "No formula asked for these. They are in the model so that a change in one parameter is not mistaken for "
            "one in another. One interval in twenty excludes 0 by chance, so rely only on those marked as clear, which "
            "allows for their number."
        )
        table = _contrasts(unasked, Clear=unasked["clear"].map({True: "yes", False: "no"}))
        blocks.append(page.folded("Adjustments", [page.paragraph(introduction), table]))
    return blocks


def _contrasts(rows: pd.DataFrame, **more: pd.Series) -> page.Block:
    shown = pd.DataFrame(
        {
            "Parameter": [element_name(row.parameter, row.element) for row in rows.itertuples()],
            "Predictor": rows["predictor"],
            "Contrast": rows["contrast"],
            "From": rows["from"],
            "To": rows["to"],
            **_estimates(rows, "Change"),
            "P(direction)": rows["p_direction"].map(page.probability),
            **more,
        }
    )
    caption = (
        "For the median participant, in natural units, with the other predictors averaged over. P(direction) "
        "is the probability that the change has its likelier sign."
    )
    if rows["contrast"].str.contains("] × [", regex=False).any():
        caption += (
            " For an interaction, From and To are the first predictor's effect at two values of the last. "
            "Equal ratios differ in natural units, so see the coefficients too."
        )
    return page.table(shown, caption, numeric=[_INTERVAL, "P(direction)"])
