"""What several fits have in common: the outcomes that all explain, on the trials that all can score."""

from collections.abc import Collection
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.design.tasks import Tasks
from pystan2dsd.observations import KINDS, RATING_TIME, TIME, Observation


class Shared:
    def __init__(self, designs: Collection[Design]) -> None:
        self._models = [design.model for design in designs]
        self.outcomes = tuple(
            kind for kind in KINDS.values() if all(kind in each.outcomes for each in self._models)
        )

    def dropped(self, design: Design) -> list[Observation]:
        return [kind for kind in design.model.outcomes if kind not in self.outcomes]

    def kept(self, design: Design) -> Any:
        """Whether each of its trials is scored. One without a time is lost to a model of times, say."""
        kept = np.ones(len(design.trials), bool)
        for part, trials in zip(design.parts, design.trials_of_parts, strict=True):
            table, reading = part.trials.table, part.trials.reading
            for model in self._models:
                lacking = {name: 1 for name in model.needs if name not in table}
                kept[trials] &= model.can_score(table.assign(**lacking), reading).to_numpy()
        return kept

    def trials(self, design: Design) -> Any:
        """Those that are scored, in an order in which comparable designs agree, however their files were sorted."""
        rows = design.trial_rows.without(self.dropped(design))
        times = [rows.deadline, rows.confidence_rt * (RATING_TIME in self.outcomes), rows.rt]
        keys = [np.sign(rows.s), np.abs(rows.s), *times * (TIME in self.outcomes), rows.rating, rows.r]
        order = np.lexsort([*keys, design.trial_owner])
        return order[self.kept(design)[order]]

    def marginal(self, design: Design) -> Design:
        """A design that scores only what is shared. It is the same one if that is all."""
        dropped, kept = self.dropped(design), self.kept(design)
        if not dropped and kept.all():
            return design
        marginal = copy(design)
        marginal.count = np.bincount(design.row_of_trial, kept)
        marginal.rows, marginal.trial_rows = (
            replace(rows.without(dropped), at_any_time=TIME in dropped)
            for rows in (design.rows, design.trial_rows)
        )
        if isinstance(marginal, Tasks):
            marginal.parts = [self.marginal(part) for part in design.parts]
        return marginal
