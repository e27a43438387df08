import numpy as np
import pandas as pd
import pytest
from support import ROUGH, study

import pystan2dsd as p2


@pytest.fixture(scope="module")
def table():
    simulated = study("2dsd", 12, 30)
    rng = np.random.default_rng(1)
    return simulated.assign(
        dose=rng.uniform(1, 9, len(simulated)),
        anxiety_twice=2 * simulated["anxiety"],
        site="here",
        gappy=simulated["anxiety"].mask(simulated["participant"] == "p003"),
        age=simulated["anxiety"].round().astype(object).mask(simulated["participant"] == "p003", "refused"),
        female=np.resize(["0", "1", "other"], len(simulated)),
        ratio=simulated["anxiety"].mask(simulated.index == 3, np.inf),
        score=simulated["anxiety"].mask(simulated["participant"] == "p003", -99),
        drug=np.resize(["none", "10", "20"], len(simulated)),
        **{
            "reaction to noise": rng.normal(size=len(simulated)),
            "anxiety-dose": rng.normal(size=len(simulated)),
        },
    )


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("tau ~ anxeity", "Did you mean 'anxiety'"),
        ("tua ~ anxiety", "Did you mean 'tau'"),
        ("tau anxiety", "not a formula"),
        ("tau ~ anxiety +* group", "cannot be read"),
        ("tau ~ gappy", "missing on 30 trials, of participants p003"),
        ("tau ~ anxiety + anxiety_twice", "anxiety_twice follows from"),
        ("tau ~ site", "same on every trial"),
        ("tau ~ rating", "outcome"),
        ("tau ~ 0 + group", "removes the intercept"),
        ("v0 ~ anxiety", "not estimated"),
        ("tau ~ (condition | participant)", "no average effect"),
        ("tau ~ group + (group | participant)", "never changes within a participant"),
        ("tau ~ condition + (condition | group)", "only by participant"),
        ("tau ~ condition + (condition | participant | group)", "cannot be honoured"),
        ("tau ~ anxiety**2", "cannot be honoured"),
        ("tau ~ log(stimulus)", "positive numbers"),
        ("tau ~ C(group, 'patinet')", "Did you mean 'patient'"),
        ("tau ~ C(dose)", "360 categories"),
        ("tau ~ a*b*c*d*e*f*g*h", "crossings"),
        ("tau ~ age", "also 'refused'"),
        ("tau ~ group * female", "also 'other'"),
        ("tau ~ ratio", "also 'inf'"),
        ("tau ~ score", "-99, far from its other values"),
        ("tau ~ anxiety-dose", "`anxiety-dose`"),
        ("tau ~ group + reaction to noise", "`reaction to noise`"),
    ],
)
def test_refusals_name_the_cause(table, formula, message):
    with pytest.raises(p2.InputError, match=message):
        p2.build(table, "2dsd", formulas=[formula])


@pytest.mark.parametrize("wrapper", ["{}", "I({})", "{{{}}}", "C({})", "log({})"])
def test_a_formula_runs_no_code(table, tmp_path, wrapper):
    marker = tmp_path / "ran"
    with pytest.raises(p2.InputError):
        p2.build(table, "2dsd", formulas=["tau ~ " + wrapper.format(f"open('{marker}', 'w')")])
    assert not marker.exists()


@pytest.mark.parametrize(
    ("formula", "columns"),
    [
        ("dose", lambda t: {"dose": t.dose}),
        ("`reaction to noise`", lambda t: {"reaction to noise": t["reaction to noise"]}),
        ("log(dose) + I(dose**2)", lambda t: {"log(dose)": np.log(t.dose), "I(dose ** 2)": t.dose**2}),
        ("dose:anxiety", lambda t: {"dose:anxiety": t.dose * t.anxiety}),
        ("C(group, 'patient')", lambda t: {"C(group, 'patient')[T.control]": t.group == "control"}),
        (
            "anxiety * condition",
            lambda t: {
                "anxiety": t.anxiety,
                "condition[T.rushed]": t.condition == "rushed",
                "anxiety:condition[T.rushed]": t.anxiety * (t.condition == "rushed"),
            },
        ),
    ],
)
def test_reported_coefficients_rebuild_each_trials_parameter(table, formula, columns):
    fit = p2.fit(table, "2dsd", formulas=[f"k ~ {formula}"], pooled=["k"], careless="keep", **ROUGH)
    design, coefficients = fit.design, fit.posterior["k_coef"][0, 0].to_series()
    by_hand = pd.DataFrame({"Intercept": 1.0} | columns(table)).astype(float) @ coefficients
    linear = design.linear(fit.draws.coefficient[0, 0], fit.draws.deviation[0, 0])
    np.testing.assert_allclose(np.log(design.values(linear)["k"][design.trial_pattern]), by_hand, atol=1e-9)


def test_a_predictors_unit_and_origin_change_only_its_coefficient(table):
    moved = table.assign(anxiety=1000 * table["anxiety"] + 5e6)
    first, second = (
        p2.fit(each, "2dsd", formulas=["tau ~ anxiety * dose"], **ROUGH) for each in (table, moved)
    )
    np.testing.assert_allclose(first.posterior["tau"], second.posterior["tau"], rtol=1e-3)
    slopes = [fit.posterior["tau_coef"].sel(tau_term="anxiety").data.mean() for fit in (first, second)]
    assert slopes[0] == pytest.approx(1000 * slopes[1], rel=1e-3)


def test_contrasts_are_in_natural_units(table):
    fit = p2.fit(table, "2dsd", formulas=["k ~ condition"], **ROUGH)
    calm, step = fit.posterior["k_coef"].to_numpy()[0].T
    difference = np.exp(calm + step) - np.exp(calm)
    effect = fit.effects().iloc[0]
    assert effect["contrast"] == "rushed − calm"
    assert effect["mean"] == pytest.approx(difference.mean())
    assert effect["p_direction"] == pytest.approx(max(np.mean(step > 0), np.mean(step < 0)))


@pytest.mark.parametrize(
    ("model", "name"), [("2dsd", "tau"), ("gn", "noise"), ("logn", "noise"), ("pda", "b")]
)
def test_a_predictor_on_the_noise_enters_the_criteria(table, model, name):
    names = [
        term.name
        for term in p2.build(table, model, formulas=[f"{name} ~ anxiety", "g ~ anxiety"], adjust="none").terms
    ]
    assert [each for each in names if "anxiety" in each] == [
        f"{name}[anxiety]",
        "g[anxiety]",
        "g[anxiety (width)]",
    ]


@pytest.mark.parametrize("model", ["2dsd", "sdt"])
def test_a_formula_on_g_moves_all_criteria_together(table, model):
    design = p2.build(table, model, formulas=["g ~ group"], adjust="none")
    coefficient = design.prior_mean + [term.label.startswith("group") for term in design.terms]
    g = design.values(design.linear(coefficient, np.zeros((12, len(design.varying)))))["g"][:, 0]
    change = g[1] - g[0] if model == "2dsd" else np.log(g[1] / g[0])
    assert change.min() > 0.5
    assert np.ptp(change) < 1e-12


def test_quantile_bins_refuse_an_effect_on_confidence_between_people_only(table):
    slider = table.assign(rating=np.random.default_rng(0).uniform(0, 100, len(table)))
    with pytest.raises(p2.InputError, match="--binning pooled"):
        p2.build(slider, "2dsd", formulas=["g ~ anxiety"])
    assert "g_coef" in p2.build(slider, "2dsd", formulas=["g ~ condition"]).spec.priors
    assert (
        "g_coef"
        in p2.build(p2.read_trials(slider, binning="pooled"), "2dsd", formulas=["g ~ anxiety"]).spec.priors
    )


@pytest.mark.parametrize(
    ("right", "n_terms"), [("C(female)", 2), ("scale(score)", 1), ("drug", 2), ("`anxiety-dose`", 1)]
)
def test_a_doubtful_predictor_is_taken_once_the_formula_says_how(table, right, n_terms):
    assert len(p2.build(table, "2dsd", formulas=[f"k ~ {right}"]).hierarchy.predictors["k"].names) == n_terms


def test_numbers_with_an_unclear_decimal_mark_do_not_become_categories(tmp_path):
    table = study("sdt", 4, 20, strengths=[1])[["participant", "stimulus", "response", "rating"]]
    table.assign(income=np.repeat(["1,200", "2,500", "3,100", "4,000"], 20)).to_csv(
        tmp_path / "a.csv", index=False
    )
    with pytest.raises(p2.InputError, match="--decimal"):
        p2.build(p2.read_trials(tmp_path / "a.csv"), "sdt", formulas=["k ~ income"])


def test_an_interaction_is_a_difference_of_differences(table):
    fit = p2.fit(table, "2dsd", formulas=["k ~ condition * group"], **ROUGH)
    base, rushed, patient, both = fit.posterior["k_coef"].to_numpy()[0].T
    controls = np.exp(base + rushed) - np.exp(base)
    patients = np.exp(base + patient + rushed + both) - np.exp(base + patient)
    effects = fit.effects().query("not adjustment").set_index("predictor")
    assert effects.index.tolist() == ["condition", "group", "condition:group"]
    assert effects.loc["condition:group", "contrast"] == "[rushed − calm] × [patient − control]"
    found = effects.loc["condition:group", ["from", "to", "sd"]].tolist()
    assert found == pytest.approx([controls.mean(), patients.mean(), (patients - controls).std()])
