"""Holding fits against the true values: one fit as JSON, then many fits as tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.stats import binom

from pystan2dsd.errors import StanError
from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.summaries import INTERVAL, elements
from pystan2dsd.maths import Array
from pystan2dsd.observations import CRITERIA
from pystan2dsd.sampling.settings import Settings
from pystan2dsd.studies.runner import JobResult

COVERAGE = 0.9
TRUSTED, ROUGH = 0.7, 0.5
"""The correlations with the truth from which individual values can be trusted, or are a rough guide."""
Score = dict[str, Any]


def sampler_of(settings: Settings) -> dict[str, Any]:
    """The settings that a result depends on."""
    given = settings.as_given()
    return {name: value for name, value in given.items() if name not in ("seed", "cores", "progress")}


def in_a_job(sampler: dict[str, Any], seed: int) -> Settings:
    """The jobs run side by side, so each takes one core."""
    return Settings.take_from(sampler | {"seed": seed, "cores": 1, "progress": False})


def diagnostics(fit: Fit) -> dict[str, Any]:
    verdict = fit.convergence
    return {
        "status": "approximate" if fit.approximate else "converged" if verdict.converged else "unconverged",
        "largest_rhat": verdict.largest_rhat,
        "smallest_ess": verdict.smallest_ess,
        "divergences": verdict.divergences,
    }


def score(fit: Fit, truth: xr.Dataset) -> Score:
    """The estimates beside the true values, for the participants and for the population."""
    people, population = {}, {}
    effects = {
        f"{term.parameter}_coef[{(term.task + ', ') * bool(term.task)}{term.label}]"
        for term in fit.design.terms
        if term.source
    }
    for name in (str(name) for name in truth.data_vars if name in fit.posterior):
        true_values = dict(elements(truth[name]))
        for label, chains in elements(fit.posterior[name]):
            key = f"{name}[{label}]" if label else name
            if label not in true_values or (name.endswith("_coef") and key not in effects):
                continue
            true, draws = true_values[label][0, 0], np.concatenate(chains)
            # A task may lack some people, or the whole variable.
            if np.isnan(true).all():
                continue
            if np.ndim(true):
                true, draws = true[~np.isnan(true)], draws[:, ~np.isnan(true)]
            low, high = _interval(draws, COVERAGE)
            entry = {
                "truth": true,
                "estimate": draws.mean(axis=0, dtype=float),
                "covered": (low <= true) & (true <= high),
            }
            if np.ndim(true):
                people[key] = {field: values.tolist() for field, values in entry.items()}
            # No interval holds an SD of exactly 0.
            elif true or not name.endswith("_sd"):
                entry["lower"], entry["upper"] = _interval(draws, INTERVAL)
                population[key] = {field: value.item() for field, value in entry.items()}
    return {"people": people, "population": population}


@dataclass(frozen=True)
class Scores:
    """Those of the data sets that differ only by chance."""

    each: list[Score]

    def parameters(self) -> pd.DataFrame:
        rows = []
        for name in self.each[0]["people"]:
            truth, estimate, covered = (
                self._people(name, field) for field in ("truth", "estimate", "covered")
            )
            # Within each data set, because a study compares its own participants.
            correlations = pd.Series((_standardised(truth) * _standardised(estimate)).mean(axis=1))
            rows.append(
                {
                    "parameter": name,
                    "correlation": correlations.mean(),
                    "correlation_se": correlations.sem(),
                    "bias": np.mean(estimate - truth),
                    "rmse": np.sqrt(np.mean((estimate - truth) ** 2)),
                    "coverage": covered.mean(),
                    "true_mean": truth.mean(),
                    "true_sd": truth.std(axis=1).mean(),
                    "verdict": _verdict(correlations.mean()),
                }
            )
        return pd.DataFrame(rows)

    def population(self) -> pd.DataFrame:
        rows = []
        for name in self.each[0]["population"]:
            sets = self.estimates_of(name)
            error = sets["estimate"] - sets["truth"]
            rows.append((name, sets["truth"].mean(), error.mean(), error.sem(), sets["covered"].mean()))
        return pd.DataFrame(rows, columns=["variable", "truth", "bias", "bias_se", "coverage"])

    def estimates_of(self, variable: str) -> pd.DataFrame:
        return pd.DataFrame([each["population"][variable] for each in self.each])

    def points(self) -> pd.DataFrame:
        """Every simulated participant's true and estimated values."""
        parts = [
            pd.DataFrame(
                {"parameter": name}
                | {field: self._people(name, field).ravel() for field in ("truth", "estimate")}
            )
            for name in self.each[0]["people"]
        ]
        return pd.concat(parts, ignore_index=True)

    def matrix(self) -> pd.DataFrame:
        """Squared partial correlations of each estimate with each true parameter, given the other true ones.

        The criteria are left out. They are in units of other parameters, and would stand in for those.
        """
        # Items, and tasks that some people lack, cannot stand in one table with the rest.
        sizes = pd.Series({name: len(own["truth"]) for name, own in self.each[0]["people"].items()})
        sizes = sizes[~sizes.index.str.contains(r"_item\b")]
        truth, estimate = (
            pd.DataFrame(
                {
                    name: _standardised(self._people(name, field)).ravel()
                    for name in sizes.index[sizes == sizes.max()]
                }
            )
            for field in ("truth", "estimate")
        )
        names = [name for name in truth.dropna(axis=1) if not name.startswith(f"{CRITERIA.name}[")]
        rows = []
        for true in names if len(truth) > len(names) + len(self.each) + 1 else []:
            others = truth[[name for name in names if name != true]].to_numpy()
            own = _unexplained(truth[true].to_numpy(), others)
            for name in estimate[names].dropna(axis=1):
                rest = _unexplained(estimate[name].to_numpy(), others)
                rows.append((name, true, (own @ rest) ** 2 / (own @ own) / np.maximum(rest @ rest, 1e-300)))
        return pd.DataFrame(rows, columns=["estimate", "truth", "partial_r2"])

    def _people(self, name: str, field: str) -> Array:
        """(data sets, participants)."""
        return np.array([each["people"][name][field] for each in self.each], dtype=float)


def finished(results: list[JobResult]) -> list[Any]:
    return [result.value for result in results if result.error is None]


def check_some_finished(results: list[JobResult]) -> None:
    if not finished(results):
        raise StanError(f"All {len(results)} simulated data sets failed, the first with {results[0].error}")


def fits_table(results: list[JobResult]) -> pd.DataFrame:
    """One row for each fit, or for each data set that failed."""
    rows = [
        result.job | fit
        for result in results
        for fit in ([{"status": "failed", "error": result.error}] if result.error else result.value["fits"])
    ]
    columns = ["fitted", "status", "largest_rhat", "smallest_ess", "divergences", "error"]
    return pd.DataFrame(rows, columns=[*results[0].job, *columns])


def counts(results: list[JobResult]) -> dict[str, int]:
    """Of data sets. Unconverged ones are in the tables: to drop them would flatter the design."""
    values = finished(results)
    unconverged = sum(any(fit["status"] == "unconverged" for fit in value["fits"]) for value in values)
    return {"datasets": len(values), "unconverged": unconverged, "failed": len(results) - len(values)}


def unreliable(population: pd.DataFrame) -> list[str]:
    """The population's parameters whose intervals missed the truth more often than chance would have it."""
    covered = (population["coverage"] * population["datasets"]).round()
    missed = population[binom.cdf(covered, population["datasets"], COVERAGE) < 0.005]
    return [
        f"{row.variable} (true {row.truth:.3g}, estimated {row.truth + row.bias:.3g}, "
        f"coverage {row.coverage:.0%})"
        for row in missed.itertuples()
    ]


def describe_fits(fits: pd.DataFrame) -> str:
    made, failed = fits[fits["status"] != "failed"], fits[fits["status"] == "failed"]
    unconverged = (made["status"] == "unconverged").sum()
    if (made["status"] == "approximate").any():
        text = f"The {len(made)} fits are approximate: NUTS was not run. Use these numbers only to explore."
    elif unconverged:
        text = (
            f"{unconverged} of {len(made)} fits did not converge "
            f"(largest R-hat {made['largest_rhat'].max():.2f}, "
            f"smallest ESS {made['smallest_ess'].min():.0f}, divergences {made['divergences'].sum():.0f}). "
            "They are included. More --draws may help."
        )
    else:
        text = f"All {len(made)} fits converged."
    if len(failed):
        text += f" {len(failed)} data sets failed and are left out, the first with {failed['error'].iloc[0]}"
    return text


def _interval(draws: Array, share: float) -> Array:
    return np.quantile(draws, [(1 - share) / 2, (1 + share) / 2], axis=0)


def _standardised(values: Array) -> Array:
    """Each row. It is NaN where the values do not vary, or are too few for a correlation."""
    sd = values.std(axis=1, keepdims=True)
    varies = (sd > 1e-6 * np.abs(values).max()) & (values.shape[1] > 2)
    return (values - values.mean(axis=1, keepdims=True)) / np.where(varies, sd, np.nan)


def _unexplained(values: Array, others: Array) -> Array:
    return values - others @ np.linalg.lstsq(others, values)[0]


def _verdict(correlation: float) -> str:
    if np.isnan(correlation):
        return "not assessed"
    return "trusted" if correlation >= TRUSTED else "rough" if correlation >= ROUGH else "not trusted"
