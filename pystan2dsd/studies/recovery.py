"""Recovery on the user's own design: simulate from each fit, fit again, and compare with the truth."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pystan2dsd.comparison import compare, named
from pystan2dsd.comparison.comparable import check_comparable
from pystan2dsd.design import Design
from pystan2dsd.design.centring import follows_errors
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.fitting import Fit, fit_design
from pystan2dsd.maths import Array
from pystan2dsd.observations import RATING, RATING_TIME, TIME, in_words
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.settings import Settings
from pystan2dsd.studies import scoring
from pystan2dsd.studies.adaptive import simulate_outcomes
from pystan2dsd.studies.folder import check_datasets, jobs_folder
from pystan2dsd.studies.recovery_result import Recovery
from pystan2dsd.studies.runner import Job, run_jobs
from pystan2dsd.studies.staircase import Staircase, check_can_adapt
from pystan2dsd.studies.truth import Truth, model_fingerprint, without_criteria

SOURCES = ("population", "estimates")


@dataclass(frozen=True, eq=False)
class Generator:
    """Makes data sets like the one that a fit was given."""

    population: Truth
    estimates: tuple[Array, Array | None] | None
    """The participants' own deviations and the items' effects, if these are the truth in place of new draws."""
    staircase: Staircase | None

    def simulate(self, rng: np.random.Generator) -> tuple[pd.DataFrame, xr.Dataset]:
        """The columns that change, and the truth."""
        population, design = self.population, self.population.design
        own = self.estimates or (population.draw_people(rng), population.draw_items(rng))
        truth, each = population.values(*own), population.as_draw(*own).by_task(design)
        parts = [self._outcomes(part, draw, rng) for part, draw in zip(design.parts, each, strict=True)]
        outcomes = pd.concat(parts).loc[design.trials.table.index]
        if any(part.trials.reading.binning == "quantile" for part in design.parts):
            truth = without_criteria(truth)
        if self.estimates is not None:
            # The estimates are less spread than the fitted population, so its SDs are not their truth.
            truth = truth.drop_vars(
                [name for name in map(str, truth) if name.endswith(("_sd", "correlation"))]
            )
        return outcomes if self.staircase else outcomes.drop(columns="stimulus"), truth

    def _outcomes(self, design: Design, draw: Draws, rng: np.random.Generator) -> pd.DataFrame:
        (coefficient,), (deviation,) = draw.thinned(1)
        outcomes = simulate_outcomes(design, coefficient, deviation, rng, self.staircase)
        table, binning = design.trials.table, design.trials.reading.binning
        if "rating" in outcomes and binning in ("quantile", "pooled"):
            groups = table["participant"] if binning == "quantile" else pd.Series(0, table.index)
            outcomes["rating"] = _binned_as_observed(outcomes["position"], table["rating"], groups)
        for kind in design.model.outcomes:
            outcomes[kind.column] = outcomes[kind.column].mask(kind.is_missing(design.trial_rows))
        return outcomes

    def fingerprint(self) -> list[Any]:
        population, trials = self.population, self.population.design.trials
        arrays = [population.coefficient, population.spread, population.correlation, *(self.estimates or ())]
        return [
            repr(population.design.spec),
            model_fingerprint(population.design),
            [
                trials.reading.binning,
                trials.reading.coding,
                trials.reading.n_ratings,
                trials.reading.about_deadline,
            ],
            str(pd.util.hash_pandas_object(pd.concat([trials.table, trials.predictors], axis=1)).sum()),
            [np.asarray(array).tolist() for array in arrays],
            self.staircase and asdict(self.staircase),
        ]


def recover(
    fits: Fit | Iterable[Fit] | Mapping[str, Fit],
    *,
    datasets: int = 10,
    source: str = "population",
    staircase: Staircase | None = None,
    out: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
    **sampler: Any,
) -> Recovery:
    """How well this design recovers each fit's parameters and, with several fits, tells the models apart.

    Parameters
    ----------
    datasets
        How many to simulate from each fit. Every model is fitted to each.
    source
        "population" draws new participants from the fitted population. "estimates" takes the real
        participants' posterior means, which are shrunk together and so understate recovery.
    staircase
        Runs this staircase on the simulated choices. Without it the real strengths are shown again.
    out
        A folder for the tables and the report. A stopped study goes on from what it finds there.
    scheduler
        The address of a dask scheduler. By default the fits run on this machine's cores.
    seed, cores, progress, method, chains, warmup, draws, adapt_delta, max_treedepth
        As for `fit`. By default, the seed is the first fit's and each model is sampled as its fit was.
    """
    fits = _checked(fits, source, staircase)
    check_datasets(datasets)
    settings = {name: _settings_like(fit, sampler) for name, fit in fits.items()}
    samplers = {name: scoring.sampler_of(own) for name, own in settings.items()}
    generators = {
        name: Generator(
            Truth.fitted(fit),
            _estimates(fit.draws) if source == "estimates" else None,
            staircase,
        )
        for name, fit in fits.items()
    }
    first = next(iter(settings.values()))
    with jobs_folder(out) as folder:
        results = run_jobs(
            partial(_replicate, generators, samplers),
            [{"model": name, "dataset": number + 1} for number in range(datasets) for name in fits],
            folder,
            seed=first.seed,
            cores=first.cores,
            scheduler=scheduler,
            progress=first.progress,
            inputs=[[name, generators[name].fingerprint(), samplers[name]] for name in fits],
        )
    scoring.check_some_finished(results)
    recovery = Recovery.of(
        results, _warnings(fits, source, staircase), _method(fits, source, staircase, first)
    )
    if out is not None:
        recovery.save(out)
    return recovery


def _estimates(draws: Draws) -> tuple[Array, Array | None]:
    item = None if draws.item is None else draws.item.mean(axis=(0, 1), dtype=float)
    return draws.deviation.mean(axis=(0, 1), dtype=float), item


def _replicate(
    generators: dict[str, Generator], samplers: dict[str, Any], job: Job, seed: int
) -> dict[str, Any]:
    outcomes, truth = generators[job["model"]].simulate(np.random.default_rng([seed, 1]))
    fits = {
        name: fit_design(
            generator.population.design.with_outcomes(outcomes), scoring.in_a_job(samplers[name], seed)
        )
        for name, generator in generators.items()
    }
    return {
        "fits": [{"fitted": name} | scoring.diagnostics(fit) for name, fit in fits.items()],
        "score": scoring.score(fits[job["model"]], truth),
        "verdicts": _verdicts(fits) if len(fits) > 1 else [],
    }


def _binned_as_observed(position: pd.Series, observed: pd.Series, groups: pd.Series) -> pd.Series:
    """Quantile bins: within each group, the simulated confidences fill bins as large as the real ones.

    So the piles of ties that made a real participant's bins unequal are kept too.
    """
    rated = pd.DataFrame({"group": groups, "position": position, "rating": observed}).dropna()
    by_confidence = rated.sort_values(["group", "position"]).index
    ratings = rated.sort_values(["group", "rating"])["rating"].to_numpy()
    return pd.Series(ratings, by_confidence).reindex(observed.index)


def _verdicts(fits: dict[str, Fit]) -> list[dict[str, Any]]:
    """What a comparison concludes about each model."""
    comparison = compare(fits, cores=1)
    table = comparison.table.set_index("model")
    # At even odds. Under the estimated frequencies, everyone would simply follow the group's winner.
    evidence = comparison.participants.pivot(index="participant", columns="model", values="log_evidence")
    return [
        {
            "selected": name,
            "individuals": float(np.mean(evidence.idxmax(axis=1) == name)),
            "group_by_prediction": float(table["elpd"].idxmax() == name),
            "group_by_frequency": float(table["frequency"].idxmax() == name),
            "mean_frequency": float(table.loc[name, "frequency"]),
        }
        for name in fits
    ]


def _settings_like(fit: Fit, given: dict[str, Any]) -> Settings:
    keywords = scoring.sampler_of(fit.settings) | {"seed": fit.settings.seed}
    keywords |= {name: value for name, value in given.items() if value is not None}
    settings = Settings.take_from(keywords)
    for name in keywords:
        raise unknown("option", name, Settings().as_given())
    return settings


def _checked(given: Any, source: str, staircase: Staircase | None) -> dict[str, Fit]:
    listed = list(given.values()) if isinstance(given, Mapping) else np.atleast_1d(given).tolist()
    if not listed or not all(isinstance(fit, Fit) for fit in listed):
        raise InputError("recover takes a fit or a list of fits. Open a saved one with load.")
    if source not in SOURCES:
        raise unknown("source of true values", source, SOURCES)
    if not isinstance(staircase, Staircase | None):
        raise InputError(f"staircase must be a Staircase, not {staircase!r}.")
    fits = named(given)
    for name, fit in fits.items():
        if fit.design.spec.prior_only:
            raise InputError(
                f"{name} was drawn from the prior alone, so it has no fitted population. Use plan."
            )
        if staircase:
            check_can_adapt(fit.design)
    if len(fits) > 1:
        check_comparable({name: fit.design for name, fit in fits.items()})
        if len(explained := {in_words(fit.design.model.outcomes) for fit in fits.values()}) > 1:
            raise InputError(
                "Every model is fitted to the others' simulations, so all must explain the same outcomes. These "
                f"explain {'; '.join(sorted(explained))}. Recover them apart."
            )
        shared = ["participant", "response", *(["stimulus"] if staircase else [])]
        first, *others = (fit.trials.table[shared].reset_index(drop=True) for fit in fits.values())
        if not all(first.equals(other) for other in others):
            raise InputError(
                "These fits hold their trials in different orders or units. Fit them to one file."
            )
    return fits


def _warnings(fits: dict[str, Fit], source: str, staircase: Staircase | None) -> list[str]:
    found = [
        f"The fit of {name} did not converge, so its population is rough."
        for name, fit in fits.items()
        if fit.convergence.problems
    ]
    found += [
        f"{name}: {parameter} has a predictor that differs between people, and its correlation includes what "
        "that predictor alone would tell. Recover a fit without it to see what a person's own trials tell."
        for name, fit in fits.items()
        for parameter, predictors in fit.design.hierarchy.predictors.items()
        if parameter in fit.design.hierarchy.parameters
        and not all(each.within for each in predictors.columns)
    ]
    if source == "estimates":
        found.append(
            "The true values are the participants' own estimates. These are shrunk toward the group, "
            "so they differ less than people do, and recovery looks worse than it is. Judge the design by "
            "true values from the population."
        )
    if not staircase and any(follows_errors(part.trials) for part in next(iter(fits.values())).parts):
        found.append(
            "The strengths seem to follow a staircase. They were shown again as they were, and did not "
            "follow the simulated choices. Describe the staircase with --staircase to run it again."
        )
    return found


def _method(fits: dict[str, Fit], source: str, staircase: Staircase | None, settings: Settings) -> list[str]:
    design = next(iter(fits.values())).design
    outcomes = design.model.outcomes
    binning = design.parts[0].trials.reading.binning if RATING in outcomes else ""
    sentences = [
        f"Each data set has the real study's {len(design.participants):,} participants and "
        f"{len(design.trials):,} trials, with their predictors. The seed is {settings.seed}.",
        "True values were drawn anew for each data set from the fitted population, at its posterior mean."
        if source == "population"
        else "True values are the participants' posterior means, the same in each data set.",
        f"Strengths followed {staircase}." if staircase else "Each participant saw their real stimuli.",
        (
            "Simulated confidence was cut again at each participant's own quantiles, into bins as large "
            "as their real ones. The bins then set the criteria g, which have no true value to score."
        )
        * (binning == "quantile"),
        "Simulated confidence was cut again at everyone's quantiles." * (binning == "pooled"),
        "Ratings that are missing in the real data are missing here." * (RATING in outcomes),
        (
            f"The deadline was {limit}."
            if (limit := design.parts[0].trials.reading.about_deadline)
            else "There was no deadline."
        )
        * (TIME in outcomes),
        "The ratings' times are the real ones." * (RATING_TIME in design.model.inputs),
        "The items' effects were drawn anew too." * (source == "population" and bool(len(design.items))),
        "Lags and learnt values followed the simulated outcomes." * any(part.order for part in design.parts),
        "No simulated participant or trial was excluded.",
        "The data come from the model itself. Real people do not, so real recovery may be worse.",
    ]
    return list(filter(None, sentences))
