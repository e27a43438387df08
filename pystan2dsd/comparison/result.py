"""A comparison, and its conclusion in words."""

from dataclasses import dataclass, field

import pandas as pd

from pystan2dsd.words import joined


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` returns. Print it for the conclusion and the scores."""

    table: pd.DataFrame
    """One row per model, the best predictor first. docs/comparison.md explains the columns."""
    participants: pd.DataFrame
    """One row per participant and model: elpd, log evidence, and the probability of following that model."""
    outcomes: str
    """What the models were scored on, such as "choices and ratings"."""
    warnings: list[str]
    doubts: list[str] = field(default_factory=list)
    """Why the conclusion is provisional, if it is."""
    unscored: dict[str, str] = field(default_factory=dict)
    """For each model that explains more than `outcomes`, what more."""
    further: list["Comparison"] = field(default_factory=list)
    """Those among the models that have more outcomes in common."""

    @property
    def leaders(self) -> list[str]:
        """The models that predict all of their own outcomes best, or that no other model explains as much as."""
        beaten = {
            name
            for each in (self, *self.further)
            for name in each.table["model"][1:]
            if name not in each.unscored
        }
        return [name for name in self.table["model"] if name not in beaten]

    @property
    def approximate(self) -> bool:
        return bool((self.table["method"] == "approximate").any())

    @property
    def conclusion(self) -> str:
        more = joined([f"the {outcomes} of {name}" for name, outcomes in self.unscored.items()])
        shared = f" Only the outcomes that all these models explain were scored, and not {more}." * bool(more)
        if self.approximate:
            return (
                "No model is named as the winner, because an approximate fit's scores can be wrong by hundreds of "
                "nats. Fit every model with NUTS to compare them."
            ) + shared
        return (
            self._finding()
            + shared
            + f" This is provisional, because {' and '.join(self.doubts)}." * bool(self.doubts)
        )

    def _finding(self) -> str:
        best, second = self.table.iloc[0], self.table.iloc[1]
        lead = f"{-second.elpd_diff:,.1f} ± {second.elpd_diff_se:,.1f} nats"
        rivals = self.table.iloc[1:]
        close = rivals["model"][-rivals["elpd_diff"] <= 2 * rivals["elpd_diff_se"]].tolist()
        text = f"{best.model} predicts the {self.outcomes} best, {lead} ahead of {second.model}."
        if close:
            text += f" Its lead over {', '.join(close)} is within two standard errors, so it is not clear."
        if self.participants["participant"].nunique() == 1:
            return text
        common = self.table.loc[self.table["frequency"].idxmax()]
        sure = (
            "is the most frequent model"
            if common.protected_exceedance > 0.95
            else "may be the most frequent model"
        )
        chance = "above 0.99" if common.protected_exceedance > 0.99 else f"{common.protected_exceedance:.2f}"
        return (
            f"{text} Across participants, {common.model} {sure}: an estimated {common.frequency:.0%} follow it "
            f"(protected exceedance probability {chance})."
        )

    def __repr__(self) -> str:
        shown = [
            "model",
            "elpd",
            "elpd_diff",
            "elpd_diff_se",
            "frequency",
            "protected_exceedance",
            "joint_frequency",
        ]
        own = "\n".join([self.conclusion, self.table[shown].round(2).to_string(index=False), *self.warnings])
        return "\n\n".join([own, *map(repr, self.further)])
