"""How things were observed, apart from any model. Each kind owns its coding, its contaminants and its checks."""

from collections.abc import Iterable

from pystan2dsd.observations.base import Observation, Rows, Values
from pystan2dsd.observations.choice import CHOICE
from pystan2dsd.observations.rating import CRITERIA, RATING
from pystan2dsd.observations.time import CONTAMINANT, RATING_TIME, TIME
from pystan2dsd.words import joined

__all__ = [
    "CHOICE",
    "CONTAMINANT",
    "CRITERIA",
    "KINDS",
    "RATING",
    "RATING_TIME",
    "TIME",
    "Observation",
    "Rows",
    "Values",
    "in_words",
]

KINDS = {kind.column: kind for kind in (CHOICE, RATING, TIME, RATING_TIME)}


def in_words(kinds: Iterable[Observation]) -> str:
    """Such as "choices and ratings"."""
    return joined([kind.words for kind in kinds])
