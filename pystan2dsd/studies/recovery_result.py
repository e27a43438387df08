"""What `recover` found: its tables, its words and its report."""

import os
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from pystan2dsd.reporting import page
from pystan2dsd.studies import figures
from pystan2dsd.studies.folder import results_folder, write_tables
from pystan2dsd.studies.runner import JobResult
from pystan2dsd.studies.scoring import (
    ROUGH,
    TRUSTED,
    Scores,
    counts,
    describe_fits,
    finished,
    fits_table,
    unreliable,
)

_LOW_COVERAGE = 0.8
_VERDICTS = {
    "trusted": "Individual values of {} can be trusted.",
    "rough": "Individual values of {} are only a rough guide.",
    "not trusted": "Do not read anything into individual values of {}.",
    "not assessed": "There are too few participants or differences between them to assess {}.",
}
PARAMETERS_CAPTION = (
    "Participants' posterior means against their true values, in natural units. The correlation is the "
    "mean over data sets, bias is estimate less truth, and coverage is the share of 90% intervals that hold "
    f"the truth. Values are trusted from a correlation of {TRUSTED}, and rough from {ROUGH}."
)


@dataclass(frozen=True, eq=False, repr=False)
class Recovery:
    parameters: pd.DataFrame
    """For each model and parameter, how well participants' values were recovered."""
    population: pd.DataFrame
    """The same for the median participant, the spreads and the effects."""
    matrix: pd.DataFrame
    """How much of each estimate is due to each true parameter."""
    models: pd.DataFrame | None
    """With several fits, the confusion matrix: how often data from `model` selected `selected`."""
    fits: pd.DataFrame
    """Each fit's convergence, or its error."""
    points: pd.DataFrame
    """Every simulated participant's true and estimated values."""
    warnings: list[str]
    method: list[str]
    """What was simulated anew, and what was not."""

    @classmethod
    def of(cls, results: list[JobResult], warnings: list[str], method: list[str]) -> "Recovery":
        names = dict.fromkeys(result.job["model"] for result in results if result.error is None)
        by_model = {name: [result for result in results if result.job["model"] == name] for name in names}
        fits = fits_table(results)
        label = {"method": "approximate"} if (fits["status"] == "approximate").any() else {}

        def stacked(table: Callable[[list[dict]], pd.DataFrame]) -> pd.DataFrame:
            parts = {
                name: table(finished(own)).assign(**counts(own), **label) for name, own in by_model.items()
            }
            return pd.concat(parts, names=["model"]).reset_index("model").reset_index(drop=True)

        def scored(table: Callable[[Scores], pd.DataFrame]) -> pd.DataFrame:
            return stacked(lambda values: table(Scores([value["score"] for value in values])))

        models = stacked(_confusion) if finished(results)[0]["verdicts"] else None
        tables = [scored(table) for table in (Scores.parameters, Scores.population, Scores.matrix)]
        return cls(tables[0], tables[1], tables[2], models, fits, scored(Scores.points), warnings, method)

    @property
    def conclusions(self) -> list[str]:
        """On participants' values, on the population's where they go wrong, and on telling models apart."""
        found = [f"{name}: {_trust(own)}" for name, own in self.parameters.groupby("model", sort=False)]
        found += [
            f"{name}: Too few 90% intervals held the truth for {'; '.join(missed)}."
            for name, own in self.population.groupby("model", sort=False)
            if (missed := unreliable(own))
        ]
        if self.models is not None:
            found += [
                f"Where everyone follows {row.model}, {row.individuals:.0%} of participants are best "
                f"explained by it. Of {row.datasets} such groups, it predicts best in "
                f"{row.group_by_prediction * row.datasets:.0f} and is the most frequent model in "
                f"{row.group_by_frequency * row.datasets:.0f}."
                for row in self.models.query("model == selected").itertuples()
            ]
        return found

    def save(self, out: str | os.PathLike[str]) -> None:
        """Write the tables and report.html into a folder."""
        folder = results_folder(out)
        tables = {
            "parameter_recovery.csv": self.parameters,
            "population_recovery.csv": self.population,
            "recovery_matrix.csv": self.matrix,
            "model_recovery.csv": self.models,
            "fits.csv": self.fits,
        }
        write_tables(folder, tables)
        names = list(self.parameters["model"].unique())
        sections = {
            "Answer": [
                *(page.callout(text) for text in self.conclusions),
                fits_callout(self.fits),
                *(page.callout(text, "warning") for text in self.warnings),
            ],
            **{f"Parameters of {name}": self._parameter_blocks(name) for name in names},
            "Telling the models apart": self._confusion_blocks(),
            "How the data were simulated": [page.bullets(self.method), fits_listing(self.fits)],
        }
        page.write_page(folder / "report.html", f"Recovery of {', '.join(names)}", sections)

    def __repr__(self) -> str:
        shown = self.parameters[["model", "parameter", "correlation", "bias", "coverage", "verdict"]]
        table = shown.to_string(index=False, float_format=page.number)
        return "\n".join([*self.conclusions, table, describe_fits(self.fits), *self.warnings])

    def _parameter_blocks(self, name: str) -> list[page.Block]:
        parameters, population, matrix, points = (
            table[table["model"] == name].drop(columns="model")
            for table in (self.parameters, self.population, self.matrix, self.points)
        )
        blocks = [
            page.table(for_reading(parameters), PARAMETERS_CAPTION),
            page.figure(
                figures.truth_and_estimate(points),
                "Each point is a simulated participant. Perfect recovery lies on the line, and a "
                "flatter cloud is shrinkage toward the group.",
            ),
        ]
        if len(matrix) > 1:
            caption = (
                "The recovery matrix: the squared partial correlation of each estimate with each true "
                "parameter. A large number off the diagonal means that one is mistaken for another."
            )
            blocks.append(page.figure(figures.recovery_matrix(matrix), caption))
        caption = "The population's parameters. Their coverage rests on one interval from each data set."
        return [*blocks, page.table(for_reading(population), caption)]

    def _confusion_blocks(self) -> list[page.Block]:
        if self.models is None:
            return []
        caption = (
            "Left: the share of participants whose own evidence is highest for each model, at even odds. "
            "The others: the share of data sets in which a model has the best elpd, or the highest frequency."
        )
        return [page.figure(figures.confusion(self.models), caption), page.table(for_reading(self.models))]


def for_reading(table: pd.DataFrame) -> pd.DataFrame:
    """Without what the page says once, at its top."""
    shown = table.drop(columns=["datasets", "unconverged", "failed", "method"], errors="ignore")
    return shown.rename(
        columns=lambda name: name.replace("_se", " SE").replace("_sd", " SD").replace("_", " ")
    )


def fits_callout(fits: pd.DataFrame) -> page.Block:
    return page.callout(describe_fits(fits), "good" if (fits["status"] == "converged").all() else "warning")


def fits_listing(fits: pd.DataFrame) -> page.Block:
    shown = fits.dropna(axis=1, how="all").astype(object)
    return page.folded(
        "Every fit",
        [page.table(shown.where(shown.notna(), "").rename(columns=lambda name: name.replace("_", " ")))],
    )


def _confusion(values: list[dict]) -> pd.DataFrame:
    verdicts = pd.DataFrame([verdict for value in values for verdict in value["verdicts"]])
    return verdicts.groupby("selected", sort=False, as_index=False).mean()


def _trust(parameters: pd.DataFrame) -> str:
    sentences = []
    for verdict, sentence in _VERDICTS.items():
        names = [
            row.parameter if pd.isna(row.correlation) else f"{row.parameter} (r = {row.correlation:.2f})"
            for row in parameters[parameters["verdict"] == verdict].itertuples()
        ]
        if names:
            sentences.append(sentence.format(", ".join(names)))
    if len(narrow := parameters["parameter"][parameters["coverage"] < _LOW_COVERAGE]):
        sentences.append(
            f"The 90% intervals of {', '.join(narrow)} held the truth in under {_LOW_COVERAGE:.0%} of cases."
        )
    return " ".join(sentences)
