"""The shares of trials that went wrong. Every model has those that suit its outcomes."""

from dataclasses import replace

from pystan2dsd.observations import CONTAMINANT
from pystan2dsd.parameter import Parameter

SLIP = replace(
    CONTAMINANT,
    name="slip",
    meaning="share of trials with the wrong key and the rating that was meant",
    prior=(-5, 1),
    role="slip",
    adjusted=False,
)
# One person's trials cannot tell the two apart, so only slips differ between people.
RATED_CONTAMINANT = replace(
    CONTAMINANT, meaning="share of trials with a random response and rating", prior=(-5, 1), spread=0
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
    title="share of omissions",
)
