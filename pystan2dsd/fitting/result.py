"""A fitted model."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pystan2dsd.data import Trials
from pystan2dsd.design import Design
from pystan2dsd.design.new_trials import NewTrials
from pystan2dsd.errors import InputError
from pystan2dsd.fitting import arviz_bridge, printing, storage, summaries
from pystan2dsd.fitting.conditions import by_level
from pystan2dsd.fitting.convergence import Convergence, judge
from pystan2dsd.fitting.effects import Effects
from pystan2dsd.fitting.effects.wording import asked
from pystan2dsd.fitting.own_models import Described
from pystan2dsd.models.outcomes import contaminant_probability, log_density
from pystan2dsd.models.protocols import HasPerturbations
from pystan2dsd.observations import CHOICE, CONTAMINANT
from pystan2dsd.observations.unanswered import with_placeholders
from pystan2dsd.sampling.compose import Program
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.search import find_laplace
from pystan2dsd.sampling.settings import Settings
from pystan2dsd.sampling.stan_data import stan_data


@dataclass(eq=False, repr=False)
class Fit:
    """What `fit` and `load` return. Print it for the verdict and the population's parameters."""

    design: Design
    draws: Draws
    posterior: xr.Dataset
    """The draws in natural units."""
    settings: Settings
    """As the kept chains were run."""
    record: dict[str, Any] = field(default_factory=dict)
    """Versions, date, seconds taken, and the attempts that were `abandoned`."""

    @property
    def name(self) -> str:
        return self.design.model.name

    @property
    def trials(self) -> Trials:
        """Those that were fitted."""
        return self.design.trials

    @property
    def approximate(self) -> bool:
        return self.settings.method == "approximate"

    @cached_property
    def convergence(self) -> Convergence:
        return judge(self._summary, self.draws, self.settings, self.design.participants)

    @cached_property
    def idata(self) -> Any:
        """For the installed ArviZ: InferenceData under 0.23, a DataTree under 1.x."""
        return arviz_bridge.for_installed_arviz(self._tree())

    def with_log_likelihood(self, draws_per_chain: int = 250) -> Any:
        """As `idata`, thinned, with each trial's log-likelihood for `az.loo`. It takes 4 bytes a trial and draw."""
        if refusal := self.design.model.why_no_density:
            raise InputError(f"This fit has no log-likelihood: {refusal}")
        kept = slice(None, None, -(-self.draws.shape[1] // max(draws_per_chain, 1)))
        coefficient, deviation = self.draws.coefficient[:, kept], self.draws.deviation[:, kept]
        design, shape = self.design, coefficient.shape[:2]
        by_row = np.empty((shape[0] * shape[1], len(design.rows)), dtype=np.float32)
        for part, rows, p in design.pieces(np.concatenate(coefficient), np.concatenate(deviation)):
            by_row[:, part] = log_density(design.model, rows, p)
        tree = self._tree().isel(draw=kept, missing_dims="ignore")
        tree["log_likelihood"] = xr.Dataset(
            {"outcome": (("chain", "draw", "trial"), by_row[:, design.row_of_trial].reshape(*shape, -1))},
            {
                "chain": tree["posterior"].chain,
                "draw": tree["posterior"].draw,
                "trial": self.trials.table.index.to_numpy(),
            },
        )
        return arviz_bridge.for_installed_arviz(tree)

    def summary(self, by: str | None = None) -> pd.DataFrame:
        """The population: the median participant in natural units, spreads and coefficients on link scales.

        With `by`, a column of a formula, it is the median participant at each `level` of that.
        """
        table = summaries.for_reading(self.design, self._summary) if by is None else self._by_level(by)[0]
        return self.labelled(table.copy())

    def participants(self, by: str | None = None) -> pd.DataFrame:
        """Each participant's parameters in natural units, at the average of their own predictors.

        With `by`, a column of a formula, there is a row for each `level` of it that the participant had.
        """
        if by is None:
            return self.labelled(summaries.participant_summary(self.design, self.posterior))
        return self.labelled(self._by_level(by)[1].copy())

    def effects(self, on: str = "parameters", negligible: Mapping[str, float] | None = None) -> pd.DataFrame:
        """Each predictor's contrasts in natural units, with the probability of their direction.

        Those that no formula asked for come last, marked as an `adjustment`. They are `clear` only after allowing
        for their number.

        Parameters
        ----------
        on
            "parameters", or "outcomes" for the same contrasts in mean confidence, accuracy and time.
        negligible
            By parameter or outcome, the largest change that does not matter, such as {"accuracy": 0.01}. By default
            it is a tenth of the SD between participants. `p_negligible` is the share of the posterior within it.
        """
        if isinstance(model := self.design.model, Described):
            is_saved = on in model.description["effects"] and not negligible
            return self.labelled(model.effects(on)) if is_saved else model.refuse()
        return self.labelled(self._effects.table(on, {} if negligible is None else negligible))

    def reliability(self) -> pd.DataFrame:
        """For each parameter, the share of the variance between participants that the data resolve."""
        return self.labelled(summaries.reliability(self.design, self.posterior))

    def predict(
        self, draws: int = 100, seed: int | None = None, new: pd.DataFrame | Trials | None = None
    ) -> dict[str, Any]:
        """Posterior predictive replicates of the fitted trials: for each outcome, an array (draws, trials).

        `new` is a table of other trials, with the stimulus and the predictors. An id that the fit does not know is
        a new person from the population. An unanswered trial has the response 0, and NaN for the rest. A withheld
        response is given as that response.
        """
        others = None if new is None else NewTrials(self.design, new)
        rng = np.random.default_rng(self.settings.seed if seed is None else seed)
        types = {
            kind.column: np.int8 if kind == CHOICE else np.float32 for kind in self.design.model.outcomes
        }
        replicates: dict[str, list[Any]] = {name: [] for name in types}
        for coefficient, deviation, root in zip(
            *self.draws.thinned(draws), self.draws.population_roots(draws), strict=True
        ):
            simulated = (
                others.simulate(coefficient, deviation, root, rng)
                if others
                else self.design.simulate(coefficient, deviation, rng)
            )
            for name, so_far in replicates.items():
                values = np.nan_to_num(simulated[name]) if name == CHOICE.column else simulated[name]
                so_far.append(values.astype(types[name]))
        return {name: np.stack(so_far) for name, so_far in replicates.items()}

    def perturbations(self, draws: int = 400) -> pd.DataFrame:
        """Each trial's eta, given that it was a decision, and its probability of being a `contaminant`.

        There is a row for every trial that was read, indexed as in `Trials`, so by a DataFrame's own index. It is
        NaN where the trial has no time, and eta is NaN where the trial can only be a contaminant.
        """
        design, sampled = self.design, self.draws.eta
        if not isinstance(model := design.model, HasPerturbations):
            raise InputError(
                f"Only the diffusion models with response times have perturbations, and {self.name} has none."
            )
        columns = self._implied_eta(model, draws) if sampled is None else np.pad(sampled, [(0, 1), (0, 0)])
        columns[:, design.rows.rt == 0] = np.nan
        table = pd.DataFrame(
            columns.T[design.row_of_trial], self.trials.table.index, ["mean", "sd", CONTAMINANT.name]
        )
        return self.labelled(design.all_trials.table[["participant"]].join(table).rename_axis("row"))

    def _implied_eta(self, model: HasPerturbations, draws: int) -> np.ndarray:
        design = self.design
        columns = np.empty((3, len(design.rows)))
        for part, rows, p in design.pieces(*self.draws.thinned(draws)):
            (first, second), weight = (
                model.perturbations(with_placeholders(rows), p),
                1 - contaminant_probability(design.model, rows, p),
            )
            total = np.where(weight.sum(axis=0) > 1e-12, weight.sum(axis=0), np.nan)
            mean, square = (weight * first).sum(axis=0) / total, (weight * second).sum(axis=0) / total
            columns[:, part] = (
                mean,
                np.sqrt(np.maximum(square - mean**2, 0)),
                np.clip(1 - weight.mean(axis=0), 0, 1),
            )
        return columns

    def stan_code(self) -> str:
        """The model as one program in plain Stan. With `stan_data()`, it runs under bare cmdstanpy."""
        if isinstance(model := self.design.model, Described):
            model.refuse()
        return Program.alone(model).code

    def stan_data(self) -> dict[str, Any]:
        """The data for `stan_code()`, with the priors and the sampler's coordinates."""
        return stan_data(self.design, find_laplace(self.design))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a netCDF file that holds everything needed to predict and compare later."""
        storage.write(path, self._tree(), self.design, self.draws, self.settings, self.record)

    def asked_effects(self, negligible: Mapping[str, float] | None = None) -> pd.DataFrame:
        """The effects that the formulas asked for, and those on outcomes, in the order of the report's table."""
        parameters = self.effects(negligible=negligible)
        if self.design.spec.prior_only:
            return asked(parameters, parameters.head(0))
        return asked(parameters, self.effects("outcomes", negligible))

    def printed(self, negligible: Mapping[str, float] | None = None) -> str:
        """What `print` shows: the verdict, the effects and the population."""
        effects = printing.effects(self.design, self.asked_effects(negligible), self.effects())
        headline = f"{self.name}: {len(self.trials):,} trials, {len(self.design.participants):,} participants"
        population = printing.population(self.design, self._summary)
        parts = [f"{headline}\n{self.convergence}", effects, population, "\n".join(self.design.notes)]
        return "\n\n".join(filter(None, parts))

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """Approximate numbers say so wherever they go."""
        return table.assign(method="approximate") if self.approximate else table

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return summaries.group_summary(self.design, self.posterior, with_diagnostics=not self.approximate)

    @cached_property
    def _effects(self) -> Effects:
        return Effects(self.design, self.draws, self.posterior, self.settings.seed)

    @cached_property
    def _by_level(self) -> Callable[[str], tuple[pd.DataFrame, pd.DataFrame]]:
        return cache(partial(by_level, self.design, self.draws))

    def _tree(self) -> xr.DataTree:
        table = self.design.all_trials.table.rename_axis("trial")
        groups = {"posterior": self.posterior.assign_attrs(method=self.settings.method)}
        groups["observed_data"] = storage.as_dataset(table)
        if self.draws.stats:
            stats = {name: (("chain", "draw"), values) for name, values in self.draws.stats.items()}
            groups["sample_stats"] = xr.Dataset(
                stats, {axis: self.posterior[axis] for axis in ("chain", "draw")}
            )
        return xr.DataTree.from_dict(groups)

    def __repr__(self) -> str:
        return self.printed()
