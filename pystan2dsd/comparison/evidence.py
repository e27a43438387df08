"""Each participant's evidence: their likelihood, with their own parameters integrated out under a population."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax
from scipy.stats import multivariate_normal, multivariate_t

from pystan2dsd.comparison.margins import log_margins
from pystan2dsd.design import Design
from pystan2dsd.fitting import Fit
from pystan2dsd.maths import Array
from pystan2dsd.sampling.derivatives import Ascent, derivatives, each_log_likelihood

SAMPLES = 1000
_TARGET_ERROR = 0.1
_DEGREES = 8
_STEPS_TO_PEAK = 8


@dataclass(frozen=True, eq=False)
class Normal:
    """A normal distribution of deviations from the fitted coefficients."""

    mean: Array
    covariance: Array

    def log_density(self, deviation: Array) -> Array:
        return multivariate_normal(self.mean, self.covariance, allow_singular=False).logpdf(deviation)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Importance samples for each participant, which can be weighed again under another population."""

    fitted: Normal
    deviation: list[Array]
    log_ratio: list[Array]
    """ln(likelihood / proposal density) of each sample."""
    unpooled: Any = False
    """Marks the deviations whose population is not to be estimated again."""

    def log_weights(self, population: Normal) -> list[Array]:
        if not population.mean.size:
            return self.log_ratio
        density = population.log_density(np.concatenate(self.deviation))
        each = np.split(density, np.cumsum([len(ratio) for ratio in self.log_ratio])[:-1])
        return [ratio + own for ratio, own in zip(self.log_ratio, each, strict=True)]

    def under(self, population: Normal) -> tuple[Array, Array]:
        """Each participant's log evidence and its Monte Carlo SE."""
        estimates = np.array([_log_mean(log_weights) for log_weights in self.log_weights(population)])
        return estimates[:, 0], estimates[:, 1]


def evidence(fit: Fit, samples: int = SAMPLES, seed: int = 0, scored: Design | None = None) -> Evidence:
    """The population is the posterior mean of the coefficients and of the deviations' covariance.

    Items are taken at their posterior means. The likelihood is that of `scored`, by default the fit's own.
    """
    design, draws, rng = scored or fit.design, fit.draws, np.random.default_rng(seed)
    coefficient, spread = np.concatenate(draws.coefficient), np.concatenate(draws.spread)
    correlation = np.eye(spread.shape[1]) if draws.correlation is None else np.concatenate(draws.correlation)
    fitted = Normal(
        np.zeros(spread.shape[1]), np.mean(spread[:, :, None] * spread[:, None] * correlation, axis=0)
    )
    centre, people = coefficient.mean(axis=0), range(len(design.participants))
    shift = coefficient - centre
    if draws.item is not None:
        centre = np.concatenate([centre, draws.item.mean(axis=(0, 1), dtype=float)])
    if not design.varying:
        nothing = np.zeros((1, 0))
        return Evidence(
            fitted, [nothing for _ in people], [_log_likelihood(design, j, centre, nothing) for j in people]
        )

    typical = draws.deviation.mean(axis=(0, 1), dtype=float)
    if design is fit.design:
        guesses = _from_draws(draws.deviation, shift)
    else:
        guesses = _from_curvature(design, centre, typical, fitted)
        typical = np.array([guess.mean for guess in guesses])
    given = log_margins(design, centre, typical, np.diag(fitted.covariance))
    deviations, log_ratios = [], []
    for j, guess in enumerate(guesses):
        deviation, log_ratio = _importance_sample(design, j, centre, fitted, guess, samples, rng)
        deviations.append(deviation.astype(np.float32))
        log_ratios.append(log_ratio - given[j])
    return Evidence(fitted, deviations, log_ratios, design.spread_floor > 0)  # type: ignore[arg-type]


def _from_draws(deviation: Array, shift: Array) -> list[Normal]:
    """Each person's posterior, had the coefficients no `shift` from their means."""
    # With many trials, a deviation is uncertain mostly because the coefficients are. Regression takes that out.
    explained = np.linalg.pinv(shift) if len(shift) > 4 * shift.shape[1] else np.zeros(shift.T.shape)
    each = (np.concatenate(own).astype(float) for own in np.moveaxis(deviation, 2, 0))
    rests = (own - shift @ (explained @ own) for own in each)
    return [Normal(rest.mean(axis=0), np.atleast_2d(np.cov(rest.T))) for rest in rests]


def _from_curvature(design: Design, coefficient: Array, deviation: Array, population: Normal) -> list[Normal]:
    """Each person's posterior by Laplace's method. The draws know more than a part of the data tells."""
    prior, own, ascent = np.linalg.inv(population.covariance), design.varying, Ascent(len(deviation))

    def log_density(at: Array) -> Array:
        return each_log_likelihood(design, design.linear(coefficient, at)) - (at @ prior * at).sum(axis=1) / 2

    here = log_density(deviation)
    for _ in range(_STEPS_TO_PEAK):
        gradient, information = derivatives(design, design.linear(coefficient, deviation))
        precision = information[:, own][:, :, own] + prior
        deviation, here = ascent.step(
            log_density, deviation, here, gradient[:, own] - deviation @ prior, precision
        )
    return list(map(Normal, deviation, np.linalg.inv(precision)))


def _importance_sample(
    design: Design,
    person: int,
    coefficient: Array,
    population: Normal,
    guess: Normal,
    size: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """From a t distribution like `guess`, which is fitted again with twice the samples while the error is large."""
    mean, covariance = guess.mean, guess.covariance
    for _ in range(4):
        proposal = multivariate_t(mean, covariance + 1e-6 * population.covariance, _DEGREES)
        deviation = proposal.rvs(size, rng).reshape(size, -1)
        log_ratio = _log_likelihood(design, person, coefficient, deviation) - proposal.logpdf(deviation)
        log_weights = log_ratio + population.log_density(deviation)
        if _log_mean(log_weights)[1] < _TARGET_ERROR:
            break
        weights = softmax(log_weights)
        trust = 1 / (1 + 3 * len(mean) * (weights**2).sum())
        mean = mean + trust * (weights @ deviation - mean)
        covariance = (1 - trust) * covariance + trust * (weights * (deviation - mean).T) @ (deviation - mean)
        size *= 2
    return deviation, log_ratio


def _log_likelihood(design: Design, person: int, coefficient: Array, deviation: Array) -> Array:
    # The proposal's tails reach values that overflow. They have no weight.
    with np.errstate(all="ignore"):
        return np.fmax(design.person_log_likelihood(person, coefficient, deviation), -1e100)


def _log_mean(log_weights: Array) -> tuple[float, float]:
    weights = np.exp(log_weights - log_weights.max())
    return log_weights.max() + np.log(weights.mean()), weights.std() / weights.mean() / np.sqrt(len(weights))
