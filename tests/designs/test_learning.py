"""Models whose stimulus is a difference of learnt values."""

import numpy as np
import pandas as pd
import pytest
from audit.designs import Learners
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr
from support import QUICK, ROUGH, RULE_FILE, Forgetting

import pystan2dsd as p2
from pystan2dsd.checks import checks_of
from pystan2dsd.cli import main

COLUMNS = {"offered": ["left", "right"], "reward": "reward", "forgone": "other", "context": "block"}


def learners(people=6, seed=0, **options):
    return Learners(people=people, blocks=2, **options).simulate(np.random.default_rng(seed))


def by_hand(table, gain, loss, start):
    """Each trial's difference in value and prediction error, one trial after another."""
    values, found = {}, []
    for row in table.itertuples():
        left, right = (
            values.setdefault((row.participant, row.block, each), start) for each in (row.left, row.right)
        )
        error = np.nan
        if row.response == row.response:
            passed = row.left + row.right - row.response
            for option, outcome in ((passed, row.other), (row.response, row.reward)):
                if (error := outcome - values[row.participant, row.block, option]) == error:
                    values[row.participant, row.block, option] += (gain if error > 0 else loss) * error
        found.append((right - left, error))
    return pd.DataFrame(found, table.index, ["difference", "error"])


def probit(table, **options):
    trials = p2.read_trials(table.drop(columns="confidence"), **COLUMNS | options)
    found = p2.log_likelihood(trials, "sdt", learning="dual", k=2, rate_gain=0.4, rate_loss=0.1, q0=0.2)
    return pd.Series(found, trials.table.index)


@pytest.fixture(scope="module")
def table():
    return learners(20)


@pytest.fixture(scope="module")
def fit(table):
    return p2.fit(p2.read_trials(table, **COLUMNS), "2dsd", learning="delta", **ROUGH)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.booleans(), st.sampled_from([0, 0.1]))
def test_the_likelihood_is_that_of_values_worked_out_by_hand(seed, full_feedback, missed):
    table = learners(2, seed, full_feedback=full_feedback)
    table["response"] = table["response"].mask(np.random.default_rng(seed).random(len(table)) < missed)
    side = np.where(table["response"] == table["right"], 1, -1)
    expected = np.log(ndtr(2 * side * by_hand(table, 0.4, 0.1, 0.2)["difference"]))[table["response"].notna()]
    np.testing.assert_allclose(probit(table), expected)


def test_every_way_of_writing_the_same_trials_gives_the_same():
    table = learners(3, full_feedback=True)
    expected, right = probit(table), table["response"] == table["right"]
    sides = {
        "paid_left": table["other"].where(right, table["reward"]),
        "paid_right": table["reward"].where(right, table["other"]),
    }
    for other, options in [
        (table.assign(response=np.where(right, "right", "left")), {}),
        (table.assign(response=np.where(right, "a", "l")), {"positive": "a"}),
        (table.assign(**sides), {"reward": list(sides), "forgone": None}),
        (table.assign(reward=table["reward"] > 0, other=table["other"] > 0), {}),
        (table.assign(reward=table["reward"].replace(0, np.nan)), {"blank_reward": "zero"}),
        (table.sample(frac=1, random_state=0), {"order": ["block", "trial"]}),
    ]:
        np.testing.assert_allclose(probit(other, **options).sort_index(), expected)
    np.testing.assert_allclose(probit(table, feedback="chosen"), probit(table.assign(other=np.nan)))


def test_a_filter_changes_what_is_fitted_and_not_what_was_learnt():
    table = learners(3)
    filtered = probit(table, where="trial > 9 and left != 0")
    np.testing.assert_allclose(filtered, probit(table)[filtered.index])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            lambda t: t.assign(reward=t["reward"].mask(t.index == 4)),
            {},
            "no reward in 'reward' on 1 trial, first on row 5",
        ),
        (
            lambda t: t.assign(block=t["block"].mask(t.index == 4)),
            {},
            "'block', of --context .* is empty on row 5",
        ),
        (
            lambda t: t.assign(response=t["response"].mask(t.index == 4, 9)),
            {},
            "has '9', which was not on offer",
        ),
        (lambda t: t.assign(reward=1), {}, "never differ"),
        (lambda t: t.sample(frac=1, random_state=0), {}, "in the order in which they were run"),
        (
            lambda t: t.assign(response=1 * (t["response"] == t["left"])),
            {},
            "Swap the columns of --offered",
        ),
        (
            lambda t: t.assign(response=np.where(t["response"] == t["left"], "z", "m")),
            {},
            "Which response .* chooses",
        ),
        (lambda t: t.query("left + right == 1"), {}, "could be sides, or the options' names"),
        (lambda t: t.assign(reward=np.where(t["reward"], "win", "lose")), {}, "are words.*--compute"),
        (lambda t: t.assign(reward=-t["reward"]), {}, "Costs in place of rewards"),
        (lambda t: t.assign(reward=t["reward"].cumsum()), {}, "each trial's own outcome"),
        (lambda t: t.set_index("trial"), {}, "reset_index"),
        (lambda t: t.assign(session=-(t["trial"] // 24)), {}, "'session' shows that they are not"),
        (lambda t: t.drop(columns="trial").sort_values("reward"), {}, "sorted by reward"),
        (lambda t: t.drop(columns="confidence"), {"learning": "none"}, "Add --learning delta"),
        (lambda t: t, {"model": "uvsd"}, "uvsd cannot learn"),
        (lambda t: t, {"learning": "detla"}, "Did you mean 'delta'"),
    ],
)
def test_what_cannot_be_learnt_from_is_named(change, options, message):
    with pytest.raises(p2.InputError, match=message):
        p2.fit(
            p2.read_trials(change(learners(10)), **COLUMNS),
            **{"model": "sdt", "learning": "delta"} | options | ROUGH,
        )


def test_other_rewards_in_practice_or_for_one_person_do_not_move_the_start():
    table = learners(5)
    table.loc[table["block"] == 0, "reward"] -= 100
    table.loc[(table["participant"] == 3) & (table["block"] == 1), "reward"] *= 10
    design = p2.build(p2.read_trials(table, where="block == 1", **COLUMNS), "2dsd", learning="delta")
    assert design.hierarchy.fixed["q0"] == 0.5
    assert any("check their unit: 3." in note for note in design.notes)


def test_the_better_option_follows_reversals():
    rng, better = np.random.default_rng(0), np.tile(np.repeat([1, -1, 1, -1], 30), 8)
    layout = pd.DataFrame({"participant": np.repeat(range(8), 120)})
    layout["first"], layout["second"] = (
        1 * (rng.random(960) < 0.5 + 0.3 * side * better) for side in (-1, 1)
    )
    task = {"reward": ["first", "second"], "feedback": "chosen"}
    table = p2.simulate(layout, "sdt", seed=1, learning="delta", k=3, rate=0.3, **task)
    trials = p2.read_trials(table.drop(columns=["stimulus", "first", "second"]), reward="reward")
    design = p2.build(trials, "sdt", learning="delta")
    assert np.mean(design.trials.table["stimulus"] * better) > 0.6
    assert "c" in design.hierarchy.parameters


def test_a_planned_study_says_how_to_simulate_learning():
    with pytest.raises(p2.InputError, match="a table of rewards"):
        p2.Study("2dsd", {"k": 1, "tau": 1, "rate": 0.2}, options={"learning": "delta"})


def test_nuts_recovers_the_rate_with_tau(table, fit):
    sampled = p2.fit(fit.design.all_trials, "2dsd", learning="delta", **QUICK | {"draws": 150})
    for name in ("rate", "k", "tau"):
        found = sampled.summary().loc[f"{name}_group"]
        assert abs(found["mean"] - table.attrs["sample"][name]) < 3 * found["sd"] < 0.8 * found["mean"]


def test_values_and_errors_are_aligned_with_the_users_rows():
    table = learners(4).rename(index=lambda row: f"trial {row}")
    shuffled = table.sample(frac=1, random_state=0)
    trials = p2.read_trials(shuffled, **COLUMNS, where="trial != 3", order=["block", "trial"])
    found = table.join(
        p2.fit(trials, "sdt", learning="delta", fixed={"rate": 0.3}, **ROUGH)
        .learning()
        .drop(columns="participant")
    )
    np.testing.assert_allclose(
        found[["difference", "prediction_error"]], by_hand(table, 0.3, 0.3, 0.5), atol=1e-12
    )
    assert found["fitted"].tolist() == (table["trial"] != 3).tolist()


def test_choices_alone_with_a_formula_on_the_rate():
    layout = pd.DataFrame(
        {"participant": np.repeat(range(30), 120), "block": np.tile(np.arange(120) // 20, 30)}
    )
    paid = np.random.default_rng(0).random((2, len(layout))) < np.where(
        layout["block"] % 2, [[0.25], [0.75]], [[0.75], [0.25]]
    )
    layout = layout.assign(a=1 * paid[0], b=1 * paid[1], group=layout["participant"] % 2)
    truth = {
        "k": 2.5,
        "rate": np.where(layout["group"], 0.6, 0.1),
        "reward": ["a", "b"],
        "feedback": "chosen",
    }
    table = p2.simulate(layout, "sdt", seed=1, learning="delta", context="block", **truth)
    trials = p2.read_trials(table.drop(columns="stimulus"), reward="reward", context="block")
    fit = p2.fit(trials, "2dsd", learning="delta", formulas=["rate ~ group"], **ROUGH)
    assert list(fit.design.hierarchy.parameters) == ["k", "z", "rate"]
    assert fit.effects().iloc[0][["from", "to"]].tolist() == pytest.approx([0.1, 0.6], abs=0.12)
    seen = (table["response"] == np.where(table["block"] % 2, 1, -1)).groupby(table["group"]).mean().diff()[1]
    assert fit.effects("outcomes").iloc[0]["mean"] == pytest.approx(seen, abs=0.03)


def test_a_conditions_effect_on_accuracy_comes_with_its_own_rewards():
    rng = np.random.default_rng(0)
    layout = pd.DataFrame(
        {"participant": np.repeat(range(20), 160), "pair": np.tile(np.repeat(range(8), 20), 20)}
    )
    layout["stakes"] = np.where(layout["pair"] % 2, "low", "high")
    for option, chance in (("first", 0.25), ("second", 0.75)):
        layout[option] = (rng.random(len(layout)) < chance) * np.where(layout["pair"] % 2, 0.2, 1)
    columns = {"reward": ["first", "second"], "context": "pair"}
    table = p2.simulate(layout, "sdt", seed=1, learning="delta", k=3, rate=0.3, **columns)
    trials = p2.read_trials(table.drop(columns=["stimulus", "reward"]), **columns)
    fit = p2.fit(trials, "sdt", learning="delta", formulas=["k ~ stakes"], **ROUGH)
    high, low = table["response"].eq(1).groupby(table["stakes"]).mean()
    assert low < high - 0.15
    assert fit.effects("outcomes")["mean"].item() == pytest.approx(low - high, abs=1e-6)
    # The better option is nearly always the second, and everyone still gets a d′.
    d_prime = p2.measure(fit).query("measure == 'd_prime'")["mean"].to_numpy()
    assert ndtr(d_prime / 2).mean() == pytest.approx((low + high) / 2, abs=0.03)


def test_replicates_learn_from_their_own_choices(fit):
    curve = checks_of(fit).group["learning"]
    assert curve.band[1, 0, 0] < curve.band[1, 0, -1] - 0.08 and not curve.misfit.any()
    # With the data's values and no choices of their own, replicates would agree with them more than the data do.
    learnt = np.sign(fit.learning()["difference"].to_numpy())
    assert (fit.predict(20)["response"] == learnt).mean() < (
        fit.trials.table["response"] == learnt
    ).mean() - 0.03


def test_saving_comparing_and_recovering(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(
        (loaded := p2.load(tmp_path / "fit.nc")).learning(), fit.learning(), check_dtype=False
    )
    slow = p2.fit(fit.design.all_trials, "2dsd", learning="delta", fixed={"rate": 0.01}, **ROUGH)
    assert p2.compare({"free": loaded, "slow": slow}).table.set_index("model").loc["slow", "elpd_diff"] < -30
    recovered = p2.recover(loaded, datasets=1, cores=1, progress=False).parameters.set_index("parameter")
    assert recovered.loc["rate", "correlation"] > 0.5


def test_a_rule_of_ones_own_from_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    learners().to_csv("trials.csv", index=False)
    command = (
        "fit trials.csv --offered left right --reward reward --context block --model sdt --method approximate"
    )
    assert (
        main(
            [
                *command.split(),
                "--learning",
                str(RULE_FILE),
                "--formula",
                "rate ~ anxiety",
                "--draws",
                "50",
                "--out",
                "out",
            ]
        )
        == 0
    )
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "Confidence during learning" in report and Forgetting.title in report
    assert len(pd.read_csv("out/sdt_learning.csv")) == 6 * 96
    described = p2.load("out/sdt.nc")
    assert "fading" in str(described)
    with pytest.raises(p2.InputError, match="--learning FILE"):
        described.predict()
    assert p2.load("out/sdt.nc", learning=Forgetting).predict(2)["response"].shape == (2, 6 * 96)
