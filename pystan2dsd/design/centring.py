"""Where each person's curve of sensitivity is centred, so that it is learnt only from strength that varies within them.

Where strengths were calibrated to equal accuracy, weaker people got stronger stimuli, and a flat curve would
explain them all. So the typical strength follows each person's own strengths, in each of their conditions. What
k's predictors explain of those stays on the curve: their coefficients compete for it, so it teaches the curve
nothing, and their effects are then at equal strength.

On a staircase, a person's strengths also follow their luck, and centring on them would make the curve too steep.
The model knows of that adaptation, since it sees the choices. What it does not know is where the staircase
began, so there the centre follows only what remains of the first strength.
"""

import numpy as np
import pandas as pd
from scipy.special import chdtr

from pystan2dsd.data import Trials
from pystan2dsd.design.strengths import typical_strength
from pystan2dsd.maths import Array, Indices
from pystan2dsd.maths.regression import fitted, fitted_by_group, less_group_means
from pystan2dsd.models.curve import BEND, SATURATION, log_cosh, log_ratio

_LEAST_VARIATION = 0.02
"""An SD of log strength. Below it, no plausible bend changes a drift by more than a percent or two."""


def own_typical_strengths(trials: Trials, columns: list[Array]) -> tuple[Array, list[str]]:
    """Each trial's typical strength, and the bends that the data can show. `columns` are k's predictors."""
    table, typical = trials.table, typical_strength(trials)
    shown = table["stimulus"].to_numpy() != 0
    stimulus, response = table[["stimulus", "response"]].to_numpy(float)[shown].T
    if len(np.unique(np.abs(stimulus))) < 2:
        return np.full(len(table), typical), []
    person, correct = pd.factorize(table["participant"][shown])[0], 1.0 * (stimulus * response > 0)
    predictors = np.column_stack([np.zeros(len(table)), *columns])[shown]
    x = log_ratio(stimulus, typical)
    explained, own = fitted(x, predictors)[0], fitted_by_group(x, predictors, person)[0]
    centre = own
    if follows_errors(trials):
        centre = explained + _from_the_start(x, correct, person, predictors)
    elif _equalised(correct, person):
        centre = explained
    shift = np.zeros(len(table))
    # Rounded, so that the order of the trials changes no digit.
    shift[shown] = (centre - explained).round(8)

    curvature = log_cosh(x - shift[shown])
    straight = fitted_by_group(curvature, np.column_stack([predictors, x]), person)[0]
    varies = {BEND.name: np.std(x - own), SATURATION.name: np.std(curvature - straight)}
    return typical * np.exp(shift), [name for name, sd in varies.items() if sd > _LEAST_VARIATION]


def _from_the_start(x: Array, correct: Array, person: Array, predictors: Array) -> Array:
    """How much of each staircase's level is still due to its first strength, beyond the sensitivity that it shows."""
    conditions = [column for column in predictors.T if len(np.unique(column)) == 2]
    each = pd.DataFrame({"x": x, "signal": (2 * correct - 1) * np.exp(x), "power": np.exp(2 * x)})
    staircases = each.groupby([person, *conditions])
    first, sums = staircases["x"].transform("first").to_numpy(), staircases.transform("sum")
    log_sensitivity = np.log(np.maximum(sums["signal"], np.sqrt(sums["power"])) / sums["power"])
    beyond = first - fitted(first, np.column_stack([predictors, log_sensitivity]))[0]
    lasting = (beyond @ x) / (beyond @ beyond + 1e-6)
    return lasting * (first - fitted(first, predictors)[0])


def follows_errors(trials: Trials) -> bool:
    """Whether, at equal strength, an error brings a stronger stimulus next, by more than four standard errors."""
    shown = trials.table.query("stimulus != 0")
    x, person = np.log(shown["stimulus"].abs().to_numpy()), pd.factorize(shown["participant"])[0]
    correct = (shown["stimulus"] * shown["response"]).gt(0).to_numpy(float)
    following = pd.Series(x).groupby(person).shift(-1).to_numpy()
    pairs = np.column_stack([following, correct, x])[~np.isnan(following)]
    if not len(pairs):
        return False
    pairs = less_group_means(pairs, person[~np.isnan(following)])
    rise, luck = (column - fitted(column, pairs[:, 2])[0] for column in pairs.T[:2])
    return bool(rise @ luck < -4 * np.sqrt((rise @ rise) * (luck @ luck) / len(pairs)) - 1e-9)


def _equalised(correct: Array, person: Indices) -> bool:
    """Whether people's accuracies are more alike than luck allows, as on a staircase whose order is lost."""
    count, share = np.bincount(person), correct.mean()
    apart = np.sum((np.bincount(person, correct) - count * share) ** 2 / count)
    return bool(
        len(count) > 1 and 0 < share < 1 and chdtr(len(count) - 1, apart / share / (1 - share)) < 0.001
    )
