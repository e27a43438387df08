"""What only some models have. A model has one of these as soon as it defines the methods."""

from typing import NamedTuple, Protocol, runtime_checkable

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


@runtime_checkable
class HasTrialParameters(Protocol):
    """Stan samples `trial_raw`, which has a standard normal prior, for every trial. Equal trials are not merged."""

    def log_likelihood_given(self, rows: Rows, p: Values, trial_raw: Array) -> Array:
        """What the Stan function computes, row by row and without contaminants."""
