"""The statistics behind the predictive plots. Which ones exist follows from the outcomes and the data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from pystan2dsd.design import Design
from pystan2dsd.design.strengths import difficulty
from pystan2dsd.maths import Array
from pystan2dsd.measures import tables
from pystan2dsd.observations import TIME

FEWEST_TRIALS = 5
"""A mean or a share of fewer is not shown, and neither are the quantiles of fewer than twice as many."""
QUANTILES = [0.1, 0.3, 0.5, 0.7, 0.9]
_PERCENTILES = {each: f"{each}th percentile" for each in (10, 25, 50, 75, 90)}
_EXTREMES = {0: "lowest", 50: "median", 100: "highest"}
_FIFTHS = ["fastest", "second", "middle", "fourth", "slowest"]
_OFFERED = "times that the pair has been offered"


class Outcomes(NamedTuple):
    """Of every trial, in the data or in one replicate. A missing response is 0, and the rest NaN."""

    response: Any
    rating: Any = None
    rt: Any = None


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


class Statistics:
    """Those of some of a design's trials, with what data and replicates share: who saw what, and where the bins lie."""

    def __init__(self, design: Design, trials: Any) -> None:
        rows, self.reading = design.trial_rows.take(trials), design.trials.reading
        self.people, self.owner = np.unique(rows.participant, return_inverse=True)
        self.s, self.n_people = rows.s, len(self.people)
        self.strength_name = "strength"
        if (level := difficulty(design.trials)) is not None and np.ptp(np.abs(rows.s)) == 0:
            # The levels have no order of their own, so they are counted from the hardest.
            accuracy = (
                pd.Series(design.trial_rows.s * design.trial_rows.r, level.index)
                .groupby(level)
                .transform("mean")
            )
            self.s, self.strength_name = (
                np.sign(rows.s) * accuracy.rank(method="dense").to_numpy()[trials],
                "ease rank",
            )
        self.n_ratings, self.timed = rows.n_ratings, TIME in design.model.outcomes
        rt = np.where(rows.rt > 0, rows.rt, np.nan)
        self.data = Outcomes(rows.r, np.where(rows.rating > 0, rows.rating, np.nan), rt)
        self.may_be_unanswered = not (rows.truncated or rows.withheld) and (
            rows.deadline.any() or not rows.r.all()
        )
        self.scored = self.reading.coding != "response" and bool(self.s.any())
        """Whether there is a right answer. If not, trials are split by response in its place."""
        sided = self.reading.coding != "accuracy"
        self.responses = [f"responses '{label}'" for label in self.reading.labels[::-1]]
        self.kinds = ["correct trials", "errors"] if self.scored else self.responses
        self.responses = self.responses if sided else self.kinds
        self.towards = np.sign(self.s) if self.scored else np.ones(len(self.s))
        self.strength, self.strengths = _binned(np.abs(self.s), self.towards != 0, 8, 6)
        self.offered = None
        """With learning: each trial's bin of how often its pair has been offered, and the bins' means."""
        if lessons := design.lessons:
            times = lessons.times_offered[lessons.order.step][trials].astype(float)
            self.offered = _binned(times, times > 0, 16, 12)
        if self.timed:
            own = pd.Series(rt).groupby(self.owner).quantile(np.arange(1, 5) / 5)
            self.time_edges = own.to_numpy().reshape(self.n_people, 4)[self.owner].T.copy()

    def of_group(self) -> dict[str, Computed]:
        found = {"psychometric": self._psychometric()}
        if self.offered:
            found |= self._learning_curves(*self.offered)
        if self.n_ratings:
            found["ratings_by_accuracy"] = self._ratings()
        if self.n_ratings and self.scored:
            found |= {"folded_x": self._folded_x(), "meta_i": self._meta_i()}
        if self.timed and np.nanmax(self.data.rt, initial=0):
            found["times_by_response"] = self._times(
                self.responses, lambda o: np.where(o.response, o.response < 0, -1)
            )
            found["times_by_accuracy"] = self._times(self.kinds, self.kind)
            found["time_quantiles"], found["shares"] = self._time_quantiles()
        if "shares" in found and self.scored:
            found["error_delay"] = self._error_delay()
        if self.may_be_unanswered:
            found["omissions"], found["unanswered"] = self._omissions()
        if self.timed and self.n_ratings:
            found["confidence_by_time"] = self._confidence_by_time()
        return found

    def of_people(self) -> dict[str, Computed]:
        """Each participant's counts of trials."""

        def counts(o: Outcomes, level: Any, n_levels: int) -> Array:
            return _sums((self.owner, self.kind(o), level), (self.n_people, 2, n_levels))

        found: dict[str, Computed] = {}
        if self.n_ratings:
            shown = Statistic(np.arange(1.0, self.n_ratings + 1), "rating", "trials", self.kinds)
            found["ratings"] = shown, lambda o: counts(o, _level(o), self.n_ratings)
        if self.timed:
            shown = Statistic(np.arange(1.0, 6), "fifth of times, fastest first", "trials", self.kinds)
            found["times"] = shown, lambda o: counts(o, self.fifth(o), 5)
        if self.offered and not found:
            level, x = self.offered
            found["choices"] = (
                Statistic(x, _OFFERED, "trials", self.kinds),
                lambda o: counts(o, level, len(x)),
            )
        return found

    def kind(self, o: Outcomes) -> Any:
        """0 for a correct trial, 1 for an error, and −1 where neither answer is right or none was given."""
        return np.where(self.towards * o.response == 0, -1, o.response * self.towards < 0)

    def fifth(self, o: Outcomes) -> Any:
        """Where each time falls among the participant's observed times."""
        return np.where(np.isnan(o.rt), -1, (o.rt > self.time_edges).sum(axis=0))

    def _psychometric(self) -> Computed:
        # The same bins on both sides, and one of its own for s = 0.
        size = _binned(np.abs(self.s), self.s != 0, 8, 6)[0] + 1
        level = np.unique(np.sign(self.s) * size, return_inverse=True)[1]
        x = np.bincount(level, self.s) / np.bincount(level)
        shown = Statistic(
            x,
            "signed " * (self.reading.coding == "stimulus") + self.strength_name,
            f"share of {self.responses[0]}",
            self.responses[:1],
            "the share of {series}{point}",
            _at(x, "stimulus"),
            matters=0.01,
        )
        return shown, lambda o: _means((level,), (len(x),), np.where(o.response, o.response > 0, np.nan))[
            None
        ]

    def _learning_curves(self, level: Any, x: Array) -> dict[str, Computed]:
        def curve(label: str, matters: float, values: Callable[[Outcomes], Any]) -> Computed:
            points = [f" by offer {each:.0f} of a pair" for each in x]
            shown = Statistic(x, _OFFERED, label, [label], "the {series}{point}", points, matters)
            return shown, lambda o: _means((level,), (len(x),), values(o))[None]

        better = "share of choices of the better option"
        found = {
            "learning": curve(better, 0.02, lambda o: np.where(self.kind(o) < 0, np.nan, self.kind(o) == 0))
        }
        if self.n_ratings:
            found["learning_rating"] = curve("mean rating", 0.01 * self.n_ratings, lambda o: o.rating)
        return found

    def _omissions(self) -> tuple[Computed, Computed]:
        """By strength, and over all trials."""
        x, label, sentence = self.strengths, "share of trials unanswered", "the share of {series}{point}"
        shown = Statistic(
            x, self.strength_name, label, ["unanswered trials"], sentence, _at(x, self.strength_name), 0.01
        )
        return (
            (shown, lambda o: _means((self.strength,), (len(x),), o.response == 0)[None]),
            (shown, lambda o: np.array([[np.mean(o.response == 0)]])),
        )

    def _ratings(self) -> Computed:
        def shares(o: Outcomes) -> Array:
            counts = _sums((self.kind(o), _level(o)), (2, self.n_ratings))
            return counts / _enough(counts.sum(axis=1, keepdims=True))

        x = np.arange(1.0, self.n_ratings + 1)
        sentence, points = "the share of {series} at rating level {point}", [f"{level:g}" for level in x]
        return Statistic(x, "rating", "share of these trials", self.kinds, sentence, points, 0.01), shares

    def _folded_x(self) -> Computed:
        x, sentence = self.strengths, "the mean rating of {series}{point}"
        shown = Statistic(
            x,
            self.strength_name,
            "mean rating",
            self.kinds,
            sentence,
            _at(x, self.strength_name),
            0.01 * self.n_ratings,
        )
        return shown, lambda o: _means((self.kind(o), self.strength), (2, len(x)), o.rating)

    def _meta_i(self) -> Computed:
        percentiles = _PERCENTILES if self.n_people >= 10 else _EXTREMES if self.n_people > 1 else {}

        def summary(o: Outcomes) -> Array:
            counts = tables.count(self.owner, self.n_people, self.s, o.response, o.rating, self.n_ratings)
            bits = tables.meta_i(*tables.by_accuracy(counts))
            bits = bits[np.isfinite(bits)] if np.isfinite(bits).any() else bits
            return np.array([[bits.mean(), *np.percentile(bits, list(percentiles))]])

        points = ["mean", *percentiles.values()]
        shown = Statistic(
            np.arange(float(len(points))),
            "mean and percentiles over participants" if percentiles is _PERCENTILES else "",
            "meta-I (bits)",
            ["meta-I"],
            "meta-I ({point} of the participants)" if percentiles else "meta-I",
            points,
            matters=0.003,
            style="categories",
        )
        return shown, summary

    def _times(self, series: list[str], split: Callable[[Outcomes], Any]) -> Computed:
        # The axis ends before the rare answers that come after minutes.
        lower, upper, slow = np.nanquantile(self.data.rt, [0.25, 0.75, 0.99])
        n_bins = int(np.clip(np.sqrt(len(self.s)), 12, 40))
        width = (min(slow, upper + 6 * (upper - lower)) * 1.1 or 1) / n_bins

        def density(o: Outcomes) -> Array:
            level = np.where(o.rt < n_bins * width, o.rt / width, -1).astype(int)
            return _sums((split(o), level), (2, n_bins)) / (np.sum(split(o) >= 0) * width)

        x = (np.arange(n_bins) + 0.5) * width
        return Statistic(x, "response time (s)", "density", series, style="histogram"), density

    def _time_quantiles(self) -> tuple[Computed, Computed]:
        """And the shares to plot them against. The points run over one kind of trial, then the other."""
        n_levels = len(self.strengths)

        def quantiles(o: Outcomes) -> Array:
            point = np.where(self.strength < 0, -1, self.kind(o) * n_levels + self.strength)
            times = (o.rt[(point == i) & ~np.isnan(o.rt)] for i in range(2 * n_levels))
            unknown = np.full(len(QUANTILES), np.nan)
            return np.transpose(
                [
                    np.quantile(each, QUANTILES) if len(each) >= 2 * FEWEST_TRIALS else unknown
                    for each in times
                ]
            )

        def shares(o: Outcomes) -> Array:
            counts = _sums((self.kind(o), self.strength), (2, n_levels))
            return (counts / np.maximum(counts.sum(axis=0), 1)).reshape(1, -1)

        x = np.tile(self.strengths, 2)
        shown = Statistic(
            x,
            "share of trials at that strength",
            "response time (s)",
            [f"{each:.0%} quantile" for each in QUANTILES],
            "the {series} of the times of {point}",
            [kind + at for kind in self.kinds for at in _at(self.strengths, self.strength_name)],
            matters=0.02 * float(np.nanmedian(self.data.rt)),
        )
        return (shown, quantiles), (Statistic(x, "strength", "share", self.kinds), shares)

    def _error_delay(self) -> Computed:
        """Within each participant and strength, since errors come mostly from the slow ones."""
        shape = self.n_people, len(self.strengths), 2

        def delay(o: Outcomes) -> Array:
            # On the log scale, so that a few very slow trials count for little.
            keys, timed = (self.owner, self.strength, self.kind(o)), o.rt > 0
            counts, sums = _sums(keys, shape, timed), _sums(keys, shape, np.log(np.where(timed, o.rt, 1)))
            weight = counts.prod(axis=-1) / np.maximum(counts.sum(axis=-1), 1)
            gap = np.diff(sums / np.maximum(counts, 1))[..., 0]
            return np.exp(np.sum(weight * gap) / _enough(weight.sum(keepdims=True)))

        sentence = "the time of errors, over that of correct trials of the same strength,"
        return Statistic(np.zeros(1), "", "", [""], sentence, [""], matters=0.02), delay

    def _confidence_by_time(self) -> Computed:
        shown = Statistic(
            np.arange(1.0, 6),
            "fifth of each participant's times, fastest first",
            "mean rating",
            self.kinds,
            "the mean rating of {series} in the {point} fifth of times",
            _FIFTHS,
            matters=0.01 * self.n_ratings,
        )
        return shown, lambda o: _means((self.kind(o), self.fifth(o)), (2, 5), o.rating)


def _binned(values: Array, used: Any, most_levels: int, n_bins: int) -> tuple[Any, Array]:
    """Each trial's level, −1 if it is not used, and the levels' means. Many levels become quantile bins."""
    edges = np.unique(values[used])
    if len(edges) > most_levels:
        edges = np.unique(np.quantile(values[used], np.arange(n_bins) / n_bins, method="inverted_cdf"))
    level = np.where(used, np.searchsorted(edges, values, side="right") - 1, -1)
    return level, np.bincount(level[used], values[used]) / np.bincount(level[used])


def _at(levels: Array, word: str) -> list[str]:
    return [f" at {word} {level:.4g}".replace("-", "−") for level in levels] if len(levels) > 1 else [""]


def _level(o: Outcomes) -> Any:
    return np.nan_to_num(o.rating).astype(int) - 1


def _sums(keys: tuple[Any, ...], shape: tuple[int, ...], values: Any = 1.0) -> Array:
    """By every combination of the keys. Trials with a negative key are left out."""
    used = np.all([key >= 0 for key in keys], axis=0)
    index = np.ravel_multi_index(keys, shape, mode="clip")
    return np.bincount(index, used * values, int(np.prod(shape))).reshape(shape).astype(float)


def _means(keys: tuple[Any, ...], shape: tuple[int, ...], values: Any) -> Array:
    return _sums(keys, shape, np.nan_to_num(values)) / _enough(_sums(keys, shape, np.isfinite(values)))


def _enough(counts: Array) -> Array:
    return np.where(counts >= FEWEST_TRIALS, counts, np.nan)
