"""Finding the Laplace approximation: a search for the highest peak of the posterior."""

from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from pystan2dsd.design import Design
from pystan2dsd.design.tasks import Tasks
from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.parameter import LINKS
from pystan2dsd.sampling.delay_scan import peaks_of, scan_delay
from pystan2dsd.sampling.derivatives import Ascent, derivatives, each_log_likelihood, with_curvature
from pystan2dsd.sampling.item_laplace import ItemLaplace
from pystan2dsd.sampling.laplace import Laplace
from pystan2dsd.sampling.peaks import Peak

_MOST_ROUNDS = 80
_ROUNDS_FOR_ITEMS = 4


def find_laplace(design: Design) -> Laplace:
    if isinstance(design, Tasks):
        return _joined(design, [find_laplace(part) for part in design.parts])
    coefficient, deviation = _start(design)
    with np.errstate(all="ignore"):
        undefined = np.isnan(design.log_likelihood(design.linear(coefficient, deviation)))
    if undefined.any() and not design.spec.prior_only:
        raise InputError(
            f"The likelihood of {design.model.name} is NaN for {design.count @ undefined:,.0f} trials at its starting "
            "values. Check the values that are fixed, and check a model of your own with check_model."
        )
    spread = design.spread_floor + design.spread_prior / 2
    coefficient, deviation, spread = _maximise(design, coefficient, deviation, spread)
    for _ in range(_ROUNDS_FOR_ITEMS * bool(len(design.items))):
        for _step in range(2):
            items = ItemLaplace.at(design, coefficient, deviation)
            design = design.given_items(effect := items.toward_peak(design, coefficient, deviation))
        # What the items share goes to the coefficients, or the two would creep toward each other.
        design, coefficient = (
            design.given_items(design.items.rest_of(effect)),
            coefficient + design.items.in_common(effect),
        )
        coefficient, deviation, spread = _maximise(design, coefficient, deviation, spread)
    scans = []
    for time in design.model.delays_of:
        scans.append(own := scan_delay(design, time, coefficient, deviation, spread))
        if higher := next(filter(None, (scan.better_start() for scan in own)), None):
            coefficient, deviation = higher
            # The old spreads would pull an outlier straight back.
            widened = np.maximum(spread, np.sqrt(np.mean(deviation**2, axis=0)))
            coefficient, deviation, spread = _maximise(design, coefficient, deviation, widened)
    return replace(
        laplace_at(design, coefficient, deviation, spread),
        peaks=peaks_of(scans, coefficient, deviation),
        settled=design.settled_at(coefficient, deviation),
    )


def laplace_at(design: Design, coefficient: Array, deviation: Array, spread: Array) -> Laplace:
    linear = design.linear(coefficient, deviation)
    gradient, information = derivatives(design, linear)
    prior_sd = design.prior_sd.copy()
    prior_sd[design.varying] = spread
    information = with_curvature(design, linear, information, prior_sd)
    laplace = _newton(design, coefficient, deviation, spread, gradient, information)[0]
    return replace(laplace, items=ItemLaplace.at(design, coefficient, deviation))


def _joined(design: Tasks, each: list[Laplace]) -> Laplace:
    """The tasks' own. They leave out the correlations, which Stan's coordinates take from its own draws."""
    people, n_varying, n_terms = len(design.participants), len(design.varying), len(design.terms)
    deviation, gradient = np.zeros((2, people, n_varying))
    information, cross = np.zeros((people, n_varying, n_varying)), np.zeros((people, n_varying, n_terms))
    peaks: dict[int, list[Peak]] = {}
    for own, (part, place) in zip(each, design.placed(), strict=True):
        for whole, values in ((deviation, own.deviation), (gradient, own.gradient)):
            whole[np.ix_(place.people, place.varying)] = values
        information[np.ix_(place.people, place.varying, place.varying)] = own.information
        cross[np.ix_(place.people, place.varying, place.terms)] = own.cross_information
        # Stan sums over one set of peaks for a person. In their other tasks, it stays at the highest.
        for peak in [peak for peak in own.peaks if place.people[peak.owner] not in peaks]:
            jumps = np.zeros(n_terms), np.zeros(n_varying)
            jumps[0][place.terms], jumps[1][place.varying] = peak.coefficient_jump, peak.deviation_jump
            owner, patterns = int(place.people[peak.owner]), np.sort(place.patterns[part.owner == peak.owner])
            basins = tuple(replace(basin, patterns=place.patterns[basin.patterns]) for basin in peak.basins)
            peaks.setdefault(owner, []).append(Peak(owner, *jumps, basins, patterns))
    coefficient, spread, excess, error = (
        np.concatenate([getattr(own, name) for own in each])
        for name in ("coefficient", "spread", "spread_excess", "spread_error")
    )
    return Laplace(
        coefficient,
        block_diag(*(own.covariance for own in each)),
        spread,
        excess,
        error,
        deviation,
        information,
        gradient,
        cross,
        tuple(peak for own in peaks.values() for peak in own),
        items=ItemLaplace.joined([own.items for own in each]),
    )


def laplace_without(
    design: Design, person: int | None, coefficient: Array, deviation: Array, spread: Array
) -> Laplace:
    """The nearest peak to this point, were one person's trials unknown. With None, nobody's are."""
    rest = copy(design)
    rest.count = design.count * (design.rows.participant != person)
    return laplace_at(rest, *_maximise(rest, coefficient, deviation, spread))


def steps_without_each(design: Design, coefficient: Array, deviation: Array, spread: Array) -> Array:
    """How one Newton step from this point changes if each person is left out: (J, K)."""
    gradient, information = derivatives(design, design.linear(coefficient, deviation))
    _, own_gradient, own_precision = _integrated(design, deviation, spread, gradient, information)
    gradient, precision = _with_prior(design, coefficient, own_gradient, own_precision)
    steps = np.linalg.solve(precision - own_precision, (gradient - own_gradient)[..., None])[..., 0]
    return steps - np.linalg.solve(precision, gradient)


def _maximise(
    design: Design, coefficient: Array, deviation: Array, spread: Array
) -> tuple[Array, Array, Array]:
    """Gauss–Newton steps for coefficients and deviations, alternating with updates of the spreads."""
    ascent = Ascent(len(deviation))
    for _ in range(_MOST_ROUNDS):
        gradient, information = derivatives(design, design.linear(coefficient, deviation))
        laplace, step, following = _newton(design, coefficient, deviation, spread, gradient, information)
        own_gradient = gradient[:, design.varying] - deviation / spread**2

        each = _each(design, coefficient, spread, deviation)
        before = _total(design, coefficient, each)
        for share in (1, 0.3, 0.1, 0.01):
            shared, own = coefficient + share * step, deviation - share * following @ step
            if _total(design, shared, trial_each := _each(design, shared, spread, own)) > before:
                coefficient, deviation, each = shared, own, trial_each
                break

        precision, log_density = (
            laplace.information + np.diag(spread**-2.0),
            partial(_each, design, coefficient, spread),
        )
        deviation, each = ascent.step(log_density, deviation, each, own_gradient, precision)
        spread = _new_spread(design, laplace, deviation)
        settled = np.all(np.abs(spread - laplace.spread) < 0.03 * laplace.spread_error)
        if settled and _total(design, coefficient, each) - before < 0.02:
            break
    return coefficient, deviation, spread


def _start(design: Design) -> tuple[Array, Array]:
    coefficient, deviation = (
        design.prior_mean.copy(),
        np.zeros((len(design.participants), len(design.varying))),
    )
    if design.spec.prior_only:
        return coefficient, deviation
    starts = [design.model.starting_values(rows) for rows in design.answered_rows()]
    for index, term in enumerate(design.terms):
        if term.name in starts[0]:
            link = LINKS[design.hierarchy.parameters[term.parameter].link]
            own = link.forward(np.array([start[term.name] for start in starts]))
            coefficient[index] = own.mean()
            if index in design.varying:
                deviation[:, design.varying.index(index)] = own - own.mean()
    return coefficient, deviation


def _each(design: Design, coefficient: Array, spread: Array, deviation: Array) -> Array:
    log_population = -((deviation / spread) ** 2).sum(axis=1) / 2
    return each_log_likelihood(design, design.linear(coefficient, deviation)) + log_population


def _total(design: Design, coefficient: Array, each: Array) -> float:
    return float(each.sum() - (((coefficient - design.prior_mean) / design.prior_sd) ** 2).sum() / 2)


def _integrated(
    design: Design, deviation: Array, spread: Array, gradient: Array, information: Array
) -> tuple[Array, Array, Array]:
    """The covariance of each person's deviations, and their gradient and precision with those integrated out."""
    cross = information[:, design.varying]
    own_covariance: Any = np.linalg.inv(cross[:, :, design.varying] + np.diag(spread**-2.0))
    own_step = np.einsum("jab,jb->ja", own_covariance, gradient[:, design.varying] - deviation / spread**2)
    gradient = gradient - np.einsum("jqk,jq->jk", cross, own_step)
    return own_covariance, gradient, information - cross.mT @ (own_covariance @ cross)


def _with_prior(design: Design, coefficient: Array, gradient: Array, precision: Array) -> tuple[Array, Array]:
    """Everyone's together."""
    of_prior = (design.prior_mean - coefficient) / design.prior_sd**2
    return gradient.sum(axis=0) + of_prior, precision.sum(axis=0) + np.diag(design.prior_sd**-2.0)


def _newton(
    design: Design, coefficient: Array, deviation: Array, spread: Array, gradient: Array, information: Array
) -> tuple[Laplace, Array, Array]:
    """The approximation here, the coefficients' step, and how each person's deviations fall as coefficients rise."""
    cross = information[:, design.varying]
    own, own_gradient = cross[:, :, design.varying], gradient[:, design.varying]
    own_covariance, *by_person = _integrated(design, deviation, spread, gradient, information)
    total_gradient, precision = _with_prior(design, coefficient, *by_person)
    covariance: Any = np.linalg.inv(precision)
    following = own_covariance @ cross
    step = covariance @ total_gradient

    resolved = 1 - np.einsum("jqq->jq", own_covariance) / spread**2
    variance_error = np.sqrt(2 / np.maximum((resolved**2).sum(axis=0), 1e-12)) * spread**2
    error = np.minimum(np.sqrt(spread**2 + variance_error) - spread, 0.6 * design.spread_prior)
    excess = spread - design.spread_floor
    error = np.where(design.spread_floor > 0, np.minimum(error, excess), error)
    at_zero = own_gradient + np.einsum("jab,jb->ja", own, deviation)
    return (
        Laplace(coefficient, covariance, spread, excess, error, deviation, own, at_zero, cross),
        step,
        following,
    )


def _new_spread(design: Design, laplace: Laplace, deviation: Array) -> Array:
    """MacKay's update under the half-normal prior, with an imagined participant who keeps it from 0."""
    own_variance = np.einsum("jqq->jq", laplace.deviation_covariance)
    resolved = 1 + (1 - own_variance / laplace.spread**2).sum(axis=0) * (1 - 1 / len(deviation))
    squares = (deviation**2).sum(axis=0) + np.minimum(laplace.spread_error, design.spread_prior / 2) ** 2
    spread = np.sqrt(2 * squares / (resolved + np.sqrt(resolved**2 + 4 * squares / design.spread_prior**2)))
    # Pressed against a floor, the posterior is about exponential, with this mean.
    return np.maximum(spread, design.spread_floor * (1 + 1 / (resolved + 1)))
