"""A rough normal picture of the posterior, found in NumPy before sampling.

Stan samples in coordinates that make this picture a standard normal, and starts from draws of it, so warm-up
is short. Each person's information is the outer product of their trials' scores, which is never negative.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.models.parameter import LINKS

_MOST_ROUNDS = 80


@dataclass(frozen=True, eq=False)
class Guide:
    coefficient: Array
    covariance: Array
    """Of the coefficients, with the deviations integrated out."""
    spread: Array
    spread_excess: Array
    """Over its floor, which is usually 0."""
    spread_error: Array
    deviation: Array
    information: Array
    """Each person's, over their deviations: (J, Q, Q)."""
    pull: Array
    """The slope of each person's log-likelihood where their deviations are 0: (J, Q)."""
    pull_slope: Array
    """How that falls as the coefficients rise: (J, Q, K)."""

    def place(self, shift: Array, spread: Array, raw: Array) -> Array:
        """Deviations from standard normal numbers, as in stan/functions/primitives/deviations.stan."""
        root = np.linalg.cholesky(self.information + np.diag(spread**-2.0))
        half = np.linalg.solve(root, (self.pull - self.pull_slope @ shift)[..., None])
        return np.linalg.solve(root.mT, half + raw[..., None])[..., 0]

    def corrected(self, coefficient: Array, spread: Array, raw: Array) -> "Guide":
        """With each person's picture moved and reshaped to fit a pilot run, where it is clearly off.

        The search finds a peak, and with response times that is often a narrow, local one.
        """
        n_draws, _, n_deviations = raw.shape
        shift, spread = coefficient.mean(axis=0) - self.coefficient, spread.mean(axis=0)
        population = np.diag(spread**-2.0)
        root = np.linalg.cholesky(self.information + population)

        # Sampling noise alone spreads the log variances and the means about this far from 0.
        offset, centred = raw.mean(axis=0), (raw - raw.mean(axis=0)).transpose(1, 0, 2)
        variance, axes = np.linalg.eigh(centred.mT @ centred / n_draws)
        noise = 3 * np.sqrt((n_deviations + 2) / n_draws)
        variance = np.where(
            np.abs(np.log(np.maximum(variance, 1e-12))) > noise, np.maximum(variance, 0.05), 1
        )
        mean = self.place(shift, spread, np.where(np.abs(offset) > 5 / np.sqrt(n_draws), offset, 0))

        precision = root @ (axes / variance[:, None]) @ axes.mT @ root.mT
        excess, axes = np.linalg.eigh((precision - population) * np.outer(spread, spread))
        information = (axes * np.maximum(excess, 0)[:, None]) @ axes.mT / np.outer(spread, spread)
        pull_slope = information @ np.linalg.solve(self.information + 1e-6 * population, self.pull_slope)
        pull = np.einsum("jab,jb->ja", information + population, mean) + pull_slope @ shift
        return replace(self, information=information, pull=pull, pull_slope=pull_slope)

    def stan_data(self) -> dict[str, Any]:
        variance = np.diag(self.covariance)
        following = np.linalg.solve(self.information + np.diag(self.spread**-2.0), self.pull_slope)
        slope = ((following @ self.covariance) ** 2).sum(axis=0).T / self.spread**4
        n_people, n_deviations, n_coefficients = self.pull_slope.shape
        return {
            "coefficient_centre": self.coefficient,
            "coefficient_root": np.linalg.cholesky(self.covariance / np.sqrt(np.outer(variance, variance))),
            "variance_floor": np.maximum(variance - slope @ self.spread**2, 1e-3 * variance),
            "variance_slope": slope,
            "spread_unit": self.spread_unit,
            "information": self.information.reshape(n_people, n_deviations**2),
            "pull": self.pull.T.ravel(),
            "pull_slope": self.pull_slope.transpose(1, 0, 2).reshape(n_people * n_deviations, n_coefficients),
        }

    @property
    def spread_unit(self) -> Array:
        return np.maximum(self.spread_excess, self.spread_error)


def find_guide(design: Design) -> Guide:
    """Gauss–Newton steps for coefficients and deviations, alternating with updates of the spreads."""
    coefficient, deviation = _start(design)
    spread, damping = design.spread_floor + design.spread_prior / 2, np.full(len(deviation), 0.1)
    for _ in range(_MOST_ROUNDS):
        slope, information = _slopes(design, coefficient, deviation)
        guide, step, following = _newton(design, coefficient, deviation, spread, slope, information)
        own_slope = slope[:, design.varying] - deviation / spread**2

        each = _each(design, coefficient, deviation, spread)
        before = _total(design, coefficient, each)
        for share in (1, 0.3, 0.1, 0.01):
            trial = coefficient + share * step, deviation - share * following @ step
            if _total(design, trial[0], trial_each := _each(design, *trial, spread)) > before:
                (coefficient, deviation), each = trial, trial_each
                break

        # Levenberg–Marquardt for each person: a step that fails is tried again, shorter.
        precision, waiting = guide.information + np.diag(spread**-2.0), np.full(len(each), len(spread) > 0)
        for _attempt in range(4):
            if not waiting.any():
                break
            damped = precision * (1 + damping[:, None, None] * np.eye(len(spread)))
            moved = deviation + np.linalg.solve(damped, own_slope[..., None])[..., 0]
            moved_each = _each(design, coefficient, moved, spread)
            better = waiting & (moved_each > each - 1e-6)
            deviation, each = np.where(better[:, None], moved, deviation), np.where(better, moved_each, each)
            damping = np.clip(damping * np.where(better, 0.2, np.where(waiting, 8, 1)), 1e-4, 1e4)
            waiting &= ~better

        spread = _new_spread(design, guide, deviation)
        settled = np.all(np.abs(spread - guide.spread) < 0.03 * guide.spread_error)
        if settled and _total(design, coefficient, each) - before < 0.02:
            break
    return _newton(design, coefficient, deviation, spread, *_slopes(design, coefficient, deviation))[0]


def _start(design: Design) -> tuple[Array, Array]:
    coefficient, deviation = (
        design.prior_mean.copy(),
        np.zeros((len(design.participants), len(design.varying))),
    )
    if design.spec.prior_only:
        return coefficient, deviation
    people = [
        design.rows.take(slice(*ends)) for ends in zip(design.first_row, design.first_row[1:], strict=False)
    ]
    starts = [design.model.starting_values(rows) for rows in people]
    for index, term in enumerate(design.terms):
        if term.name in starts[0]:
            link = LINKS[design.hierarchy.parameters[term.parameter].link]
            own = link.forward(np.array([start[term.name] for start in starts]))
            coefficient[index] = own.mean()
            if index in design.varying:
                deviation[:, design.varying.index(index)] = own - own.mean()
    return coefficient, deviation


def _log_likelihood(design: Design, linear: Array) -> Array:
    if design.spec.prior_only:
        return np.zeros(len(design.rows))
    # A trial step may land anywhere, and is then rejected.
    with np.errstate(all="ignore"):
        return np.fmax(design.log_likelihood(linear), -1e6)


def _log_population(deviation: Array, spread: Array) -> Array:
    return -((deviation / spread) ** 2).sum(axis=1) / 2


def _each(design: Design, coefficient: Array, deviation: Array, spread: Array) -> Array:
    by_row = design.count * _log_likelihood(design, design.linear(coefficient, deviation))
    return np.add.reduceat(by_row, design.first_row[:-1]) + _log_population(deviation, spread)


def _total(design: Design, coefficient: Array, each: Array) -> float:
    return float(each.sum() - (((coefficient - design.prior_mean) / design.prior_sd) ** 2).sum() / 2)


def _slopes(design: Design, coefficient: Array, deviation: Array) -> tuple[Array, Array]:
    """Each person's gradient (J, K) and information (J, K, K) for the coefficients."""
    linear = design.linear(coefficient, deviation)
    steps = 1e-6 * (design.prior_sd[:, None] * design.feeds).max(axis=0)
    here = _log_likelihood(design, linear)
    by_slot = np.array([_log_likelihood(design, linear + step) - here for step in np.diag(steps)]).T / steps
    score = (by_slot @ design.feeds.T) * design.x[design.cell]
    weighted = score * design.count[:, None]
    ends = zip(design.first_row, design.first_row[1:], strict=False)
    information = np.array([weighted[start:end].T @ score[start:end] for start, end in ends])
    slope = np.add.reduceat(weighted, design.first_row[:-1])

    # Data that press a positive parameter toward 0 have scores near 0, yet its link makes a wall of them.
    first_cell = np.searchsorted(design.owner, np.arange(len(slope)))
    for index, term in enumerate(design.terms):
        if term.source is None and design.hierarchy.slots[term.slots[0]].link in ("log", "logit"):
            total = np.add.reduceat(design.x * design.x[:, [index]], first_cell)
            typical = total / np.maximum(total[:, [index]], 1) * (design.feeds @ design.feeds[index])
            information += (
                np.maximum(-slope[:, index, None, None], 0) * typical[:, :, None] * typical[:, None]
            )
    return slope, information


def _newton(
    design: Design, coefficient: Array, deviation: Array, spread: Array, slope: Array, information: Array
) -> tuple[Guide, Array, Array]:
    """The picture here, the coefficients' step, and how each person's deviations fall as coefficients rise."""
    cross = information[:, design.varying]
    own, own_slope = cross[:, :, design.varying], slope[:, design.varying]
    own_covariance = np.linalg.inv(own + np.diag(spread**-2.0))
    own_step = np.einsum("jab,jb->ja", own_covariance, own_slope - deviation / spread**2)
    following = own_covariance @ cross
    precision = (information - cross.mT @ following).sum(axis=0) + np.diag(design.prior_sd**-2.0)
    covariance = np.linalg.inv(precision)
    prior_slope = (design.prior_mean - coefficient) / design.prior_sd**2
    step = covariance @ (slope.sum(axis=0) - np.einsum("jqk,jq->k", cross, own_step) + prior_slope)

    resolved = 1 - np.einsum("jqq->jq", own_covariance) / spread**2
    variance_error = np.sqrt(2 / np.maximum((resolved**2).sum(axis=0), 1e-12)) * spread**2
    error = np.minimum(np.sqrt(spread**2 + variance_error) - spread, 0.6 * design.spread_prior)
    excess = spread - design.spread_floor
    error = np.where(design.spread_floor > 0, np.minimum(error, excess), error)
    pull = own_slope + np.einsum("jab,jb->ja", own, deviation)
    return Guide(coefficient, covariance, spread, excess, error, deviation, own, pull, cross), step, following


def _new_spread(design: Design, guide: Guide, deviation: Array) -> Array:
    """MacKay's update under the half-normal prior, with an imagined participant who keeps it from 0."""
    own_variance = np.einsum("jqq->jq", np.linalg.inv(guide.information + np.diag(guide.spread**-2.0)))
    resolved = 1 + (1 - own_variance / guide.spread**2).sum(axis=0) * (1 - 1 / len(deviation))
    squares = (deviation**2).sum(axis=0) + np.minimum(guide.spread_error, design.spread_prior / 2) ** 2
    spread = np.sqrt(2 * squares / (resolved + np.sqrt(resolved**2 + 4 * squares / design.spread_prior**2)))
    # Pressed against a floor, the posterior is about exponential, with this mean.
    return np.maximum(spread, design.spread_floor * (1 + 1 / (resolved + 1)))
