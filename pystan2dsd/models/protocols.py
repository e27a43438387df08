"""What only some models have. A model has one of these as soon as it defines the methods."""

from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.models.base import Outcome
from pystan2dsd.observations import Rows, Values


class Sum(NamedTuple):
    """Two log-linked parameters that the data give mostly as first^power + weight·second^power."""

    first: str
    second: str
    power: float = 1.0
    weight: float = 1.0


@runtime_checkable
class HasSums(Protocol):
    def sums(self, rows: Rows) -> list[Sum]:
        """The sampler's coordinates follow these ridges."""


@runtime_checkable
class HasRidge(Protocol):
    def ridge_features(self, p: Values) -> Values:
        """Functions of some parameters, one under each one's name, that the others follow along a straight line.

        In Stan, the function that ends in `_ridge_features` takes those parameters and returns these as a vector.
        """


@runtime_checkable
class HasWalk(Protocol):
    def walk(self, rows: Rows, p: Values, rng: np.random.Generator) -> Outcome:
        """A slower simulator that uses no closed form."""


@runtime_checkable
class HasPerturbations(Protocol):
    def perturbations(self, rows: Rows, p: Values) -> tuple[Array, Array]:
        """The means of eta and of its square, given that a row was a decision."""

    def decision_terms(self, rows: Rows, p: Values) -> tuple[Array, Array, Array, Array]:
        """The decision time, the bound that was reached, the start and the drift, in units of the noise."""


class Settled(Protocol):
    @property
    def steep_widths(self) -> dict[str, float]:
        """For the parameters whose density falls steeply above the peak: over what range, on the link scale."""

    def stan_data(self, rows: Rows) -> dict[str, Any]: ...


@runtime_checkable
class HasTrialParameters(Protocol):
    """Every trial has a parameter of its own, so equal trials are not merged."""

    @property
    def samples_trials(self) -> bool:
        """Whether Stan samples them, as `trial_raw` with a standard normal prior, or they are integrated out."""

    def settled_at(self, rows: Rows, p: Values, predictors: Array) -> Settled | None:
        """Constants that Stan takes from the peak of the posterior under `log_likelihood`, if any."""

    def log_target(self, rows: Rows, p: Values, trial_raw: Array, settled: Any) -> float:
        """What Stan takes as the log-likelihood of all rows."""
