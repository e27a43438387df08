"""Fits are compared only if they had the same data."""

import numpy as np

from pystan2dsd.comparison.shared import Shared
from pystan2dsd.design import Design
from pystan2dsd.errors import InputError, listing
from pystan2dsd.observations import RATING, TIME, in_words


def check_comparable(designs: dict[str, Design]) -> None:
    for name, design in designs.items():
        if design.spec.prior_only:
            raise InputError(f"{name} was drawn from the prior alone, so it cannot be compared.")
        if refusal := design.model.why_no_density:
            raise InputError(f"{name} cannot be compared: {refusal}")
    for group in groups(designs):
        (first_name, first), *others = ((name, designs[name]) for name in group)
        shared = Shared([designs[name] for name in group])
        for name, other in others:
            if difference := _difference(first, other, shared):
                raise InputError(f"{first_name} and {name} cannot be compared: {difference}.")


def groups(designs: dict[str, Design]) -> list[list[str]]:
    """All of them, and then those that have more outcomes in common."""
    outcomes = {name: set(design.model.outcomes) for name, design in designs.items()}
    found = [
        tuple(name for name in designs if outcomes[name] >= own)
        for own in [set(), *sorted(outcomes.values(), key=len)]
    ]
    return [list(group) for group in dict.fromkeys(found) if len(group) > 1]


def _difference(first: Design, other: Design, shared: Shared) -> str | None:
    if apart := set(first.participants) ^ set(other.participants):
        careless = apart & {each for part in (*first.parts, *other.parts) for each in part.sample.careless}
        advice = ", who may answer at random. Leave them out of both with --where, or use --careless keep"
        return f"only one of them has the participants {listing(sorted(apart))}" + advice * bool(careless)
    if TIME not in shared.outcomes and (first.rows.withheld or other.rows.withheld):
        return "in go/no-go, a model of times cannot be scored without them"
    ours, theirs = shared.trials(first), shared.trials(other)
    if len(ours) != len(theirs):
        return f"they were fitted to different rows, {len(ours):,} and {len(theirs):,} trials"
    levels = [listing(np.unique(design.rows.n_ratings)) for design in (first, other)]
    if RATING in shared.outcomes and levels[0] != levels[1]:
        return f"their ratings have {levels[0]} and {levels[1]} levels. Use the same bins"
    if not np.array_equal(first.trial_owner[ours], other.trial_owner[theirs]):
        return "they were fitted to different rows of the same participants"
    a, b = first.trial_rows.take(ours), other.trial_rows.take(theirs)
    fields = {
        in_words([kind]) + ", or their bins," * (kind == RATING): [kind.field] for kind in shared.outcomes
    }
    if TIME in shared.outcomes:
        fields |= {"deadlines": ["deadline"], "limits on the times": ["truncated", "earliest"]}
    for words, names in fields.items():
        if not all(np.allclose(getattr(a, name), getattr(b, name), rtol=1e-9, atol=0) for name in names):
            return f"the {words} differ between their data"
    return None
