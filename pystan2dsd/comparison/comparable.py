"""Fits are compared only on the same outcomes of the same trials."""

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.errors import InputError, listing
from pystan2dsd.words import joined


def explains(design: Design) -> str:
    """Such as "choices and ratings"."""
    return joined([kind.words for kind in design.model.outcomes])


def check_comparable(designs: dict[str, Design]) -> None:
    for name, design in designs.items():
        if design.spec.prior_only:
            raise InputError(f"{name} was drawn from the prior alone, so it cannot be compared.")
        if refusal := design.model.why_no_density:
            raise InputError(f"{name} cannot be compared: {refusal}")
    (first_name, first), *others = designs.items()
    for name, other in others:
        if difference := _difference(first, other):
            raise InputError(f"{first_name} and {name} cannot be compared: {difference}.")


def trial_order(design: Design) -> np.ndarray:
    """An order of the trials in which two comparable designs agree, however their files were sorted."""
    rows = design.trial_rows
    return np.lexsort(
        [rows.deadline, np.sign(rows.s), np.abs(rows.s), rows.rt, rows.rating, rows.r, design.trial_owner]
    )


def _difference(first: Design, other: Design) -> str | None:
    if first.model.outcomes != other.model.outcomes:
        return (
            f"one explains {explains(first)}, the other {explains(other)}, so their likelihoods are of different "
            "things. Compare models that explain the same outcomes"
        )
    if apart := set(first.participants) ^ set(other.participants):
        careless = apart & {each for part in (*first.parts, *other.parts) for each in part.sample.careless}
        advice = ", who may answer at random. Leave them out of both with --where, or use --careless keep"
        return f"only one of them has the participants {listing(sorted(apart))}" + advice * bool(careless)
    if len(first.trials) != len(other.trials):
        return f"they were fitted to different rows, {len(first.trials):,} and {len(other.trials):,} trials"
    levels = [listing(np.unique(design.rows.n_ratings)) for design in (first, other)]
    if levels[0] != levels[1]:
        return f"their ratings have {levels[0]} and {levels[1]} levels. Use the same bins"
    ours, theirs = trial_order(first), trial_order(other)
    if not np.array_equal(first.trial_owner[ours], other.trial_owner[theirs]):
        return "they were fitted to different rows of the same participants"
    a, b = first.trial_rows.take(ours), other.trial_rows.take(theirs)
    for words, one, two in [
        ("responses", a.r, b.r),
        ("ratings, or their bins,", a.rating, b.rating),
        ("times", a.rt, b.rt),
        ("deadlines", a.deadline, b.deadline),
        ("limits on the times", np.array([a.truncated, a.earliest]), np.array([b.truncated, b.earliest])),
    ]:
        if not np.allclose(one, two, rtol=1e-9, atol=0):
            return f"the {words} differ between their data"
    return None
