"""The Stan program against NumPy, at chosen points."""

import numpy as np
import pandas as pd
import pytest
from cmdstanpy import CmdStanModel

import pystan2dsd as p2
from pystan2dsd.maths.passage import share_left
from pystan2dsd.maths.perturbations import no_barrier_moments
from pystan2dsd.model_check import _of_stan
from pystan2dsd.models.normal_targets import counts_as_correct
from pystan2dsd.sampling.build import executable
from pystan2dsd.sampling.evaluate import log_density_and_gradient
from pystan2dsd.sampling.search import find_laplace
from pystan2dsd.sampling.stan_data import initial_values, stan_data

VARIANTS = {
    "plain": {},
    "known drift": {"free": ["sigma"], "fixed": {"k": 1.0}},
    "affine": {"free": ["v0"], "formulas": ["theta ~ block", "t0 ~ block"]},
    "exponential": {"bound": "exponential"},
    "linear, transformed": {"bound": "linear", "transform": "asymmetric"},
    "constant, transformed": {"transform": "asymmetric", "fixed": {"z": 0.1, "t0": 0.2}},
}


def trials(n_each):
    """Two people who differ in speed. The second makes one error, and a tenth of the drifts are zero."""
    rng = np.random.default_rng(3)
    stimulus = rng.normal(0, 1, 2 * n_each) * (np.arange(2 * n_each) % 10 > 0)
    table = pd.DataFrame({"participant": np.repeat(["a", "b"], n_each), "stimulus": stimulus})
    table = p2.simulate(table, "ddm", seed=4, k=1, theta=0.9, z=0.1, t0=np.repeat([0.3, 0.5], n_each))
    table.loc[n_each:, "stimulus"] = table["response"] * (0.2 + table["stimulus"].abs())
    table.loc[2 * n_each - 1, "stimulus"] *= -1
    return table.assign(block=np.arange(2 * n_each) % 2)


class Probe:
    """The program at one random point, where only the trials' own parameters can be changed."""

    def __init__(self, design, folder):
        laplace = find_laplace(design)
        self.data, self.program = stan_data(design, laplace), executable(design.model)
        point = initial_values(design, laplace, np.random.default_rng(0))
        point["coefficient_raw"] /= 4
        point["deviation_raw"] /= 4
        self.raw = point["trial_raw"]
        self.shared = [*point["coefficient_raw"], *point["spread_raw"], *point["deviation_raw"].T.ravel()]
        once = {"fixed_param": True, "adapt_engaged": False, "iter_sampling": 1, "chains": 1, "sig_figs": 16}
        program = CmdStanModel(exe_file=executable(design.model))
        run = program.sample(self.data, inits=point, output_dir=folder, show_progress=False, **once)
        coefficient, deviation = (run.stan_variable(name)[0] for name in ("coefficient", "deviation"))
        self.eta = run.stan_variable("eta")[0]
        self.p = design.row_values(design.linear(coefficient, deviation), design.rows, design.pattern)

    def log_density(self, raws):
        """Less the hierarchy's own prior."""
        return self._target(raws, 0) - self._target([np.zeros_like(self.raw)], 1)

    def _target(self, raws, prior_only):
        points = [[*self.shared, *raw] for raw in raws]
        values, gradients = log_density_and_gradient(
            self.program, self.data | {"prior_only": prior_only}, points
        )
        assert np.isfinite(np.column_stack([values, gradients])).all(), "a value or a gradient is not finite"
        return values


@pytest.mark.parametrize("prior", ["barrier", "moments"])
@pytest.mark.parametrize(
    ("options", "reading"),
    list(
        zip(VARIANTS.values(), [{}, {"deadline": 1.6}, {"where": "rt > 0.4 and rt < 1.8"}] * 2, strict=True)
    ),
    ids=VARIANTS,
)
def test_stan_has_the_numpy_density_and_its_gradient(prior, options, reading):
    table = trials(60)
    table.loc[0, "rt"] = 0.05
    table.loc[table["rt"] > reading.get("deadline", np.inf), ["response", "rt"]] = np.nan
    design = p2.build(p2.read_trials(table, **reading), "overcomplete", perturbations=prior, **options)
    peak = find_laplace(design)
    assert list(_of_stan(design, peak.coefficient + 0.02, peak.deviation)) == []


@pytest.mark.parametrize("options", VARIANTS.values(), ids=VARIANTS)
def test_normal_targets_are_enforced_and_have_the_stated_density(options, tmp_path):
    design = p2.build(trials(60), "overcomplete", perturbations="moments", targets="normal", **options)
    probe, rows = Probe(design, tmp_path), design.rows
    walk, time, slack = design.model.plain_walk(probe.p), rows.rt - probe.p["t0"], probe.p["slack"]
    height = walk["theta"] * share_left(design.model.options["bound"], walk["omega"], time)
    implied = (height - rows.r * (walk["z"] + (walk["v0"] + walk["k"] * rows.s) * time)) / np.sqrt(time)
    classes = pd.Series(rows.r * probe.eta).groupby([design.owner[design.pattern], counts_as_correct(rows)])
    assert sorted(classes.size() >= 8) == [False, True, True, True]

    expected = 0
    for _, eta in classes:
        mean, sd = no_barrier_moments(len(eta) / 60)
        width = slack / np.hypot(slack, sd)
        dummy = (implied[eta.index] - mean) * (1 - width**2) / sd + width * probe.raw[eta.index]
        if len(eta) >= 8:
            assert (eta.mean(), eta.std(ddof=0)) == pytest.approx((mean, sd), abs=1e-9)
            assert np.corrcoef(dummy, eta)[0, 1] == pytest.approx(1)
        else:
            assert eta.to_numpy() == pytest.approx(mean + sd * dummy)
        missed = (eta - implied[eta.index]) / slack
        expected += len(eta) * np.log(width / slack) - np.sum(dummy**2 + missed**2) / 2
    assert probe.log_density([probe.raw])[0] == pytest.approx(expected, abs=1e-6)
