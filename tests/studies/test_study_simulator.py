import make_demo_data
import numpy as np
import pandas as pd
import pytest

import pystan2dsd as p2
from pystan2dsd import paths
from pystan2dsd.cli import main
from pystan2dsd.design.centring import follows_errors
from pystan2dsd.studies.staircase import Staircase
from pystan2dsd.studies.study import Study

STAIRCASE = Staircase(start=12, step=4, lowest=2, highest=20)
VALUES = {"k": 0.06, "tau": 0.4}


def test_a_staircase_follows_the_simulated_choices():
    study = Study("2dsd", VALUES, strengths=STAIRCASE)
    simulation = study.simulate(5, 120, seed=1)
    for _, own in simulation.table.groupby("participant"):
        strength, run = 12, 0
        for trial in own.itertuples():
            assert trial.strength == strength
            run = run + 1 if trial.response == trial.stimulus else -1
            if run in (-1, 2):
                strength, run = (min(strength + 4, 20) if run < 0 else max(strength - 4, 2)), 0
    assert follows_errors(study.design_for(simulation).trials)
    shuffled = Study("2dsd", VALUES, strengths=[2, 20])
    assert not follows_errors(shuffled.design_for(shuffled.simulate(5, 120, seed=1)).trials)


def test_people_have_the_medians_spreads_and_effect_that_were_asked_for():
    study = Study("2dsd", VALUES, {"k": 0.2, "tau": 0.3}, {"tau": -0.5}, covariate="anxiety")
    simulation = study.simulate(2000, 2, seed=1)
    people, anxiety = simulation.participants, simulation.table["anxiety"].to_numpy()[::2]
    slope, intercept = np.polyfit(anxiety, np.log(people["tau"]), 1)
    assert (slope, np.exp(intercept)) == pytest.approx((-0.5, 0.4), abs=0.02)
    assert np.std(np.log(people["tau"]) - slope * anxiety) == pytest.approx(0.3, abs=0.02)
    assert (people["k"].median(), np.log(people["k"]).std()) == pytest.approx((0.06, 0.2), rel=0.05)


def test_with_two_groups_an_effect_is_their_difference():
    people = Study("2dsd", VALUES, effects={"tau": 0.5}, two_groups=True).simulate(4, 2, seed=1).participants
    assert np.log(people["tau"] / 0.4).tolist() == pytest.approx([-0.25, 0.25, -0.25, 0.25], abs=1e-5)


def test_outcomes_are_as_frequent_as_the_likelihood_says():
    values = {"k": 0.8, "z": 0.2, "tau": 0.5, "g": [[0.5, 1.2, 1.4], [0.9, 1.0, 2.0]]}
    table = Study("2dsd", values, options={"criteria": "per-response"}).simulate(4, 10_000, seed=1).table
    shares = table.groupby("stimulus")[["response", "rating"]].value_counts(normalize=True).reset_index()
    expected = np.exp(p2.log_likelihood(shares, "2dsd", criteria="per-response", **values))
    assert len(shares) == 16
    assert shares["proportion"].to_numpy() == pytest.approx(expected, abs=0.012)


def test_values_that_are_sampled_relative_to_others_are_given_in_natural_units():
    values = {"k": 1.0, "theta": 1.5, "z": 0.3, "t0": 0.25, "sz": 0.4, "tau": 0.6, "g": [1.0, 2.5]}
    study = Study("dynamic-2dsd", values | {"contaminant": 0})
    simulation = study.simulate(2, 20, seed=1)
    assert simulation.participants.iloc[0, 1:].to_dict() == pytest.approx(
        {"k": 1, "theta": 1.5, "z": 0.3, "t0": 0.25, "sz": 0.4, "tau": 0.6, "g[1]": 1, "g[2]": 2.5}
    )
    assert simulation.table["rt"].min() > 0.25
    assert study.design_for(simulation).spec.free == ["sz"]


def test_the_command_writes_what_fit_reads(tmp_path):
    command = "simulate --model ddm --values k=2 theta=1 t0=0.3 --spreads theta=0.2 --strengths 0 0.5,1"
    sizes = ["--people", "3", "--trials", "60", "--seed", "1", "--truth", str(tmp_path / "truth.csv")]
    for name in ("a.csv", "b.csv"):
        assert main([*command.split(), *sizes, "--out", str(tmp_path / name)]) == 0
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    stimulus = p2.read_trials(tmp_path / "a.csv").table["stimulus"]
    assert stimulus.value_counts().to_dict() == {0: 60, -1: 30, -0.5: 30, 0.5: 30, 1: 30}
    assert pd.read_csv(tmp_path / "truth.csv")["theta"].nunique() == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--values k=1", "needs a value for tau"),
        ("--values k=1 tau=-1", "tau must be positive"),
        ("--values k=1 tau=long", "tau must be a number"),
        ("--values k=1 tau=1 taw=1", "Did you mean 'tau'"),
        ("--values k=1 tau=1 g=2,1", "increase"),
        ("--values k=-1 tau=1", "k must be positive"),
        ("--values k=1 tau=1 --spreads k=-1", "0 or more"),
        ("--values k=1 tau=1 --spreads z=0.1", "give it a value"),
        ("--values k=1 tau=1 --effects k=1 --covariate rt", "cannot be called"),
        ("--values k=1 tau=1 --strengths -1 1", "cannot be negative"),
        ("--values k=1 tau=1 --staircase step=1", "needs a start"),
        ("--values k=1 tau=1 --staircase start=1", "needs a step"),
        ("--values k=1 tau=1 --staircase start=1,step=1,lowest=2", "start between"),
        ("--values k=1 tau=1 --staircase start=1,step=1 --sensitivity per-level", "cannot be run"),
        ("--values k=1 tau=1 --people 0", "people must be"),
        ("--values k=1 tau=1 --people 9000000", "over the limit"),
    ],
)
def test_bad_input_is_named(tmp_path, capsys, options, message):
    command = f"simulate --model 2dsd --people 4 --trials 10 {options}".split()
    assert main([*command, "--out", str(tmp_path / "out.csv")]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_demo_data_are_what_their_script_makes(tmp_path):
    make_demo_data.write(tmp_path)
    for name in ("simulated_space_observer.csv", "simulated_space_observer_truth.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name), pd.read_csv(paths.EXAMPLES / name))
