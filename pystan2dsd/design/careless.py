"""Who answers at random: a mixture over people, of a population that follows the stimulus and of chance.

It sees only the choices. So it gives the same answer for every model, and neither poor metacognition nor a model's
misfit can make someone look careless.
"""

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logsumexp
from scipy.stats import norm

from pystan2dsd.data import Trials
from pystan2dsd.maths import Array

_NODES = np.linspace(-5, 5, 101)
_LOG_WEIGHTS = norm.logpdf(_NODES) - logsumexp(norm.logpdf(_NODES))
_REVERSED = -3.5
"""In standard errors. Someone below this is not guessing: their keys are reversed."""
_USUAL_SHARE = 0.02


def chance_of_being_careless(trials: Trials, between: pd.DataFrame) -> pd.Series:
    """For each participant. `between` has their predictors, standardised, which may explain a low sensitivity."""
    agreement, error = _agreement(trials)
    judged = agreement.index[(agreement > _REVERSED * error) & (error < np.inf)]
    y, se, x = agreement[judged].to_numpy(), error[judged].to_numpy(), between.loc[judged].to_numpy(float)
    if len(judged) < 3 or np.median(y) <= 0:
        return pd.Series(0.0, agreement.index)

    def parts(point: Array) -> tuple[Array, Array]:
        """Each person's log probability with being careless, and with being attentive."""
        (log_odds, log_spread, mean), slopes = point[:3], point[3:]
        own = np.exp((mean + x @ slopes)[:, None] + np.exp(log_spread) * _NODES)
        attentive = logsumexp(_LOG_WEIGHTS - ((y[:, None] - own) / se[:, None]) ** 2 / 2, axis=1)
        return log_expit(log_odds) - (y / se) ** 2 / 2, log_expit(-log_odds) + attentive

    def cost(point: Array) -> float:
        # One imagined careless person among fifty keeps the share from 0, and from explaining a hard task.
        share = log_expit(point[0]) + (1 / _USUAL_SHARE - 1) / 5 * log_expit(-point[0])
        prior = share - ((point[1] + 1) / 0.7) ** 2 / 2 - np.sum(point[3:] ** 2) / 0.5
        return -float(np.logaddexp(*parts(point)).sum() + prior)

    start = np.array([-3, -1, np.log(np.median(y)), *np.zeros(x.shape[1])])
    careless, attentive = parts(minimize(cost, start, method="L-BFGS-B", bounds=[(-10, 2)] * len(start)).x)
    return pd.Series(expit(careless - attentive), judged).reindex(agreement.index, fill_value=0.0)


def _agreement(trials: Trials) -> tuple[pd.Series, pd.Series]:
    """The arcsine of each person's correlation of response with stimulus, and its standard error."""
    table, person = trials.table, trials.table["participant"]
    # Beyond a person's typical strength, a stronger stimulus adds little.
    typical = table["stimulus"].abs().groupby(person).transform("mean")
    s, r = np.tanh(table["stimulus"] / typical.replace(0, 1)), table["response"].astype(float)
    # Centring takes a bias out, where there are stimuli on both sides to tell it from sensitivity.
    sided = s.groupby(person).transform("min").lt(0) & s.groupby(person).transform("max").gt(0)
    s = s - s.groupby(person).transform("mean") * sided
    sums = pd.DataFrame({"sr": s * r, "ss": s**2, "n": 1.0}).groupby(person).sum()
    correlation = (sums["sr"] / np.sqrt(sums["ss"] * sums["n"])).fillna(0).clip(-1, 1)
    return np.arcsin(correlation), (1 / np.sqrt(sums["n"])).where(sums["ss"] > 0, np.inf)
