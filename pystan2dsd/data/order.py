"""Each person's trials as steps in the order run, and the signs that a file has lost that order."""

import numpy as np
import pandas as pd

from pystan2dsd.data.columns import has_word
from pystan2dsd.data.options import option
from pystan2dsd.data.trials import Trials
from pystan2dsd.errors import InputError
from pystan2dsd.words import counted

_FEWEST_NUMBERS = 10
_MOST_LATE = 0.25
"""The share of a counter's numbers that may first appear after a higher one, as they do where rows were deleted."""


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
        self._counters = [
            str(name)
            for name, values in self.predictors.select_dtypes(float).items()
            if has_word(str(name), "trials?") and name not in ignored and self._counts(values)
        ]
        self.counter, self.after_gap = self._gaps()
        """The column that numbers the trials, if any, and the steps before which it skips some."""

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

    def check(self) -> None:
        """Refuses a file that was shuffled or sorted."""
        late = {name: self._share_late(self.predictors[name]) for name in self._counters}
        if late and min(late.values()) > _MOST_LATE:
            raise InputError(
                f"This model needs each person's trials in the order in which they were run, and column "
                f"'{self._counters[0]}' shows that they are not. Name the columns that sort them with "
                f"{option('order')}, such as the block and the trial. If it does not count the trials, set it aside "
                f"with {option('ignore')}."
            )
        for name in [] if late else self.table.columns.intersection(["response", "rating", "rt"]):
            if self._is_sorted(self.table[name].dropna(), 1 if name == "response" else 4):
                raise InputError(
                    f"This model needs each person's trials in the order in which they were run, and these seem to "
                    f"be sorted by {name}. Name the columns that give their order with {option('order')}."
                )

    def _counts(self, values: pd.Series) -> bool:
        """Whether a person's values lie in even steps, in whatever order they come."""
        own = pd.DataFrame({"person": self.person, "value": values}).dropna().drop_duplicates()
        steps = own.sort_values("value").groupby("person")["value"].diff().dropna()
        enough = len(steps) >= _FEWEST_NUMBERS * len(self.steps)
        return bool(enough and steps.value_counts(normalize=True).iloc[0] > 0.4)

    def _share_late(self, values: pd.Series) -> float:
        own = pd.DataFrame({"chain": self.chain, "value": values}).dropna().drop_duplicates()
        return float(own["value"].lt(own.groupby("chain")["value"].cummax()).mean())

    def _gaps(self) -> tuple[str, np.ndarray]:
        for name in self._counters:
            for group in (self.person, self.chain):
                steps = self.predictors[name].groupby(group).diff()
                if (shares := steps.value_counts(normalize=True)).max() > 0.7 and shares.idxmax() > 0:
                    return name, steps.gt(shares.idxmax()).to_numpy()
        return "", np.zeros(len(self.table), bool)

    def _is_sorted(self, values: pd.Series, most_turns: int) -> bool:
        """Sorting by the stimulus and the response first would leave a few runs."""
        steps = values.groupby(person := self.table["participant"][values.index]).diff()
        rises, falls = (each.groupby(person).sum() for each in (steps > 0, steps < 0))
        judged = (steps.groupby(person).size() >= 30) & (rises + falls > 0)
        return bool(judged.any() and np.minimum(rises, falls)[judged].le(most_turns).mean() > 0.9)
