"""Planning without data: recovery and power as trials and people grow."""

import os
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from pystan2dsd.errors import InputError, unknown
from pystan2dsd.fitting import fit_design
from pystan2dsd.reporting import page
from pystan2dsd.sampling.settings import Settings
from pystan2dsd.studies import figures, scoring
from pystan2dsd.studies.folder import check_datasets, jobs_folder, results_folder, write_tables
from pystan2dsd.studies.recovery_result import PARAMETERS_CAPTION, fits_callout, fits_listing, for_reading
from pystan2dsd.studies.runner import Job, JobResult, run_jobs
from pystan2dsd.studies.scoring import TRUSTED, Scores
from pystan2dsd.studies.study import Study
from pystan2dsd.studies.truth import model_fingerprint

ENOUGH_POWER = 0.8


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    study: Study
    parameters: pd.DataFrame
    """For each size and parameter, how well participants' values were recovered."""
    population: pd.DataFrame
    """The same for the median participant, the spreads and the effects."""
    power: pd.DataFrame | None
    """For each size and effect, how often it was found."""
    fits: pd.DataFrame
    """Each fit's convergence, or its error."""

    @property
    def conclusions(self) -> list[str]:
        varying = self.parameters.dropna(subset="correlation").groupby("parameter", sort=False)
        found = [_trials_needed(str(name), own) for name, own in varying]
        if self.power is not None:
            found += [
                _size_needed(str(name), own) for name, own in self.power.groupby("parameter", sort=False)
            ]
        return found

    def save(self, out: str | os.PathLike[str]) -> None:
        """Write the tables and report.html into a folder."""
        folder = results_folder(out)
        tables = {
            "parameter_recovery.csv": self.parameters,
            "population_recovery.csv": self.population,
            "power.csv": self.power,
            "fits.csv": self.fits,
        }
        write_tables(folder, tables)
        sections = {
            "Answer": [*map(page.callout, self.conclusions), fits_callout(self.fits)],
            "Power": self._power_blocks(),
            "Recovery": self._recovery_blocks(),
            "How the data were simulated": [
                page.paragraph(str(self.study)),
                page.paragraph(
                    "Each data set was read and fitted as a real one would be, with the default priors. The "
                    "answers hold as far as these values, and the model, hold for your participants."
                ),
                fits_listing(self.fits),
            ],
        }
        page.write_page(folder / "report.html", f"Planning a study with {self.study.instance.name}", sections)

    def __repr__(self) -> str:
        sizes = ["people", "trials"]
        correlations = self.parameters.pivot_table("correlation", sizes, "parameter", sort=False)
        lines = [*self.conclusions]
        if len(correlations):
            lines += [
                "Correlations with the truth:",
                correlations.round(2).reset_index().to_string(index=False),
            ]
        if self.power is not None:
            shown = self.power[[*sizes, "parameter", "effect", "power", "power_lower", "power_upper"]]
            lines += ["Power:", shown.round(2).to_string(index=False)]
        return "\n".join([*lines, scoring.describe_fits(self.fits)])

    def _power_blocks(self) -> list[page.Block]:
        if self.power is None:
            return []
        caption = (
            "The share of data sets in which the effect's 95% interval lay wholly on the true side of 0. "
            "Bars are 95% intervals for that share: more data sets narrow them."
        )
        return [
            page.figure(figures.power(self.power, ENOUGH_POWER), caption),
            page.table(for_reading(self.power)),
        ]

    def _recovery_blocks(self) -> list[page.Block]:
        blocks = [
            page.table(for_reading(self.parameters), PARAMETERS_CAPTION),
            page.folded("The population's parameters", [page.table(for_reading(self.population))]),
        ]
        if self.parameters["correlation"].isna().all():
            return blocks
        caption = "The correlation of participants' estimates with their true values, ± 2 standard errors."
        return [page.figure(figures.correlations(self.parameters, TRUSTED), caption), *blocks]


def plan(
    study: Study,
    *,
    people: int | Iterable[int],
    trials: int | Iterable[int],
    datasets: int = 20,
    out: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
    **sampler: Any,
) -> Plan:
    """Simulate and fit a study at every combination of `people` and `trials` per person.

    Parameters
    ----------
    datasets
        How many at each size. Correlations need few; power is known to ±0.2 from 20, and to ±0.1 from 100.
    out
        A folder for the tables and the report. A stopped study goes on from what it finds there, and so
        does one with more sizes or data sets.
    scheduler
        The address of a dask scheduler. By default the fits run on this machine's cores.
    seed, cores, progress, method, chains, warmup, draws, adapt_delta, max_treedepth
        As for `fit`, but the seed is 1 unless given.
    """
    if not isinstance(study, Study):
        raise InputError(f"plan takes a Study, not a {type(study).__name__}.")
    settings = Settings.take_from(sampler := {"seed": 1} | sampler)
    for name in sampler:
        raise unknown("option", name, Settings().as_given())
    check_datasets(datasets)
    sizes = [(group, length) for group in _listed(people) for length in _listed(trials)]
    for size in sizes:
        study.check_size(*size)
    if not sizes:
        raise InputError("Give at least one number of people and one of trials.")
    # What cannot be fitted is refused now, and not once in every job.
    study.design_for(study.simulate(*min(sizes), seed=settings.seed))
    model = model_fingerprint(study.design_for(study.simulate(20, 100, seed=0)))

    jobs = [
        {"people": group, "trials": length, "dataset": number + 1}
        for number in range(datasets)
        for group, length in sorted(sizes)
    ]
    with jobs_folder(out) as folder:
        results = run_jobs(
            partial(_replicate, study, scoring.sampler_of(settings)),
            jobs,
            folder,
            seed=settings.seed,
            cores=settings.cores,
            scheduler=scheduler,
            progress=settings.progress,
            inputs=[
                asdict(study) | {"model": [study.instance.name, study.instance.options, model]},
                scoring.sampler_of(settings),
            ],
        )
    scoring.check_some_finished(results)
    label = {"method": "approximate"} if settings.method == "approximate" else {}
    result = Plan(
        study,
        _by_size(results, Scores.parameters).assign(**label),
        _by_size(results, Scores.population).assign(**label),
        _by_size(results, partial(_power, study)).assign(**label) if study.effects else None,
        scoring.fits_table(results),
    )
    if out is not None:
        result.save(out)
    return result


def _listed(counts: Any) -> list[Any]:
    return list(
        dict.fromkeys(np.atleast_1d(list(counts) if isinstance(counts, Iterable) else counts).tolist())
    )


def _replicate(study: Study, sampler: dict[str, Any], job: Job, seed: int) -> dict[str, Any]:
    simulation = study.simulate(job["people"], job["trials"], seed)
    fit = fit_design(study.design_for(simulation), scoring.in_a_job(sampler, seed + 1))
    return {
        "fits": [{"fitted": fit.name} | scoring.diagnostics(fit)],
        "score": scoring.score(fit, simulation.truth),
    }


def _by_size(results: list[JobResult], table: Callable[[Scores], pd.DataFrame]) -> pd.DataFrame:
    by_size: dict[tuple[int, int], list[JobResult]] = {}
    for result in results:
        by_size.setdefault((result.job["people"], result.job["trials"]), []).append(result)
    parts = {
        size: table(Scores([value["score"] for value in values])).assign(**scoring.counts(own))
        for size, own in by_size.items()
        if (values := scoring.finished(own))
    }
    return (
        pd.concat(parts, names=["people", "trials"]).reset_index(["people", "trials"]).reset_index(drop=True)
    )


def _power(study: Study, scores: Scores) -> pd.DataFrame:
    rows = []
    for name, effect in study.effects.items():
        sets = scores.estimates_of(f"{name}_coef[{study.covariate}]")
        # With no true effect, a finding on either side counts: that is the rate of false alarms.
        found = ((sets["lower"] > 0) & (effect >= 0)) | ((sets["upper"] < 0) & (effect <= 0))
        lower, upper = binomtest(int(found.sum()), len(found)).proportion_ci(method="wilson")
        rows.append((name, effect, sets["estimate"].mean(), found.mean(), lower, upper))
    return pd.DataFrame(
        rows, columns=["parameter", "effect", "mean_estimate", "power", "power_lower", "power_upper"]
    )


def _trials_needed(name: str, sizes: pd.DataFrame) -> str:
    # More people hardly change what is known about each one, so their sizes are averaged.
    by_trials = sizes.groupby("trials")["correlation"].mean()
    if len(enough := by_trials[by_trials >= TRUSTED]):
        return (
            f"Individual values of {name} can be trusted at {enough.index[0]:,} trials "
            f"(r = {enough.iloc[0]:.2f})"
            + (
                ", the fewest tried."
                if enough.index[0] == by_trials.index[0]
                else ", and not at the fewer tried."
            )
        )
    return (
        f"Individual values of {name} stay below r = {TRUSTED}, with {by_trials.iloc[-1]:.2f} at "
        f"{by_trials.index[-1]:,} trials."
    )


def _size_needed(name: str, sizes: pd.DataFrame) -> str:
    if not sizes["effect"].any():
        rate = np.average(sizes["power"], weights=sizes["datasets"])
        return f"There is no true effect on {name}, and one was found in {rate:.0%} of the data sets."
    enough = sizes[sizes["power"] >= ENOUGH_POWER]
    best = sizes.loc[
        (enough["people"] * enough["trials"]).idxmin() if len(enough) else sizes["power"].idxmax()
    ]
    figure = (
        f"{best.people:,} people × {best.trials:,} trials, with {best.power:.0%} "
        f"({best.power_lower:.0%} to {best.power_upper:.0%} from {best.datasets} data sets)"
    )
    if len(enough):
        return (
            f"For the effect on {name}, the smallest study tried with {ENOUGH_POWER:.0%} power is {figure}."
        )
    return f"No study tried has {ENOUGH_POWER:.0%} power for the effect on {name}. The best is {figure}."
