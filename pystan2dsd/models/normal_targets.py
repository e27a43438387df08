"""The overcomplete paper's own moment-enforcing prior and mappings, as in stan/functions/normal_targets.stan."""

from collections.abc import Collection
from typing import Any

import numpy as np

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array, Indices, Mask
from pystan2dsd.maths.perturbations import no_barrier_moments
from pystan2dsd.observations import Rows, Values

BIAS = (
    "targets=normal is the paper's approximation. It is biased, and its intervals are too narrow "
    "(docs/overcomplete.md). Use it only to compare with the paper."
)
STAN_CONSTANTS = ("by_class", "class_start", "class_share")
_FEWEST_FOR_MOMENTS = 8


def within_limits(p: Values, estimated: Collection[str], furthest: Array) -> Values:
    """The paper's mappings of t0 and the drift. `furthest` is the distance from the start to the further bound."""
    t0 = p["t0"] * p["fastest"] if "t0" in estimated else p["t0"]
    if "t0" not in estimated and np.any(t0 >= p["fastest"]):
        raise InputError(
            f"With targets='normal', t0 must be below the fastest time, {np.min(p['fastest']):g} s."
        )
    # No faster drift could have left the fastest trial as slow as it was.
    ballistic = furthest / (p["fastest"] - t0)
    limits = {"k": ballistic / p["strongest"], "v0": ballistic}
    return (
        p
        | {"t0": t0}
        | {name: most * np.tanh(p[name] / most) for name, most in limits.items() if name in estimated}
    )


def counts_as_correct(rows: Rows) -> Mask:
    """Trials without a stimulus are correct and wrong by turns, as they would be with tiny random drifts."""
    return np.where(rows.s == 0, np.cumsum(rows.s == 0) % 2 == 0, rows.s * rows.r > 0)


def stan_data(rows: Rows) -> dict[str, Any]:
    of_row, size, share = _classes(rows)
    by_class = np.argsort(of_row, kind="stable") + 1
    return {"by_class": by_class, "class_start": np.cumsum([1, *size]), "class_share": share}


def _classes(rows: Rows) -> tuple[Indices, Indices, Array]:
    """A class is one person's errors, or their correct trials. Each row's, and each one's size and share."""
    of_row = 2 * rows.participant + counts_as_correct(rows)
    size = np.bincount(of_row, minlength=2 * rows.participant.max() + 2)
    return of_row, size, size / np.repeat(np.bincount(rows.participant), 2)


def log_prior(rows: Rows, raw: Array, implied: Array, slack: Array) -> Array:
    (of_row, size, share), log_density = _classes(rows), np.empty(len(rows))
    for index in np.flatnonzero(size):
        own, (mean, sd) = of_row == index, no_barrier_moments(share[index])
        tolerance = np.broadcast_to(slack, len(rows))[own][0]
        width = tolerance / np.hypot(tolerance, sd)
        dummy = (implied[own] - mean) * (1 - width**2) / sd + width * raw[own]
        eta = mean + sd * (
            dummy if size[index] < _FEWEST_FOR_MOMENTS else (dummy - dummy.mean()) / dummy.std()
        )
        log_density[own] = (
            np.log(width / tolerance) - (dummy**2 + ((eta - implied[own]) / tolerance) ** 2) / 2
        )
    return log_density
