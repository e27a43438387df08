import json
import tempfile
import warnings
from pathlib import Path

import h5netcdf
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import QUICK, ROUGH, study

import pystan2dsd as p2
from pystan2dsd.comparison.loo import loo
from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.posterior import posterior

RELEASED = Path(__file__).parents[1] / "fixtures" / "format_1"


@pytest.fixture(scope="module")
def fit():
    table = study("2dsd", 5, 60).assign(diagnosis="private")
    return p2.fit(table, "2dsd", formulas=["tau ~ anxiety", "k ~ condition"], **QUICK)


@pytest.fixture
def saved(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    return tmp_path / "fit.nc"


def assert_same(first: Fit, second: Fit):
    assert first.posterior.equals(second.posterior)
    assert first.trials.reading == second.trials.reading
    assert first.settings == second.settings
    assert str(first.design) == str(second.design)
    assert str(first.convergence) == str(second.convergence)
    pd.testing.assert_frame_equal(first.trials.table, second.trials.table, check_index_type=False)
    pd.testing.assert_frame_equal(first.effects(), second.effects())
    np.testing.assert_equal(first.predict(3), second.predict(3))


def test_a_saved_fit_is_whole_and_holds_no_unused_column(fit, saved):
    assert_same(p2.load(saved), fit)
    assert b"private" not in saved.read_bytes()


def test_layout(fit):
    draws = fit.idata.posterior
    assert draws["tau"].dims == ("chain", "draw", "participant")
    assert draws["tau_group"].dims == draws["tau_sd"].dims == ("chain", "draw")
    assert draws["tau_term"].data.tolist() == ["Intercept", "anxiety"]
    assert draws["participant"].data.tolist() == [f"p00{i}" for i in range(5)]


def test_arviz_works_as_the_docs_say(fit):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        import arviz as az

    summary = az.summary(fit.idata, var_names=["tau_group"], round_to=6)
    assert float(summary.loc["tau_group", "mean"]) == pytest.approx(
        fit.summary().loc["tau_group", "mean"], 1e-3
    )
    assert az.plot_trace(fit.idata, var_names=["tau_group"]) is not None
    theirs = az.loo(fit.with_log_likelihood(), pointwise=True)
    np.testing.assert_allclose(
        loo(fit).elpd, theirs.loo_i if hasattr(theirs, "loo_i") else theirs.elpd_i, atol=0.01
    )


_LABELS = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6).map(
    lambda text: f"x{text}x"
)


@settings(max_examples=8)
@given(
    ids=st.lists(_LABELS, min_size=3, max_size=3, unique_by=str.casefold),
    labels=st.lists(_LABELS, min_size=2, max_size=2, unique_by=str.casefold),
    model=st.sampled_from(["2dsd", "wev", "dynamic-2dsd"]),
    sensitivity=st.sampled_from(["linear", "per-level"]),
    criteria=st.sampled_from(["shared", "per-response"]),
    people=st.sampled_from([1, 3]),
)
def test_any_labels_and_options_survive_saving(ids, labels, model, sensitivity, criteria, people):
    table = study("dynamic-2dsd", people, 40).astype({"rating": float})
    table = table.assign(participant=np.repeat(ids[:people], 40), **{"a/b": np.resize(labels, len(table))})
    table.loc[[3, 4], ["rating", "rt"]] = [[np.nan, 1.0], [2, np.nan]]
    options = {"sensitivity": sensitivity, "criteria": criteria, "formulas": ["k ~ `a/b`"]}
    original = p2.fit(table, model, **options, **ROUGH | {"draws": 20})
    with tempfile.TemporaryDirectory() as folder:
        original.save(Path(folder) / "fit.nc")
        assert_same(p2.load(Path(folder) / "fit.nc"), original)


@pytest.mark.parametrize("name", ["2dsd", "wev", "ddm", "dynamic-2dsd", "overcomplete"])
def test_released_fits_open_and_mean_what_they_meant(name):
    fit, expected = (
        p2.load(RELEASED / f"{name}.nc"),
        json.loads((RELEASED / "expected.json").read_text())[name],
    )
    assert fit.summary()["mean"].to_dict() == pytest.approx(expected["means"])
    assert sorted(fit.effects()["mean"]) == pytest.approx(expected["effects"])
    assert loo(fit).elpd.sum() == pytest.approx(expected["elpd"], abs=0.01)
    for variable, values in posterior(fit.design, fit.draws).items():
        np.testing.assert_allclose(values, fit.posterior[variable], rtol=1e-5, atol=1e-7)
    assert fit.predict(2)["response"].shape == (2, len(fit.trials))


def test_a_released_fit_of_moments_opens_with_normal_targets():
    fit, expected = (
        p2.load(RELEASED / "moments.nc"),
        json.loads((RELEASED / "expected.json").read_text())["moments"],
    )
    assert fit.design.model.options["targets"] == "normal"
    assert fit.design.hierarchy.fixed["slack"] == 0.4
    assert fit.summary()["mean"].to_dict() == pytest.approx(expected["means"])
    assert fit.perturbations()["mean"].head(5).tolist() == pytest.approx(expected["eta"])
    for variable, values in posterior(fit.design, fit.draws).items():
        np.testing.assert_allclose(values, fit.posterior[variable], rtol=1e-5, atol=1e-7)


def test_a_formula_in_a_saved_fit_runs_no_code(saved, tmp_path):
    with h5netcdf.File(saved, "a") as file:
        description = json.loads(file.attrs["pystan2dsd"])
        description["spec"]["formulas"] = [f"tau ~ open('{tmp_path / 'ran'}', 'w')"]
        file.attrs["pystan2dsd"] = json.dumps(description)
    with pytest.raises(p2.InputError):
        p2.load(saved)
    assert not (tmp_path / "ran").exists()


def test_newer_damaged_and_foreign_files_get_a_message(saved):
    with h5netcdf.File(saved, "a") as file:
        file.attrs["pystan2dsd_format"] = 99
    with pytest.raises(p2.InputError, match="newer"):
        p2.load(saved)
    for content in (saved.read_bytes()[:5000], b"participant,response\n", b""):
        saved.write_bytes(content)
        with pytest.raises(p2.InputError, match="not a fit"):
            p2.load(saved)


def test_a_fit_of_filtered_rows_can_be_saved(tmp_path):
    trials = p2.read_trials(study("sdt"), where="condition == 'calm'")
    p2.fit(trials, "sdt", fixed={"c": np.float32(0), "g": np.array([0.4, 1, 2])}, **ROUGH).save(
        tmp_path / "fit.nc"
    )
    assert p2.load(tmp_path / "fit.nc").trials.reading == trials.reading
