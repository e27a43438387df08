"""Parameters in each condition, and predictions for other trials and people."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from support import ROUGH, TEXTBOOK, by_person, layout, study

import pystan2dsd as p2


@pytest.fixture(scope="module")
def table():
    table = layout(12, 300)
    k = by_person(table, 1, 0.4, 1) * np.where(table["condition"] == "calm", 1, 0.5)
    table = p2.simulate(table, "sdt", seed=1, k=k, g=[0.4, 0.9, 1.5]).assign(true_k=k)
    # As a lab would log them.
    return table.assign(
        subject=table["participant"].str.removeprefix("p"),
        coherence=table["stimulus"].abs(),
        stimulus=np.where(table["stimulus"] > 0, "right", "left"),
        response=np.where(table["response"] > 0, "right", "left"),
    ).drop(columns="participant")


@pytest.fixture(scope="module")
def fit(table, tmp_path_factory):
    trials, path = p2.read_trials(table, strength="coherence"), tmp_path_factory.mktemp("fit") / "fit.nc"
    options = {"sensitivity": "linear", "fixed": TEXTBOOK | {"c": 0}, "careless": "keep"}
    p2.fit(trials, "sdt", formulas=["k ~ condition + group"], **options, **ROUGH).save(path)
    return p2.load(path)


def test_each_person_has_a_value_in_each_of_their_conditions(fit, table):
    people = fit.participants(by="condition").query("parameter == 'k'").set_index(["participant", "level"])
    truth = table.groupby(["subject", "condition"])["true_k"].first()
    assert people.index.tolist() == truth.index.tolist()
    assert np.corrcoef(people["mean"], truth)[0, 1] > 0.95
    assert len(fit.participants(by="group").query("parameter == 'k'")) == 12
    group, effect = fit.summary(by="condition").query("parameter == 'k'"), fit.effects().iloc[0]
    assert group["level"].tolist() == ["calm", "rushed"]
    assert group["mean"].tolist() == pytest.approx([effect["from"], effect["to"]])
    with pytest.raises(p2.InputError, match="'mood'"):
        fit.participants(by="mood")


def new_trials(subject, n=500, **changes):
    columns = {"stimulus": "Right", "coherence": 2.2, "condition": "rushed", "group": "control"}
    return pd.DataFrame({"subject": subject} | columns | changes, range(n))


def test_a_known_person_answers_a_new_strength_with_their_own_sensitivity(fit):
    own = (
        fit.participants(by="condition")
        .query("parameter == 'k' and level == 'rushed'")
        .set_index("participant")
    )
    for person in ("000", "004"):
        # A spreadsheet drops the zeros.
        share = np.mean(fit.predict(200, new=new_trials(int(person)))["response"] > 0)
        assert share == pytest.approx(ndtr(2.2 * own.loc[person, "mean"]), abs=0.015)


def test_new_people_are_drawn_from_the_population_once_for_each_id(fit):
    new = new_trials(np.repeat(["x", "y"], 1000), 2000, coherence=1.0)
    x, y = np.mean(fit.predict(200, new=new)["response"].reshape(200, 2, -1) > 0, axis=-1).T
    posterior, rng = fit.posterior.squeeze("chain"), np.random.default_rng(0)
    log_k = rng.normal(posterior["k_coef"].to_numpy() @ [1, 1, 0], posterior["k_sd"], (50, 200))
    assert x.mean() == pytest.approx(ndtr(np.exp(log_k)).mean(), abs=0.02)
    assert x.std() == pytest.approx(ndtr(np.exp(log_k)).std(), rel=0.25)
    assert np.corrcoef(x, y)[0, 1] < 0.45


@pytest.mark.parametrize("options", [{}, {"sensitivity": "per-level"}], ids=str)
def test_the_fitted_trials_given_anew_get_the_same_replicates(options):
    table = study("dynamic-2dsd", 3, 120)
    table["cue"] = table["stimulus"].abs() + np.random.default_rng(0).integers(0, 3, len(table))
    fit = p2.fit(table, "dynamic-2dsd", formulas=["theta ~ cue + condition"], **options, **ROUGH)
    for new in (table.drop(columns=["response", "rt", "rating"]), fit.trials):
        for name, values in fit.predict(3, new=new).items():
            np.testing.assert_allclose(values, fit.predict(3)[name], rtol=1e-4)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (new_trials("x", condition="bored"), "'condition' has the level 'bored'"),
        (new_trials("x", stimulus="up"), "'stimulus' has the level 'up'"),
        (new_trials("x").drop(columns="group"), "need a column 'group'"),
        (new_trials("x").drop(columns="coherence"), "need a column 'coherence'"),
        (new_trials("x", coherence="high"), "'coherence' must be a number"),
        (new_trials("x", group=np.nan), "'group' is missing"),
        ("trials.csv", "must be a DataFrame"),
    ],
    ids=range(7),
)
def test_what_is_wrong_with_new_trials_is_named(fit, new, message):
    with pytest.raises(p2.InputError, match=message):
        fit.predict(2, new=new)
