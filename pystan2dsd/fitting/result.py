"""A fitted model."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial, wraps
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pystan2dsd.data import Trials
from pystan2dsd.design import Design
from pystan2dsd.errors import InputError
from pystan2dsd.fitting import arviz_bridge, by_trial, printing, storage, summaries
from pystan2dsd.fitting.conditions import by_level
from pystan2dsd.fitting.convergence import Convergence, judge
from pystan2dsd.fitting.effects import Effects, for_design
from pystan2dsd.fitting.effects.wording import asked
from pystan2dsd.fitting.own_models import Described
from pystan2dsd.fitting.posterior import of_task
from pystan2dsd.fitting.prediction import predicted
from pystan2dsd.models.outcomes import log_density
from pystan2dsd.sampling.compose import Program
from pystan2dsd.sampling.draws import Draws
from pystan2dsd.sampling.search import find_laplace
from pystan2dsd.sampling.settings import Settings
from pystan2dsd.sampling.stan_data import stan_data


def by_task(table_of: Callable[..., pd.DataFrame]) -> Any:
    """For a function of a fit. With several tasks, it gives each one's rows under a column `task`."""

    @wraps(table_of)
    def for_any(fit: "Fit", *arguments: Any, **keywords: Any) -> pd.DataFrame:
        if not getattr(fit, "tasks", None):
            return table_of(fit, *arguments, **keywords)
        # The tasks are the levels of their own column.
        column, names = fit.trials.reading.columns["task"], list(fit.tasks)
        by_level = keywords.get("by") == column or arguments[:1] == (column,)
        if by_level:
            arguments, keywords = arguments[1:], keywords | {"by": None}
        tables = [table_of(own, *arguments, **keywords) for own in fit.tasks.values()]
        for name, table in zip(names, tables, strict=True):
            table.insert(int(table.columns[0] == "participant"), "level" if by_level else "task", name)
        return pd.concat(tables, ignore_index=tables[0].index.name is None)

    return for_any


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
    _whole: "Fit | None" = None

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
    def tasks(self) -> dict[str, "Fit"]:
        """Each task's part of a fit to several, which works as a fit of its own. Otherwise it is empty."""
        return {
            part.task: Fit(part, draws, of_task(self.posterior, part.task), self.settings, self.record, self)
            for part, draws in zip(self.design.parts, self.draws.by_task(self.design), strict=True)
            if part is not self.design
        }

    @property
    def parts(self) -> list["Fit"]:
        """Those, or else the fit itself."""
        return list(self.tasks.values()) or [self]

    @cached_property
    def convergence(self) -> Convergence:
        if self._whole:
            return self._whole.convergence
        own = [
            part._summary.add_suffix(f" in {part.design.task}" * bool(self.tasks), axis=0)
            for part in self.parts
        ]
        items = [f"{each.column} {label}" for each in self.design.items.groupings for label in each.labels]
        return judge(
            pd.concat([*own, self._across_tasks]), self.draws, self.settings, self.design.participants, items
        )

    @cached_property
    def idata(self) -> Any:
        """For the installed ArviZ: InferenceData under 0.23, a DataTree under 1.x."""
        return arviz_bridge.for_installed_arviz(self._tree())

    def with_log_likelihood(self, draws_per_chain: int = 250) -> Any:
        """As `idata`, thinned, with each trial's log-likelihood for `az.loo`. It takes 4 bytes a trial and draw."""
        if refusal := self.design.model.why_no_density:
            raise InputError(f"This fit has no log-likelihood: {refusal}")
        kept = slice(None, None, -(-self.draws.shape[1] // max(draws_per_chain, 1)))
        chosen = np.arange(self.draws.size).reshape(self.draws.shape)[:, kept]
        found = np.empty((chosen.size, len(self.trials)), dtype=np.float32)
        for own, trials in zip(self.parts, self.design.trials_of_parts, strict=True):
            design, (coefficient, deviation) = own.design, own.draws.thinned(own.draws.size)
            pieces = design.pieces(coefficient[chosen.ravel()], deviation[chosen.ravel()])
            by_row = [log_density(design.model, rows, p).astype(np.float32) for _, rows, p in pieces]
            found[:, trials] = np.hstack(by_row)[:, design.row_of_trial]
        tree = self._tree().isel(draw=kept, missing_dims="ignore")
        tree["log_likelihood"] = xr.Dataset(
            {"outcome": (("chain", "draw", "trial"), found.reshape(*chosen.shape, -1))},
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
        table = self._own_summary(by)
        if by is None and len(self._across_tasks):
            table = pd.concat([table, self.labelled(self._across_tasks).drop(columns=["first", "second"])])
        return table

    def correlations(self) -> pd.DataFrame:
        """Each parameter's correlation with itself across two tasks, over participants and on its link scale."""
        if not self.tasks:
            raise InputError(
                "Correlations across tasks or sessions need --task. Those of --correlated are in the summary."
            )
        columns = ["parameter", "element", "first", "second", "mean", "sd", "median", "lower", "upper"]
        return self.labelled(self._across_tasks.reindex(columns=columns).reset_index(drop=True))

    @by_task
    def items(self) -> pd.DataFrame:
        """Each item's effect on its parameter's link scale, beyond what the formula's other terms explain."""
        if not len(self.design.items):
            raise InputError("This fit has no items. Give a formula such as 'k ~ (1 | word)'.")
        return self.labelled(summaries.item_summary(self.design, self.posterior))

    @by_task
    def learning(self, draws: int = 400) -> pd.DataFrame:
        """The values before each trial, and its prediction errors, as posterior means. It is indexed as `Trials` are.

        Trials that taught something have a row even if they were not `fitted`.
        """
        return self.labelled(by_trial.learning(self.design, self.draws, draws))

    @by_task
    def participants(self, by: str | None = None) -> pd.DataFrame:
        """Each participant's parameters in natural units, at the average of their own predictors.

        With `by`, a column of a formula, there is a row for each `level` of it that the participant had.
        """
        if by is None:
            return self.labelled(summaries.participant_summary(self.design, self.posterior))
        return self.labelled(self._by_level(by)[1].copy())

    @by_task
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
            return self.labelled(model.effects(on, self.design.task)) if is_saved else model.refuse()
        return self.labelled(self._effects.table(on, {} if negligible is None else negligible))

    @by_task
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
        rng = np.random.default_rng(self.settings.seed if seed is None else seed)
        return predicted(self.design, self.draws, draws, new, rng)

    @by_task
    def perturbations(self, draws: int = 400) -> pd.DataFrame:
        """Each trial's eta, given that it was a decision, and its probability of being a `contaminant`.

        There is a row for every trial that was read, indexed as in `Trials`, so by a DataFrame's own index. It is
        NaN where the trial has no time, and eta is NaN where the trial can only be a contaminant.
        """
        return self.labelled(by_trial.perturbations(self.design, self.draws, draws))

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
        if self._whole:
            raise InputError("One task's draws depend on the others'. Save the whole fit.")
        storage.write(path, self._tree(), self.design, self.draws, self.settings, self.record)

    @by_task
    def asked_effects(self, negligible: Mapping[str, float] | None = None) -> pd.DataFrame:
        """The effects that the formulas asked for, and those on outcomes, in the order of the report's table."""
        parameters = self.effects(negligible=negligible)
        if self.design.spec.prior_only:
            return asked(parameters, parameters.head(0))
        return asked(parameters, self.effects("outcomes", negligible))

    def printed(self, negligible: Mapping[str, float] | None = None) -> str:
        """What `print` shows: the verdict, the effects and the population."""
        parts = [f"{printing.headline(self.name, self.design)}\n{self.convergence}"]
        parts += [printing.across_tasks(self.design, self.correlations())] if self.tasks else []
        for own in self.parts:
            design, ranges = own.design, for_design(negligible or {}, own.design)
            parts += [printing.headline(f"In the task '{design.task}'", design)] * bool(self.tasks)
            parts.append(
                printing.effects(
                    design, own.asked_effects(ranges if self.tasks else negligible), own.effects()
                )
            )
            parts += [printing.population(design, own._summary), "\n".join(design.notes)]
        return "\n\n".join(filter(None, parts))

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """Approximate numbers say so wherever they go."""
        return table.assign(method="approximate") if self.approximate else table

    @by_task
    def _own_summary(self, by: str | None) -> pd.DataFrame:
        table = summaries.for_reading(self.design, self._summary) if by is None else self._by_level(by)[0]
        return self.labelled(table.copy())

    @cached_property
    def _across_tasks(self) -> pd.DataFrame:
        if not self.tasks or self.draws.correlation is None:
            return self.parts[0]._summary.head(0)
        return summaries.across_tasks(self.design, self.posterior, with_diagnostics=not self.approximate)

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
