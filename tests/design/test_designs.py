import numpy as np
import pytest
from support import VALUES, study

import pystan2dsd as p2


@pytest.fixture(scope="module")
def table():
    return study("dynamic-2dsd", 4, 60).assign(confidence_rt=np.resize([0.4, 0.9, np.nan, 1.3], 240))


def estimated(design):
    assert {"bend", "bend_saturation"} < set(design.hierarchy.parameters)
    return set(design.hierarchy.parameters) - {"bend", "bend_saturation"}


def test_default_parameters(table):
    decision = {"k", "theta", "z", "t0", "contaminant"}
    assert estimated(p2.build(table, "2dsd")) == {"k", "z", "tau", "g"}
    assert estimated(p2.build(table, "wev")) == {"k", "c", "w", "noise", "g"}
    assert estimated(p2.build(table, "ddm")) == decision
    assert estimated(p2.build(table, "ddm", bound="linear", free="sv")) == decision | {"omega", "sv"}
    assert estimated(p2.build(table, "dynwev")) == decision | {"tau", "g", "w", "svis", "sigvis"}


@pytest.mark.parametrize("model", VALUES)
@pytest.mark.parametrize("n_ratings", [2, 3, 6])
def test_collapsed_rows_give_each_trial_its_own_likelihood(table, model, n_ratings):
    rng = np.random.default_rng(0)
    rated = table.assign(rating=rng.integers(1, n_ratings + 1, len(table)))
    options = {} if model == "ddm" else {"criteria": "per-response"}
    design = p2.build(rated, model, formulas=["k ~ condition"], sensitivity="linear", **options)
    coefficient = rng.normal(design.prior_mean, 0.2)
    linear = design.linear(coefficient, rng.normal(0, 0.2, (4, len(design.varying))))
    by_trial = {
        name: value[design.trial_pattern] if value.ndim else value
        for name, value in design.values(linear).items()
    }
    expected = p2.log_likelihood(rated, model, **by_trial, **options)
    np.testing.assert_allclose(design.log_likelihood(linear)[design.row_of_trial], expected)
    assert design.count.sum() == len(table)


def test_priors_are_printed_and_replaced_by_name(table):
    design = p2.build(table, "2dsd", priors={"tau": "normal(-1, 0.25)", "tau_sd": 0.3})
    index = [term.name for term in design.terms].index("tau")
    assert (design.prior_mean[index], design.prior_sd[index], design.spread_prior[index]) == (-1, 0.25, 0.3)
    assert "normal(-1, 0.25)" in str(design)
    assert "log(tau)" in str(design)


def test_accuracy_coding_fixes_the_bias_and_says_so(table):
    accuracy = table.assign(correct=1 * (table["response"] * table["stimulus"] > 0))
    for model, bias in (("ddm", "z"), ("sdt", "c")):
        design = p2.build(accuracy.drop(columns=["response", "stimulus"]), model)
        assert design.hierarchy.fixed[bias] == 0
        assert f"{bias} is fixed at 0" in str(design)


def test_without_a_stimulus_k_is_a_drift_of_either_sign(table):
    design = p2.build(table.drop(columns="stimulus"), "ddm", formulas=["k ~ condition"])
    assert design.hierarchy.parameters["k"].link == "identity"


def test_trials_without_a_time_are_counted_out_of_timed_models_only(table):
    trials = p2.read_trials(table.assign(rt=table["rt"].mask(table.index < 3)))
    assert len(p2.build(trials, "sdt").trials) == len(table)
    assert "without rt are left out of this model: 3" in str(p2.build(trials, "ddm"))


def test_the_time_columns_name_sets_the_timing(table):
    together = table.rename(columns={"rt": "RT_decConf"})
    assert p2.build(together, "dynamic-2dsd").model.options["timing"] == "simultaneous"
    assert p2.build(together, "dynamic-2dsd", timing="separate").model.options["timing"] == "separate"


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("2sdd", {}, "Did you mean '2dsd'"),
        (None, {}, "A model is a name"),
        ("2dsd", {"bound": "linear"}, "no 2dsd option 'bound'"),
        ("2dsd", {"fixed": {"tau": -1}}, "tau must be positive"),
        ("2dsd", {"fixed": {"g": [1, 2]}}, "3 increasing numbers"),
        ("2dsd", {"fixed": ["tau"]}, "dictionary"),
        ("2dsd", {"free": ["v0"], "fixed": {"v0": 1}}, "both freed and fixed"),
        ("2dsd", {"priors": {"tau": "gamma(1, 2)"}}, "must look like normal"),
        ("2dsd", {"priors": {"tau": (0, -1)}}, "positive last number"),
        ("2dsd", {"priors": {"tau_sdd": 1}}, "Did you mean 'tau_sd'"),
        ("2dsd", {"links": {"tau": "identity"}}, "needs its log link"),
        ("sdt", {"fixed": {"k": 1, "c": 0, "g": [1, 2, 3]}}, "nothing to fit"),
        ("ddm", {"free": ["sigma"]}, "nothing sets the scale"),
        ("ddm", {"free": ["omega"]}, "no ddm parameter 'omega'"),
        ("dynamic-2dsd", {"tau_from": "confidence-rt"}, "--confidence-rt"),
    ],
)
def test_refusals_name_the_cause(table, model, options, message):
    with pytest.raises(p2.InputError, match=message):
        p2.build(table.drop(columns="confidence_rt"), model, **options)


def test_limits_on_size():
    many = study("sdt", 300, 4).assign(stimulus=np.linspace(-1, 1, 1200))
    with pytest.raises(p2.InputError, match="1 to 24 strengths"):
        p2.build(many, "sdt", sensitivity="per-level")
    wide = many.assign(site=[f"site {i % 45}" for i in range(1200)])
    with pytest.raises(p2.InputError, match="the limit is 200"):
        p2.build(wide, "wev", formulas=[f"{name} ~ site" for name in ("k", "c", "w")])


def test_reversed_coding_is_refused_unless_k_may_be_negative(table):
    reversed_keys = table.assign(response=-table["response"])
    with pytest.raises(p2.InputError, match="--positive"):
        p2.fit(reversed_keys, "sdt")
    fit = p2.fit(reversed_keys, "sdt", links={"k": "identity"}, method="approximate", progress=False)
    assert fit.summary().loc["k_group", "upper"] < 0


def test_a_crossing_of_long_categories_is_refused_before_it_is_made(table, monkeypatch):
    rng = np.random.default_rng(0)
    wide = table.assign(**{name: [f"x{i}" for i in rng.integers(40, size=len(table))] for name in "abcd"})
    monkeypatch.delattr("pystan2dsd.design.predictors.Predictors._matrix")
    with pytest.raises(p2.InputError, match="the limit is 50"):
        p2.build(wide, "sdt", formulas=["k ~ a:b:c:d"])


def test_a_fixed_delay_beyond_every_time_is_refused(table):
    with pytest.raises(p2.InputError, match=r"t0 is fixed at 3e\+06 s.*in seconds"):
        p2.fit(table, "ddm", fixed={"t0": 3e6})


def test_a_dataframe_shows_the_readers_notes(table, capsys):
    unused = table.assign(rating=table["rating"].replace(3, 4))
    p2.fit(unused, "sdt", method="approximate", draws=20, progress=False)
    assert p2.read_trials(unused).reading.notes[0][:40] in capsys.readouterr().err


@pytest.mark.parametrize(
    "call",
    [
        lambda: p2.fit([1, 2], "sdt"),
        lambda: p2.log_likelihood("trials.csv", "sdt"),
        lambda: p2.simulate({"stimulus": [1]}, "sdt"),
        lambda: p2.compare([1, 2]),
        lambda: p2.load(None),
        lambda: p2.report(3, "report.html"),
        lambda: p2.plots.psychometric([None]),
        lambda: p2.recover(None),
    ],
)
def test_a_wrong_type_is_an_input_error(call):
    with pytest.raises(p2.InputError):
        call()


def test_the_likelihood_takes_trials(table):
    of_trials, of_table = (
        p2.log_likelihood(each, "sdt", **VALUES["sdt"]) for each in (p2.read_trials(table), table)
    )
    np.testing.assert_array_equal(of_trials, of_table)
