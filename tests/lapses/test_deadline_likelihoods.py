"""Late, cut and withheld trials, against other software, the density itself and the simulator."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TIMED, VALUES, assert_counts_match, outcomes, repeated

import pystan2dsd as p2
from pystan2dsd.data import Reading
from pystan2dsd.maths import unit_quadrature

FIXTURES = Path(__file__).parents[1] / "fixtures"
NO_ANSWER = pd.DataFrame({"stimulus": [1.0], "response": np.nan, "rating": np.nan, "rt": np.nan})


def probability(table, model, reading=None, **values):
    trials = p2.Trials(table, pd.DataFrame(index=table.index), reading or Reading())
    return np.exp(p2.log_likelihood(trials, model, **values))


def answered_between(start, end, model, responses=(-1, 1), reading=None, **values):
    """By integrating the density."""
    nodes, weights = unit_quadrature(300)
    table = outcomes(1.0, 0, rt=start + (end - start) * nodes**2).assign(rating=np.nan)
    mass = probability(table, model, reading, **values) * np.tile(2 * (end - start) * nodes * weights, 2)
    return mass[table["response"].isin(responses)].sum()


@pytest.mark.parametrize(("name", "tolerance"), [("ddm_survival", 1e-4), ("ddm_survival_collapsing", 3e-4)])
def test_the_share_of_late_trials_matches_other_software(name, tolerance):
    for row in (
        pd.read_csv(FIXTURES / f"{name}.csv").drop(columns="grid_change", errors="ignore").to_dict("records")
    ):
        survival, up, down = (row.pop(each, None) for each in ("survival", "p_upper", "p_lower"))
        values = {"k": row.pop("v")} | row
        assert probability(NO_ANSWER, "ddm", **values)[0] == pytest.approx(survival, abs=tolerance)
        for withheld, pressed in [(-1, up), (1, down)] * (up is not None):
            found = probability(
                NO_ANSWER.assign(response=withheld), "ddm", Reading(withheld=withheld), **values
            )
            assert found[0] == pytest.approx(1 - pressed, abs=tolerance)


@given(
    bound=st.sampled_from(["constant", "linear", "exponential"]),
    k=st.floats(-4, 4),
    theta=st.floats(0.4, 2.5),
    start=st.floats(-0.7, 0.7),
    omega=st.floats(0.01, 1.5),
    sv=st.floats(0, 2),
    deadline=st.floats(0.35, 5),
)
def test_answered_and_unanswered_trials_sum_to_one(bound, k, theta, start, omega, sv, deadline):
    values = {
        "bound": bound,
        "k": k,
        "theta": theta,
        "z": start * theta,
        "t0": 0.3,
        "sv": sv,
        "omission": 0.04,
    }
    values |= {"omega": omega * (bound != "constant"), "deadline": deadline}
    end = min(deadline, 0.3 + 1 / omega) if bound == "linear" else deadline
    total = answered_between(0.3, end, "ddm", **values) + probability(NO_ANSWER, "ddm", **values)[0]
    assert total == pytest.approx(1, abs=2e-5)


@pytest.mark.parametrize("model", TIMED)
@pytest.mark.parametrize("withheld", [0, -1])
def test_the_simulator_leaves_as_many_unanswered_as_the_likelihood_says(model, withheld):
    values = VALUES[model] | {"contaminant": 0.1, "omission": 0.05, "deadline": 1.3, "st0": 0.1, "sz": 0.2}
    values |= {"timing": "simultaneous"} if model == "dynwev" else {}
    reading, table = Reading(withheld=withheld), repeated(1.0, 20_000)
    made = p2.simulate(p2.Trials(table, table[[]], reading), model, seed=1, **values)
    share = probability(NO_ANSWER.assign(response=withheld or np.nan), model, reading, **values)[0]
    assert_counts_match([made["rt"].isna().sum(), made["rt"].count()], np.array([share, 1 - share]))
    assert made["rt"].max() <= 1.3
    assert set(made["response"][made["rt"].isna()].fillna(0)) == {withheld}


def test_a_truncated_density_sums_to_one_and_matches_its_simulator():
    reading, values = (
        Reading(truncated=True, earliest=0.5),
        VALUES["ddm"] | {"deadline": 1.2, "contaminant": 0.2},
    )
    shares = np.array(
        [answered_between(*ends, "ddm", reading=reading, **values) for ends in [(0.5, 0.8), (0.8, 1.2)]]
    )
    assert shares.sum() == pytest.approx(1, abs=1e-6)
    table = repeated(1.0, 20_000)
    made = p2.simulate(p2.Trials(table, table[[]], reading), "ddm", seed=1, **values)
    assert made["rt"].between(0.5, 1.2).all()
    assert_counts_match(np.histogram(made["rt"], [0.5, 0.8, 1.2])[0], shares)


def test_without_a_deadline_only_an_omission_explains_a_blank():
    assert probability(NO_ANSWER, "ddm", **VALUES["ddm"], omission=0.07)[0] == pytest.approx(0.07)


def test_a_time_past_its_deadline_is_refused():
    with pytest.raises(p2.InputError, match="4 s is past its deadline"):
        p2.log_likelihood(outcomes(1.0, 0, rt=[1.4]), "ddm", deadline=1, **VALUES["ddm"])
