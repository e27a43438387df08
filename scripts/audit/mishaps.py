"""What goes wrong between an observer and the file."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Mishaps:
    late: tuple[float, ...] = ()
    """The share of trials that miss the deadline, or one for each condition."""
    deleted: bool = False
    """Whether the file lacks the late trials."""
    blank: float = 0.0
    go_no_go: bool = False
    random_keys: float = 0.0
    """On this share of trials the key is random, and the rating as it was meant."""
    careless: float = 0.0
    """This share of people press keys and rate at random, and are 1 SD more anxious."""

    def careless_people(self, table: pd.DataFrame, rng: np.random.Generator) -> dict[str, np.ndarray]:
        people = table["participant"].nunique()
        chosen = rng.choice(people, round(self.careless * people), replace=False) if self.careless else []
        careless = table["participant"].isin(chosen)
        table["anxiety"] += careless
        table.attrs["careless"] = list(map(str, chosen))
        return {"careless": careless.to_numpy()}

    def pressed(
        self, outcomes: dict[str, np.ndarray], careless: np.ndarray, rng: np.random.Generator
    ) -> dict:
        if not self.random_keys and not self.careless:
            return outcomes
        size = len(careless)
        random_key = careless | (rng.random(size) < self.random_keys)
        return {
            "response": np.where(random_key, rng.choice([-1, 1], size), outcomes["response"]),
            "confidence": np.where(careless, rng.permutation(outcomes["confidence"]), outcomes["confidence"]),
        }

    def recorded(self, table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        if not self.late and not self.blank:
            return table
        unanswered = rng.random(len(table)) < self.blank
        if self.late:
            deadlines = table["rt"].quantile(1 - np.array(self.late)).round(2).to_numpy()
            unanswered |= table["rt"] > deadlines[table["condition"] % len(deadlines)]
        if self.go_no_go:
            unanswered |= table["response"] < 0
            table.attrs["reading"] = {"withheld": -1}
        if self.deleted:
            return table[~unanswered]
        return table.assign(response=table["response"].mask(unanswered), rt=table["rt"].mask(unanswered))
