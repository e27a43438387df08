"""Unequal-variance SDT against the textbook z-ROC, and against sdt."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import pystan2dsd as p2

VALUES = {"k": 0.8, "c": 0.15, "g": [0.5, 1.1]}


def answers(stimulus):
    """Every answer to one stimulus, from a sure "old" to a sure "new"."""
    return pd.DataFrame(
        {"stimulus": stimulus, "response": [1, 1, 1, -1, -1, -1], "rating": [3, 2, 1, 1, 2, 3]}
    )


def z_rates(sd_ratio):
    """The z-transformed cumulative rates of "old", in one row for each of the stimuli −1, 0 and +1."""
    table = pd.concat([answers(stimulus) for stimulus in (-1, 0, 1)], ignore_index=True)
    chances = np.exp(np.asarray(p2.log_likelihood(table, "uvsd", sd_ratio=sd_ratio, **VALUES)))
    return norm.ppf(chances.reshape(3, 6).cumsum(axis=1)[:, :-1])


@pytest.mark.parametrize("sd_ratio", [0.8, 1.25, 2.0])
def test_the_z_roc_is_a_line_whose_slope_is_the_inverse_of_the_ratio(sd_ratio):
    false_alarms, _, hits = z_rates(sd_ratio)
    np.testing.assert_allclose(hits, (2 * VALUES["k"] + false_alarms) / sd_ratio, atol=1e-8)


def test_a_strength_of_zero_is_midway_between_the_sides():
    new, neither, old = np.diff(z_rates(1.25), axis=1)
    np.testing.assert_allclose(neither, np.sqrt(new * old))


def test_equal_variances_give_sdt():
    table = pd.concat([answers(stimulus) for stimulus in (-2, -1, 0, 1, 2)], ignore_index=True)
    np.testing.assert_allclose(
        p2.log_likelihood(table, "uvsd", sd_ratio=1, **VALUES), p2.log_likelihood(table, "sdt", **VALUES)
    )


@pytest.mark.parametrize("column", ["correct", "response"])
def test_without_both_stimuli_the_ratio_is_fixed_at_one(column):
    table = pd.DataFrame({column: [0, 1, 1] * 40, "rating": [1, 2, 3, 3] * 30})
    assert "sd_ratio is fixed at 1" in str(p2.build(table, "uvsd"))
