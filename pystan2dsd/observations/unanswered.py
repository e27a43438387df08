"""What is known of a trial without a time, and of one that was kept for its time."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from pystan2dsd.maths import Array
from pystan2dsd.observations.base import Rows
from pystan2dsd.observations.choice import RESPONSES
from pystan2dsd.observations.time import TIME


@dataclass(frozen=True, eq=False)
class Events:
    """Such as "no response by the deadline", once for each condition.

    An event's probability is its `base`, plus its terms: `term_sign` times the probability of the response
    `term_r` by the time `term_rt`.
    """

    of_row: Any
    """−1 for a row that has none."""
    row: Any
    """One for each event."""
    base: Array
    term_event: Any
    term_sign: Array
    term_r: Array
    term_rt: Array

    @classmethod
    def of(cls, rows: Rows) -> "Events":
        having = np.flatnonzero((rows.deadline > 0) | (rows.earliest > 0) if rows.truncated else rows.rt == 0)
        _, first, own = np.unique(rows.condition[having], return_index=True, return_inverse=True)
        of_row, deadline = np.full(len(rows), -1), rows.deadline[having[first]]
        of_row[having] = own
        if rows.truncated:
            base, ends = deadline == 0, [(1.0, deadline), (-1.0, np.full(len(first), rows.earliest))]
        else:
            # Without a deadline, only an omission leaves a trial unanswered.
            base, ends = deadline > 0, [(-1.0, deadline)]
        terms = [
            np.stack(np.broadcast_arrays(np.flatnonzero(time), sign, r, time[time > 0]))
            for sign, time in ends
            for r in RESPONSES
            if r != rows.withheld
        ]
        event, sign, r, time = np.hstack(terms)
        return cls(of_row, having[first], 1.0 * base, event.astype(int), sign, r, time)

    def probability(self, by_term: Array) -> Array:
        """The last axis runs over the terms, and then over the events."""
        signs = csr_array(
            (self.term_sign, (np.arange(len(self.term_event)), self.term_event)),
            (len(self.term_event), len(self)),
        )
        return self.base + (np.atleast_2d(by_term) @ signs).reshape(*by_term.shape[:-1], -1)

    @property
    def if_contaminant(self) -> Array:
        return (
            self.probability(TIME.contaminant_by(self.term_rt) / len(RESPONSES)) if len(self) else self.base
        )

    def __len__(self) -> int:
        return len(self.row)


def with_placeholders(rows: Rows) -> Rows:
    """Rows without a time get a response and a time that any likelihood can take."""
    if (timed := rows.rt > 0).all():
        return rows
    return replace(rows, r=np.where(timed, rows.r, 1.0), rt=np.where(timed, rows.rt, rows.rt.max() or 1))
