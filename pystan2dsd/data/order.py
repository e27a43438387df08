"""Each person's trials as steps in the order run."""

from itertools import product

import numpy as np
import pandas as pd

from pystan2dsd.data.columns import has_word
from pystan2dsd.data.trials import Trials
from pystan2dsd.words import counted

_FEWEST_NUMBERS = 10
_EVEN = 0.4
"""The share of a counter's steps that must be alike."""


class Order:
    """A step is a trial that one of these participants ran, whether or not it is among the fitted `trials`."""

    def __init__(self, trials: Trials) -> None:
        run = trials.as_run
        self.table = table = run.table[run.table["participant"].isin(trials.participants)]
        self.predictors = run.predictors.loc[table.index]
        self.person = pd.Categorical(table["participant"], trials.participants).codes.astype(int)
        self.chain = (
            table.groupby(["participant", *table.columns.intersection(["context"])]).ngroup().to_numpy()
        )
        """The same for the steps of one person in one context."""
        trial = pd.Series(trials.table.index.get_indexer(table.index))
        self.fitted = trial.ge(0).to_numpy()
        trial = trial.where(self.fitted)
        for group in (self.chain, self.person):
            trial = trial.groupby(group).ffill().groupby(group).bfill()
        self.trial = trial.to_numpy(int)
        """Each step's position among the fitted trials, or that of its neighbour, whose parameters it takes."""
        self.step = table.index.get_indexer(trials.table.index)
        turn = trial.groupby(self.person).cumcount().to_numpy()
        self.steps = np.full((self.person.max() + 1, turn.max() + 1), -1)
        """By person and turn."""
        self.steps[self.person, turn] = np.arange(len(table))
        ignored = (trials.reading.options or {}).get("ignore", [])
        self.counters = [
            str(name)
            for name, values in self.predictors.select_dtypes(float).items()
            if has_word(str(name), "trials?") and name not in ignored and self._counts(values)
        ]
        """The columns that seem to number the trials."""
        self.counter, self.after_gap = self._gaps()
        """The one that does so most evenly, if any, and the steps before which it skips some."""

    @property
    def notes(self) -> list[str]:
        notes = []
        if left_out := np.sum(~self.fitted & self.table["response"].notna()):
            notes.append(
                f"Answered trials that are not fitted still count as earlier trials: {left_out:,}. If those that "
                "the filter left out are no trials, use --history kept."
            )
        if self.after_gap.any():
            notes.append(
                f"Column '{self.counter}' skips numbers in {counted(self.after_gap.sum(), 'place')}. A lag is unknown "
                "after each, and nothing can be learnt from trials that the file lacks. If they were deleted, put "
                "them back and leave them out with --where."
            )
        return notes

    def _counts(self, values: pd.Series) -> bool:
        """Whether a person's values lie in even steps, in whatever order they come."""
        own = pd.DataFrame({"person": self.person, "value": values}).dropna().drop_duplicates()
        steps = own.sort_values("value").groupby("person")["value"].diff().dropna()
        enough = len(steps) >= _FEWEST_NUMBERS * len(self.steps)
        return bool(enough and steps.value_counts(normalize=True).iloc[0] > _EVEN)

    def _gaps(self) -> tuple[str, np.ndarray]:
        """A counter may also count screens, so only a step that has room for another trial is a gap."""
        best, found = _EVEN, ("", np.zeros(len(self.table), bool))
        for name, group in product(self.counters, (self.person, self.chain)):
            steps = self.predictors[name].groupby(group).diff()
            if (shares := steps.value_counts(normalize=True)).max() > best and shares.idxmax() > 0:
                best, found = shares.max(), (name, steps.ge(2 * shares.idxmax()).to_numpy())
        return found
