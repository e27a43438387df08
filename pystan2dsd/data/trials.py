"""The tidy trials that every model is fitted to, and the record of how they were read."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd

from pystan2dsd.frames import detached


@dataclass(frozen=True)
class Reading:
    """What was understood. Only JSON types, because a saved fit stores it."""

    sources: list[str] = field(default_factory=list)
    """File names, without their folders."""
    columns: dict[str, str] = field(default_factory=dict)
    """The file's column for each role, such as {"rating": "Confidence"}."""
    coding: Literal["stimulus", "accuracy", "response"] = "stimulus"
    """`accuracy`: response +1 means correct and s ≥ 0. `response`: no right answer is known, and s = 1."""
    labels: list[str] = field(default_factory=lambda: ["-1", "+1"])
    """The file's labels for responses −1 and +1."""
    n_ratings: int = 0
    """Levels on the rating scale, used or not; 0 without ratings."""
    binning: Literal["levels", "quantile", "pooled", "equal"] = "levels"
    rating_labels: list[str] = field(default_factory=list)
    """The file's value for each level, where ratings were not binned."""
    bin_edges: dict[str, list[float]] = field(default_factory=dict)
    """Each participant's inner edges, where ratings were binned."""
    simultaneous: bool = False
    """Whether the time column's name says that choice and confidence were one response."""
    rows_read: int = 0
    left_out: dict[str, int] = field(default_factory=dict)
    """Rows that are not fitted, by reason."""
    notes: list[str] = field(default_factory=list)
    """Sentences on conversions and doubts."""
    odd: dict[str, list[str]] = field(default_factory=dict)
    """Participants who are kept but deserve a look, by reason."""
    stimulus_labels: list[str] = field(default_factory=list)
    """The file's labels for the stimuli that favour −1 and +1, where it has two categories."""
    time_units: dict[str, str] = field(default_factory=dict)
    """The file's unit, "s" or "ms", for `rt` and `confidence_rt`."""
    unanswered: dict[str, int] = field(default_factory=dict)
    """Rows without a response, for each participant who has any."""
    withheld: int = 0
    """In go/no-go, the response that has no time."""
    about_deadline: str = ""
    """What it is, how it is known, and what the models with times make of it."""
    deadline_doubt: str = ""
    """Why no model with times can be fitted until the deadline is given."""
    truncated: bool = False
    """Whether the trials are only those with a time from `earliest` to the deadline."""
    earliest: float = 0.0
    about_learning: str = ""
    """The options, their rewards and the feedback. It is empty unless rewards were read."""
    options: dict[str, Any] | None = field(default=None, compare=False)
    """The keywords that `read_trials` was given, with files by their names alone. Format 1 did not keep them."""


@dataclass(frozen=True, eq=False)
class Trials:
    """One row per trial, in file order.

    Both tables are indexed by the row's position in the files, or by a DataFrame's own index. They are handed
    out as copies, so that sorting or editing one cannot part it from the other.
    """

    table: pd.DataFrame
    """`participant` (text), `stimulus`, `response` (−1, 1), and `rating` (1 to L), `rt` and
    `confidence_rt` (seconds) where the file has them. These three are floats, NaN where missing."""
    predictors: pd.DataFrame
    """The columns that formulas may use, under the file's names: floats or text, NaN where missing."""
    reading: Reading
    for_times: "Trials | None" = None
    """The trials that a model with times is fitted to, if they differ. Their table may have a `deadline` in seconds,
    and unanswered trials, whose response is NaN."""
    slider: pd.Series | None = None
    """Where ratings were binned, their values in the file, under the index of `table`."""
    timeline: "Trials | None" = None
    """Every trial that these people ran, fitted or not, in order. data/learning.py describes its further columns."""
    tasks: "dict[str, Trials]" = field(default_factory=dict)
    """Each task's own trials and reading, if there are several. The tables above then have them all."""

    def __post_init__(self) -> None:
        table, predictors = self.table, self.predictors
        if not predictors.index.equals(table.index):
            predictors = predictors.reindex(table.index)
        vars(self).update(table=table, predictors=predictors)

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        return detached(value) if isinstance(value, pd.DataFrame) else value

    @property
    def participants(self) -> list[str]:
        """Sorted, so that the order of the rows never changes a result."""
        return sorted(self.table["participant"].unique())

    @property
    def answered(self) -> "Trials":
        """Those with a response."""
        return self.where(self.table["response"].notna())

    @classmethod
    def of_tasks(cls, tasks: dict[str, "Trials"], reading: Reading, index: pd.Index) -> "Trials":
        """In the order of `index`."""
        table = pd.concat({name: own.table for name, own in tasks.items()}, names=["task"])
        table = table.reset_index("task").loc[lambda rows: index[index.isin(rows.index)]]
        names = pd.Categorical(table.pop("task"), list(tasks))
        return cls(table, pd.DataFrame({reading.columns["task"]: names}, table.index), reading, tasks=tasks)

    @property
    def by_task(self) -> dict[str, "Trials"]:
        """The tasks, or else these trials under the name ""."""
        return self.tasks or {"": self}

    @property
    def as_run(self) -> "Trials":
        return self.timeline or self

    def where(self, keep: pd.Series) -> "Trials":
        if keep.all():
            return self
        table = self.table[keep]
        table = table if table["response"].hasnans else table.astype({"response": int})
        tasks = {name: own.where(keep[own.table.index]) for name, own in self.tasks.items()}
        return replace(self, table=table, for_times=None, timeline=self.as_run, tasks=tasks)

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"<Trials: {len(self):,} trials, {len(self.participants):,} participants>"

    def __str__(self) -> str:
        # Imported here because the summary is built on this class.
        from pystan2dsd.data.summary import describe

        return describe(self)
