"""The rules in docs/conversions.md, against simulations and sums in the other tool's own notation."""

import numpy as np
import pytest
from scipy.stats import entropy
from support import assert_counts_match, outcomes

import pystan2dsd as p2
from pystan2dsd.measures.tables import meta_i

SIZE, D, C = 200_000, 1.6, 0.3


def probabilities(model, stimulus, **values):
    table = outcomes(stimulus, 3)
    return np.exp(p2.log_likelihood(table, model, criteria="per-response", k=D / 2, c=C, **values)).reshape(
        2, 3
    )


def counted(r, variable, theta):
    """statConfR's criteria run outward from the first of each response."""
    rating = (r[:, None] * variable[:, None] > r[:, None] * theta[(r > 0) * 1]).sum(axis=1)
    return np.bincount(3 * (r > 0) + rating).reshape(2, 3)


@pytest.mark.parametrize("stimulus", [-1, 1])
def test_casandre_is_logn(stimulus):
    rng, sigma, theta = np.random.default_rng(1), 0.9, np.array([[-0.4, -1.3], [0.6, 1.5]])
    x, log_variance = rng.normal(stimulus * D / 2, 1, SIZE), np.log(1 + sigma**2)
    uncertainty = rng.lognormal(-log_variance / 2, np.sqrt(log_variance), SIZE)
    assert (uncertainty.mean(), uncertainty.std()) == pytest.approx((1, sigma), abs=0.02)
    ours = probabilities("logn", stimulus, noise=np.sqrt(np.log(1 + sigma**2)), g=[[-1], [1]] * theta)
    assert_counts_match(counted(np.sign(x - C), (x - C) / uncertainty, theta), ours)


@pytest.mark.parametrize("stimulus", [-1, 1])
def test_rce_is_pe(stimulus):
    rng, theta = np.random.default_rng(1), np.array([[-0.2, -1.0], [0.5, 1.2]])
    minus, plus = (rng.normal(D / 2 * (stimulus == side), np.sqrt(0.5), SIZE) for side in (-1, 1))
    r = np.sign(plus - minus - C)
    ours = probabilities("pe", stimulus, g=[[-1], [1]] * theta)
    assert_counts_match(counted(r, np.where(r > 0, plus, -minus), theta), ours)


@pytest.mark.parametrize(("c", "same"), [(0, True), (0.5, False)])
def test_statconfrs_meta_i_is_ours_only_for_a_symmetric_observer(c, same):
    joint = np.exp([p2.log_likelihood(outcomes(s, 3), "sdt", k=0.8, c=c, g=[0.5, 1.2]) for s in (-1, 1)]) / 2
    correct, errors = joint[0, :3] + joint[1, 3:], joint[0, 3:] + joint[1, :3]
    information = 1 + entropy(joint.sum(axis=0), base=2) - entropy(joint.ravel(), base=2)
    lower_bound = 1 - entropy([correct.sum(), errors.sum()], base=2)
    difference = abs(information - lower_bound - meta_i(correct, errors))
    assert difference < 1e-12 if same else difference > 0.01
