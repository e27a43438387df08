"""What each predictor changes in an outcome that the model cannot replay, so that it is found beside the model.

The values are regressed on the formulas' columns, with the same weight for each participant. The standard error is the
jackknife's over participants, so it allows for their differences in level and in slope. The jackknife's variance over
any items is added to it.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from pystan2dsd.design import Design
from pystan2dsd.design.what_if import Setting
from pystan2dsd.fitting.effects.contrasts import Contrast, Effect
from pystan2dsd.maths import Array

_QUANTILES = (np.arange(4000) + 0.5) / 4000
_BLOCKS_OF_ONE_PERSON = 20


def by_regression(design: Design, contrast: Contrast, name: str, values: pd.Series) -> Effect:
    """`values` has the outcome on each fitted trial, or NaN."""
    formulas, known = design.hierarchy.predictors.values(), values.notna().to_numpy()
    person, y = design.trial_owner[known], values.to_numpy()[known]
    weight = 1 / np.bincount(person)[person]
    x = np.hstack([each.columns_of(each.data) for each in formulas])[known]
    within = [column.within for each in formulas for column in each.columns]
    # With each person's own means among the predictors, an effect within people is learnt only from within them.
    own_means = pd.DataFrame(x[:, within]).groupby(person).transform("mean").to_numpy()
    own_means = (own_means - np.average(own_means, 0, weight)).round(9) if any(within) else own_means
    n_between = np.linalg.matrix_rank(np.column_stack([np.ones(len(x)), x[:, ~np.array(within)]]))
    x = np.column_stack([np.ones(len(x)), x, own_means])

    def row(setting: Setting) -> Array:
        return np.concatenate(
            [[1], *(each.average_with(setting) for each in formulas), np.zeros(sum(within))]
        )

    several = len(np.unique(person)) > 1
    unit = person if several else np.arange(len(x)) * _BLOCKS_OF_ONE_PERSON // len(x)
    (start, end), names = contrast.ends(row), np.unique(unit)

    def sums_by(group: Any) -> tuple[Array, Array]:
        members = pd.Series(group).groupby(group).indices.values()
        gram = np.array([x[own].T * weight[own] @ x[own] for own in members])
        return gram, np.array([x[own].T * weight[own] @ y[own] for own in members])

    def without_each(gram: Array, moment: Array) -> tuple[Array, Array, float]:
        """The coefficients, the effect without each group, and the jackknife's variance."""
        left_out = np.concatenate([0 * gram[:1], gram]), np.concatenate([0 * moment[:1], moment])
        inverse = np.linalg.pinv(gram.sum(axis=0) - left_out[0], 1e-10, hermitian=True)
        fits = (inverse @ (moment.sum(axis=0) - left_out[1])[..., None])[..., 0]
        return fits[0], (effect := fits[1:] @ (end - start)), float((len(gram) - 1) * effect.var())

    (gram, moment), of_items = sums_by(unit), 0.0
    for item in {each.column: each.of_trial[known] for each in design.items.groupings}.values():
        of_items += without_each(*sums_by(item))[2]

    def jackknife(kept: Any) -> tuple[Array, Array, Array]:
        """With draws of the effect in place of the variance."""
        coefficient, each_without, variance = without_each(gram[kept], moment[kept])
        noise = np.sqrt(variance + of_items) * stdtrit(max(len(kept) - n_between, 1), _QUANTILES)
        return coefficient, each_without, coefficient @ (end - start) + noise

    everyone = np.arange(len(names))
    coefficient, each_without, change = jackknife(everyone)
    leader = int(np.argmin(each_without * np.sign(change.mean())))
    without = (
        (design.participants[names[leader]], jackknife(np.delete(everyone, leader))[2]) if several else None
    )
    spread = pd.Series(y).groupby(person).mean().std()
    return Effect(name, contrast, coefficient @ start, change, spread, of_model=False, without=without)
