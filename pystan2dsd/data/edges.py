"""Whether response times end at a sharp edge, as they do at a deadline.

In an exponential tail that lacks its m slowest trials, the gap below the k-th slowest time is exponential with a
rate in proportion to m + k. So the gaps between the slowest times say how many trials are missing.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import poisson

from pystan2dsd.maths import Array

_FEWEST_TIMES = 30
_NEAR_THE_EDGE = 100
"""So many times are tested. Further in, a collapsing bound would look like an edge."""
_PLAUSIBLE = 3
"""In nats below the best."""
_FRAME = 0.02
_PILE = 20
"""The evidence that a pile of times counts as."""


@dataclass(frozen=True)
class Edge:
    time: float
    evidence: float
    """In nats, against a tail that lacks nothing."""
    gap: float
    """The usual one between the times just below it."""
    piled: bool = False
    """Whether the times from here on are those of unanswered trials."""


def find_edge(times: Array, least_evidence: float, stragglers: bool = False) -> Edge | None:
    """With `stragglers`, a few times may lie beyond it."""
    if len(times) < _FEWEST_TIMES:
        return None
    slowest = np.sort(times)[::-1]
    if pile := _pile(slowest):
        return pile
    for beyond in range(min(len(times) // 300, 10) * stragglers + 1):
        own = slowest[beyond:]
        profile = _profile(own, min(len(own) // 2, _NEAR_THE_EDGE), beyond + _counts(len(own)))
        if (evidence := profile.max() - profile[0] - 2 * bool(beyond)) >= least_evidence:
            gap = (own[0] - own[20]) / 20
            return Edge(_round_time(own[0], gap), evidence, gap)
    return None


def missing_beyond(times: Array) -> tuple[float, float]:
    """The fewest and the most trials that may have been cut off beyond the slowest time."""
    if len(times) < _FEWEST_TIMES:
        return 0, np.inf
    slowest, counts, plausible = np.sort(times)[::-1], _counts(len(times)), []
    # Near the edge, a large number has no upper limit. Further in, the tail may not be exponential.
    for n_gaps in (min(len(times) // 2, _NEAR_THE_EDGE), min(len(times) // 4, 5000)):
        profile = _profile(slowest, n_gaps, counts)
        plausible.append(counts[profile >= profile.max() - _PLAUSIBLE])
    # Nor would the density at the edge go on for much longer than the median time.
    by_density = 1.5 * np.median(times) * 20 / max(slowest[0] - slowest[20], 1e-9)
    return min(each.min() for each in plausible), min(by_density, *(each.max() for each in plausible))


def _counts(n_times: int) -> Array:
    return np.append(0, np.geomspace(1, n_times, 40))


def _profile(slowest: Array, n_gaps: int, missing: Array) -> Array:
    """The log-likelihood of each number of missing trials."""
    rate = missing[:, None] + np.arange(1, n_gaps + 1)
    gaps = -np.diff(slowest[: n_gaps + 1])
    if not gaps.any():
        return np.zeros(len(missing))
    return np.log(rate).sum(axis=1) - n_gaps * np.log(rate @ gaps)


def _pile(slowest: Array) -> Edge | None:
    """Programs log a timeout at the deadline, or within a frame of it."""
    distinct = np.unique(slowest[: len(slowest) // 2])
    if len(distinct) < 5:
        return None
    width = max(_FRAME, 1.01 * np.diff(distinct).min())
    on_top, below = np.sum(slowest > slowest[0] - width), np.sum(slowest > slowest[0] - 11 * width)
    expected = max((below - on_top) / 10, 0.1)
    if poisson.sf(on_top - 1, 2 * expected) > 1e-4:
        return None
    exact = np.sum(slowest == slowest[0]) > (on_top - expected) / 1.5
    return Edge(
        float(slowest[0] if exact else round(slowest[0] - width, 4)), _PILE, width / expected, piled=True
    )


def _round_time(slowest: float, gap: float) -> float:
    """The round number just above the slowest time, if there is one."""
    for step in (0.5, 0.1, 0.05):
        if (rounded := round(np.ceil(slowest / step - 1e-9) * step, 2)) <= slowest + 3 * gap:
            return float(max(rounded, slowest))
    return float(np.ceil((slowest + gap) * 1e4) / 1e4)
