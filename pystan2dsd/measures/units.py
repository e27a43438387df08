"""The sets of trials that each get their own measures: participants, or participants within conditions."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from pystan2dsd.data import Trials
from pystan2dsd.errors import InputError, unknown

MOST_LEVELS = 24


@dataclass(frozen=True, eq=False)
class Units:
    labels: pd.DataFrame
    """One row per unit: its `participant`, and its `level` if the trials were split."""
    of_trial: Any
    by_response: bool = False
    """Whether a participant has two rows of `labels`. Their trials stay together, since both need the same d′."""

    @classmethod
    def of(cls, trials: Trials, by: str | None) -> "Units":
        keys = trials.table[["participant"]]
        if by == "response":
            if (
                trials.reading.coding != "stimulus"
                or trials.reading.n_ratings < 2
                or "rating" not in trials.table
            ):
                raise InputError("Meta-d′ for each response needs a stimulus, responses and ratings.")
            people = cls.of(trials, None)
            return cls(
                people.labels.merge(pd.Series(trials.reading.labels, name="level"), "cross"),
                people.of_trial,
                True,
            )
        if by is not None:
            available = {"strength": trials.table["stimulus"].abs()} | dict(trials.predictors.items())
            if by not in available:
                raise unknown("column", by, [*available, "response"])
            keys = keys.assign(level=available[by])
            if missing := keys["level"].isna().sum():
                raise InputError(f"'{by}' is missing on {missing:,} trials, so they cannot be split by it.")
            if (n_levels := keys["level"].nunique()) > MOST_LEVELS:
                raise InputError(f"'{by}' has {n_levels:,} values, and measures take up to {MOST_LEVELS}.")
        groups = keys.groupby(list(keys))
        return cls(groups.size().index.to_frame(index=False), groups.ngroup().to_numpy())

    def __len__(self) -> int:
        return int(self.of_trial.max()) + 1
