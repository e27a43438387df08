"""Two classical estimators of the DDM, to set beside a fit. They give each participant a point estimate.

Both use the mappings and priors of the overcomplete model with targets="normal", and need no Stan.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from pystan2dsd.data import Trials
from pystan2dsd.design import Design, build
from pystan2dsd.errors import unknown
from pystan2dsd.maths import Array
from pystan2dsd.models.ddm_moments import moment_errors, time_errors
from pystan2dsd.observations import Values

_OPTIONS = ("free", "fixed", "priors", "links", "scale")


def method_of_moments(trials: Trials | pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Match the share of each response, and the mean, variance and skewness of its times.

    `options` are free, fixed, priors, links and scale, as for `fit`. There is a row for each participant.
    """
    return _for_each_participant(_match_moments, trials, options)


def method_of_trial_means(trials: Trials | pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Least squares of each time against its expected value, given the trial's response and drift.

    `options` are free, fixed, priors, links and scale, as for `fit`. There is a row for each participant.
    """
    return _for_each_participant(_match_trial_means, trials, options)


def _match_moments(design: Design) -> Values:
    return _most_probable(design, moment_errors(design.rows))


def _match_trial_means(design: Design) -> Values:
    rows = design.rows
    rough = _most_probable(design, lambda p: time_errors(rows, p) / max(rows.rt.std(), 0.01))
    noise = max(np.sqrt(np.mean(time_errors(rows, rough) ** 2)), 0.01)
    return _most_probable(design, lambda p: time_errors(rows, p) / noise)


def _most_probable(design: Design, misfit: Callable[[Values], Array]) -> Values:
    """`misfit` returns errors in units of their SDs."""

    def values(standard: Array) -> Values:
        return design.values(design.linear(design.prior_mean + design.prior_sd * standard, np.zeros((1, 0))))

    best = least_squares(
        lambda standard: np.append(misfit(values(standard)), standard),
        np.zeros(len(design.terms)),
        bounds=(-8, 8),
    )
    return values(best.x)


def _for_each_participant(
    estimate: Callable[[Design], Values], trials: Trials | pd.DataFrame, options: dict[str, Any]
) -> pd.DataFrame:
    for option in options.keys() - _OPTIONS:
        raise unknown("option", option, _OPTIONS)
    options = options | {"perturbations": "moments", "targets": "normal"}
    options |= {"sensitivity": "linear", "careless": "keep"}
    usable, estimates = build(trials, "overcomplete", **options).trials, {}
    for participant, table in usable.table.groupby("participant"):
        own = Trials(table, usable.predictors.loc[table.index], usable.reading)
        design = build(own, "overcomplete", **options)
        p = estimate(design)
        estimates[participant] = {name: p[name].item() for name in design.hierarchy.parameters}
    return pd.DataFrame.from_dict(estimates, orient="index").rename_axis("participant")
