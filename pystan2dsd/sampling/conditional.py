"""The conditional posterior of each person, for maximising with their delay fixed or restricted."""

from copy import copy

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.observations import Observation
from pystan2dsd.parameter import LINKS
from pystan2dsd.sampling.derivatives import Ascent, derivatives, each_log_likelihood

_MOST_CONDITIONS = 4


class Conditional:
    """The log posterior of each unit, while the rest stays where it is. The delay is that of `time`.

    A unit is a person, and its `point` their deviations. Where all share one delay, the only unit is everyone,
    and its point is the coefficients less their prior means. A unit's delay is the mean over its `patterns`.
    """

    def __init__(
        self, design: Design, time: Observation, coefficient: Array, deviation: Array, spread: Array
    ) -> None:
        self.design, self.time, self._given = design, time, (coefficient, deviation)
        delays = [
            index for index, term in enumerate(design.terms) if term.name in design.model.delays_of[time]
        ]
        self.personal = bool(set(delays) & set(design.varying))
        self._own = design.varying if self.personal else list(range(len(design.terms)))
        self._sd = spread if self.personal else design.prior_sd
        # A spread would widen to take in an outlier, so given the others, a deviation has Student's t distribution.
        self._degrees = len(deviation) if self.personal else 1e9
        self.unit = np.arange(len(deviation)) * self.personal
        self.start = deviation if self.personal else (coefficient - design.prior_mean)[None]
        self.patterns = np.ones(len(design.x), bool)
        self.scanned = np.ones(len(self.start), bool)
        """Which units' peaks count."""
        self._moving = {
            design.terms[index].name: np.equal(self._own, index) for index in delays if index in self._own
        }
        """For each parameter of the delay, the step of the point that adds 1 to it on its link's scale."""
        # Effects on a delay stay free: they leave its mean alone, and the fast trials may all be in one condition.
        self._others = ~np.isin(self._own, delays)

    def by_condition(self) -> list["Conditional"]:
        """One for each of a unit's few conditions, if their delays can move one at a time."""
        design, units = self.design, range(len(self.start))
        terms = {
            name: np.array([design.terms[index].parameter == name for index in self._own])
            for name in self._moving
        }
        x, of_pattern = design.x[:, self._own], self.unit[design.owner]
        held = np.any(list(terms.values()), axis=0)
        found = [np.unique(x[of_pattern == unit] * held, axis=0, return_inverse=True) for unit in units]
        counts = np.array([len(rows) for rows, _ in found])
        if not 1 < counts.max() <= min(_MOST_CONDITIONS, *(int(own.sum()) for own in terms.values())):
            return []
        each = []
        for condition in range(counts.max()):
            # Someone who lacks this condition goes through the motions with another.
            which = np.minimum(condition, counts - 1)
            each.append(one := copy(self))
            one.patterns = np.concatenate([inverse for _, inverse in found]) == which[of_pattern]
            one.scanned, one._others = (condition < counts) & (counts > 1), ~held
            one._moving = {
                name: np.array([np.linalg.pinv(found[unit][0] * own)[:, which[unit]] for unit in units])
                for name, own in terms.items()
            }
        return each

    def at(self, point: Array) -> tuple[Array, Array]:
        """Coefficients and deviations."""
        coefficient, deviation = self._given
        return (coefficient, point) if self.personal else (self.design.prior_mean + point[0], deviation)

    def linear(self, point: Array) -> Array:
        return self.design.linear(*self.at(point))

    def log_density(self, point: Array) -> Array:
        each = each_log_likelihood(self.design, self.linear(point))
        log_prior = -self._degrees / 2 * np.log1p((point / self._sd) ** 2 / self._degrees)
        return self._by_unit(each) + log_prior.sum(axis=1)

    def delay(self, linear: Array, names: tuple[str, ...] | None = None) -> Array:
        with np.errstate(all="ignore"):
            p, of_pattern = self.design.values(linear), self.unit[self.design.owner]
        by_pattern = sum(
            (p[name] for name in names or self.design.model.delays_of[self.time]), np.zeros(len(of_pattern))
        )
        return np.bincount(of_pattern, by_pattern * self.patterns) / np.bincount(of_pattern, self.patterns)

    def with_delay(self, point: Array, wanted: Array) -> Array:
        linear, moved = self.linear(point), point.copy()
        factor = 1 + (wanted - self.delay(linear)) / self.delay(linear, tuple(self._moving))
        for name, step in self._moving.items():
            linked, now = (
                LINKS[self.design.hierarchy.parameters[name].link].forward,
                self.delay(linear, (name,)),
            )
            moved += step * (linked(now * np.maximum(factor, 0.1)) - linked(now))[:, None]
        return moved

    def derivatives(self, point: Array) -> tuple[Array, Array]:
        """The gradient and the precision."""
        gradient, information = map(self._by_unit, derivatives(self.design, self.linear(point)))
        prior = 1 / (self._sd**2 + point**2 / self._degrees)
        precision = information[:, self._own][:, :, self._own] + prior[..., None] * np.eye(len(self._own))
        return gradient[:, self._own] - point * prior, precision

    def step_at_fixed_delay(self, point: Array) -> tuple[Array, Array]:
        """One step of ascent, and the log density there."""
        gradient, precision = self.derivatives(point)
        coupled = np.outer(self._others, self._others) | np.eye(len(self._others), dtype=bool)
        step = Ascent(len(point)).step
        return step(
            self.log_density, point, self.log_density(point), gradient * self._others, precision * coupled
        )

    def maximise_within(self, point: Array, low: Array, high: Array) -> tuple[Array, Array, Array]:
        """The maximum over a range of delays, its log density, and the log of its mass by Laplace's method."""

        def restricted(point: Array) -> Array:
            delay = self.delay(self.linear(point))
            return np.where((low < delay) & (delay < high), self.log_density(point), -np.inf)

        ascent, log_density = Ascent(len(point)), self.log_density(point)
        for _ in range(6):
            gradient, precision = self.derivatives(point)
            point, log_density = ascent.step(restricted, point, log_density, gradient, precision)
        return point, log_density, log_density - np.linalg.slogdet(precision)[1] / 2

    def _by_unit(self, by_person: Array) -> Array:
        return by_person if self.personal else by_person.sum(axis=0, keepdims=True)
