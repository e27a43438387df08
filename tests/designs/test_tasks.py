"""Several tasks or sessions: each with its own coding and parameters, joined by their correlations."""

import numpy as np
import pandas as pd
import pytest
from audit.designs import TwoTasks
from support import QUICK, ROUGH, two_tasks

import pystan2dsd as p2
from pystan2dsd.cli import main


@pytest.fixture(scope="module")
def table():
    return TwoTasks(0.8, people=40, trials=200).simulate(np.random.default_rng(0))


@pytest.fixture(scope="module")
def fit(table):
    return p2.fit(p2.read_trials(table, task="task"), "sdt", **ROUGH)


def test_each_task_is_read_as_if_it_were_alone(table):
    trials = p2.read_trials(table, task="task", for_task={"memory": {"positive": "new"}})
    memory = p2.read_trials(table.query("task == 'memory'").drop(columns="strength"), positive="new")
    perception = p2.read_trials(table.query("task == 'perception'"))
    pd.testing.assert_frame_equal(trials.tasks["memory"].table, memory.table)
    pd.testing.assert_frame_equal(trials.tasks["perception"].table, perception.table)
    assert [own.reading.binning for own in trials.tasks.values()] == ["levels", "quantile"]
    assert "lack the task 'perception', and are fitted in the rest: 0, 10, 20, 30." in " ".join(
        str(trials).split()
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign(task=t["task"].mask(t["participant"] == 7)), {}, "trials in no task: 7"),
        (
            lambda t: t.assign(task=t["task"].mask(t.index == 5, "memroy")),
            {},
            "'memroy' has only 1 row, first on row 6",
        ),
        (lambda t: t, {"where": "task == 'memory'"}, "takes 2 to 12 tasks"),
        (lambda t: t, {"for_task": {"memroy": {}}}, "Did you mean 'memory'"),
        (
            lambda t: t.assign(response=t["response"].mask(t.index == 5, "maybe")),
            {},
            "In the task 'memory': .*maybe",
        ),
    ],
)
def test_what_cannot_be_read_is_named(table, change, options, message):
    with pytest.raises(p2.InputError, match=message):
        p2.read_trials(change(table), task="task", **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formulas": ["k ~ task"]}, "its own parameters already"),
        ({"correlated": True}, "Leave out --correlated"),
        ({"priors": {"kk": "normal(0, 1)"}}, "no prior 'kk'"),
    ],
)
def test_what_cannot_be_fitted_is_named(fit, options, message):
    with pytest.raises(p2.InputError, match=message):
        p2.build(fit.design.all_trials, "sdt", **options)


def test_a_tasks_own_filter_adds_to_the_general_one(table):
    own = {"memory": {"where": "participant != 4"}}
    trials = p2.read_trials(table, task="task", where="participant != 3", for_task=own)
    assert [{"3", "4"} & set(each.participants) for each in trials.tasks.values()] == [set(), {"4"}]


def test_the_likelihood_is_the_sum_of_the_tasks_own():
    design = p2.build(two_tasks("2dsd"), "2dsd", careless="keep")
    deviation = np.random.default_rng(0).normal(0, 0.2, (len(design.participants), len(design.varying)))
    own = [
        part.count @ part.log_likelihood(part.linear(*given))
        for part, _, *given in design.split(design.prior_mean, deviation)
    ]
    assert design.count @ design.log_likelihood(design.linear(design.prior_mean, deviation)) == pytest.approx(
        sum(own)
    )
    people = [
        design.person_log_likelihood(j, design.prior_mean, deviation[[j]]) for j in range(len(deviation))
    ]
    assert np.sum(people) == pytest.approx(sum(own))


def test_the_prior_on_a_correlation_is_even():
    found = p2.fit(two_tasks("sdt"), "sdt", prior_only=True, **QUICK).posterior["correlation"]
    assert np.quantile(found, [0.1, 0.5, 0.9]) == pytest.approx([-0.8, 0, 0.8], abs=0.1)


def test_nuts_and_the_approximation_find_the_correlation(fit):
    sampled = p2.fit(fit.design.all_trials, "sdt", **QUICK | {"draws": 150})
    ours, rough = (each.correlations().set_index("parameter") for each in (sampled, fit))
    assert ours.loc["k", ["first", "second"]].tolist() == ["memory", "perception"]
    assert 0.2 < ours.loc["k", "lower"] < 0.8 < ours.loc["k", "upper"]
    # The biases were drawn apart, so they must not take on the correlation of k.
    assert ours.loc["c", "upper"] < ours.loc["k", "lower"]
    assert ours.loc[["k", "c"], "mean"].tolist() == pytest.approx(
        rough.loc[["k", "c"], "mean"].tolist(), abs=0.1
    )


def test_three_sessions_of_which_only_two_agree():
    rng, person = np.random.default_rng(1), np.repeat(np.arange(60), 150)
    shared, apart = np.exp(rng.normal(0, 0.4, (2, 60)))[:, person]
    layout = pd.DataFrame({"participant": person, "stimulus": rng.choice([-1, 1], len(person))})
    sessions = [
        p2.simulate(layout, "sdt", seed=day, k=0.7 * k, g=[0.8]).assign(day=day)
        for day, k in enumerate([shared, apart, shared])
    ]
    trials = p2.read_trials(pd.concat(sessions, ignore_index=True), task="day")
    found = (
        p2.fit(trials, "sdt", **ROUGH).correlations().query("parameter == 'k'").set_index(["first", "second"])
    )
    assert found.loc[("0", "2"), "lower"] > 0.7
    assert found.drop(("0", "2"))["mean"].abs().max() < 0.35


def test_tables_have_a_row_for_each_task_that_a_person_did(fit):
    k = fit.participants().query("parameter == 'k'")
    assert k.groupby("task").size().tolist() == [40, 36]
    # The perceptual strength is 40, in its own unit.
    assert k.groupby("task")["mean"].median().tolist() == pytest.approx([0.67, 0.67 / 40], rel=0.15)
    assert fit.participants(by="task")["level"].tolist() == fit.participants()["task"].tolist()
    assert set(p2.measure(fit)["task"]) == set(fit.reliability()["task"]) == {"memory", "perception"}


def test_replicates_keep_each_trials_task_and_scale():
    fit = p2.fit(trials := two_tasks("sdt"), "sdt", careless="keep", **ROUGH)
    highest = (
        pd.Series(fit.predict(20)["rating"].max(axis=0), fit.trials.table.index)
        .groupby(trials.predictors["task"])
        .max()
    )
    assert highest.tolist() == [4, 2]
    new = pd.DataFrame({"participant": "new", "task": ["b", "a"] * 20, "stimulus": 1.0})
    assert fit.predict(20, new=new)["rating"].reshape(-1, 2).max(axis=0).tolist() == [2, 4]


def test_a_saved_fit_opens_whole(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    loaded = p2.load(tmp_path / "fit.nc")
    assert str(loaded) == str(fit)
    np.testing.assert_array_equal(loaded.predict(3)["rating"], fit.predict(3)["rating"])
    assert np.asarray(loaded.with_log_likelihood(5)["log_likelihood"]["outcome"]).shape == (
        1,
        5,
        len(fit.trials),
    )


def test_recovery_scores_the_correlation_and_each_task(fit):
    recovery = p2.recover(fit, datasets=1, cores=1, progress=False)
    assert "correlation[k: memory with perception]" in set(recovery.population["variable"])
    assert (
        recovery.parameters.set_index("parameter").loc[["k[memory]", "k[perception]"], "correlation"].min()
        > 0.7
    )


def test_the_command_compares_and_reports(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.query("participant < 8").assign(age=lambda t: 20 + t["participant"]).to_csv(
        "trials.csv", index=False
    )
    command = "fit trials.csv --task task --model sdt --model meta-d --method approximate --draws 60 --out out --quiet"
    assert main([*command.split(), "--formula", "k ~ age", "--for-task", "perception", "--bins 3"]) == 0
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "Correlations across tasks under" in report and "cut into 3 bins" in report
    assert {"parameter", "first", "second", "mean", "lower", "upper"} <= set(
        pd.read_csv("out/sdt_correlations.csv")
    )
    assert pd.read_csv("out/sdt_effects.csv").query("not adjustment")["task"].tolist() == [
        "memory",
        "perception",
    ]


def test_a_correlation_with_an_effect_says_what_it_is(table):
    table = table.query("task == 'memory' and participant < 6").drop(columns=["strength", "task"])
    options = {"formulas": ["k ~ half"], "adjust": "none", "correlated": True, "draws": 20, "warmup": 20}
    fit = p2.fit(table.assign(half=table.index // 100 % 2), "sdt", **QUICK | options)
    assert "not between two conditions" in fit.summary().loc["correlation[k with k[half]]", "quantity"]
    assert "each person's average sensitivity (k) with effect of half" in str(fit) and "use --task" in str(
        fit
    )
