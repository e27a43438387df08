"""Simulated studies and parameter values that many tests share."""

import os
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import pystan2dsd as p2
from pystan2dsd.cli.model_options import rule_from
from pystan2dsd.fitting.posterior import posterior
from pystan2dsd.fitting.summaries import group_summary
from pystan2dsd.models import MODELS
from pystan2dsd.models.ddm import Diffusion
from pystan2dsd.models.protocols import HasTrialParameters
from pystan2dsd.models.rules import RULES
from pystan2dsd.parameter import LINKS
from pystan2dsd.sampling.build import compiled
from pystan2dsd.sampling.compose import Program
from pystan2dsd.sampling.conda_forge import cached_toolchain
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.toolchain import users_toolchain

LBA_FILE = Path(__file__).parents[1] / "examples" / "lba.py"
RULE_FILE = LBA_FILE.with_name("forgetting.py")
Forgetting = rule_from(str(RULE_FILE))


def at_the_priors_centre(model):
    own = [each for each in model.parameters if each.status == "on"]
    values = {each.name: float(LINKS[each.link].inverse(each.prior[0])) for each in own}
    return values | ({"g": [0.4, 0.9, 1.5]} if p2.RATING in model.outcomes else {})


_DECISION = {"k": 1.1, "theta": 0.9, "z": 0.1, "t0": 0.3, "contaminant": 0.02}
_VISIBLE = _DECISION | {"tau": 0.6, "w": 0.4, "svis": 0.5, "sigvis": 0.3, "g": [0.5, 0.9, 1.4]}
_RACE = _DECISION | {"w_time": 0.2, "w_ratio": 0.5, "g": [1.4, 2.0, 2.8]}
SECOND_STAGE = {"v_ratio": 0.8, "up": 0.9, "down": 1.1, "up_rate": 0.3, "down_rate": 0.1, "noise": 0.6}
_CHOSEN = {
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
    "irm": _RACE,
    "pcrm": _RACE,
    "stopping-2dsd": _DECISION
    | SECOND_STAGE
    | {"motor_delay": 0.25, "rating_contaminant": 0.02, "g": [-0.5, 0.4, 1.0]},
}
VALUES = {
    name: _CHOSEN.get(name) or at_the_priors_centre(kind())
    for name, kind in MODELS.items()
    if not isinstance(kind(), HasTrialParameters)
}
STATIC = [name for name in VALUES if p2.TIME not in MODELS[name].outcomes]
TIMED = [
    name
    for name in VALUES
    if issubclass(MODELS[name], Diffusion) and p2.RATING_TIME not in MODELS[name].outcomes
]
UNTIL_CONVERGED = {"seed": 1, "cores": 1, "progress": False}
QUICK = {
    "seed": 1,
    "chains": 2,
    "warmup": 100,
    "draws": 250,
    "adapt_delta": 0.9,
    "cores": 1,
    "progress": False,
}
TEXTBOOK = {"slip": 0, "contaminant": 0}
ROUGH = {"seed": 1, "method": "approximate", "draws": 200, "progress": False}


def stanc():
    return (users_toolchain() or cached_toolchain()).cmdstan / "bin" / "stanc"


@cache
def plain_program():
    """Every model's own Stan function, in one program, because each compile takes minutes."""
    program = Program(
        "plain", [MODELS[name]() for name in VALUES], plain=True, rules=[*RULES.values(), Forgetting()]
    )
    with patch.dict(os.environ, O="1"):
        return program, compiled(program)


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


def two_tasks(model):
    """They differ in their people, their strengths, their scales and in whether the responses are known."""
    first, second = study(model, 4, 24), study(model, 3, 24, seed=1, strengths=(1.0,))
    if "rating" in second:
        second["rating"] = 1 + (second["rating"] > 2)
    second["correct"] = 1 * (second.pop("stimulus") == second.pop("response"))
    table = pd.concat([first.assign(task="a"), second.assign(task="b")]).sort_index(kind="stable")
    return p2.read_trials(table.reset_index(drop=True), task="task")


def recorded(table, how):
    """Trials of which the slowest third were late, in one of the ways that files show it."""
    if not how:
        return table
    deadline = np.round(table["rt"].quantile(2 / 3) * np.where(table["condition"] == "calm", 1.2, 1), 2)
    lost = (table["rt"] > deadline) | ((table["response"] < 0) & (how == "withheld"))
    blanked = table.assign(response=table["response"].mask(lost), rt=table["rt"].mask(lost), limit=deadline)
    if how == "filtered":
        return p2.read_trials(table, where=f"rt > {table['rt'].quantile(0.1):.3f} and rt < {deadline.max()}")
    options = {
        "deadline": "none" if how == "blank" else "limit",
        "withheld": -1 if how == "withheld" else None,
    }
    return p2.read_trials(blanked, **options)


def outcomes(stimulus, n_ratings=4, **columns):
    """Every response and rating to one stimulus, for every combination of the other columns."""
    axes = {"response": [-1, 1]} | ({"rating": range(1, n_ratings + 1)} if n_ratings else {}) | columns
    return (
        pd.MultiIndex.from_product(axes.values(), names=axes).to_frame(index=False).assign(stimulus=stimulus)
    )


def repeated(stimulus, size):
    return pd.DataFrame({"stimulus": np.full(size, stimulus)})


def from_the_prior(design, size=2000):
    rng, n_varying = np.random.default_rng(0), len(design.varying)
    spread = np.abs(rng.normal(0, design.spread_prior, (1, size, n_varying)))
    n_correlated = n_varying * design.spec.correlated
    return Draws(
        rng.normal(design.prior_mean, design.prior_sd, (1, size, len(design.terms))),
        spread,
        np.zeros((1, size, len(design.participants), n_varying)),
        np.zeros((1, size, n_correlated, n_correlated)) if n_correlated else None,
    )


def assert_recovers(fit, truth, sds=3.5, converged=True):
    """The posterior holds the truth, and its interval is under half as wide as the prior's."""
    assert fit.convergence.converged or not converged, fit.convergence
    found = fit.summary().loc[list(truth)]
    prior = group_summary(fit.design, posterior(fit.design, from_the_prior(fit.design)), False).loc[
        list(truth)
    ]
    errors = (found["mean"] - list(truth.values())) / found["sd"]
    assert errors.abs().max() < sds, errors
    widths = (found["upper"] - found["lower"]) / (prior["upper"] - prior["lower"])
    assert widths.max() < 0.5, f"The data taught too little: {widths}"


def assert_counts_match(counts, probabilities):
    """Each count is within 4.5 standard errors."""
    total = np.sum(counts)
    error = np.sqrt(total * probabilities * (1 - probabilities)) + 0.5
    assert np.max(np.abs(np.asarray(counts) - total * probabilities) / error) < 4.5
