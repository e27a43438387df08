"""How things were observed, apart from any model. Each kind owns its coding, its contaminants and its checks."""

from pystan2dsd.observations.base import Observation, Rows, Values
from pystan2dsd.observations.choice import CHOICE
from pystan2dsd.observations.rating import CRITERIA, RATING
from pystan2dsd.observations.time import CONTAMINANT, RATING_TIME, TIME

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
]

KINDS = {kind.column: kind for kind in (CHOICE, RATING, TIME, RATING_TIME)}
