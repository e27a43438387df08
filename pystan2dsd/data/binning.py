"""Cutting a slider into a few ordered bins."""

from typing import Literal

import numpy as np
import pandas as pd

Binning = Literal["quantile", "pooled", "equal"]


def bin_ratings(
    values: pd.Series, participant: pd.Series, bins: int, binning: Binning, ends: tuple[float, float]
) -> tuple[pd.Series, dict[str, list[float]]]:
    """Bins from 1, and each participant's inner edges. A value on an edge belongs to the bin above."""
    rated = values.dropna()
    margin = (ends[1] - ends[0]) / 100 or 1.0
    if binning == "equal":
        shared = np.linspace(*ends, bins + 1)[1:-1].round(9)
    else:
        shared = quantile_edges(rated.to_numpy(), bins, margin)
    numbers, binned, edges = rated.to_numpy(), np.empty(len(rated)), {}
    for person, rows in rated.groupby(participant).indices.items():
        own = quantile_edges(numbers[rows], bins, margin) if binning == "quantile" else shared
        binned[rows] = np.searchsorted(own, numbers[rows], side="right") + 1
        edges[str(person)] = own.tolist()
    return pd.Series(binned, rated.index).reindex(values.index), edges


def quantile_edges(values: np.ndarray, bins: int, margin: float) -> np.ndarray:
    """Edges in the gaps between distinct values that are nearest to the quantiles, so ties stay together.

    Where a pile of ties leaves an outer bin empty, its edge lies `margin` beyond the values.
    """
    distinct, counts = np.unique(values, return_counts=True)
    gaps = np.concatenate(
        [[distinct[0] - margin], (distinct[:-1] + distinct[1:]) / 2, [distinct[-1] + margin]]
    )
    # Each pile goes to the bin that holds its middle. Whole numbers keep the comparison exact.
    twice_middle = 2 * np.cumsum(counts) - counts
    return gaps[np.searchsorted(twice_middle * bins, 2 * len(values) * np.arange(1, bins))]
