"""From a confidence scale to the ratings 1 to L that models take."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from pystan2dsd.data.binning import bin_ratings
from pystan2dsd.data.options import DataOptions
from pystan2dsd.data.scales import Scale

DEFAULT_BINS = 4


@dataclass(frozen=True, eq=False)
class Ratings:
    values: pd.Series
    count: int
    binning: Literal["levels", "quantile", "pooled", "equal"] = "levels"
    labels: list[str] = field(default_factory=list)
    edges: dict[str, list[float]] = field(default_factory=dict)


def code_ratings(scale: Scale, participant: pd.Series, options: DataOptions) -> Ratings:
    """Ratings for the rows of `participant`. Levels are kept as they are, unless the user asks for bins."""
    values = scale.values[participant.index]
    if scale.levels and not (options.bins or options.binning):
        low, high = scale.ends
        steps = (values - low) / (high - low or 1) * (len(scale.levels) - 1)
        return Ratings(np.round(steps) + 1, len(scale.levels), labels=scale.levels)
    bins, binning = int(options.bins or DEFAULT_BINS), options.binning or "quantile"
    binned, edges = bin_ratings(values, participant, bins, binning, scale.ends)
    return Ratings(binned, bins, binning, edges=edges)
