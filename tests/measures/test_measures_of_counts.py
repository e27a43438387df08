"""Measures of tables, against closed forms and slower routes to the same numbers."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, special, stats

import pystan2dsd as p2
from pystan2dsd.measures import observed_measures
from pystan2dsd.measures.tables import auroc2, ideal_meta_i, measures_of, meta_i


def table_of(model, g, **values):
    """The exact table at s = ±1."""
    ratings = range(1, np.shape(g)[-1] + 2)
    cells = pd.MultiIndex.from_product([[-1, 1], [-1, 1], ratings], names=["stimulus", "response", "rating"])
    chances = np.exp(p2.log_likelihood(cells.to_frame(index=False), model, g=g, **values))
    return np.insert(chances.reshape(2, 2, -1), 0, 0, axis=-1)


def simulated(n=200, **values):
    table = pd.DataFrame({"stimulus": np.tile([-1.0, 1.0], n // 2)})
    return p2.simulate(table, "sdt", **{"seed": 1, "k": 0.7, "g": [0.4, 0.9, 1.5]} | values)


@pytest.mark.parametrize("g", [[0.8], [0.3, 0.8, 1.5], np.linspace(0.1, 2.5, 11)])
def test_an_sdt_observer_has_an_m_ratio_of_one(g):
    found = measures_of(table_of("sdt", g, k=0.7, c=0.3), "stimulus", padded=False)
    assert [found["d_prime"], found["criterion"], found["m_ratio"]] == pytest.approx([1.4, 0.3, 1], abs=1e-3)


@pytest.mark.parametrize("m_ratio", [0.1, 0.6, 1.7])
def test_the_meta_d_model_gives_back_its_ratio(m_ratio):
    g = [[0.2, 0.9, 1.2], [0.5, 0.7, 1.9]]
    table = table_of("meta-d", g, k=0.6, c=-0.4, m_ratio=m_ratio, criteria="per-response")
    assert measures_of(table, "stimulus", padded=False)["m_ratio"] == pytest.approx(m_ratio, abs=1e-3)


def test_finer_ratings_approach_the_ideal_observer():
    coarse, fine = (
        measures_of(table_of("sdt", np.linspace(0, top, n + 1)[1:], k=0.6), "stimulus", padded=False)
        for top, n in [(1.4, 3), (4, 60)]
    )
    assert 0.85 < coarse["meta_i1r"] < 0.97
    assert 0.998 < fine["meta_i1r"] < 1


@pytest.mark.parametrize("d", [0.2, 1.0, 5.0])
def test_the_ideal_meta_i_matches_adaptive_integration(d):
    def entropy(p):
        return stats.entropy([p, 1 - p], base=2)

    left, _ = integrate.quad(lambda x: stats.norm.pdf(x, d / 2) * entropy(special.expit(d * x)), -12, 12)
    assert ideal_meta_i(np.array(d)) == pytest.approx(entropy(stats.norm.cdf(d / 2)) - left, rel=1e-5)


def test_auroc2_and_meta_i_by_hand():
    assert auroc2(np.array([1.0, 3]), np.array([2.0, 0])) == pytest.approx((3 * 2 + 1 * 2 / 2) / 8)
    assert meta_i(np.array([0.0, 5]), np.array([5.0, 0])) == pytest.approx(1)
    assert meta_i(np.array([6.0, 2]), np.array([3.0, 1])) == pytest.approx(0)


def test_meta_d_of_sparse_counts_matches_a_general_optimiser():
    rng = np.random.default_rng(3)
    chances = table_of("gn", [0.2, 1.1], k=0.7, c=0.3, noise=1.0)
    counts = rng.multinomial(80, chances.ravel() / 2, size=6).reshape(6, *chances.shape).astype(float)
    found = measures_of(counts, "stimulus", padded=True)
    for i, cells in enumerate(counts[..., 1:] + 1 / 6):

        def loss(x, cells=cells, ratio=found["criterion"][i] / found["d_prime"][i]):
            edges = np.column_stack([[0, 0], np.exp(x[1:]).reshape(2, 2).cumsum(axis=1), [np.inf] * 2])
            lead = np.array([-1, 1]) * x[0] * (np.array([[-0.5], [0.5]]) - ratio)
            above = special.ndtr(lead[..., None] - edges)
            return -(cells * np.log(-np.diff(above) / above[..., :1])).sum()

        best = optimize.minimize(loss, [1, -0.5, -0.5, -0.5, -0.5]).x[0]
        assert found["meta_d_prime"][i] == pytest.approx(best, abs=2e-3)


def test_ratios_are_undefined_at_chance():
    found = measures_of(table_of("pda", [0.3, 0.9], k=0.02, c=0.2, b=1.0), "stimulus", padded=False)
    assert np.isnan([found["meta_d_prime"], found["m_ratio"], found["meta_i1r"]]).all()
    assert np.isfinite([found["d_prime"], found["auroc2"], found["meta_i"], found["meta_i2r"]]).all()


def test_odd_participants_get_gaps_and_leave_the_others_alone():
    plain = simulated().assign(participant="plain")
    odd = [
        plain.assign(participant="flawless", response=plain["stimulus"].astype(int)),
        plain.assign(participant="one rating", rating=2),
        plain.assign(participant="unrated", rating=np.nan),
    ]
    found = observed_measures(pd.concat([plain, *odd], ignore_index=True)).set_index("participant")
    pd.testing.assert_series_equal(
        found.loc["plain"], observed_measures(plain).set_index("participant").loc["plain"]
    )
    assert found.drop("plain")["m_ratio"].isna().all()
    assert found.loc["flawless", "d_prime"] == pytest.approx(2 * stats.norm.ppf(100.5 / 101))
    assert found.loc["one rating", ["auroc2", "meta_i"]].tolist() == pytest.approx([0.5, 0])
    assert found.loc["unrated", "d_prime"] == found.loc["plain", "d_prime"]


def test_accuracy_alone_gives_no_criterion():
    table = simulated(20_000)
    found = observed_measures(
        table.assign(correct=1 * (table["stimulus"] == table["response"]))[
            ["participant", "correct", "rating"]
        ]
    )
    assert "criterion" not in found
    assert found.loc[0, ["d_prime", "m_ratio"]].tolist() == pytest.approx([1.4, 1], abs=0.07)


def test_trials_can_be_split_by_a_column():
    parts = {"easy": simulated(k=1.0), "hard": simulated(k=0.4, seed=2)}
    table = pd.concat([part.assign(block=name) for name, part in parts.items()], ignore_index=True)
    found = observed_measures(table, by="block").set_index("level")
    for name, part in parts.items():
        assert found.loc[name, "meta_d_prime"] == pytest.approx(observed_measures(part)["meta_d_prime"][0])
    with pytest.raises(p2.InputError, match="Did you mean 'block'"):
        observed_measures(table, by="blok")


def test_without_a_right_answer_there_are_no_such_measures():
    with pytest.raises(p2.InputError, match="right answer"):
        observed_measures(simulated().drop(columns="stimulus"))
