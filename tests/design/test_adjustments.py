"""What a predictor may change beyond the parameter that its formula names."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROUGH, TEXTBOOK, VALUES, layout, study

import pystan2dsd as p2


@pytest.fixture(scope="module")
def table():
    return study("dynamic-2dsd", 8, 120).assign(confidence_rt=0.7)


def effects_in(design, role=None):
    return {(t.parameter, t.label): t for t in design.terms if t.source and role in (None, t.role)}


def reached(design, label):
    return {parameter for parameter, own in effects_in(design) if own == label}


def sloped(design):
    return {key for key, term in effects_in(design).items() if term.spread_prior}


@pytest.mark.parametrize("model", VALUES)
def test_a_predictor_reaches_every_parameter_that_can_differ(table, model):
    design = p2.build(table, model, formulas=["k ~ anxiety"])
    exempt = {"bend_saturation", *(TEXTBOOK if design.model.slip else ())}
    assert reached(design, "anxiety") == set(design.hierarchy.parameters) - exempt
    assert set(effects_in(design, "asked")) == {("k", "anxiety")}
    assert reached(p2.build(table, model, formulas=["k ~ anxiety"], adjust="none"), "anxiety") == {"k"}


@pytest.mark.parametrize("model", ["2dsd", "sdt"])
@pytest.mark.parametrize("criteria", ["shared", "per-response"])
@pytest.mark.parametrize("n_ratings", [2, 3, 6])
def test_adjustments_can_move_the_criteria_in_any_way_and_in_only_one(table, model, criteria, n_ratings):
    rated = table.assign(rating=1 + table.index % n_ratings)
    design = p2.build(rated, model, formulas=["k ~ anxiety"], criteria=criteria)
    moves = design.incidence[[bool(term.source) and term.parameter == "g" for term in design.terms]]
    assert len(moves) == np.linalg.matrix_rank(moves) == design.hierarchy.sides * (n_ratings - 1)


def test_written_formulas_are_obeyed(table):
    design = p2.build(table, "2dsd", formulas=["tau ~ anxiety", "k ~ group", "z ~ 1"])
    assert reached(design, "anxiety") == {"tau", "g", "bend"}
    assert reached(design, "group[T.patient]") == {"k", "g", "bend"}
    assert "'k ~ group' keeps anxiety from changing k" in str(design)


def test_one_predictor_in_two_guises_adjusts_once(table):
    design = p2.build(table, "2dsd", formulas=["tau ~ anxiety", "k ~ scale(anxiety)"])
    assert [label for parameter, label in effects_in(design) if parameter == "z"] == ["anxiety"]


def test_a_model_without_the_parameter_still_gets_its_predictors(table):
    fit = p2.fit(table, "sdt", formulas=["tau ~ anxiety"], **ROUGH)
    assert set(fit.effects().query("adjustment")["parameter"]) == {"k", "c", "g", "bend"}
    assert fit.effects()["adjustment"].all()
    with pytest.raises(p2.InputError, match="no sdt parameter 'tau'"):
        p2.build(table, "sdt", formulas=["tau ~ anxiety"], adjust="none")


def test_effects_within_people_get_slopes_unless_the_formula_says_otherwise(table):
    def built(right, **options):
        return p2.build(table, "ddm", formulas=[f"k ~ {right}"], **options)

    rushed = "condition[T.rushed]"
    crossed = built("condition * group")
    assert sloped(crossed) == {(name, rushed) for name in reached(crossed, rushed)}
    assert "too narrow" not in str(crossed)
    assert sloped(built("condition", adjust="none")) == {("k", rushed)}
    assert ("t0", rushed) not in sloped(built("condition", pooled=["t0"]))
    assert not sloped(built("anxiety"))
    assert not sloped(shared := built("condition + (1 | participant)"))
    assert "interval is too narrow" in str(shared)


def adjustment_for(table, cue):
    design = p2.build(table.assign(cue=cue), "sdt", formulas=["k ~ cue"])
    term = effects_in(design).get(("c", "cue"))
    return term and term.column


@settings(max_examples=12)
@given(
    noise=st.floats(0.2, 1),
    follows=st.sampled_from(["side", "strength", "middle level", "side, counterbalanced"]),
    seed=st.integers(0, 100),
)
def test_a_trialwise_predictor_tells_the_criteria_nothing_of_the_stimulus(table, noise, follows, seed):
    s, flipped = table["stimulus"], np.where(table["group"] == "patient", -1, 1)
    signal = {
        "side": np.sign(s),
        "strength": s.abs() * 2,
        "middle level": 2.0 * (s.abs() == 1),
        "side, counterbalanced": np.sign(s) * flipped,
    }[follows]
    rest = np.random.default_rng(seed).normal(0, noise, len(table))
    column = adjustment_for(table, signal + rest)
    assert abs(np.corrcoef(column, signal)[0, 1]) < 0.1
    assert np.corrcoef(column, rest)[0, 1] > 0.85


def test_a_predictor_that_is_the_strength_adjusts_nothing_unless_it_comes_in_blocks(table):
    assert adjustment_for(table, table["stimulus"].abs() ** 2) is None
    blocked = table.assign(size=table["stimulus"].abs()).sort_values(
        ["participant", "size"], ignore_index=True
    )
    assert np.corrcoef(adjustment_for(blocked, blocked["size"]), blocked["size"])[0, 1] == pytest.approx(1)


@pytest.mark.parametrize(("adjust", "blamed"), [("all", "k"), ("none", "tau")])
def test_a_change_in_sensitivity_is_not_blamed_on_tau(adjust, blamed):
    table = layout(30, 600, strengths=[0.6])
    k = np.where(table["condition"] == "rushed", 0.6, 0.9)
    simulated = p2.simulate(table, "2dsd", seed=1, **VALUES["2dsd"] | {"k": k})
    fit = p2.fit(simulated, "2dsd", formulas=["tau ~ condition"], adjust=adjust, **ROUGH)
    assert fit.effects().query("clear and parameter != 'g'")["parameter"].tolist() == [blamed]
    assert ("it is clear that sensitivity (k) falls (condition" in " ".join(str(fit).split())) == (
        adjust == "all"
    )


def test_an_adjustment_is_clear_only_after_allowing_for_their_number(table):
    fit = p2.fit(table, "sdt", formulas=["k ~ anxiety + group + condition"], **ROUGH | {"draws": 2000})
    index = [term.name for term in fit.design.terms].index("c[anxiety]")

    def row_at(sds):
        draws = fit.draws.coefficient[..., index]
        draws += sds * draws.std() - draws.mean()
        moved = p2.Fit(fit.design, fit.draws, fit.posterior, fit.settings)
        return moved.effects().query("parameter == 'c' and predictor == 'anxiety'").iloc[0]

    # Nine adjustments put the line at 2.77 SDs.
    assert row_at(2.6)["lower"] > 0
    assert not row_at(2.6)["clear"]
    assert row_at(2.9)["clear"]


def test_quantile_bins_show_no_criteria_between_people(table):
    slider = table.assign(rating=np.random.default_rng(0).uniform(0, 100, len(table)))
    fit = p2.fit(slider, "2dsd", formulas=["tau ~ anxiety + condition"], **ROUGH)
    assert fit.effects().query("parameter == 'g'")["predictor"].tolist() == ["condition"]
    assert not fit.summary().index.str.startswith("g_coef").any()


def test_levels_do_not_count_as_more_people():
    table = layout(40, 800, strengths=[0.4, 0.6, 0.8, 1.0])
    people = pd.factorize(table["participant"])[0]
    log_k = np.random.default_rng(1).normal(0, 0.4, 40)
    simulated = p2.simulate(table, "sdt", seed=1, **VALUES["sdt"] | {"k": np.exp(log_k)[people]})
    fit = p2.fit(simulated, "sdt", formulas=["k ~ scale(anxiety)"], sensitivity="per-level", **ROUGH)
    assert fit.summary().loc["k_coef[scale(anxiety)]", "sd"] == pytest.approx(log_k.std() / 40**0.5, rel=0.2)
