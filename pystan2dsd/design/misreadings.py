"""Formulas and models that can be fitted, but probably not as their author meant.

These checks are for new designs only, so that a saved fit opens whatever they come to refuse.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from pystan2dsd.data import Trials
from pystan2dsd.data.cells import missing_code_in
from pystan2dsd.data.disorder import check_order
from pystan2dsd.data.numerals import NUMERAL
from pystan2dsd.design import formulas
from pystan2dsd.design.design import Design
from pystan2dsd.errors import InputError, listing
from pystan2dsd.models.outcomes import for_likelihood
from pystan2dsd.observations.unanswered import with_placeholders


def check_formula(text: str, trials: Trials) -> None:
    _check_quoting(text, trials)
    formula = formulas.parse(text, trials.reading.columns.get("participant", ""))
    for factor in formula.factors:
        if factor.transform == "category" or factor.column not in trials.predictors:
            continue
        values = trials.predictors[factor.column].dropna()
        if not pd.api.types.is_numeric_dtype(values):
            _check_no_stray_text(factor.column, values)
        elif factor.transform != "scale" and (code := missing_code_in(values)) is not None:
            raise InputError(
                f"'{factor.column}' has {code:g}, far from its other values. If that marks a missing value, "
                f"declare it with --missing. If it is real, write scale({_quoted(factor.column)})."
            )


def check_sequence(design: Design) -> None:
    """Of a design in which the order of the trials matters."""
    if design.order:
        check_order(
            design.order,
            design.trials.reading,
            learns=bool(design.lessons),
            has_lags=bool(design.hierarchy.lags),
        )
    model, k = design.model, design.model.sensitivity
    if not model.rule:
        return
    if model.why_no_density:
        raise InputError(
            f"{model.name} cannot learn with these options, since it needs each trial's drift beforehand."
        )
    rows, nobody = with_placeholders(design.rows), np.zeros((len(design.participants), len(design.varying)))
    p = for_likelihood(
        model,
        rows,
        design.values(design.linear(design.prior_mean + design.prior_sd / 7, nobody)),
        design.pattern,
    )
    # What was learnt multiplies the sensitivity.
    if not k or not np.allclose(
        model.log_likelihood(replace(rows, s=-rows.s / 2), p),
        model.log_likelihood(rows, p | {k: -p[k] / 2}),
        equal_nan=True,
    ):
        raise InputError(
            f"{model.name} cannot learn: it needs more of the stimulus than its product with the sensitivity."
        )


def _check_quoting(text: str, trials: Trials) -> None:
    """Unquoted, STAI-T means the column STAI less the column T."""
    unquoted = re.sub(r"`[^`]*`|'[^']*'|\"[^\"]*\"", "", text.partition("~")[2])
    for name in trials.predictors:
        if re.search(r"\w[- ]+\w", name) and re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", unquoted):
            raise InputError(f"In '{text}', put the column's name in backticks: `{name}`.")


def _check_no_stray_text(name: str, values: pd.Series) -> None:
    """One cell that says 'refused' would make every age a category."""
    labels = [] if isinstance(values.dtype, pd.CategoricalDtype) else sorted(values.unique())
    others = [label for label in labels if not re.fullmatch(NUMERAL, label)]
    # A dose of 'none' beside numbered ones is a condition.
    if 2 * len(others) >= len(labels) or others == ["none"]:
        return
    remedy = (
        f"but also {listing(map(repr, others), 4)}. Correct those cells, or declare them with --missing"
        if others
        else f"such as {labels[0]}, whose decimal mark is unclear. Give it with --decimal"
    )
    raise InputError(
        f"'{name}' has numbers, {remedy}. To treat each value as a category, write C({_quoted(name)})."
    )


def _quoted(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"
