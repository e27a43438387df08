"""Holding a model's three descriptions to one another: its simulator, its NumPy likelihood and its Stan function."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from pystan2dsd.data import Reading, Trials
from pystan2dsd.design import Design, build
from pystan2dsd.design.simulation import simulate
from pystan2dsd.errors import InputError, StanError, listing
from pystan2dsd.maths import Array
from pystan2dsd.models import AnyModel, model_class, options_of
from pystan2dsd.models.outcomes import for_likelihood, log_density
from pystan2dsd.models.replicates import replicate
from pystan2dsd.observations import KINDS, TIME, Observation, Values
from pystan2dsd.sampling.build import executable
from pystan2dsd.sampling.evaluate import disagreement, log_density_and_gradient
from pystan2dsd.sampling.stan_data import non_centred_point, stan_data

_STIMULI = (1.0, -1.5, -0.5, 0.0)
_PEOPLE, _TRIALS, _N_RATINGS = 2, 24, 4
_DEADLINE = 1.0
_SIMULATED = 20_000
_TIME_QUANTILES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9)
_TIMES_ON_GRID = (2000, 120)
"""With one time, and for each of two."""
_BY_CHANCE = 1e-7
"""For each of some thousand counts."""


@dataclass(frozen=True, repr=False)
class ModelCheck:
    """What `check_model` found. Print it."""

    name: str
    problems: list[str]
    """Each is a sentence that says what is wrong."""
    variants: list[str]
    """Those that were tried."""
    with_stan: bool

    @property
    def passed(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        if self.problems:
            return "\n".join([f"{self.name} did not pass.", *(f"- {problem}" for problem in self.problems)])
        stan = (
            "Stan agrees with NumPy, and its gradients are right."
            if self.with_stan
            else "Stan was not checked."
        )
        return (
            f"{self.name} passed with {listing(self.variants, 20)}. Its probabilities sum to 1, and its "
            f"simulator matches its likelihood. {stan}"
        )


def check_model(model: AnyModel, *, stan: bool = True) -> ModelCheck:
    """Check a model's probabilities, its simulator, its Stan function and that function's gradients.

    The parameters are drawn from near the centres of their priors. Each other value of each option is tried too,
    and so is freeing each parameter that is off by default. With `stan=False`, nothing is compiled or run in Stan.
    """
    kind, problems, tried = model_class(model), [], []
    for label, design in _variants(model):
        tried.append(label)
        if problems := _problems(design, stan):
            problems = [f"With {label}: {problem}" if len(tried) > 1 else problem for problem in problems]
            break
    return ModelCheck(kind.name, problems, tried, stan)


def _variants(model: AnyModel) -> Iterator[tuple[str, Design]]:
    stimulus, ids = np.resize(_STIMULI, _PEOPLE * _TRIALS), np.repeat(np.arange(_PEOPLE), _TRIALS).astype(str)
    table = pd.DataFrame({"participant": ids, "stimulus": stimulus} | dict.fromkeys(KINDS, 1.0))
    trials = Trials(table, pd.DataFrame(index=table.index), Reading(n_ratings=_N_RATINGS))
    plain: dict[str, Any] = {"sensitivity": "linear", "careless": "keep"}
    yield "its defaults", (default := build(trials, model, **plain))
    if TIME not in default.model.outcomes:
        yield "slips", build(trials, model, free=[each.name for each in default.model.lapses], **plain)
    elif not default.model.ignores_deadlines:
        yield (
            "a deadline",
            build(
                Trials(table.assign(deadline=_DEADLINE), trials.predictors, trials.reading),
                model,
                free=[default.model.omission],
                **plain,
            ),
        )
    changes: dict[str, dict[str, Any]] = {
        f"{each.name} free": {"free": [each.name]}
        for each in default.model.parameters
        if each.status == "off"
    }
    for option in default.model.choices if not options_of(model) else ():
        changes |= {f"{option.name}={value}": {option.name: value} for value in list(option.values)[1:]}
    for label, options in changes.items():
        # A model may refuse a variant that nothing would identify.
        with suppress(InputError):
            yield label, build(trials, model, **plain | options)


def _problems(blank: Design, stan: bool) -> list[str]:
    rng = np.random.default_rng(0)
    coefficient = blank.prior_mean + 0.3 * blank.prior_sd * rng.choice([-1, 1], len(blank.terms))
    deviation = 0.2 * blank.spread_prior * rng.standard_normal((_PEOPLE, len(blank.varying)))
    try:
        with np.errstate(all="ignore"):
            design = blank.with_outcomes(simulate(blank, coefficient, deviation, rng))
            found = [
                *(_of_deadline if design.rows.deadline.any() else _of_probabilities)(
                    design, coefficient, deviation, rng
                ),
                *_of_draws(design, coefficient, deviation),
            ]
            return list(dict.fromkeys([*found, *(_of_stan(design, coefficient, deviation) if stan else [])]))
    except (InputError, StanError) as error:
        return [str(error)]


def _of_probabilities(
    design: Design, coefficient: Array, deviation: Array, rng: np.random.Generator
) -> Iterator[str]:
    model, by_trial = design.model, design.trial_values(coefficient, deviation)
    n_times = _TIMES_ON_GRID[len(model.delays_of) > 1]
    nodes, weights = zip(*(kind.quadrature(_N_RATINGS, n_times) for kind in model.outcomes), strict=True)
    grid = np.meshgrid(*nodes, indexing="ij")
    for trial, stimulus in enumerate(_STIMULI):
        at = f"at a stimulus of {stimulus:g} and {_listed(by_trial, trial)}"
        same = np.full(grid[0].size, trial)
        observed: dict[str, Any] = {
            kind.field: values.ravel() for kind, values in zip(model.outcomes, grid, strict=True)
        }
        rows = replace(design.trial_rows.take(same), **observed)
        density = np.exp(log_density(model, rows, for_likelihood(model, rows, by_trial, same)))
        if not np.isfinite(density).all():
            wrong = _listed(observed, int(np.isfinite(density).argmin()))
            yield f"log_likelihood is NaN or infinite for {wrong}, {at}. The impossible needs a very low number."
            return
        mass = density.reshape(grid[0].shape) * np.prod(np.meshgrid(*weights, indexing="ij"), axis=0)
        if abs(mass.sum() - 1) > (1e-3 if TIME in model.outcomes else 1e-6):
            yield f"The probabilities of all outcomes sum to {mass.sum():.6g} and not to 1, {at}."
            return
        for axis, kind in enumerate(model.outcomes):
            if not kind.may_be_missing:
                continue
            own = np.flatnonzero(observed[kind.field] == nodes[axis][0])
            lacking = rows.take(own).without([kind])
            rest = np.exp(log_density(model, lacking, for_likelihood(model, lacking, by_trial, same[own])))
            summed = np.moveaxis(density.reshape(mass.shape), axis, -1) @ weights[axis]
            if not np.allclose(rest, summed.ravel(), *((1e-2, 1e-4) if kind.delay_role else (1e-6, 1e-9))):
                yield f"A trial without a {kind.column} does not get the sum over all {kind.words}, {at}."
        same = np.full(_SIMULATED, trial)
        made = replicate(
            model, design.trial_rows.take(same), {name: v[same] for name, v in by_trial.items()}, rng
        )
        if mismatch := _mismatch(model.outcomes, nodes, mass, made):
            yield f"The simulator and the likelihood differ {at}: {mismatch}."
            return


def _of_deadline(
    design: Design, coefficient: Array, deviation: Array, rng: np.random.Generator
) -> Iterator[str]:
    model, by_trial = design.model, design.trial_values(coefficient, deviation)
    for trial, stimulus in enumerate(_STIMULI):
        same = np.full(_SIMULATED, trial)
        made = replicate(
            model, design.trial_rows.take(same), {name: v[same] for name, v in by_trial.items()}, rng
        )
        late = replace(design.trial_rows.take(same[:1]), r=np.zeros(1), rt=np.zeros(1))
        share = np.exp(log_density(model, late, for_likelihood(model, late, by_trial, same[:1]))).item()
        count = np.isnan(made[TIME.column]).sum()
        if not min(binom.cdf(count, _SIMULATED, share), binom.sf(count - 1, _SIMULATED, share)) > _BY_CHANCE:
            yield (
                f"At a stimulus of {stimulus:g} and {_listed(by_trial, trial)}, {count / _SIMULATED:.2%} of the "
                f"simulated trials miss a deadline of {_DEADLINE:g} s, and `answered` makes that {share:.2%}."
            )
            return


def _mismatch(kinds: tuple[Observation, ...], nodes: Any, mass: Array, made: dict[str, Array]) -> str:
    """The outcome whose simulated count is least likely, if chance cannot explain it. Times are put into bins."""
    positions, labels = [], []
    for axis, (kind, values) in enumerate(zip(kinds, nodes, strict=True)):
        starts, names = np.arange(len(values)), [f"{kind.column} {value:g}" for value in values]
        if kind.delay_role:
            by_time = np.moveaxis(mass, axis, -1).reshape(-1, len(values)).sum(axis=0)
            starts = np.unique([0, *np.searchsorted(by_time.cumsum(), _TIME_QUANTILES)])
        edges = (values[starts[1:]] + values[starts[1:] - 1]) / 2
        if kind.delay_role:
            names = [
                f"{kind.column} from {low:.3g} to {high:.3g} s"
                for low, high in zip([0, *edges], [*edges, np.inf], strict=True)
            ]
        mass = np.add.reduceat(mass, starts, axis)
        positions.append(np.searchsorted(edges, made[kind.column]))
        labels.append(names)
    counts = np.zeros(mass.shape)
    np.add.at(counts, tuple(positions), 1)
    share = np.clip(mass, 1e-12, 1)
    tail = np.minimum(binom.cdf(counts, _SIMULATED, share), binom.sf(counts - 1, _SIMULATED, share))
    worst = np.unravel_index(tail.argmin(), tail.shape)
    outcome = " with ".join(names[index] for names, index in zip(labels, worst, strict=True))
    seen = counts[worst] / _SIMULATED
    text = f"{outcome} is {seen:.2%} of the simulated trials, and has the probability {mass[worst]:.2%}"
    return text if tail[worst] < _BY_CHANCE else ""


def _of_draws(design: Design, coefficient: Array, deviation: Array) -> Iterator[str]:
    linear = design.linear(coefficient, deviation) + np.array([0, 0.05, -0.05])[:, None, None]
    apart = [design.log_likelihood(each) for each in linear]
    with suppress(ValueError, IndexError):
        if np.allclose(design.log_likelihood(linear), apart, equal_nan=True):
            return
    yield (
        "log_likelihood does not score several draws at once. Its parameters then have the shape (draws, rows), so "
        "use arithmetic that broadcasts, such as np.where in place of a mask."
    )


def _of_stan(design: Design, coefficient: Array, deviation: Array) -> Iterator[str]:
    data = stan_data(design, settled=design.settled_at(coefficient, deviation))
    program = executable(design.model)
    if problem := disagreement(program, design, coefficient, deviation):
        yield problem
    raw = non_centred_point(design, coefficient, deviation)
    own = np.full(design.n_trial_parameters, 0.3)
    point = np.concatenate([coefficient, raw["spread_raw"], raw["deviation_raw"].T.ravel(), own])
    steps = 1e-6 * np.eye(len(point))[: len(coefficient)]
    values, gradients = log_density_and_gradient(program, data, [point, *(point + steps), *(point - steps)])
    differences = np.subtract(*values[1:].reshape(2, -1)) / 2e-6
    wrong = ~np.isclose(gradients[0, : len(steps)], differences, rtol=1e-4, atol=1e-4)
    if names := dict.fromkeys(design.terms[index].parameter for index in np.flatnonzero(wrong)):
        yield (
            f"Stan's gradient for {listing(names)} does not match finite differences. The usual causes are a function "
            "whose gradient is approximate, such as std_normal_lcdf, and a step or an infinity in the likelihood."
        )


def _listed(values: Values | dict[str, Any], index: int) -> str:
    return ", ".join(
        f"{name} = {value[index]:.3g}" for name, value in values.items() if not np.ndim(value[index])
    )
