"""The statistics behind the predictive plots. Which ones exist follows from the outcomes and the data."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.checks.tallies import (
    QUANTILES,
    Computed,
    Outcomes,
    Statistic,
    at_each,
    binned,
    if_enough,
    means_by,
    quantiles_by,
    rating_level,
    sums_by,
)
from pystan2dsd.design import Design
from pystan2dsd.design.strengths import difficulty
from pystan2dsd.maths import Array
from pystan2dsd.measures import tables
from pystan2dsd.observations import RATING_TIME, TIME, Observation

_PERCENTILES = {each: f"{each}th percentile" for each in (10, 25, 50, 75, 90)}
_EXTREMES = {0: "lowest", 50: "median", 100: "highest"}
_SECONDS: dict[Observation, str] = {TIME: "response time (s)", RATING_TIME: "time of the rating (s)"}
_FIFTHS = ["fastest", "second", "middle", "fourth", "slowest"]
_OFFERED = "times that the pair has been offered"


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
        rating, rt, confidence_rt = (
            np.where(own > 0, own, np.nan) for own in (rows.rating, rows.rt, rows.confidence_rt)
        )
        self.data = Outcomes(rows.r, rating, rt, confidence_rt)
        self.ratings_timed = RATING_TIME in design.model.outcomes and rows.confidence_rt.any()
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
        self.strength, self.strengths = binned(np.abs(self.s), self.towards != 0, 8, 6)
        self.offered = None
        """With learning: each trial's bin of how often its pair has been offered, and the bins' means."""
        if lessons := design.lessons:
            times = lessons.times_offered[lessons.order.step][trials].astype(float)
            self.offered = binned(times, times > 0, 16, 12)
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
        if self.ratings_timed:
            found["rating_times_by_accuracy"] = self._times(self.kinds, self.kind, RATING_TIME)
            found["rating_times_by_rating"], found["rating_time_quantiles"] = self._rating_times()
        return found

    def of_people(self) -> dict[str, Computed]:
        """Each participant's counts of trials."""

        def counts(o: Outcomes, level: Any, n_levels: int) -> Array:
            return sums_by((self.owner, self.kind(o), level), (self.n_people, 2, n_levels))

        found: dict[str, Computed] = {}
        if self.n_ratings:
            shown = Statistic(np.arange(1.0, self.n_ratings + 1), "rating", "trials", self.kinds)
            found["ratings"] = shown, lambda o: counts(o, rating_level(o), self.n_ratings)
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
        size = binned(np.abs(self.s), self.s != 0, 8, 6)[0] + 1
        level = np.unique(np.sign(self.s) * size, return_inverse=True)[1]
        x = np.bincount(level, self.s) / np.bincount(level)
        shown = Statistic(
            x,
            "signed " * (self.reading.coding == "stimulus") + self.strength_name,
            f"share of {self.responses[0]}",
            self.responses[:1],
            "the share of {series}{point}",
            at_each(x, "stimulus"),
            matters=0.01,
        )
        return shown, lambda o: means_by((level,), (len(x),), np.where(o.response, o.response > 0, np.nan))[
            None
        ]

    def _learning_curves(self, level: Any, x: Array) -> dict[str, Computed]:
        def curve(label: str, matters: float, values: Callable[[Outcomes], Any]) -> Computed:
            points = [f" by offer {each:.0f} of a pair" for each in x]
            shown = Statistic(x, _OFFERED, label, [label], "the {series}{point}", points, matters)
            return shown, lambda o: means_by((level,), (len(x),), values(o))[None]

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
            x,
            self.strength_name,
            label,
            ["unanswered trials"],
            sentence,
            at_each(x, self.strength_name),
            0.01,
        )
        return (
            (shown, lambda o: means_by((self.strength,), (len(x),), o.response == 0)[None]),
            (shown, lambda o: np.array([[np.mean(o.response == 0)]])),
        )

    def _ratings(self) -> Computed:
        def shares(o: Outcomes) -> Array:
            counts = sums_by((self.kind(o), rating_level(o)), (2, self.n_ratings))
            return counts / if_enough(counts.sum(axis=1, keepdims=True))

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
            at_each(x, self.strength_name),
            0.01 * self.n_ratings,
        )
        return shown, lambda o: means_by((self.kind(o), self.strength), (2, len(x)), o.rating)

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

    def _times(
        self, series: list[str], split: Callable[[Outcomes], Any], time: Observation = TIME
    ) -> Computed:
        # The axis ends before the rare answers that come after minutes.
        lower, upper, slow = np.nanquantile(getattr(self.data, time.field), [0.25, 0.75, 0.99])
        n_bins = int(np.clip(np.sqrt(len(self.s)), 12, 40))
        width = (min(slow, upper + 6 * (upper - lower)) * 1.1 or 1) / n_bins

        def density(o: Outcomes) -> Array:
            seconds = getattr(o, time.field)
            level = np.where(seconds < n_bins * width, seconds / width, -1).astype(int)
            return sums_by((split(o), level), (2, n_bins)) / (np.sum(split(o) >= 0) * width)

        x = (np.arange(n_bins) + 0.5) * width
        return Statistic(x, _SECONDS[time], "density", series, style="histogram"), density

    def _time_quantiles(self) -> tuple[Computed, Computed]:
        """And the shares to plot them against. The points run over one kind of trial, then the other."""
        n_levels = len(self.strengths)

        def quantiles(o: Outcomes) -> Array:
            point = np.where(self.strength < 0, -1, self.kind(o) * n_levels + self.strength)
            return quantiles_by(point, 2 * n_levels, o.rt, QUANTILES)

        def shares(o: Outcomes) -> Array:
            counts = sums_by((self.kind(o), self.strength), (2, n_levels))
            return (counts / np.maximum(counts.sum(axis=0), 1)).reshape(1, -1)

        x = np.tile(self.strengths, 2)
        shown = Statistic(
            x,
            "share of trials at that strength",
            "response time (s)",
            [f"{each:.0%} quantile" for each in QUANTILES],
            "the {series} of the times of {point}",
            [kind + at for kind in self.kinds for at in at_each(self.strengths, self.strength_name)],
            matters=0.02 * float(np.nanmedian(self.data.rt)),
        )
        return (shown, quantiles), (Statistic(x, "strength", "share", self.kinds), shares)

    def _error_delay(self) -> Computed:
        """Within each participant and strength, since errors come mostly from the slow ones."""
        shape = self.n_people, len(self.strengths), 2

        def delay(o: Outcomes) -> Array:
            # On the log scale, so that a few very slow trials count for little.
            keys, timed = (self.owner, self.strength, self.kind(o)), o.rt > 0
            counts, sums = sums_by(keys, shape, timed), sums_by(keys, shape, np.log(np.where(timed, o.rt, 1)))
            weight = counts.prod(axis=-1) / np.maximum(counts.sum(axis=-1), 1)
            gap = np.diff(sums / np.maximum(counts, 1))[..., 0]
            return np.exp(np.sum(weight * gap) / if_enough(weight.sum(keepdims=True)))

        sentence = "the time of errors, over that of correct trials of the same strength,"
        return Statistic(np.zeros(1), "", "", [""], sentence, [""], matters=0.02), delay

    def _rating_times(self) -> tuple[Computed, Computed]:
        """Their median at each rating, and their quantiles."""
        x, label = np.arange(1.0, self.n_ratings + 1), _SECONDS[RATING_TIME]
        matters = 0.02 * float(np.nanmedian(self.data.confidence_rt))

        def medians(o: Outcomes) -> Array:
            point = np.where(rating_level(o) < 0, -1, self.kind(o) * len(x) + rating_level(o))
            return quantiles_by(point, 2 * len(x), o.confidence_rt, [0.5]).reshape(2, -1)

        sentence, points = (
            "the median time of rating {series} at level {point}",
            [f"{level:g}" for level in x],
        )
        by_rating = Statistic(x, "rating", f"median {label}", self.kinds, sentence, points, matters)
        sentence, points = (
            "the {point} quantile of the times of rating {series}",
            [f"{q:.0%}" for q in QUANTILES],
        )
        by_quantile = Statistic(np.array(QUANTILES), "quantile", label, self.kinds, sentence, points, matters)
        return (by_rating, medians), (
            by_quantile,
            lambda o: quantiles_by(self.kind(o), 2, o.confidence_rt, QUANTILES).T,
        )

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
        return shown, lambda o: means_by((self.kind(o), self.fifth(o)), (2, 5), o.rating)
