"""The report's summary of the participants' measures."""

import numpy as np
import pandas as pd

from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.summaries import describe
from pystan2dsd.maths import Array
from pystan2dsd.measures import MEANINGS, fixed_by_construction, measure_draws, opposing_column
from pystan2dsd.measures.units import Units
from pystan2dsd.reporting import page
from pystan2dsd.reporting.contents import Contents
from pystan2dsd.words import joined


def section(contents: Contents) -> list[page.Block]:
    blocks = contents.for_each(contents.leading, lambda _, fit: _of_fit(fit))
    whose = "the best predictor implies" if contents.has_winner else "the model implies"
    introduction = (
        f"These are what {whose} for endless repeats of each participant's own trials. They are only as good "
        "as the model: gn and logn, for example, can only make confidence worse than the choice, "
        "whatever the data. Estimates from the raw counts are biased in short experiments, so do not set "
        "them beside these."
    )
    return [page.paragraph(introduction), *blocks] if blocks else []


def _of_fit(fit: Fit) -> list[page.Block]:
    if column := opposing_column(fit):
        why = f"Sensitivity changes its sign with {column}, so a measure of all trials together would mean nothing."
        return [page.paragraph(why), *_by_level(fit, column, f"{column}: ")]
    blocks = _table(fit, measure_draws(fit))
    # Otherwise both responses have the same efficiency by construction.
    if any(
        each.favours_response and each.moves_criteria for each in fit.design.hierarchy.parameters.values()
    ):
        blocks += _by_level(fit, "response", "After the response ")
    return blocks


def _by_level(fit: Fit, column: str, prefix: str) -> list[page.Block]:
    found, blocks = measure_draws(fit, column), []
    for level, units in Units.of(fit.trials, column).labels.groupby("level").indices.items():
        own = {name: values[:, units] for name, values in found.items()}
        blocks += [page.heading(f"{prefix}{level}"), *_table(fit, own)]
    return blocks


def _table(fit: Fit, found: dict[str, Array]) -> list[page.Block]:
    several, rows = len(fit.design.participants) > 1, []
    fixed = [name for name in fixed_by_construction(fit) if name in found]
    estimated = {name: values for name, values in found.items() if name not in fixed}
    for name, values in estimated.items():
        title, meaning = MEANINGS.get(name) or fit.design.model.own_measures[name][:2]
        defined = values[:, np.isfinite(values).any(axis=0)]
        centre = lower = upper = low = high = np.nan
        if defined.size:
            medians = describe(np.nanmedian(defined[np.isfinite(defined).any(axis=1)], axis=1))
            centre, lower, upper = (float(medians[key]) for key in ("mean", "lower", "upper"))
            low, high = np.quantile(np.nanmean(defined, axis=0), [0.1, 0.9])
        row = {
            "Measure": title,
            "Meaning": meaning,
            "Median over participants" if several else "Estimate": centre,
        }
        row["95% interval"] = page.interval(lower, upper)
        if several:
            row["Middle 80% of participants"] = page.interval(low, high)
            row["Undefined for"] = values.shape[1] - defined.shape[1]
        rows.append(row)
    if not rows:
        return []
    caption = []
    if fixed:
        names = joined([MEANINGS[name][0] for name in fixed])
        caption.append(f"This model fixes the following by construction, so it gives no estimate: {names}.")
    if "m_ratio" in estimated:
        caption.append("Meta-d′, the M-ratio and meta-I1r are undefined where d′ may be near 0.")
        if fit.trials.table["stimulus"].abs().nunique() > 1:
            caption.append(
                "All strengths are pooled. If they differ much, that can raise these three, as ratings "
                "then also tell easy trials from hard ones; measure(fit, by='strength') keeps them apart."
            )
    if several:
        caption.append("The middle 80% are of participants' posterior means, which pooling draws together.")
    numeric = ["95% interval", "Middle 80% of participants"]
    return [page.table(pd.DataFrame(rows), " ".join(caption), numeric=numeric)]
