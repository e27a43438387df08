"""Random-effects model selection: each participant may follow another model."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, gammainc, gammaincinv, gammaln, logsumexp, softmax, xlogy

from pystan2dsd.comparison.evidence import Evidence, Normal
from pystan2dsd.maths import Array, unit_quadrature


@dataclass(frozen=True, eq=False)
class Selection:
    alpha: Array
    """Of the Dirichlet posterior on the models' frequencies. The prior is 1 for each."""
    responsibility: Array
    """(participants, models): the probability that a participant follows a model."""
    log_evidence: Array
    evidence_error: Array
    """The Monte Carlo SE of each log evidence."""

    @property
    def frequency(self) -> Array:
        return self.alpha / self.alpha.sum()

    @property
    def exceedance(self) -> Array:
        """The probability of being the most frequent: that one gamma variable exceeds all the others."""
        nodes, weights = unit_quadrature(400)
        below = gammainc(self.alpha[None, :, None], gammaincinv(self.alpha[:, None], nodes)[:, None, :])
        below[np.diag_indices(len(self.alpha))] = 1
        largest = below.prod(axis=1) @ weights
        return largest / largest.sum()

    @property
    def omnibus_risk(self) -> float:
        """The probability that all models are equally frequent."""
        alpha, resp, n_models = self.alpha, self.responsibility, len(self.alpha)
        log_frequency = digamma(alpha) - digamma(alpha.sum())
        divergence = (
            gammaln(alpha.sum()) - gammaln(alpha).sum() - gammaln(n_models) + (alpha - 1) @ log_frequency
        )
        unequal = (resp * (self.log_evidence + log_frequency) - xlogy(resp, resp)).sum() - divergence
        equal = (logsumexp(self.log_evidence, axis=1) - np.log(n_models)).sum()
        return float(softmax([equal, unequal])[0])

    @property
    def protected_exceedance(self) -> Array:
        return (1 - self.omnibus_risk) * self.exceedance + self.omnibus_risk / len(self.alpha)


def select(log_evidence: Array, error: Array | None = None) -> Selection:
    """From log evidences of the shape (participants, models)."""
    alpha = np.ones(log_evidence.shape[1])
    for _ in range(100_000):
        responsibility = softmax(log_evidence + digamma(alpha), axis=1)
        alpha, previous = 1 + responsibility.sum(axis=0), alpha
        if np.abs(alpha - previous).max() < 1e-8:
            break
    return Selection(
        alpha, responsibility, log_evidence, np.zeros_like(log_evidence) if error is None else error
    )


def select_under(evidences: list[Evidence], populations: list[Normal]) -> Selection:
    each = [evidence.under(population) for evidence, population in zip(evidences, populations, strict=True)]
    return select(*np.transpose(each, (1, 2, 0)))


def select_jointly(evidences: list[Evidence]) -> Selection:
    """In the manner of HBI: each model's population is estimated again from the participants assigned to it."""
    populations = [evidence.fitted for evidence in evidences]
    selection = select_under(evidences, populations)
    for _ in range(30):
        assigned = selection.responsibility.T
        populations = [_refitted(*each) for each in zip(evidences, populations, assigned, strict=True)]
        selection, previous = select_under(evidences, populations), selection
        if np.abs(selection.frequency - previous.frequency).max() < 1e-3:
            break
    return selection


def _refitted(evidence: Evidence, population: Normal, responsibility: Array) -> Normal:
    """One EM step. An imagined participant from the fitted population keeps a model with no others defined."""
    fitted = evidence.fitted
    first, second = fitted.mean, fitted.covariance
    for share, log_weights, deviation in zip(
        responsibility, evidence.log_weights(population), evidence.deviation, strict=True
    ):
        weights = share * softmax(log_weights)
        first, second = first + weights @ deviation, second + (weights * deviation.T) @ deviation
    mean, total = first / (1 + responsibility.sum()), 1 + responsibility.sum()
    covariance = (second / total - np.outer(mean, mean)) * (fitted.covariance != 0)
    free = ~np.broadcast_to(evidence.unpooled, mean.shape)
    return Normal(
        mean * free, np.where(np.outer(free, free), covariance, np.diag(np.diag(fitted.covariance)))
    )
