"""Leave-one-trial-out prediction, by Pareto-smoothed importance sampling."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import logsumexp

from pystan2dsd.comparison.psis import smoothed_log_weights
from pystan2dsd.design import Design
from pystan2dsd.fitting import Fit
from pystan2dsd.maths import Array
from pystan2dsd.models.outcomes import log_density

DRAWS = 1000


@dataclass(frozen=True, eq=False)
class Loo:
    """Each array has one value per trial."""

    elpd: Array
    pareto_k: Array
    p_loo: float
    k_limit: float
    """Estimates with a larger Pareto k are unreliable."""

    @property
    def unreliable(self) -> int:
        return int(np.sum(~(self.pareto_k <= self.k_limit)))

    def of(self, trials: Any) -> "Loo":
        """For these positions alone."""
        return replace(self, elpd=self.elpd[trials], pareto_k=self.pareto_k[trials])


def loo(fit: Fit, draws: int = DRAWS, scored: Design | None = None) -> Loo:
    """A trial is left out whole. What is then predicted of it is what `scored` scores, by default all."""
    scored = scored or fit.design
    if fit.tasks:
        each, order = (
            [loo(own, draws, part) for own, part in zip(fit.parts, scored.parts, strict=True)],
            np.argsort(np.concatenate(fit.design.trials_of_parts)),
        )
        elpd, pareto_k = np.hstack([[own.elpd, own.pareto_k] for own in each])[:, order]
        return Loo(elpd, pareto_k, sum(own.p_loo for own in each), each[0].k_limit)
    design, (coefficient, deviation) = fit.design, fit.draws.thinned(draws)
    elpd, pareto_k, within_sample = np.empty((3, len(design.rows)))
    # Identical trials share one row, and leaving out any one of them is the same sum.
    marginal = scored.pieces(coefficient, deviation)
    for part, rows, p in design.pieces(coefficient, deviation):
        log_likelihood = np.ascontiguousarray(log_density(design.model, rows, p).T)
        log_weights, pareto_k[part] = smoothed_log_weights(log_likelihood)
        if scored is not design:
            log_likelihood = log_density(design.model, *next(marginal)[1:]).T
        elpd[part] = logsumexp(log_weights + log_likelihood, axis=1)
        within_sample[part] = logsumexp(log_likelihood, axis=1) - np.log(len(coefficient))
    k_limit = min(1 - 1 / np.log10(len(coefficient)), 0.7)
    p_loo = float(scored.count @ (within_sample - elpd))
    return Loo(elpd[design.row_of_trial], pareto_k[design.row_of_trial], p_loo, k_limit)


def clustered_error(by_trial: Array, owner: Array) -> float:
    """The SE of a sum over trials, with participants as the independent units if there are several."""
    units = np.bincount(owner.astype(int), by_trial) if owner.any() else by_trial
    expected = np.bincount(owner.astype(int)) * by_trial.mean() if owner.any() else by_trial.mean()
    return float(np.sqrt(((units - expected) ** 2).sum() * len(units) / max(len(units) - 1, 1)))
