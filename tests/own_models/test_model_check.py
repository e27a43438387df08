"""Every built-in model passes the check, and each kind of mistake is named."""

from dataclasses import replace

import numpy as np
import pytest
from support import LBA_FILE, QUICK, ROUGH, layout

import pystan2dsd as p2
from pystan2dsd import model_check
from pystan2dsd.cli import main
from pystan2dsd.cli.model_options import model_from
from pystan2dsd.models import MODELS
from pystan2dsd.sampling.compose import Program

LBA = model_from(str(LBA_FILE))


def changed(parent, **parts):
    """With the parent's name and Stan code, so that it needs no compile of its own."""
    return type("Changed", (parent,), parts)


@pytest.mark.parametrize("name", MODELS)
def test_every_built_in_model_passes(name):
    assert p2.check_model(name).problems == []


class OtherNoise(LBA):
    def accumulator(self, response, rows, p):
        return super().accumulator(response, rows, p)._replace(slope_sd=1.05)


def slower(self, rows, p, rng):
    return replace(outcome := LBA.simulate(self, rows, p, rng), rt=outcome.rt + 0.02)


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"log_likelihood": lambda *given: LBA.log_likelihood(*given) + 0.1}, "sum to 1.1"),
        (
            {"log_likelihood": lambda self, rows, p: np.log(rows.rt - p["t0"])},
            "NaN or infinite for r = -1, rt = ",
        ),
        ({"simulate": slower}, "The simulator and the likelihood differ"),
        ({"log_likelihood": lambda *given: LBA.log_likelihood(*given).ravel()}, "several draws at once"),
        ({"simulate": lambda self, rows, p, rng: p2.Outcome(np.ones(len(rows)))}, "gave no times"),
        (
            {"simulate": lambda self, rows, p, rng: p2.Outcome(0 * rows.s, rt=1 + 0 * rows.s)},
            "must be -1 or 1",
        ),
    ],
)
def test_a_mistake_in_numpy_is_named(parts, words):
    assert words in str(p2.check_model(changed(LBA, **parts), stan=False))


def test_a_rating_that_is_missing_must_span_the_scale():
    def by_number(self, rows, p):
        return MODELS["sdt"].log_likelihood(self, rows, p) - (rows.rating == 0)

    found = p2.check_model(changed(MODELS["sdt"], name="mine", log_likelihood=by_number), stan=False)
    assert "without a rating" in str(found)


def test_a_subclass_is_never_sampled_as_its_parent():
    assert p2.check_model(OtherNoise, stan=False).passed
    (problem,) = p2.check_model(OtherNoise).problems
    assert "two likelihoods of lba differ" in problem
    table = p2.simulate(layout(2, 60), OtherNoise, seed=1, k=1, v=2, A=0.5, B=1, t0=0.2)
    with pytest.raises(p2.InputError, match="two likelihoods of lba differ"):
        p2.fit(table, OtherNoise, **QUICK)


def test_a_subclass_of_a_built_in_model_runs_its_own_stan_function_and_no_c_plus_plus():
    code = Program.of(changed(MODELS["dynwev"], name="mine")()).code
    assert "real trial = dynwev_log_likelihood(" in code
    assert "dynwev_sum" not in code


def test_a_wrong_gradient_is_named(monkeypatch):
    def without_t0(*arguments, real=model_check.log_density_and_gradient):
        values, gradients = real(*arguments)
        return values, gradients * (np.arange(gradients.shape[1]) != 5)

    monkeypatch.setattr(model_check, "log_density_and_gradient", without_t0)
    assert "Stan's gradient for t0 does not match" in str(p2.check_model(LBA))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("real bias, real t0", "real bais, real t0", "Did you mean 'bias'"),
        ("lba_log_likelihood", "lba_density", "needs one function like"),
        ("real s, real r", "matrix s, real r", "'matrix s' must be a real"),
        ("1e-30));", "1e-30))", "Syntax error"),
    ],
)
def test_a_mistake_in_stan_is_named_without_a_long_compile(old, new, words):
    assert words in str(p2.check_model(changed(LBA, stan=LBA.stan.replace(old, new))))


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (
            type("Empty", (p2.Model,), {"name": "empty"}),
            "lacks title, parameters, stan, log_likelihood, simulate",
        ),
        (changed(MODELS["sdt"]), "has the name of the built-in model sdt"),
        (changed(LBA, name="../lba"), "letters, digits and hyphens"),
        (changed(LBA, outcomes=("response", "rt")), "must be .CHOICE, RATING."),
        (changed(LBA, parameters=(*LBA.parameters, p2.Parameter("s", "SD", "log", (0, 1)))), "called 's'"),
        (changed(LBA, parameters=(p2.Parameter("criterion", "", "log", (0, 1)),)), "called 'criterion'"),
        (len, "a subclass of Model"),
    ],
)
def test_an_incomplete_model_is_refused(model, words):
    with pytest.raises(p2.InputError, match=words):
        p2.check_model(model)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("x = 1", "must define one model"),
        (
            "import pystan2dsd as p2\np2.Parameter('a', '', 'exp', (0, 1))",
            "line 2. InputError: There is no link 'exp'",
        ),
    ],
)
def test_a_file_without_a_sound_model_gets_a_message(code, words, tmp_path, capsys):
    (tmp_path / "mine.py").write_text(code)
    assert main(["check-model", str(tmp_path / "mine.py")]) == 2
    assert words in capsys.readouterr().err


def test_a_likelihood_that_is_nan_is_not_fitted_even_approximately():
    broken = changed(LBA, log_likelihood=lambda self, rows, p: np.log(rows.rt - 0.6 + 0 * p["t0"]))
    table = p2.simulate(layout(2, 60), LBA, seed=1, k=1, v=2, A=0.5, B=1, t0=0.2)
    with pytest.raises(p2.InputError, match=r"is NaN for \d+ trials"):
        p2.fit(table, broken, **ROUGH)


def test_a_fit_outlives_a_built_in_model_that_takes_its_name(tmp_path, monkeypatch):
    table = p2.simulate(layout(2, 60), LBA, seed=1, k=1, v=2, A=0.5, B=1, t0=0.2)
    (fit := p2.fit(table, LBA, **ROUGH)).save(tmp_path / "lba.nc")
    monkeypatch.setattr("pystan2dsd.fitting.storage.MODELS", MODELS | {"lba": None})
    renamed = p2.load(tmp_path / "lba.nc", model=changed(LBA, name="my-lba"))
    np.testing.assert_equal(renamed.predict(2), fit.predict(2))
