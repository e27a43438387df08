"""Sampling until the verdict holds."""

from dataclasses import replace

import numpy as np
import pytest
from support import study

import pystan2dsd as p2
from pystan2dsd.fitting import attempts
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.nuts import Chains
from pystan2dsd.sampling.search import find_laplace
from pystan2dsd.sampling.settings import Settings

QUIET = {"seed": 1, "cores": 1, "progress": False}


@pytest.fixture(scope="module")
def table():
    return study("sdt", 1, 300, strengths=[1])


def diverging_below(adapt_delta, monkeypatch):
    """Real chains, but for one divergence wherever the steps are too large."""
    tried = []

    class Diverging(Chains):
        def restart(self, settings):
            super().restart(settings)
            tried.append(settings.adapt_delta)
            self.draws.stats["diverging"][0, 0] = settings.adapt_delta < adapt_delta

    monkeypatch.setattr(attempts, "Chains", Diverging)
    return tried


def test_short_chains_are_extended_until_they_converge_and_no_further(table):
    fit = p2.fit(table, "sdt", chains=1, **QUIET)
    assert fit.convergence.converged
    assert 400 < fit.settings.draws == fit.draws.shape[1] < 2000
    assert fit.record["abandoned"] == []
    short = p2.fit(table, "sdt", chains=1, draws=400, **QUIET)
    assert not short.convergence.converged
    np.testing.assert_array_equal(short.draws.coefficient, fit.draws.coefficient[:, :400])
    assert p2.fit(table, "sdt", chains=1, **QUIET | {"cores": 2}).posterior.equals(fit.posterior)


@pytest.mark.parametrize(("model", "options"), [("sdt", {"correlated": True}), ("ddm", {})])
def test_an_extended_chain_goes_on_where_it_stopped(model, options):
    design = p2.build(study(model, 4, 40), model, **options)
    # With a single step for each draw, a chain moves little from one draw to the next.
    settings = Settings(chains=2, warmup=60, draws=200, max_treedepth=1, adapt_delta=0.99, **QUIET)
    chains = Chains(design, find_laplace(design), settings)
    chains.extend(100)
    assert chains.draws.shape == (2, 300)
    assert (np.ptp(chains.draws.stats["step_size"], axis=1) < 1e-5).all()
    for draws in (chains.draws.coefficient, chains.draws.spread, chains.draws.deviation):
        moves = np.abs(np.diff(draws, axis=1)).reshape(2, 299, -1).sum(axis=-1)
        assert (moves[:, 199] <= moves[:, :199].max(axis=1) * 1.5).all()


def test_a_pilot_moves_an_approximation_that_is_far_off_and_the_posterior_stays():
    design = p2.build(study("sdt", 12, 100), "sdt")
    right, settings = find_laplace(design), Settings(chains=2, **QUIET)
    wrong = replace(right, coefficient=right.coefficient + 8 * np.sqrt(np.diag(right.covariance)))
    kept, moved = (Chains(design, each, settings) for each in (right, wrong))
    np.testing.assert_array_equal(kept.laplace.coefficient, right.coefficient)
    assert right.distance(moved.laplace.coefficient) < 3
    first, second = (np.concatenate(each.draws.coefficient) for each in (kept, moved))
    assert (np.abs(first.mean(axis=0) - second.mean(axis=0)) < 0.25 * first.std(axis=0)).all()
    np.testing.assert_allclose(first.std(axis=0), second.std(axis=0), rtol=0.25)


def test_a_large_fit_starts_with_longer_steps_and_shortens_them_if_it_diverges(monkeypatch):
    tried = diverging_below(0.9, monkeypatch)
    p2.fit(study("sdt", 70, 20, strengths=[1]), "sdt", chains=1, draws=250, careless="keep", **QUIET)
    assert tried == [0.8, 0.9]


def test_a_divergence_brings_smaller_steps_and_the_report_says_so(table, monkeypatch, tmp_path):
    tried = diverging_below(0.98, monkeypatch)
    p2.fit(table, "sdt", **QUIET).save(tmp_path / "fit.nc")
    fit = p2.load(tmp_path / "fit.nc")
    assert tried == [0.9, 0.97, 0.99]
    assert fit.convergence.converged
    assert fit.settings.adapt_delta == 0.99
    p2.report(fit, tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "we abandoned 2 attempts" in text
    assert "0.97 had 1 divergence" in text


def test_the_budget_ends_the_attempts(table, monkeypatch):
    tried = diverging_below(1, monkeypatch)
    assert not p2.fit(table, "sdt", **QUIET).convergence.converged
    assert tried == [0.9, 0.97, 0.99, 0.998]


def test_a_given_setting_is_obeyed_and_the_rest_adapt(table, monkeypatch):
    tried = diverging_below(0.95, monkeypatch)
    fit = p2.fit(table, "sdt", chains=1, adapt_delta=0.9, **QUIET)
    assert tried == [0.9]
    assert (fit.convergence.divergences, fit.settings.draws > 400) == (1, True)
    fit = p2.fit(table, "sdt", chains=1, draws=300, warmup=50, **QUIET)
    assert (fit.draws.shape, fit.settings.warmup, fit.settings.adapt_delta) == ((1, 300), 50, 0.97)
    assert Settings.take_from(fit.settings.as_given()) == replace(fit.settings, adapt_delta=0.9)


def test_pieces_of_eta_are_joined_as_one_sample():
    eta, blank = np.random.default_rng(0).normal([[0]] * 30 + [[2]] * 10, 1, (40, 5)), np.zeros((1, 40, 1))
    first, second = (
        Draws(*[blank[:, part]] * 3, eta=np.stack([eta[part].mean(0), eta[part].std(0)]))
        for part in (slice(30), slice(30, None))
    )
    np.testing.assert_allclose(first.followed_by(second).eta, [eta.mean(axis=0), eta.std(axis=0)])
