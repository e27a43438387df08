"""A time in seconds. A contaminant's has the heavy-tailed density 1 / (1 + t)², whatever the model."""

from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data.edges import find_edge
from pystan2dsd.errors import InputError, listing
from pystan2dsd.maths import Array, unit_quadrature
from pystan2dsd.observations.base import Observation, Rows
from pystan2dsd.parameter import Parameter

CONTAMINANT = Parameter(
    "contaminant",
    "share of guesses and lapses",
    "logit",
    (-4, 1),
    domain="at least 0 and below 1",
    neutral=0,
    role="contaminant",
    title="share of guesses",
)
_FEWEST_TIES, _FEWEST_FOR_EDGE = 5, 1000
_CLEAR_EDGE, _MOST_LOST = 12, 0.02
"""In nats, and as a share of the times."""
_ROOTS, _ROOT_WEIGHTS = unit_quadrature(48)
NODES, WEIGHTS = _ROOTS**3, 3 * _ROOTS**2 * _ROOT_WEIGHTS
"""They integrate a density of times over (0, 1), and are dense on its steep rise."""


class Time(Observation):
    def coding(self, values: pd.Series, n_ratings: int) -> tuple[str, Any]:
        return "a time in seconds", (values >= 0) & (values < np.inf)

    def quadrature(self, n_ratings: int, n_times: int) -> tuple[Any, Array]:
        # Even in t / (1 + t), which follows the contaminants' tail.
        share = (np.arange(n_times) + 0.5) / n_times
        return share / (1 - share), 1 / n_times / (1 - share) ** 2

    def contaminant_density(self, rows: Rows) -> Array:
        return 1 / (1 + getattr(rows, self.field)) ** 2

    def contaminant_by(self, time: Any) -> Array:
        return time / (1 + time)

    def draw_contaminants(self, size: int, rng: np.random.Generator) -> Array:
        return rng.pareto(1, size)

    def check_fit_for_sampling(self, table: pd.DataFrame) -> None:
        """Equal times have an endless density as a bound goes to 0, which would distort the whole population."""
        counts = table.groupby(["participant", self.column]).size()
        of_person = counts.groupby("participant").transform("sum")
        if len(tied := counts[(counts >= _FEWEST_TIES) & (2 * counts >= of_person)]):
            people = listing(f"{person} ({time:g} s)" for person, time in tied.index)
            raise InputError(
                f"Half or more of the trials have one and the same time for these participants: {people}. If that is "
                "a deadline or a placeholder, declare it with --missing. Otherwise leave them out with --where."
            )


class RatingTime(Time):
    def check_fit_for_sampling(self, table: pd.DataFrame) -> None:
        """No model allows for a limit on them, so a missing tail would pass for bounds that collapse."""
        super().check_fit_for_sampling(table)
        times = table[self.column].dropna().to_numpy()
        # In fewer times, a steep collapse looks like an edge.
        edge = find_edge(times, _CLEAR_EDGE) if len(times) >= _FEWEST_FOR_EDGE else None
        if edge and times.std() > _MOST_LOST * len(times) * edge.gap:
            raise InputError(
                f"The ratings' times end sharply at {edge.time:g} s, and a model of them would take that for haste. "
                "If you cut them, leave the slow ones in, since lapses are allowed for. If ratings had a deadline, use "
                "dynamic-2dsd, which does not explain their times."
            )


TIME = Time("rt", "rt", "times", "--rt", delay_role="delay")
RATING_TIME = RatingTime(
    "confidence_rt",
    "confidence_rt",
    "ratings' times",
    "--confidence-rt",
    may_be_missing=True,
    delay_role="rating_delay",
)
