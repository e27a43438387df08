"""Simulated experiments: who sees what, and what truly changes."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtr

from audit.mishaps import Mishaps
from audit.observers import OBSERVERS, TYPICAL

# SDs between people, on the log scale apart from the bias.
_SPREADS = {
    "k": 0.2,
    "g": 0.2,
    "tau": 0.3,
    "m_ratio": 0.3,
    "theta": 0.2,
    "t0": 0.15,
    "noise": 0.2,
    "bias": 0.1,
}
_BLOCK = 20
_USUAL_STRENGTH = 12


@dataclass(frozen=True)
class Experiment:
    """Every table has a `condition` that alternates by block, and an `anxiety` and a `group` for each person.

    Its `cue` changes from trial to trial, and correlates 0.96 with the strength.
    """

    observer: str
    changes: dict[str, float] = field(default_factory=dict)
    """What one unit of the `cause` adds to each parameter's log. `bias` and `exponent` are added to as they are,
    and `top` is the highest criterion alone."""
    cause: str = "condition"
    people: int = 30
    trials: int = 200
    spreads: dict[str, float] = field(default_factory=dict)
    slopes: dict[str, float] = field(default_factory=dict)
    """SDs between people of the changes."""
    strengths: tuple[float, ...] = (_USUAL_STRENGTH,)
    stronger: float = 1.0
    """One unit of the cause multiplies the strengths by this."""
    tuning: str = ""
    """"calibrated" scales each person's strengths to equal accuracy. "staircase" adapts them trial by trial."""
    unrecorded: int = 0
    """Trials at the start that are not in the file."""
    exponent: float = 1.0
    saturates: bool = False
    slider: bool = False
    reverses: bool = False
    """Whether people choose against the stimulus in the second condition."""
    labelled: bool = False
    """Whether the file has only a word for each strength, in the column `difficulty`."""
    collapse: float = 0.0
    """The share of its height that a bound loses each second."""
    mishaps: Mishaps = field(default_factory=Mishaps)

    def simulate(self, rng: np.random.Generator) -> pd.DataFrame:
        table = self._layout(rng)
        p = self._parameters(table, rng)
        p |= self.mishaps.careless_people(table, rng) | {"omega": np.full(len(table), self.collapse)}
        if self.tuning == "calibrated":
            table["strength"] = (table["strength"] / p["k"] ** (1 / p["exponent"])).round(2)
        if self.tuning == "staircase":
            outcomes = self._staircase(table, p, rng)
        else:
            outcomes = self._observe(table["stimulus"].to_numpy(), table["strength"].to_numpy(), p, rng)
        table = table.assign(**outcomes).astype({"response": int})
        if self.reverses:
            table["stimulus"] *= 1 - 2 * table["condition"]
        if "confidence" in table:
            table["confidence" if self.slider else "rating"] = self._reported(
                table.pop("confidence").to_numpy(), p
            )
        if self.labelled:
            table["difficulty"] = "level " + table.pop("strength").rank(method="dense").astype(int).astype(
                str
            )
        table = self.mishaps.recorded(table[table.pop("trial") >= self.unrecorded], rng).astype(
            {"participant": str}
        )
        typical = {
            name: np.exp(np.log(p[name]).mean())
            for name in TYPICAL[self.observer]
            if name not in ("drift", "g")
        }
        table.attrs["sample"] = typical | {"k": self.truth("k") * np.exp(np.log(p["k"]).mean())}
        return table

    def truth(self, name: str) -> float:
        """The population's median. A table's `attrs["sample"]` has the geometric means of its own people."""
        typical = TYPICAL[self.observer]
        return typical["drift"] / _USUAL_STRENGTH if name == "k" else typical[name]

    def _layout(self, rng: np.random.Generator) -> pd.DataFrame:
        length = self.trials + self.unrecorded
        person, trial = np.divmod(np.arange(self.people * length), length)
        strength = rng.choice(self.strengths, len(person)).astype(float)
        table = pd.DataFrame(
            {
                "participant": person,
                "trial": trial,
                "condition": (trial // _BLOCK + person // 2) % 2,
                "anxiety": rng.normal(size=self.people).round(3)[person],
                "group": person % 2,
                "stimulus": rng.choice([-1, 1], len(person)),
                # Rounded as a rating of difficulty would be.
                "cue": (rng.normal((strength - strength.mean()) / (strength.std() or 1), 0.25) * 2).round()
                / 2,
            }
        )
        return table.assign(strength=strength * self.stronger ** table[self.cause])

    def _parameters(self, table: pd.DataFrame, rng: np.random.Generator) -> dict[str, np.ndarray]:
        def shift(name: str) -> np.ndarray:
            own, slope = rng.normal(size=(2, self.people))[:, table["participant"]]
            change = self.changes.get(name, 0) + self.slopes.get(name, 0) * slope
            cause = (table[self.cause] - table[self.cause].mean()).to_numpy()
            return (_SPREADS | self.spreads).get(name, 0) * own + change * cause

        typical = TYPICAL[self.observer]
        p = {
            name: value * np.exp(shift(name)) for name, value in typical.items() if name not in ("drift", "g")
        }
        p |= {"k": np.exp(shift("k")), "bias": shift("bias"), "exponent": self.exponent + shift("exponent")}
        if "g" in typical:
            p["g"] = np.outer(np.exp(shift("g")), typical["g"])
            p["g"][:, -1] *= np.exp(shift("top"))
        return p

    def _observe(self, side, strength, p, rng):
        signal = (strength / _USUAL_STRENGTH) ** p["exponent"]
        signal = 2 * signal / (1 + signal) if self.saturates else signal
        outcomes = OBSERVERS[self.observer](side * TYPICAL[self.observer]["drift"] * p["k"] * signal, p, rng)
        return self.mishaps.pressed(outcomes, p["careless"], rng)

    def _staircase(self, table, p, rng):
        """Two correct choices in a row take a step down, and an error takes one up."""
        strength, run, turns = np.full(self.people, 24.0), np.zeros(self.people), []
        for rows in table.groupby("trial").indices.values():
            side = table["stimulus"].to_numpy()[rows]
            outcomes = self._observe(side, strength, {name: values[rows] for name, values in p.items()}, rng)
            turns.append(pd.DataFrame(outcomes | {"strength": strength}, rows))
            run = np.where(outcomes["response"] == side, run + 1, 0)
            strength, run = np.maximum(strength + 2 * (run == 0) - 2 * (run == 2), 2), run % 2
        return pd.concat(turns).sort_index()

    def _reported(self, confidence, p):
        if not self.slider:
            return 1 + (confidence[:, None] > p["g"]).sum(axis=1)
        lowest, middle, highest = p["g"].T
        return np.round(100 * ndtr(1.35 * (confidence - middle) / (highest - lowest)))
