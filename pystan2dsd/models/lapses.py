"""The shares of trials that went wrong. Every model has those that suit its outcomes."""

from dataclasses import replace

from pystan2dsd.observations import CONTAMINANT
from pystan2dsd.parameter import Parameter

RATED_CONTAMINANT = replace(
    CONTAMINANT, meaning="share of trials with a random response and rating", prior=(-5, 1), adjusted=False
)
SLIP = replace(
    RATED_CONTAMINANT,
    name="slip",
    meaning="share of trials with the wrong key and the rating that was meant",
    role="slip",
)
OMISSION = Parameter(
    "omission",
    "share of trials that are unanswered for another reason than being late",
    "logit",
    (-5.5, 1.5),
    spread=1.5,
    domain=CONTAMINANT.domain,
    neutral=0,
    role="omission",
    adjusted=False,
)
