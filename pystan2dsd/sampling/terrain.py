"""The posterior around a given point, as ground to climb on with the delay held or fenced."""

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.sampling.slopes import Climber, each_log_likelihood, slopes


class Terrain:
    """The log posterior of each unit, while the rest stays where it is.

    A unit is a person, and its `place` their deviations. Where all share one delay, the only unit is everyone,
    and its place is the coefficients less their prior means.
    """

    def __init__(self, design: Design, coefficient: Array, deviation: Array, spread: Array) -> None:
        self.design, self._given = design, (coefficient, deviation)
        delays = [index for index, term in enumerate(design.terms) if term.name in design.model.delays()]
        self.personal = bool(set(delays) & set(design.varying))
        self._own = design.varying if self.personal else list(range(len(design.terms)))
        self._sd = spread if self.personal else design.prior_sd
        # A spread would widen to take in an outlier, so given the others, a deviation has Student's t distribution.
        self._degrees = len(deviation) if self.personal else 1e9
        self.unit = np.arange(len(deviation)) * self.personal
        self.start = deviation if self.personal else (coefficient - design.prior_mean)[None]
        self._moving = {
            design.terms[index].name: self._own.index(index) for index in delays if index in self._own
        }
        # Effects on a delay stay free: they leave its mean alone, and the fast trials may all be in one condition.
        self._others = ~np.isin(self._own, delays)

    def at(self, place: Array) -> tuple[Array, Array]:
        """Coefficients and deviations."""
        coefficient, deviation = self._given
        return (coefficient, place) if self.personal else (self.design.prior_mean + place[0], deviation)

    def linear(self, place: Array) -> Array:
        return self.design.linear(*self.at(place))

    def height(self, place: Array) -> Array:
        each = each_log_likelihood(self.design, self.linear(place))
        log_prior = -self._degrees / 2 * np.log1p((place / self._sd) ** 2 / self._degrees)
        return self._by_unit(each) + log_prior.sum(axis=1)

    def delay(self, linear: Array, names: tuple[str, ...] | None = None) -> Array:
        with np.errstate(all="ignore"):
            p, of_cell = self.design.values(linear), self.unit[self.design.owner]
        by_cell = sum((p[name] for name in names or self.design.model.delays()), np.zeros(len(of_cell)))
        return np.bincount(of_cell, by_cell) / np.bincount(of_cell)

    def with_delay(self, place: Array, wanted: Array) -> Array:
        linear, moved = self.linear(place), place.copy()
        factor = 1 + (wanted - self.delay(linear)) / self.delay(linear, tuple(self._moving))
        moved[:, list(self._moving.values())] += np.log(np.maximum(factor, 0.1))[:, None]
        return moved

    def shape(self, place: Array) -> tuple[Array, Array]:
        """Slope and precision."""
        slope, information = map(self._by_unit, slopes(self.design, self.linear(place)))
        prior = 1 / (self._sd**2 + place**2 / self._degrees)
        precision = information[:, self._own][:, :, self._own] + prior[..., None] * np.eye(len(self._own))
        return slope[:, self._own] - place * prior, precision

    def step_across(self, place: Array) -> tuple[Array, Array]:
        """One step uphill with the delay held, and the height there."""
        slope, precision = self.shape(place)
        coupled = np.outer(self._others, self._others) | np.eye(len(self._others), dtype=bool)
        step = Climber(len(place)).step
        return step(self.height, place, self.height(place), slope * self._others, precision * coupled)

    def climb_within(self, place: Array, low: Array, high: Array) -> tuple[Array, Array, Array]:
        """The top of a basin of delays, its height, and the log of its mass by Laplace's method."""

        def fenced(place: Array) -> Array:
            delay = self.delay(self.linear(place))
            return np.where((low < delay) & (delay < high), self.height(place), -np.inf)

        climber, height = Climber(len(place)), self.height(place)
        for _ in range(6):
            slope, precision = self.shape(place)
            place, height = climber.step(fenced, place, height, slope, precision)
        return place, height, height - np.linalg.slogdet(precision)[1] / 2

    def _by_unit(self, by_person: Array) -> Array:
        return by_person if self.personal else by_person.sum(axis=0, keepdims=True)
