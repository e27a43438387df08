"""Each person's trials as steps in the order run, and the signs that a file has lost that order."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import name_key
from pystan2dsd.data.columns import has_word
from pystan2dsd.data.learning import OUTCOMES
from pystan2dsd.data.options import option
from pystan2dsd.data.trials import Trials
from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.words import counted

_FEWEST_NUMBERS = 10
_MOST_LATE = 0.25
"""The share of a counter's numbers that may first appear after a higher one, as they do where rows were deleted."""
_EVEN = 0.4
"""The share of a counter's steps that must be alike."""
_MOST_CHANGES = 0.4
"""The share of trials on which a new block may begin."""
_BLOCKS = [
    name + end
    for name in ("block", "session", "run", "day")
    for end in ("", "n", "nr", "no", "num", "number", "id")
]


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
        options = trials.reading.options or {}
        ignored, self._is_named = options.get("ignore", []), "order" in options
        self._counters = [
            str(name)
            for name, values in self.predictors.select_dtypes(float).items()
            if has_word(str(name), "trials?") and name not in ignored and self._counts(values)
        ]
        self._blocks = [
            str(name) for name in self.predictors if name_key(name) in _BLOCKS and name not in ignored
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

    def check(self, learns: bool, has_lags: bool) -> None:
        """Refuses a file that was shuffled or sorted, unless its order was named."""
        if self._is_named:
            return
        lead = "This model needs each person's trials in the order in which they were run, and"
        late = {name: self._share_misplaced(self.predictors[name]) for name in self._counters}
        telling = self._counters[:1] if late and min(late.values()) > _MOST_LATE else []
        for name in self._blocks:
            values = self.predictors[name].dropna()
            person, chain = (
                pd.Series(each, self.table.index)[values.index] for each in (self.person, self.chain)
            )
            mingled = values.ne(values.groupby(person if has_lags else chain).shift()).mean() > _MOST_CHANGES
            # The order of whole blocks matters only where values are carried from one to the next.
            telling += [name] * bool(
                mingled or (learns and values.dtype == float and _late(values, chain).any())
            )
        if telling:
            raise InputError(
                f"{lead} column '{telling[0]}' shows that they are not. Name the columns that sort them with "
                f"{option('order')}, such as the block and the trial. If it says nothing of the order, set it aside "
                f"with {option('ignore')}."
                + f" If each of its levels has new options, add it to {option('context')}."
                * (learns and telling[0] in self._blocks)
            )
        sortable = self.table.filter(["response", "rating", "rt"]).assign(
            **{"reward": outcome_of(self.table, "reward")}
            if learns
            else {"stimulus": np.sign(self.table["stimulus"])}
        )
        for name in [] if late else sortable:
            if self._is_sorted(sortable[name].dropna(), 4 if name in ("rating", "rt") else 1):
                raise InputError(
                    f"{lead} these seem to be sorted by {name}. Name the columns that give their order with "
                    f"{option('order')}."
                )

    def _counts(self, values: pd.Series) -> bool:
        """Whether a person's values lie in even steps, in whatever order they come."""
        own = pd.DataFrame({"person": self.person, "value": values}).dropna().drop_duplicates()
        steps = own.sort_values("value").groupby("person")["value"].diff().dropna()
        enough = len(steps) >= _FEWEST_NUMBERS * len(self.steps)
        return bool(enough and steps.value_counts(normalize=True).iloc[0] > _EVEN)

    def _share_misplaced(self, values: pd.Series) -> float:
        """Sorting by a counter that starts again in each block leaves its numbers in runs."""
        known = values.notna() & self.table["response"].notna()
        chain = pd.Series(self.chain, values.index)[known]
        block = (
            self.predictors.loc[known, self._blocks]
            .assign(**{"": chain})
            .groupby(["", *self._blocks], dropna=False)
            .ngroup()
        )
        return max(_late(values[known], block).mean(), values[known].groupby(chain).diff().eq(0).mean())

    def _gaps(self) -> tuple[str, np.ndarray]:
        """A counter may also count screens, so only a step that has room for another trial is a gap."""
        best, found = _EVEN, ("", np.zeros(len(self.table), bool))
        for name, group in product(self._counters, (self.person, self.chain)):
            steps = self.predictors[name].groupby(group).diff()
            if (shares := steps.value_counts(normalize=True)).max() > best and shares.idxmax() > 0:
                best, found = shares.max(), (name, steps.ge(2 * shares.idxmax()).to_numpy())
        return found

    def _is_sorted(self, values: pd.Series, most_turns: int) -> bool:
        """Sorting by the stimulus and the response first would leave a few runs."""
        steps = values.groupby(person := self.table["participant"][values.index]).diff()
        rises, falls = (each.groupby(person).sum() for each in (steps > 0, steps < 0))
        judged = (steps.groupby(person).size() >= 30) & (rises + falls > 0)
        return bool(judged.any() and np.minimum(rises, falls)[judged].le(most_turns).mean() > 0.9)


def outcome_of(made: Any, outcome: str) -> Array:
    """From tidy columns, as numbers. It is NaN where they lack it."""
    response = np.asarray(made["response"], float)
    if outcome == "correct":
        agreement = np.sign(made["stimulus"]) * response
        return np.where(agreement == 0, np.nan, (agreement + 1) / 2)
    if outcome == "reward":
        return np.where(response > 0, made[OUTCOMES[1]], made[OUTCOMES[0]]) + 0 * response
    return np.asarray(made[outcome], float) if outcome in made else np.nan * response


def _late(values: pd.Series, group: pd.Series) -> pd.Series:
    """For each number in each group, whether it first appears after a higher one."""
    own = pd.DataFrame({"group": group, "value": values}).drop_duplicates()
    return own["value"].lt(own.groupby("group")["value"].cummax())
