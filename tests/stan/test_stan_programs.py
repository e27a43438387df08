"""The compiled programs against NumPy, against their plain Stan twins, and against finite differences."""

from dataclasses import replace
from itertools import chain, product

import numpy as np
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import norm
from support import SECOND_STAGE, STATIC, TEXTBOOK, VALUES, outcomes, plain_program, recorded, study

import pystan2dsd as p2
from pystan2dsd.data import Reading, Trials
from pystan2dsd.sampling.build import executable
from pystan2dsd.sampling.evaluate import log_density_and_gradient
from pystan2dsd.sampling.peaks import Basin, Peak
from pystan2dsd.sampling.search import find_laplace
from pystan2dsd.sampling.stan_data import initial_metric, stan_data

CASES = [
    *((name, {}) for name in VALUES),
    ("2dsd", {"free": ["v0"], "criteria": "per-response", "formulas": ["tau ~ anxiety", "k ~ condition"]}),
    ("2dsd", {"fixed": {"z": 0.2, "g": [0.6, 1.1, 1.8]}, "sensitivity": "per-level", "pooled": ["tau"]}),
    ("sdt", {"sensitivity": "linear", "formulas": ["k ~ anxiety"]}),
    ("pe", {"fixed": {"bend": -0.3}, "links": {"k": "identity"}}),
    ("ddm", {"sensitivity": "linear"}),
    ("meta-d", {"truncation": "hmeta-d", "criteria": "per-response"}),
    ("wev", {"formulas": ["w ~ condition + (condition | participant)"]}),
    ("ddm", {"bound": "exponential", "free": ["sv", "v0"]}),
    ("ddm", {"bound": "linear", "free": ["st0"]}),
    ("ddm", {"free": ["sigma", "sz"], "fixed": {"k": 1.0}}),
    ("dynamic-2dsd", {"timing": "simultaneous", "free": ["sv", "sz", "st0"]}),
    ("dynamic-2dsd", {"tau_from": "confidence-rt", "bound": "exponential"}),
    ("dynavite", {"bound": "linear", "free": ["sv"], "formulas": ["theta ~ condition"]}),
    *((name, {"free": ["slip", "contaminant"], "criteria": "per-response"}) for name in STATIC),
    ("2dsd", {"fixed": {"slip": 0.03, "contaminant": 0}}),
    ("sdt", {"fixed": TEXTBOOK}),
    ("ddm", {"recorded": "late", "free": ["sigma", "v0"], "fixed": {"k": 1.0}}),
    ("ddm", {"recorded": "late", "bound": "exponential", "free": ["sv"]}),
    ("ddm", {"recorded": "filtered", "bound": "linear", "free": ["sv", "sz"]}),
    ("ddm", {"recorded": "withheld", "free": ["st0"]}),
    ("ddm", {"recorded": "blank"}),
    ("dynamic-2dsd", {"recorded": "late", "timing": "simultaneous", "formulas": ["theta ~ condition"]}),
    ("dynwev", {"recorded": "filtered", "tau_from": "confidence-rt"}),
    ("irm", {"recorded": "late", "free": ["st0", "v0"], "fixed": {"w_time": 0.3}}),
    ("pcrm", {"recorded": "filtered", "criteria": "per-response", "formulas": ["w_ratio ~ condition"]}),
    ("stopping-2dsd", {"recorded": "late", "bound": "linear", "free": ["sv"]}),
    ("stopping-2dsd", {"free": ["st0"], "fixed": {"rating_contaminant": 0.1, "down_rate": 0}}),
]


def small_design(model, options, people=3, trials=23, strengths=(0, 0.4, 0.9, 1.5)):
    table = study(model, people, trials, strengths=strengths)
    if "rating" in table:
        table["rating"] = table["rating"].mask(table.index % 10 == 0)
    if "rt" in table:
        table.loc[:1, "rt"] = [0.05, 480]
        table["confidence_rt"] = np.linspace(0.1, 1.5, len(table))
    if model == "stopping-2dsd":
        table.loc[::5, "confidence_rt"] = np.nan
    options = dict(options)
    return p2.build(recorded(table, options.pop("recorded", "")), model, **options)


def neutral_data(design, peaks=(), **changes):
    """Makes the coefficients Stan's own parameters, and the deviations spread × raw."""
    data = stan_data(design)
    if peaks:
        in_parts = stan_data(design, replace(find_laplace(design), peaks=peaks))
        coordinates = (
            "coefficient_c",
            "coefficient_r",
            "variance_",
            "spread_unit",
            "information",
            "gradient",
            "cross_",
        )
        data |= {name: value for name, value in in_parts.items() if not name.startswith(coordinates)}
        data = {
            name: value
            for name, value in data.items()
            if not name.startswith(("summed_", "softplus_", "leading_", "ridge_"))
        }
    return data | {"n_summed": 0, "n_softplus": 0, "n_ridges": 0} | changes


def log_density(design, data, points, plain=False):
    if not plain:
        return log_density_and_gradient(executable(design.model), data, points)
    program, path = plain_program()
    return log_density_and_gradient(
        path, program.data(design.model, {"contaminant_density": data["count"]} | data), points
    )


def point_near_prior(design, seed, scale=0.3):
    rng, n_deviations = np.random.default_rng(seed), len(design.varying)
    coefficient = design.prior_mean + scale * design.prior_sd * rng.standard_normal(len(design.terms))
    raw = rng.standard_normal(len(design.participants) * n_deviations)
    return np.concatenate([coefficient, rng.normal(-1.5, 0.2, n_deviations), raw])


def split(design, point):
    coefficient, spread, raw = np.split(point, np.cumsum([len(design.terms), len(design.varying)]))
    return coefficient, np.logaddexp(0, spread), raw.reshape(len(spread), len(design.participants)).T


def numpy_likelihood(design, point):
    coefficient, spread, raw = split(design, point)
    return design.count @ design.log_likelihood(design.linear(coefficient, spread * raw))


def check_value_and_gradient(design, point, tolerance=1e-8):
    steps = 1e-6 * np.eye(len(point))
    values, gradients = log_density(design, neutral_data(design), [point, *(point + steps), *(point - steps)])
    prior = log_density(design, neutral_data(design, prior_only=1), point)[0][0]
    assert values[0] - prior == pytest.approx(numpy_likelihood(design, point), abs=tolerance, rel=1e-12)
    differences = np.subtract(*values[1:].reshape(2, -1)) / 2e-6
    np.testing.assert_allclose(gradients[0], differences, rtol=2e-6, atol=1e-6 + 2e-9 * abs(values[0]))


@pytest.mark.parametrize(("model", "options"), CASES)
def test_value_matches_numpy_and_gradient_matches_differences(model, options):
    design = small_design(model, options)
    # These two have ratings that their priors' centres all but rule out, where probabilities lose digits.
    point = point_near_prior(design, 1)
    if model in ("wev", "pe"):
        point[: len(design.terms)] = find_laplace(design).coefficient
    check_value_and_gradient(design, point)


@pytest.mark.parametrize(("model", "options"), CASES)
def test_the_c_plus_plus_matches_each_models_own_stan_function(model, options):
    design = small_design(model, options | {"correlated": True})
    # Any coordinates will do, and a search with quadrature over st0 or over missing times is slow.
    slow = "st0" in options.get("free", []) or model == "stopping-2dsd"
    of_prior = {"prior_only": True} if slow else {}
    laplace = find_laplace(small_design(model, options | of_prior))
    points = np.random.default_rng(2).normal(0, 0.4, (2, len(initial_metric(design, laplace))))
    fast, plain = (log_density(design, stan_data(design, laplace), points, plain) for plain in (False, True))
    np.testing.assert_allclose(fast[0], plain[0], rtol=0, atol=1e-7)
    np.testing.assert_allclose(fast[1], plain[1], rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("model", ["2dsd", "sdt", "meta-d", "dynamic-2dsd"])
@pytest.mark.parametrize("factor", [1e-12, 1e-4, 40])
def test_zero_drift_and_far_tails(model, factor):
    design = small_design(model, {})
    point = point_near_prior(design, 3)
    point[0] += np.log(factor)
    check_value_and_gradient(design, point)


@pytest.mark.parametrize("model", ["irm", "pcrm", "stopping-2dsd"])
@pytest.mark.parametrize("time", [0.001, 0.03, 1, 30, 1000])
def test_values_and_gradients_without_contaminants_from_a_millisecond_to_a_thousand_seconds(model, time):
    table = outcomes(0.7, rt=[time]).assign(participant="1", confidence_rt=time)
    # With these, every rating is possible at every time.
    none = {"t0", "contaminant", "w_time", "motor_delay", "rating_contaminant", "up_rate", "down_rate"}
    trials = Trials(table, table[[]], Reading(n_ratings=4))
    design = p2.build(trials, model, fixed=dict.fromkeys(none & VALUES[model].keys(), 0), careless="keep")
    point, steps = point_near_prior(design, 1), 1e-4 * np.eye(len(design.terms))
    differences = [
        (numpy_likelihood(design, point + h) - numpy_likelihood(design, point - h)) / 2e-4 for h in steps
    ]
    prior = log_density(design, neutral_data(design, prior_only=1), point)
    for plain in (False, True):
        value, gradient = log_density(design, neutral_data(design), point, plain)
        assert value - prior[0] == pytest.approx(numpy_likelihood(design, point), abs=1e-5)
        np.testing.assert_allclose((gradient - prior[1])[0], differences, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("model", [*STATIC, "dynavite", "pcrm", "stopping-2dsd"])
def test_wild_parameters_give_finite_values_and_gradients(model):
    design = small_design(model, {"bound": "exponential", "free": ["sv"]} if model == "dynavite" else {})
    points = [point_near_prior(design, seed, scale=2.5) for seed in range(30)]
    values, gradients = log_density(design, neutral_data(design), points)
    assert np.isfinite(values).all()
    assert np.isfinite(gradients).all()


def test_a_vanishing_bound_and_a_delay_past_the_deadline_are_scored():
    design = small_design("ddm", {"recorded": "late"})
    point, parameters = point_near_prior(design, 1), [term.parameter for term in design.terms]
    point[[parameters.index("theta"), parameters.index("t0")]] = -30, 2
    values, _ = log_density(design, neutral_data(design), point)
    assert np.isfinite(values).all()


@pytest.mark.parametrize(("model", "people"), [("2dsd", 60), ("dynamic-2dsd", 9), ("ddm", 1)])
def test_patterns_and_people_that_fill_many_blocks(model, people):
    design = small_design(model, {}, people, 1500 // people)
    assert len(design.rows) > 512
    check_value_and_gradient(design, point_near_prior(design, 4), tolerance=1e-7)


@pytest.mark.parametrize("model", ["2dsd", "dynwev"])
def test_a_pattern_for_every_trial(model):
    table = study(model, 3, 23).assign(pupil=np.random.default_rng(8).normal(size=69))
    design = p2.build(table, model, formulas=["k ~ pupil"])
    assert len(design.x) == len(design.rows)
    check_value_and_gradient(design, point_near_prior(design, 4))


@pytest.mark.parametrize(
    ("model", "people", "n_summed", "n_leading"),
    [("dynwev", 3, 2, 0), ("dynamic-2dsd", 8, 1, 0), ("wev", 3, 0, 2), ("logn", 3, 0, 1)],
)
def test_the_approximation_changes_coordinates_and_leaves_the_posterior_alone(
    model, people, n_summed, n_leading
):
    options = {"timing": "simultaneous"} if n_summed else {}
    design = small_design(model, options | {"formulas": ["k ~ anxiety"], "careless": "keep"}, people)
    laplace = replace(find_laplace(design), peaks=())
    data = stan_data(design, laplace)

    def placed(point):
        raw_coefficient, relative, raw = split(design, point)
        spread = relative * data["spread_unit"]
        scale = np.sqrt(data["variance_floor"] + data["variance_slope"] @ spread**2)
        shift = scale * (data["coefficient_root"] @ raw_coefficient)
        deviation = laplace.place(shift, spread, raw)
        at = data["softplus_person"] - 1, data["softplus_deviation"] - 1
        height = (
            (laplace.coefficient + shift)[data["softplus_coefficient"] - 1]
            + deviation[at]
            - data["softplus_threshold"]
        )
        taken = spread[at[1]] ** 2 / (spread[at[1]] ** 2 + 0.09)
        deviation[at] -= taken * (height - np.log(np.logaddexp(0, height)) - data["softplus_offset"])
        coefficient, few = laplace.coefficient + shift, len(design.participants) < 8
        for i, pair in enumerate(data["summed_deviation"] - 1):
            power, share, of_pair = (
                data["summed_power"][i],
                data["summed_share"][:, i],
                data["summed_coefficient"][i] - 1,
            )
            weights = np.column_stack([share, 1 - share])
            shared, own = (
                logsumexp(power * moved, 1, weights) / power - (weights * moved).sum(axis=1)
                for moved in (
                    shift[of_pair] + 0 * weights,
                    shift[of_pair] + (deviation - laplace.deviation)[:, pair],
                )
            )
            coefficient[of_pair] -= few * shared.mean()
            information = laplace.information[:, pair, pair]
            taken = information / (information + spread[pair] ** -2) if few else np.tanh(4 * relative[pair])
            deviation[:, pair] -= (own - few * shared.mean())[:, None] * taken
        if n_leading:
            leading = ((laplace.coefficient + shift)[design.varying] + deviation)[
                :, data["leading_deviation"][0] - 1
            ]
            features = design.model.ridge_features(
                {"w": expit(leading[:, 0]), "noise": np.exp(leading[:, -1])}
            )
            along = np.vstack([*features.values(), *leading.T]) - data["ridge_centre"][0]
            deviation += np.einsum("fj,fjq->jq", along, data["ridge_slope"][0]) * np.tanh(4 * relative)
        return coefficient, spread, deviation

    def expected(point):
        def flat(at):
            return np.concatenate([part.ravel() for part in placed(at)])

        jacobian = [(flat(point + step) - flat(point - step)) / 2e-5 for step in 1e-5 * np.eye(len(point))]
        return log_posterior(design, *placed(point)) + np.linalg.slogdet(jacobian)[1]

    points = np.random.default_rng(5).normal(0, 0.8, (3, len(initial_metric(design, laplace))))
    assert (data["n_summed"], data["n_leading"], data["n_softplus"] > 0) == (n_summed, n_leading, True)
    assert np.ptp(log_density(design, data, points)[0] - [expected(point) for point in points]) < 1e-6


def log_posterior(design, coefficient, spread, deviation):
    return (
        design.count @ design.log_likelihood(design.linear(coefficient, deviation))
        + norm.logpdf(coefficient, design.prior_mean, design.prior_sd).sum()
        + norm.logpdf(spread, 0, design.spread_prior).sum()
        + norm.logpdf(deviation, 0, spread).sum()
    )


@pytest.mark.parametrize(
    ("model", "options", "people", "owners"),
    [
        ("ddm", {"formulas": ["t0 ~ condition"]}, 3, [0, 2]),
        ("dynwev", {"timing": "simultaneous"}, 2, [0, 1]),
        ("dynamic-2dsd", {"tau_from": "confidence-rt"}, 1, [0]),
        ("ddm", {"recorded": "late"}, 3, [1]),
        ("ddm", {"recorded": "filtered"}, 2, [0, 1]),
        ("stopping-2dsd", {"fixed": SECOND_STAGE}, 2, [1]),
    ],
)
def test_peaks_add_up_the_posterior_at_every_jump(model, options, people, owners):
    design, rng = small_design(model, options, people), np.random.default_rng(6)
    point = point_near_prior(design, 7)
    coefficient, spread, raw = split(design, point)

    def patterns_of(owner):
        """The first person's basins follow one condition, and the others' the mean."""
        return np.flatnonzero(design.owner == owner)[: None if owner else 1]

    def delay(coefficient, deviation, owner):
        p = design.values(design.linear(coefficient, deviation))
        each = design.model.delays_of.values()
        return np.array([sum(p[name] for name in names)[patterns_of(owner)].mean() for names in each])

    def peaks_of(owner):
        edges = delay(coefficient, spread * raw, owner) + np.array([[-1e6], [-0.02], [0.03], [1e6]])
        jumps = rng.normal(0, 0.05, (3, len(coefficient) + len(spread)))
        jumps[:, : len(coefficient)] *= people == 1
        return [
            Peak(
                owner,
                *np.split(jumps[i], [len(coefficient)]),
                tuple(
                    Basin(time, patterns_of(owner), *ends, 0.02)
                    for time, ends in enumerate(edges[i : i + 2].T)
                ),
            )
            for i in range(3)
        ]

    by_owner, terms = [peaks_of(owner) for owner in owners], []
    for chosen in product(*by_owner):
        shared, own = coefficient + chosen[0].coefficient_jump, spread * raw
        own[owners] += [peak.deviation_jump for peak in chosen]
        weights = [
            -np.diff(expit((delay(shared, own, peak.owner)[basin.time] - [basin.low, basin.high]) / 0.02))
            for peak in chosen
            for basin in peak.basins
        ]
        terms.append(log_posterior(design, shared, spread, own) + np.log(weights).sum())

    steps = 1e-6 * np.eye(len(point))
    points, data = [point, *(point + steps), *(point - steps)], neutral_data(design, tuple(chain(*by_owner)))
    values, gradients = log_density(design, data, points)
    without = log_density(design, neutral_data(design), point)[0][0]
    expected = logsumexp(terms) - log_posterior(design, coefficient, spread, spread * raw)
    assert values[0] - without == pytest.approx(expected, abs=1e-7)
    np.testing.assert_allclose(gradients[0], np.subtract(*values[1:].reshape(2, -1)) / 2e-6, 1e-5, 1e-5)


@pytest.mark.parametrize("model", STATIC)
def test_no_extreme_person_hides_the_others_likelihood(model):
    table = study(model, 3, 40)
    perfect = table["participant"] == "p000"
    table.loc[perfect, "response"] = np.sign(table["stimulus"]).astype(int)
    table.loc[perfect, "rating"] = 4
    design = p2.build(table, model)
    point = point_near_prior(design, 1)
    others = design.count[design.first_row[1] :].sum()
    # The first person's deviation in log k, far out on the plateau that perfect answers leave.
    point[len(design.terms) + len(design.varying)] = 150
    value, prior = (log_density(design, neutral_data(design, prior_only=i), point)[0][0] for i in (0, 1))
    assert value - prior < -0.5 * others
