"""The programs against NumPy and their plain twins, with tasks, items and learning."""

import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from audit.designs import Learners
from scipy.stats import multivariate_normal, norm
from support import Forgetting, plain_program, stanc, study, two_tasks

import pystan2dsd as p2
from pystan2dsd.sampling.build import executable
from pystan2dsd.sampling.compose import Program
from pystan2dsd.sampling.evaluate import log_density_and_gradient, variables_at
from pystan2dsd.sampling.peaks import Peak
from pystan2dsd.sampling.search import find_laplace
from pystan2dsd.sampling.stan_data import initial_metric, initial_values, non_centred_point, stan_data


def learning(observer, **options):
    table = Learners(observer, people=3, blocks=2, trials=14).simulate(np.random.default_rng(0))
    table["other"] = np.resize([np.nan, 0, 1], len(table))
    if "rt" in table:
        table.loc[table["rt"] > 2, ["response", "rt"]] = np.nan
        table["confidence"] = np.resize([1, 2, 3], len(table))
        options["deadline"] = 2
    return p2.read_trials(table, **table.attrs["reading"] | {"where": "trial != 4"} | options)


def with_items(model):
    return study(model, 3, 24).assign(word=np.arange(72) % 8, face=np.arange(72) % 3)


CASES = {
    "tasks": (lambda: two_tasks("2dsd"), "2dsd", {"formulas": ["tau ~ anxiety"]}),
    "tasks with a ridge": (lambda: two_tasks("wev"), "wev", {}),
    "tasks with criteria by response": (
        lambda: p2.read_trials(study("sdt", 3, 48), task="condition"),
        "sdt",
        {"criteria": "per-response"},
    ),
    "tasks with times": (lambda: two_tasks("dynamic-2dsd"), "dynamic-2dsd", {"timing": "simultaneous"}),
    "tasks with items": (lambda: two_tasks("ddm"), "ddm", {"formulas": ["t0 ~ (1 | condition)"]}),
    "items": (
        lambda: with_items("sdt"),
        "sdt",
        {"formulas": ["k ~ condition + (1 | word)", "g ~ (1 | word) + (1 | face)"]},
    ),
    "delta": (lambda: learning("2dsd"), "wev", {"learning": "delta", "formulas": ["rate ~ block"]}),
    "dual": (lambda: learning("2dsd"), "2dsd", {"learning": "dual", "free": ["q0", "slip"]}),
    "choices alone": (lambda: learning("2dsd", ignore="confidence"), "logn", {"learning": "delta"}),
    "learning with a deadline": (
        lambda: learning("ddm"),
        "dynamic-2dsd",
        {"learning": "dual", "free": ["q0"]},
    ),
    "learning in tasks": (lambda: learning("ddm", task="block", context=None), "ddm", {"learning": "delta"}),
    "overcomplete": (lambda: learning("ddm"), "overcomplete", {"learning": "delta"}),
    "own rule": (lambda: learning("2dsd"), "sdt", {"learning": Forgetting}),
}


def built(case):
    trials, model, options = CASES[case]
    return p2.build(trials(), model, careless="keep", **options)


def programs(design, data):
    """The C++ and plain Stan, where the tests have them compiled."""
    program, plain = plain_program()
    if design.model.name != "overcomplete":
        yield plain, program.data(design.model, data)
    if not isinstance(design.model.rule, Forgetting):
        yield executable(design.model), data


@pytest.mark.parametrize("case", CASES)
def test_stan_matches_numpy_and_its_gradient_matches_differences(case):
    design, rng = built(case), np.random.default_rng(1)
    laplace = replace(find_laplace(design), peaks=())
    coefficient = np.concatenate([laplace.coefficient, rng.normal(0, 0.1, len(design.items))])
    expected = design.count @ design.log_likelihood(design.linear(coefficient, laplace.deviation))
    for program, data in programs(design, stan_data(design)):
        found = variables_at(program, data, non_centred_point(design, coefficient, laplace.deviation))
        assert found["log_likelihood"] == pytest.approx(expected, abs=1e-6)

    point, direction = rng.normal(0, 0.3, (2, len(initial_metric(design, laplace))))
    points = [point, point + 1e-6 * direction, point - 1e-6 * direction]
    each = [log_density_and_gradient(*own, points) for own in programs(design, stan_data(design, laplace))]
    values, gradients = each[0]
    assert gradients[0] @ direction == pytest.approx((values[1] - values[2]) / 2e-6, rel=1e-5)
    np.testing.assert_allclose(each[-1][1], gradients, rtol=1e-6, atol=1e-6)


def test_each_peak_learns_for_itself():
    design = built("learning with a deadline")
    laplace = find_laplace(design)
    jump = np.full(len(design.varying), 0.1)
    peaks = tuple(Peak(1, 0 * laplace.coefficient, each, ()) for each in (0 * jump, jump))
    data = stan_data(design, replace(laplace, peaks=peaks))
    found = variables_at(
        executable(design.model), data, initial_values(design, laplace, np.random.default_rng(0))
    )
    coefficient, spread = (found.filter(regex=rf"^{name}\.").to_numpy() for name in ("coefficient", "spread"))
    own = found.filter(regex=r"^deviation\.2\.").to_numpy() + np.outer([0, 1], jump)
    prior = norm.logpdf(own, 0, spread).sum(axis=1)
    expected = design.person_log_likelihood(1, coefficient, own) + prior - prior[0]
    np.testing.assert_allclose(found.filter(like="peak_log_density"), expected, atol=1e-6)


def test_the_items_coordinates_leave_the_posterior_alone():
    design = p2.build(
        with_items("sdt"),
        "sdt",
        formulas=["k ~ condition + (1 | word)"],
        pooled=["k", "c", "g", "bend"],
        careless="keep",
    )
    laplace, size = find_laplace(design), len(design.terms)
    data, items = stan_data(design, laplace), design.items

    def placed(point):
        spread = data["item_spread_unit"] * np.logaddexp(0, point[size : size + 1])
        effect = laplace.items.place(items, spread, point[size + 1 :])
        shift = np.sqrt(data["variance_floor"]) * (data["coefficient_root"] @ point[:size])
        return np.concatenate([laplace.coefficient + shift - items.in_common(effect), effect, spread])

    def expected(point):
        coefficient, effect, spread = np.split(placed(point), [size, -1])
        jacobian = [
            (placed(point + step) - placed(point - step)) / 2e-5 for step in 1e-5 * np.eye(len(point))
        ]
        prior = (
            norm.logpdf(coefficient, design.prior_mean, design.prior_sd).sum()
            + norm.logpdf(effect, 0, spread).sum()
        )
        likelihood = design.count @ design.log_likelihood(design.linear(placed(point)[:-1], np.zeros((3, 0))))
        return (
            likelihood
            + prior
            + norm.logpdf(spread, 0, items.spread_prior).sum()
            + np.linalg.slogdet(jacobian)[1]
        )

    points = np.random.default_rng(2).normal(0, 0.8, (3, len(initial_metric(design, laplace))))
    assert items.predictors.shape[1] == 2
    assert (
        np.ptp(
            log_density_and_gradient(executable(design.model), data, points)[0] - list(map(expected, points))
        )
        < 1e-6
    )


def test_deviations_are_correlated_within_their_blocks_alone():
    table = pd.concat([study("sdt", 3, 30, seed).assign(day=seed) for seed in range(3)], ignore_index=True)
    options = {"fixed": {"g": [0.4, 0.9, 1.5]}, "sensitivity": "linear", "prior_only": True}
    design = p2.build(p2.read_trials(table, task="day"), "sdt", **options)
    point = initial_values(design, laplace := find_laplace(design), np.random.default_rng(0))
    correlation = np.array([[1, 0.7, -0.2], [0.7, 1, 0.1], [-0.2, 0.1, 1]])
    point["correlation_root"][1] = np.linalg.cholesky(correlation)
    found = variables_at(executable(design.model), stan_data(design) | {"prior_only": 1}, point)
    spread, deviation = (found.filter(regex=rf"^{name}\.").to_numpy() for name in ("spread", "deviation"))
    whole = np.eye(6)
    whole[1::2, 1::2] = correlation
    # Without data, the raw deviations are standard normal.
    density = multivariate_normal(cov=whole * np.outer(spread, spread)).logpdf(deviation.reshape(6, 3).T)
    assert (design.hierarchy.blocks, laplace.deviation.shape) == ([[0, 2, 4], [1, 3, 5]], (3, 6))
    assert np.ptp(density - norm.logpdf(point["deviation_raw"]).sum(axis=1)) < 1e-8


@pytest.mark.parametrize("case", ["own rule", "overcomplete"])
def test_the_program_of_a_rule_of_ones_own_is_valid_stan(case, tmp_path):
    model = type(built(case).model)(learning=Forgetting)
    for plain in (False, True):
        (code := tmp_path / "model.stan").write_text(Program.of(model, plain).code, encoding="utf-8")
        subprocess.run([stanc(), "--allow-undefined", code], check=True)
