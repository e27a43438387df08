"""The previous trial as a predictor."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from audit.designs import Leak
from support import ROUGH

import pystan2dsd as p2
from pystan2dsd.data.history import Lag
from pystan2dsd.data.order import Order

FORMULAS = ["g ~ lag(confidence)", "z ~ lag(response)"]


def lagged(table, column, **options):
    trials = p2.read_trials(table, **options)
    return pd.Series(Lag(column, Order(trials), trials.reading).observed, trials.table.index)


@pytest.fixture(scope="module")
def table():
    return Leak(0.25, repeats=0.2, people=30).simulate(np.random.default_rng(0))


@pytest.fixture(scope="module")
def fit(table):
    return p2.fit(table, "2dsd", formulas=FORMULAS, adjust="none", careless="keep", **ROUGH)


def test_a_lag_stays_within_a_person_and_starts_at_their_average():
    table = pd.DataFrame(
        {
            "participant": list("abababab"),
            "stimulus": [1, -1, -1, 1, 1, 1, -1, -1],
            "response": [1, -1, -1, 1, 1, -1, 1, -1],
            "confidence": [1, 4, 3, 4, 2, 1, 2, 2],
            "side": list("LLRLRRLL"),
        }
    )
    assert lagged(table, "response").tolist() == [0.5, -0.5, 1, -1, -1, 1, 1, -1]
    assert lagged(table, "confidence").tolist() == [0, 0, 0, 0, 1, 0, 0, -2]
    assert lagged(table, "correct").tolist() == [0.75, 0.75, 1, 1, 1, 1, 1, 0]
    assert lagged(table, "side").tolist() == [0.5, 0.25, 0, 0, 1, 0, 1, 1]


def test_a_lagged_rating_says_nothing_of_the_next_if_order_does_not_matter():
    """Over every order of the same ratings, as quantile bins leave them. A plain lag gives −1.25."""
    orders = np.array(list(permutations([1, 2, 3, 4])))
    table = pd.DataFrame(
        {"participant": np.repeat(range(24), 4), "correct": [0, 1, 1, 1] * 24, "rating": orders.ravel()}
    )
    assert lagged(table, "rating") @ (orders.ravel() - 2.5) / 24 == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("slider", [False, True])
@pytest.mark.parametrize("column", ["response", "confidence", "correct", "stimulus"])
def test_a_filter_leaves_the_previous_trial_as_it_was(column, slider):
    table = (
        Leak(people=4, slider=slider).simulate(np.random.default_rng(1)).assign(keep=lambda t: t["trial"] % 3)
    )
    options = {"binning": "equal", "rating_range": (0, 100)} if slider else {}
    filtered = lagged(table, column, where="keep > 0", **options)
    np.testing.assert_allclose(filtered, lagged(table, column, **options)[filtered.index])
    assert not np.allclose(filtered, lagged(table, column, where="keep > 0", history="kept", **options))


@pytest.mark.parametrize("how", ["missed", "deleted"])
def test_nothing_is_carried_over_a_trial_that_is_unknown(table, how):
    broken = (
        table.drop(10)
        if how == "deleted"
        else table.assign(response=table["response"].mask(table.index == 10))
    )
    found = lagged(broken, "response")
    assert found[11] == pytest.approx(table["response"][:80].drop(10).mean())
    assert found[12] == table["response"][11]
    notes = p2.build(broken, "2dsd", formulas=FORMULAS).notes
    assert any("'trial' skips numbers in 1 place" in note for note in notes) == (how == "deleted")


def test_screens_between_the_trials_are_no_trials(table):
    screens = pd.concat([table.assign(screen="dots"), table[["participant"]].assign(screen="cross")])
    screens = screens.sort_index(kind="stable").reset_index(drop=True)
    np.testing.assert_array_equal(
        lagged(screens, "response", where="screen == 'dots'"), lagged(table, "response")
    )


@pytest.mark.parametrize(
    "disorder",
    [
        lambda t: t.sample(frac=1, random_state=0),
        lambda t: t.iloc[::-1],
        lambda t: t.sort_values("stimulus", kind="stable"),
    ],
)
def test_a_file_out_of_order_is_refused_until_its_order_is_named(table, disorder):
    with pytest.raises(p2.InputError, match=r"'trial' shows that they are not.*--order"):
        p2.build(disorder(table), "2dsd", formulas=FORMULAS)
    pd.testing.assert_series_equal(
        lagged(disorder(table), "confidence", order="trial").sort_index(), lagged(table, "confidence")
    )
    p2.build(disorder(table), "2dsd")


def test_other_signs_of_a_lost_order(table):
    with pytest.raises(p2.InputError, match="sorted by response"):
        p2.build(
            table.drop(columns="trial").sort_values(["stimulus", "response", "confidence"]),
            "2dsd",
            formulas=FORMULAS,
        )
    with pytest.raises(p2.InputError, match="sorted by stimulus"):
        p2.build(
            table.drop(columns="trial").sort_values("stimulus", kind="stable"), "2dsd", formulas=FORMULAS
        )
    by_block = table.assign(block=table["trial"] // 20, trial=table["trial"] % 20)
    assert p2.build(by_block, "2dsd", formulas=FORMULAS).order.notes == []
    with pytest.raises(p2.InputError, match="have the same 'trial'"):
        p2.read_trials(by_block, order="trial")


def test_blocks_whose_trials_are_numbered_anew(table):
    blocks = table.assign(block=1 + table["trial"] // 20, trial=table["trial"] % 20)
    for mixed in (
        blocks.sort_values("trial", kind="stable"),
        blocks.sort_values("trial").drop(columns="block"),
    ):
        with pytest.raises(p2.InputError, match="'trial' shows that they are not"):
            p2.build(mixed, "2dsd", formulas=FORMULAS)
    thinned = blocks.sample(frac=0.65, random_state=0).sort_index()
    gaps = p2.build(thinned, "2dsd", formulas=FORMULAS).order.after_gap
    assert gaps.sum() == thinned.groupby("participant")["trial"].diff().gt(1).sum() > 300


@pytest.mark.parametrize("label", ["B{}", "2026-01-{:02} 9 am", "09:{:02}:00"])
def test_labels_with_numbers_sort_by_them(table, label):
    named = table.assign(block=(1 + table["trial"] // 4).map(label.format), trial=table["trial"] % 4)
    found = lagged(named.sample(frac=1, random_state=0), "response", order=["block", "trial"])
    pd.testing.assert_series_equal(found.sort_index(), lagged(table, "response"))


@pytest.mark.parametrize("labels", [("one", "two"), ("31/01/2026", "01/02/2026")])
def test_labels_of_unknown_order_sort_nothing(table, labels):
    with pytest.raises(p2.InputError, match="which of the labels in 'block' came first"):
        p2.read_trials(table.assign(block=np.where(table["trial"] < 40, *labels)), order=["block", "trial"])


def test_a_screen_after_each_error_leaves_no_gap(table):
    screens = 2 + (table["stimulus"] != table["response"])
    counted = table.assign(trial=screens.groupby(table["participant"]).cumsum())
    pd.testing.assert_series_equal(lagged(counted, "response"), lagged(table, "response"))


def test_an_effect_too_small_to_simulate_is_not_certain():
    table = Leak(people=8).simulate(np.random.default_rng(2))
    fit = p2.fit(table, "sdt", formulas=["c ~ lag(response) + (1 | participant)"], adjust="none", **ROUGH)
    found = fit.effects("outcomes").set_index("outcome").loc["accuracy"]
    assert found["lower"] < 0 < found["upper"]


def test_a_leak_is_recovered(fit):
    found = fit.effects().query("not adjustment").set_index("predictor")
    assert found.loc["lag(confidence)", "mean"] == pytest.approx(-0.25, abs=0.05)
    assert found.loc["lag(response)", "mean"] == pytest.approx(0.4, abs=0.1)
    assert "lag(response): 1 against -1" in str(fit)


def test_replicates_feed_back_their_own_outcomes(fit, table):
    def with_previous(now, before):
        now, before = (
            each.reshape(-1, 80) - each.reshape(-1, 80).mean(axis=1, keepdims=True) for each in (now, before)
        )
        return np.corrcoef(now[:, 1:].ravel(), before[:, :-1].ravel())[0, 1]

    for made in (
        fit.predict(10),
        fit.predict(10, new=table[["stimulus"]].assign(participant=table["participant"] + 100)),
    ):
        for name, seen in (
            ("rating", table["confidence"].to_numpy()),
            ("response", table["response"].to_numpy()),
        ):
            assert with_previous(made[name], made[name]) == pytest.approx(with_previous(seen, seen), abs=0.05)
            assert abs(with_previous(made[name], np.tile(seen, 10))) < with_previous(seen, seen) / 2


def test_a_saved_fit_remembers_the_trials_that_were_filtered_out(table, tmp_path):
    trials = p2.read_trials(
        table.query("participant < 8").assign(keep=lambda t: t["trial"] % 4), where="keep > 0"
    )
    fit = p2.fit(trials, "2dsd", formulas=["g ~ lag(confidence) + lag(keep)"], adjust="none", **ROUGH)
    fit.save(tmp_path / "fit.nc")
    np.testing.assert_array_equal((loaded := p2.load(tmp_path / "fit.nc")).design.x, fit.design.x)
    population = p2.recover(loaded, datasets=1, cores=1, progress=False).population.set_index("variable")
    assert (
        abs(population.loc["g_coef[lag(confidence)]", "bias"])
        < abs(population.loc["g_coef[lag(confidence)]", "truth"]) / 2
    )
