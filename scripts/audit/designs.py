"""Simulated experiments with two tasks, items, a leak from one trial to the next, or learning."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr

from audit.observers import OBSERVERS, TYPICAL


def _people(
    observer: str, size: int, rng: np.random.Generator, **normals: np.ndarray
) -> dict[str, np.ndarray]:
    """Each person's parameters. `normals` are standard normal numbers to use for some of them."""
    spreads = {"k": 0.3, "g": 0.2, "tau": 0.4, "m_ratio": 0.4, "theta": 0.2, "t0": 0.15}
    factor = {name: np.exp(sd * normals.get(name, rng.normal(size=size))) for name, sd in spreads.items()}
    typical = TYPICAL[observer] | {"k": TYPICAL[observer]["drift"]}
    p = {name: np.multiply.outer(factor[name], value) for name, value in typical.items() if name in factor}
    return p | {"bias": 0.1 * rng.normal(size=size), "omega": np.zeros(size)}


def _level(confidence: np.ndarray, criteria: np.ndarray) -> np.ndarray:
    return 1 + (confidence[:, None] > criteria).sum(axis=1)


def _reported(confidence: np.ndarray, criteria: np.ndarray, slider: bool) -> np.ndarray:
    lowest, middle, highest = criteria.T
    return (
        np.round(100 * ndtr(1.35 * (confidence - middle) / (highest - lowest)))
        if slider
        else _level(confidence, criteria)
    )


@dataclass(frozen=True)
class TwoTasks:
    """Memory has words and four ratings. Perception has a strength and a slider, and a tenth of people lack it."""

    correlation: float
    """Of log k with itself, and of the log M-ratio with itself."""
    people: int = 100
    trials: int = 300

    def simulate(self, rng: np.random.Generator) -> pd.DataFrame:
        covariance = [[1, self.correlation], [self.correlation, 1]]
        normals = {
            name: rng.multivariate_normal([0, 0], covariance, self.people).T for name in ("k", "m_ratio")
        }
        person, tables = np.repeat(np.arange(self.people), self.trials), []
        for i, (task, labels) in enumerate(
            {"memory": ["new", "old"], "perception": ["left", "right"]}.items()
        ):
            own = _people("meta-d", self.people, rng, **{name: both[i] for name, both in normals.items()})
            p, side = {name: values[person] for name, values in own.items()}, rng.choice([-1, 1], len(person))
            made = OBSERVERS["meta-d"](side * p["k"], p, rng)
            table = pd.DataFrame(
                {
                    "participant": person,
                    "task": task,
                    "stimulus": np.take(labels, side > 0),
                    "strength": 40 if i else np.nan,
                    "response": np.take(labels, made["response"] > 0),
                    "confidence": _reported(made["confidence"], p["g"], slider=bool(i)),
                }
            )
            tables.append(table[person % 10 >= i])
        table = pd.concat(tables, ignore_index=True)
        table.attrs["reading"] = {"task": "task"}
        return table


@dataclass(frozen=True)
class Items:
    """Everyone sees each item once. Half the items are in each `category`, which changes nothing."""

    people: int = 60
    items: int = 80
    on: str = "k"
    spread: float = 0.5
    """Between items, of the log of that parameter."""
    slider: bool = False
    changes = ()
    cause = "category"

    def simulate(self, rng: np.random.Generator) -> pd.DataFrame:
        person = np.repeat(np.arange(self.people), self.items)
        item = np.concatenate([rng.permutation(self.items) for _ in range(self.people)])
        p = {name: values[person] for name, values in _people("sdt", self.people, rng).items()}
        p[self.on] = (p[self.on].T * np.exp(rng.normal(0, self.spread, self.items))[item]).T
        side = rng.choice([-1, 1], len(person))
        made = OBSERVERS["sdt"](side * p["k"], p, rng)
        columns = {"participant": person, "item": item, "category": item % 2, "stimulus": side}
        confidence = _reported(made["confidence"], p["g"], self.slider)
        return pd.DataFrame(columns | {"response": made["response"].astype(int), "confidence": confidence})


@dataclass(frozen=True)
class Leak:
    """`2dsd` observers."""

    leak: float = 0.0
    """What each level of the last rating adds to confidence. That is as if the criteria fell by as much."""
    slider: bool = False
    repeats: float = 0.0
    """What the last response adds to the starting point."""
    people: int = 300
    trials: int = 80

    def simulate(self, rng: np.random.Generator) -> pd.DataFrame:
        p, turns = _people("2dsd", self.people, rng), []
        level, response = np.full(self.people, 2.5), np.zeros(self.people)
        for trial in range(self.trials):
            side = rng.choice([-1, 1], self.people)
            made = OBSERVERS["2dsd"](side * p["k"], p | {"bias": p["bias"] - self.repeats * response}, rng)
            confidence, response = (
                made["confidence"] + self.leak * (level - 2.5),
                made["response"].astype(int),
            )
            level = _level(confidence, p["g"])
            columns = {
                "participant": range(self.people),
                "trial": trial,
                "stimulus": side,
                "response": response,
            }
            turns.append(pd.DataFrame(columns | {"confidence": _reported(confidence, p["g"], self.slider)}))
        return pd.concat(turns).sort_values("participant", kind="stable", ignore_index=True)


@dataclass(frozen=True)
class Learners:
    """Four options, which pay 1 with the chances 0.2, 0.4, 0.6 and 0.8, come in all pairs. Each block has new ones."""

    observer: str = "2dsd"
    full_feedback: bool = False
    on_k: float = 0.0
    """What one SD of anxiety adds to log k."""
    repeats: float = 0.0
    """What having chosen an option on its last offer adds to its pull, as a share of a reward."""
    people: int = 40
    blocks: int = 4
    trials: int = 48
    changes = ("k",)

    def truth(self, name: str) -> float:
        return {"rate": 0.25, "k": 4 * TYPICAL[self.observer]["drift"]}.get(name) or TYPICAL[self.observer][
            name
        ]

    def simulate(self, rng: np.random.Generator) -> pd.DataFrame:
        p, everyone, turns = _people(self.observer, self.people, rng), np.arange(self.people)[:, None], []
        anxiety, p["rate"] = (
            rng.normal(size=self.people).round(3),
            expit(rng.normal(logit(0.25), 0.8, self.people)),
        )
        p["k"] = 4 * p["k"] * np.exp(self.on_k * anxiety)
        for block in range(self.blocks):
            value, habit = np.full((self.people, 4), 0.5), np.zeros((self.people, 4))
            for trial in range(self.trials):
                offered = rng.permuted(np.tile(np.arange(4), (self.people, 1)), axis=1)[:, :2]
                pull = np.diff((value + self.repeats * habit)[everyone, offered])[:, 0]
                made = OBSERVERS[self.observer](p["k"] * pull + 1e-9, p, rng)
                paid, chosen = (
                    1.0 * (rng.random(offered.shape) < 0.2 * (1 + offered)),
                    made["response"][:, None] == [-1, 1],
                )
                error = (chosen | self.full_feedback) * (paid - value[everyone, offered])
                value[everyone, offered] += p["rate"][:, None] * error
                habit[everyone, offered] = chosen
                columns = {"participant": everyone[:, 0], "anxiety": anxiety, "block": block, "trial": trial}
                columns |= {"left": offered[:, 0], "right": offered[:, 1], "response": offered[chosen]}
                columns |= {"reward": paid[chosen], "other": paid[~chosen] if self.full_feedback else np.nan}
                columns |= (
                    {"rt": made["rt"]} if "rt" in made else {"confidence": _level(made["confidence"], p["g"])}
                )
                turns.append(pd.DataFrame(columns))
        table = pd.concat(turns).sort_values("participant", kind="stable", ignore_index=True)
        table.attrs["reading"] = {
            "offered": ["left", "right"],
            "reward": "reward",
            "forgone": "other",
            "context": "block",
        }
        table.attrs["people"] = {name: values.tolist() for name, values in p.items() if values.ndim == 1}
        table.attrs["sample"] = {
            name: np.exp(np.log(values).mean()) for name, values in p.items() if (values > 0).all()
        }
        table.attrs["sample"]["rate"] = expit(logit(p["rate"]).mean())
        return table
