"""Where a model misses the data, in words, and what to try."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pystan2dsd.checks import Check, split_checks
from pystan2dsd.checks.advice import NOTHING_PARTICULAR, advice
from pystan2dsd.checks.splits import model_splits
from pystan2dsd.fitting import Fit
from pystan2dsd.reporting import page
from pystan2dsd.reporting.contents import Contents

_TITLES = {
    "psychometric": "choices",
    "learning": "the learning curve",
    "learning_rating": "confidence during learning",
    "ratings_by_accuracy": "ratings",
    "folded_x": "confidence against strength",
    "meta_i": "meta-I",
    "time_quantiles": "time quantiles",
    "error_delay": "the speed of errors",
    "omissions": "unanswered trials",
    "confidence_by_time": "confidence against time",
    "rating_times_by_rating": "the time of each rating",
    "rating_time_quantiles": "quantiles of the ratings' times",
}


class Misfit(NamedTuple):
    title: str
    level: str
    """Empty for all trials together."""
    check: Check
    to_try: list[str]


def misfits(fit: Fit) -> list[Misfit]:
    """The checks that the fit clearly fails: over all trials, and at the worst level of each predictor."""
    found = []
    for column in (None, *model_splits(fit.design)):
        for key, title in _TITLES.items():
            levels = {
                level: each.group[key]
                for level, each in split_checks(fit, column).items()
                if key in each.group
            }
            gaps = {
                level: np.abs(check.misfit).max() for level, check in levels.items() if check.misfit.any()
            }
            if gaps:
                level = max(gaps, key=gaps.__getitem__)
                to_try = advice(fit.design, key, levels[level])
                if column and not fit.design.hierarchy.adjusted:
                    to_try.append(f"letting {column} change more parameters")
                found.append(Misfit(title, level, levels[level], to_try))
    return found


def in_brief(fit: Fit) -> str:
    """The rest of a sentence that starts with the fit's name, or nothing."""
    if not (found := misfits(fit)):
        return ""
    titles, to_try = (
        dict.fromkeys(each.title for each in found),
        sorted((one for each in found for one in each.to_try), key=NOTHING_PARTICULAR.__eq__),
    )
    return (
        f"departs from the data in these checks: {', '.join(titles)}. Predictive checks has the size of each gap. "
        f"What to try: {'; '.join(list(dict.fromkeys(to_try))[:5])}."
    )


def table(contents: Contents) -> list[page.Block]:
    rows = []
    for name, fit in contents.fitted.items():
        found = [_cells(each) for each in misfits(fit)] or [["no clear misfit", "", "", "", ""]]
        rows += [["" if i else contents.label(name), *cells] for i, cells in enumerate(found)]
    if not rows:
        return []
    caption = (
        "A row for each check in which a model is off, over all trials or at the worst level of a predictor. A point "
        "is off if the data lie beyond all replicates, by more than 3.5 of their SDs, and by enough to matter. With "
        "many trials every model is off somewhere, so weigh the size of the gap."
    )
    numeric = ["Predicted", "Observed", "Points off"]
    shown = pd.DataFrame(rows, columns=["Model", "The clearest miss", *numeric, "What to try"])
    return [page.heading("Where each model misfits"), page.table(shown, caption, numeric=numeric)]


def _cells(misfit: Misfit) -> list[str]:
    check, statistic = misfit.check, misfit.check.statistic
    at = series, point = check.clearest_miss
    what = statistic.sentence.format(series=statistic.series[series], point=statistic.points[point])
    return [
        f"{what} is too {'high' if check.misfit[at] > 0 else 'low'}"
        + f" ({misfit.level})" * bool(misfit.level),
        page.number(check.band[1][at]),
        page.number(check.observed[at]),
        f"{np.count_nonzero(check.misfit)} of {np.isfinite(check.observed).sum()}",
        "; ".join(misfit.to_try),
    ]
