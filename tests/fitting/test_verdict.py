import numpy as np
import pandas as pd
import pytest

from pystan2dsd.fitting.arviz_bridge import diagnostics
from pystan2dsd.fitting.convergence import judge
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.settings import Settings

SHAPE = (4, 1000)
ONE_CHAIN_APART = np.array([1.0, 0, 0, 0])[:, None]


def noise(seed):
    return np.random.default_rng(seed).standard_normal(SHAPE)


def verdict(tau=0, person=0, **changes):
    population = np.stack([noise(0), noise(1) + tau], axis=-1)
    summary = pd.DataFrame(diagnostics(population), ["k_group", "tau_group"])
    stats = {
        "energy": noise(2),
        "diverging": np.zeros(SHAPE, bool),
        "tree_depth": np.full(SHAPE, 4),
    } | changes
    deviation = np.stack([noise(3), noise(4) + person], axis=-1)[..., None]
    return judge(summary, Draws(population, population, deviation, stats=stats), Settings(), ["a", "b"])


def test_independent_draws_have_converged():
    assert verdict().converged
    assert str(verdict()).startswith("Converged")


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"tau": ONE_CHAIN_APART}, "disagree on tau_group. Try --warmup"),
        ({"tau": 3 * np.repeat(noise(5)[:, ::40], 40, axis=1)}, "effective draws of tau_group. Try --draws"),
        ({"person": 2 * ONE_CHAIN_APART}, "disagree on participants b"),
        ({"diverging": noise(5) > 3.2}, "--adapt-delta 0.98"),
        ({"energy": noise(5).cumsum(axis=1)}, "tails"),
        ({"tree_depth": np.full(SHAPE, 10)}, "--max-treedepth 12"),
    ],
)
def test_each_fault_is_named_with_a_next_step(fault, words):
    found = verdict(**fault)
    assert not found.converged
    assert str(found).startswith("Not converged")
    assert words in str(found)


def judged(deviation, ess_tail=900):
    summary = pd.DataFrame({"r_hat": 1.0, "ess_bulk": 900, "ess_tail": ess_tail}, ["k_group"])
    shape = deviation.shape[:2]
    stats = {"energy": noise(2), "diverging": np.zeros(shape, bool), "tree_depth": np.ones(shape)}
    return judge(summary, Draws(deviation, deviation, deviation, stats=stats), Settings(), ["a"])


def test_thin_tails_alone_fail_the_verdict():
    assert judged(noise(3)[..., None, None]).converged
    assert not judged(noise(3)[..., None, None], ess_tail=399).converged


def test_a_stuck_participant_is_seen_in_short_chains_and_in_a_single_one():
    apart = (noise(3)[:, :100] + 2 * ONE_CHAIN_APART)[..., None, None]
    assert judged(apart).stuck == judged(apart.reshape(1, -1, 1, 1)).stuck == ["a"]
