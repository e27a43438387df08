"""Simulated studies and parameter values that many tests share."""

import numpy as np
import pandas as pd

import pystan2dsd as p2

_DECISION = {"k": 1.1, "theta": 0.9, "z": 0.1, "t0": 0.3, "contaminant": 0.02}
_VISIBLE = _DECISION | {"tau": 0.6, "w": 0.4, "svis": 0.5, "sigvis": 0.3, "g": [0.5, 0.9, 1.4]}
VALUES = {
    "2dsd": {"k": 0.9, "z": 0.1, "tau": 0.5, "g": [0.7, 1.2, 1.7]},
    "sdt": {"k": 0.9, "c": 0.1, "g": [0.4, 0.9, 1.5]},
    "gn": {"k": 0.9, "c": 0.1, "noise": 0.7, "g": [0.2, 0.9, 1.7]},
    "logn": {"k": 0.9, "c": 0.1, "noise": 0.6, "g": [0.4, 0.9, 1.7]},
    "wev": {"k": 0.9, "c": 0.1, "w": 0.4, "noise": 0.6, "g": [0.6, 1.2, 1.9]},
    "pda": {"k": 0.9, "c": 0.1, "b": 0.5, "g": [0.4, 1.2, 2.1]},
    "pe": {"k": 0.9, "c": 0.1, "g": [0.3, 0.9, 1.4]},
    "meta-d": {"k": 0.9, "c": 0.3, "m_ratio": 0.7, "g": [0.4, 0.9, 1.5]},
    "ddm": _DECISION,
    "dynamic-2dsd": _DECISION | {"tau": 0.6, "g": [0.7, 1.3, 1.9]},
    "dynwev": _VISIBLE,
    "dynavite": _VISIBLE | {"time_penalty": 0.4},
}
STATIC = [name for name, values in VALUES.items() if "theta" not in values]
TIMED = [name for name in VALUES if name not in STATIC]
QUICK = {
    "seed": 1,
    "chains": 2,
    "warmup": 100,
    "draws": 250,
    "adapt_delta": 0.9,
    "cores": 1,
    "progress": False,
}
ROUGH = {"seed": 1, "method": "approximate", "draws": 200, "progress": False}


def layout(people, trials, seed=0, strengths=(0.4, 1.0, 1.6)):
    """Stimuli, with an `anxiety` and a `group` for each person and a `condition` for each trial."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), trials)
    return pd.DataFrame(
        {
            "participant": [f"p{index:03}" for index in person],
            "stimulus": rng.choice([-1, 1], len(person)) * rng.choice(strengths, len(person)),
            "anxiety": rng.normal(40, 10, people)[person],
            "group": np.where(person % 2, "patient", "control"),
            "condition": np.resize(["calm", "rushed"], len(person)),
        }
    )


def by_person(table, median, spread, seed):
    """A lognormal value for each person, repeated over their rows."""
    person = pd.factorize(table["participant"])[0]
    return median * np.exp(spread * np.random.default_rng(seed).standard_normal(person.max() + 1))[person]


def study(model, people=6, trials=80, seed=0, strengths=(0.4, 1.0, 1.6), **values):
    table = layout(people, trials, seed, strengths)
    given = VALUES[model] | {"k": by_person(table, VALUES[model]["k"], 0.2, seed + 1)} | values
    return p2.simulate(table, model, seed=seed, **given)


def outcomes(stimulus, n_ratings=4, **columns):
    """Every response and rating to one stimulus, for every combination of the other columns."""
    axes = {"response": [-1, 1]} | ({"rating": range(1, n_ratings + 1)} if n_ratings else {}) | columns
    return (
        pd.MultiIndex.from_product(axes.values(), names=axes).to_frame(index=False).assign(stimulus=stimulus)
    )


def repeated(stimulus, size):
    return pd.DataFrame({"stimulus": np.full(size, stimulus)})


def assert_counts_match(counts, probabilities):
    """Each count is within 4.5 standard errors."""
    total = np.sum(counts)
    error = np.sqrt(total * probabilities * (1 - probabilities)) + 0.5
    assert np.max(np.abs(np.asarray(counts) - total * probabilities) / error) < 4.5
