"""The moment-enforcing prior with exact targets, as in stan/functions/exact_targets.stan.

Each trial's eta is standardised by its exact mean and SD, given its response and drift. In every class of a person's
trials, those numbers must have a mean of 0 and an SD of 1, to within their sampling error. They say little of
the slowest trials, so the class's mean decision time is held in the same way. docs/overcomplete.md gives the reasons.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import orth

from pystan2dsd.maths import Array
from pystan2dsd.maths.passage import share_left
from pystan2dsd.maths.perturbations import EtaMoments, eta_moments, time_range
from pystan2dsd.observations import Rows, Values

_BY_ROW = ("decided", "time_density", "whitening", "self_gradient", "class_basis")
STAN_CONSTANTS = (*_BY_ROW, "by_group", "group_start", "group_deadline", "person_start")
_FEWEST_IN_CLASS = 10
_LOOSER = np.diag([0, 0, 0.03])
"""Under a strong drift, eta all but fixes the time. This share of the time's variance stays in its tolerance."""
_NO_DEADLINE = 1e10


@dataclass(frozen=True, eq=False)
class ExactTargets:
    """What a first fit of the exact density settles, before sampling. `walk` is always a plain walk's values."""

    group: Any
    """Rows with the same number have the same parameters, class and deadline, and share their nodes."""
    decided: Array
    """A row's probability of being a decision, or 0 if it is more likely a contaminant. It weights the moments."""
    time_density: Array
    """Of a decision's time, given its response. It tells contaminants apart, and does not move with the parameters."""
    whitening: Array
    """Makes a row's three terms independent, with an SD of 1: the last five entries of a lower triangle."""
    self_gradient: Array
    """A squared sum includes each term's own square, which would bias small classes. This takes that part out.

    Its columns go with the standardised eta and the time.
    """
    class_basis: Array
    """For each person, orthonormal columns that span their classes and their predictors."""
    steep_widths: dict[str, float]
    """The moments say little against a slow collapse or a short t0, and much against the opposite."""

    @classmethod
    def at(
        cls, bound: str, rows: Rows, walk: Values, predictors: Array, log_density: Array, decided: Array
    ) -> "ExactTargets":
        """`log_density` is that of each row as a decision."""
        speed = pd.Series(np.abs(walk["v0"] + walk["k"] * rows.s))
        strong = speed > speed.groupby(rows.participant).transform("mean") * (1 + 1e-9)
        of_row = 2 * strong.to_numpy() + (rows.r > 0)
        keys = np.column_stack([rows.participant, predictors, of_row, rows.deadline])
        group = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        decided = np.where(decided > 0.5, decided, 0)

        standard, late, target = _standardised(bound, rows, walk, group)
        root = np.linalg.inv(np.linalg.cholesky(target.covariance * (1 + _LOOSER)))
        basis = _class_basis(rows.participant, of_row, predictors, decided)
        by_term = np.einsum("nab,nac,cn->bn", root, root, [standard, standard**2 - 1, late]) * (basis**2).sum(
            axis=1
        )
        gradient = np.column_stack([by_term[0] + 2 * standard * by_term[1], by_term[2]])
        whitening = root[:, *np.tril_indices(3)][:, 1:]
        time_density = np.maximum(np.exp(log_density) / target.choice, 1e-200)
        room = np.min(np.log(rows.rt / np.maximum(walk["t0"], 1e-9)), where=decided > 0, initial=10)
        widths = {"omega": 0.7, "t0": room / 2}
        return cls(group, decided, time_density, whitening, gradient, basis, widths)

    def log_terms(self, bound: str, rows: Rows, walk: Values) -> tuple[Array, float]:
        """What stands in for each row's log density as a decision, and the log weight of the moments."""
        standard, late, target = _standardised(bound, rows, walk, self.group)
        total = float(np.sum(self.self_gradient.T * [standard, late]))
        for person in np.unique(rows.participant):
            own = rows.participant == person
            value, weight, basis = standard[own], self.decided[own], self.class_basis[own]
            to_sd = 2 / (1 + np.sqrt((weight @ value**2 + 1) / (weight.sum() + 1)))
            excess, by = to_sd * (value**2 - 1), self.whitening[own].T
            terms = [
                value,
                by[0] * value + by[1] * excess,
                by[2] * value + by[3] * excess + by[4] * late[own],
            ]
            total -= np.sum((terms @ basis) ** 2) / 2
        return np.log(target.choice * self.time_density), total

    def stan_data(self, rows: Rows) -> dict[str, Any]:
        by_group, leader = np.argsort(self.group, kind="stable"), np.unique(self.group, return_index=True)[1]
        return {name: getattr(self, name).ravel("F") for name in _BY_ROW} | {
            "by_group": by_group + 1,
            "group_start": np.cumsum([1, *np.bincount(self.group)]),
            "group_deadline": _deadline(rows)[leader],
            "person_start": np.cumsum([1, *np.bincount(rows.participant)]),
        }


def _standardised(bound: str, rows: Rows, walk: Values, group: Any) -> tuple[Array, Array, EtaMoments]:
    """Each row's eta in SDs from its mean, the share by which its time exceeds its mean, and those targets."""
    u, start, theta, omega = np.broadcast_arrays(
        rows.r * (walk["v0"] + walk["k"] * rows.s), rows.r * walk["z"], walk["theta"], walk["omega"]
    )
    weakest, strongest = (
        pd.Series(np.abs(u)).groupby(group).transform(end).to_numpy() for end in ("min", "max")
    )
    first, last = time_range(bound, weakest, strongest, start, theta, omega)
    first = np.maximum(first, rows.earliest - walk["t0"])
    last = np.maximum(np.minimum(last, _deadline(rows) - walk["t0"]), 1.1 * first)
    target = eta_moments(bound, u, start, theta, omega, first, last)

    time = (rows.rt - walk["t0"] + np.hypot(rows.rt - walk["t0"], 0.002)) / 2
    implied = (theta * share_left(bound, omega, time) - start - u * time) / np.sqrt(time)
    return (
        (implied - target.mean) / np.sqrt(target.variance + walk["slack"] ** 2),
        time / target.mean_time - 1,
        target,
    )


def _deadline(rows: Rows) -> Array:
    return np.where(rows.deadline > 0, rows.deadline, _NO_DEADLINE)


def _class_basis(participant: Any, of_row: Any, predictors: Array, weight: Array) -> Array:
    """A class that is too small is held only as a part of all the person's trials."""
    bases = []
    for person in np.unique(participant):
        own = participant == person
        member = (of_row[own, None] == np.arange(4)) * weight[own, None]
        columns = [weight[own], member[:, member.sum(axis=0) >= _FEWEST_IN_CLASS]]
        bases.append(orth(np.column_stack([*columns, predictors[own] * weight[own, None]]), rcond=1e-9))
    width = max(1, *(basis.shape[1] for basis in bases))
    return np.vstack([np.pad(basis, [(0, 0), (0, width - basis.shape[1])]) for basis in bases])
