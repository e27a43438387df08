"""What a statistic is, and the sums and bins that they are made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from pystan2dsd.maths import Array

FEWEST_TRIALS = 5
"""A mean or a share of fewer is not shown, and neither are the quantiles of fewer than twice as many."""
QUANTILES = [0.1, 0.3, 0.5, 0.7, 0.9]


class Outcomes(NamedTuple):
    """Of every trial, in the data or in one replicate. A missing response is 0, and the rest NaN."""

    response: Any
    rating: Any = None
    rt: Any = None
    confidence_rt: Any = None


@dataclass(frozen=True, eq=False)
class Statistic:
    """How to show values of the shape (series, points), and how to speak of them."""

    x: Array
    x_label: str
    y_label: str
    series: list[str]
    sentence: str = ""
    """What one value is, with the gaps {series} and {point}."""
    points: list[str] = field(default_factory=list)
    matters: float = np.inf
    """The smallest gap between model and data that is worth a word."""
    style: Literal["line", "categories", "histogram"] = "line"


Computed = tuple[Statistic, Callable[[Outcomes], Array]]


def binned(values: Array, used: Any, most_levels: int, n_bins: int) -> tuple[Any, Array]:
    """Each trial's level, −1 if it is not used, and the levels' means. Many levels become quantile bins."""
    edges = np.unique(values[used])
    if len(edges) > most_levels:
        edges = np.unique(np.quantile(values[used], np.arange(n_bins) / n_bins, method="inverted_cdf"))
    level = np.where(used, np.searchsorted(edges, values, side="right") - 1, -1)
    return level, np.bincount(level[used], values[used]) / np.bincount(level[used])


def at_each(levels: Array, word: str) -> list[str]:
    return [f" at {word} {level:.4g}".replace("-", "−") for level in levels] if len(levels) > 1 else [""]


def rating_level(o: Outcomes) -> Any:
    return np.nan_to_num(o.rating).astype(int) - 1


def sums_by(keys: tuple[Any, ...], shape: tuple[int, ...], values: Any = 1.0) -> Array:
    """By every combination of the keys. Trials with a negative key are left out."""
    used = np.all([key >= 0 for key in keys], axis=0)
    index = np.ravel_multi_index(keys, shape, mode="clip")
    return np.bincount(index, used * values, int(np.prod(shape))).reshape(shape).astype(float)


def means_by(keys: tuple[Any, ...], shape: tuple[int, ...], values: Any) -> Array:
    return sums_by(keys, shape, np.nan_to_num(values)) / if_enough(sums_by(keys, shape, np.isfinite(values)))


def if_enough(counts: Array) -> Array:
    return np.where(counts >= FEWEST_TRIALS, counts, np.nan)


def quantiles_by(level: Any, n_levels: int, times: Array, shares: list[float]) -> Array:
    """As (shares, levels)."""
    each = (times[(level == i) & ~np.isnan(times)] for i in range(n_levels))
    unknown = np.full(len(shares), np.nan)
    return np.transpose(
        [np.quantile(own, shares) if len(own) >= 2 * FEWEST_TRIALS else unknown for own in each]
    )
