"""Outcomes that a model would fit without complaint, and get wrong."""

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.errors import InputError, listing

_FEWEST_TIES = 5


def check_outcomes(design: Design) -> None:
    if design.spec.prior_only:
        return
    _check_direction(design)
    if "rt" in design.model.outcomes:
        _check_ties(design)


def _check_direction(design: Design) -> None:
    """A sensitivity that must be positive would hide responses that are coded the wrong way round."""
    k, agreement = design.hierarchy.parameters.get("k"), np.sign(design.rows.s) * design.rows.r
    decided = design.count @ np.abs(agreement)
    if k and k.link == "log" and design.count @ agreement < -3 * np.sqrt(decided):
        raise InputError(
            f"Only {design.count @ (agreement > 0) / decided:.0%} of responses agree with the stimulus, so its sign "
            "and the response labels seem to be opposed. Name the response that a positive stimulus favours with "
            "--positive, or let sensitivity be negative with --link k=identity."
        )


def _check_ties(design: Design) -> None:
    """Equal times have an endless density as theta goes to 0, which would distort the whole population."""
    counts = design.trials.table.groupby(["participant", "rt"]).size()
    tied = counts[(counts >= _FEWEST_TIES) & (2 * counts >= counts.groupby("participant").transform("sum"))]
    if len(tied):
        people = listing(f"{person} ({rt:g} s)" for person, rt in tied.index)
        raise InputError(
            f"Half or more of the trials have one and the same time for these participants: {people}. If that is "
            "a deadline or a placeholder, declare it with --missing. Otherwise leave them out with --where."
        )
