"""Which model predicts best, and which do most people follow?"""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pystan2dsd.checks import checks_of
from pystan2dsd.comparison.comparable import check_comparable, groups
from pystan2dsd.comparison.evidence import Evidence, evidence
from pystan2dsd.comparison.loo import Loo, clustered_error, loo
from pystan2dsd.comparison.selection import Selection, select_jointly, select_under
from pystan2dsd.comparison.shared import Shared
from pystan2dsd.data.options import as_list
from pystan2dsd.errors import InputError, listing
from pystan2dsd.fitting import Fit, load
from pystan2dsd.observations import in_words
from pystan2dsd.sampling.settings import available_cores
from pystan2dsd.words import joined

__all__ = ["Comparison", "compare", "named"]

MAX_EVIDENCE_ERROR = 0.3


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` returns. Print it for the conclusion and the scores."""

    table: pd.DataFrame
    """One row per model, the best predictor first. docs/comparison.md explains the columns."""
    participants: pd.DataFrame
    """One row per participant and model: elpd, log evidence, and the probability of following that model."""
    outcomes: str
    """What the models were scored on, such as "choices and ratings"."""
    warnings: list[str]
    doubts: list[str] = field(default_factory=list)
    """Why the conclusion is provisional, if it is."""
    unscored: dict[str, str] = field(default_factory=dict)
    """For each model that explains more than `outcomes`, what more."""
    further: list["Comparison"] = field(default_factory=list)
    """Those among the models that have more outcomes in common."""

    @property
    def leaders(self) -> list[str]:
        """The models that predict all of their own outcomes best, or that no other model explains as much as."""
        beaten = {
            name
            for each in (self, *self.further)
            for name in each.table["model"][1:]
            if name not in each.unscored
        }
        return [name for name in self.table["model"] if name not in beaten]

    @property
    def approximate(self) -> bool:
        return bool((self.table["method"] == "approximate").any())

    @property
    def conclusion(self) -> str:
        if self.approximate:
            return (
                "No model is named as the winner, because an approximate fit's scores can be wrong by hundreds of "
                "nats. Fit every model with NUTS to compare them."
            )
        more = joined([f"the {outcomes} of {name}" for name, outcomes in self.unscored.items()])
        return (
            self._finding()
            + f" Only the outcomes that all these models explain were scored, and not {more}." * bool(more)
            + f" This is provisional, because {' and '.join(self.doubts)}." * bool(self.doubts)
        )

    def _finding(self) -> str:
        best, second = self.table.iloc[0], self.table.iloc[1]
        lead = f"{-second.elpd_diff:,.1f} ± {second.elpd_diff_se:,.1f} nats"
        rivals = self.table.iloc[1:]
        close = rivals["model"][-rivals["elpd_diff"] <= 2 * rivals["elpd_diff_se"]].tolist()
        text = f"{best.model} predicts the {self.outcomes} best, {lead} ahead of {second.model}."
        if close:
            text += f" Its lead over {', '.join(close)} is within two standard errors, so it is not clear."
        if self.participants["participant"].nunique() == 1:
            return text
        common = self.table.loc[self.table["frequency"].idxmax()]
        sure = (
            "is the most frequent model"
            if common.protected_exceedance > 0.95
            else "may be the most frequent model"
        )
        chance = "above 0.99" if common.protected_exceedance > 0.99 else f"{common.protected_exceedance:.2f}"
        return (
            f"{text} Across participants, {common.model} {sure}: an estimated {common.frequency:.0%} follow it "
            f"(protected exceedance probability {chance})."
        )

    def __repr__(self) -> str:
        shown = [
            "model",
            "elpd",
            "elpd_diff",
            "elpd_diff_se",
            "frequency",
            "protected_exceedance",
            "joint_frequency",
        ]
        own = "\n".join([self.conclusion, self.table[shown].round(2).to_string(index=False), *self.warnings])
        return "\n\n".join([own, *map(repr, self.further)])


Saved = Fit | str | os.PathLike[str]


def named(fits: Saved | Iterable[Saved] | Mapping[str, Saved]) -> dict[str, Fit]:
    """Fits, or saved ones, under their models' names, numbered where a model comes twice."""
    if isinstance(fits, Mapping):
        return {name: _opened(fit) for name, fit in fits.items()}
    listed = [_opened(fit) for fit in as_list(fits)]
    names = [fit.name for fit in listed]
    return {
        f"{fit.name} ({names[: i + 1].count(fit.name)})" if names.count(fit.name) > 1 else fit.name: fit
        for i, fit in enumerate(listed)
    }


def _opened(fit: object) -> Fit:
    if not isinstance(fit, Fit | str | os.PathLike):
        raise InputError(f"Expected a fit or the path of a saved one, not a {type(fit).__name__}.")
    return fit if isinstance(fit, Fit) else load(fit)


def compare(fits: Iterable[Saved] | Mapping[str, Saved], *, cores: int | None = None) -> Comparison:
    """Compare fits of the same trials, or their files, by prediction and by prevalence. A dictionary names them.

    They are scored on the outcomes that all explain. Those with more in common are compared on that too, in `further`.
    """
    fits = named(fits)
    if len(fits) < 2:
        raise InputError("A comparison needs at least two fits.")
    check_comparable(designs := {name: fit.design for name, fit in fits.items()})
    first, *further = (_compared({name: fits[name] for name in group}, cores) for group in groups(designs))
    return replace(first, further=further)


def _compared(fits: dict[str, Fit], cores: int | None) -> Comparison:
    shared = Shared([fit.design for fit in fits.values()])
    with threadpool_limits(1), ThreadPoolExecutor(cores or available_cores()) as pool:
        loos = list(pool.map(lambda fit: loo(fit, scored=shared.marginal(fit.design)), fits.values()))
        evidences = list(
            pool.map(lambda fit: evidence(fit, scored=shared.marginal(fit.design)), fits.values())
        )
        fixed, joint = _selections(evidences)

    first = next(iter(fits.values())).design
    owner = first.trial_owner[shared.trials(first)]
    elpd = np.array(
        [score.elpd[shared.trials(fit.design)] for score, fit in zip(loos, fits.values(), strict=True)]
    )
    difference = elpd - elpd[elpd.sum(axis=1).argmax()]
    table = pd.DataFrame(
        {
            "model": list(fits),
            "elpd": elpd.sum(axis=1),
            "elpd_diff": difference.sum(axis=1),
            "elpd_diff_se": [clustered_error(each, owner) for each in difference],
            "p_loo": [score.p_loo for score in loos],
            "high_pareto_k": [int(np.sum(~(score.pareto_k <= score.k_limit))) for score in loos],
            "frequency": fixed.frequency,
            "exceedance": fixed.exceedance,
            "protected_exceedance": fixed.protected_exceedance,
            "assigned": np.bincount(fixed.responsibility.argmax(axis=1), minlength=len(fits)),
            "joint_frequency": joint.frequency,
            "joint_protected_exceedance": joint.protected_exceedance,
            "largest_evidence_error": fixed.evidence_error.max(axis=0),
            "converged": [fit.convergence.converged for fit in fits.values()],
            "method": [fit.settings.method for fit in fits.values()],
        }
    )
    by_person = {
        "elpd": np.array([np.bincount(owner, each) for each in elpd]).T,
        "log_evidence": fixed.log_evidence,
        "log_evidence_error": fixed.evidence_error,
        "probability": fixed.responsibility,
        "assigned": np.eye(len(fits), dtype=bool)[fixed.responsibility.argmax(axis=1)],
        "joint_probability": joint.responsibility,
        "method": np.tile(table["method"].to_numpy(), (len(first.participants), 1)),
    }
    index = pd.MultiIndex.from_product([first.participants, list(fits)], names=["participant", "model"])
    participants = pd.DataFrame(
        {name: values.ravel() for name, values in by_person.items()}, index
    ).reset_index()
    ranked = table.sort_values("elpd", ascending=False, ignore_index=True)
    warnings, doubts = _warnings(fits, loos, fixed, joint), _doubts(fits, ranked["model"][0])
    if any(len(fit.trials) > len(owner) for fit in fits.values()):
        warnings.insert(0, f"The scores are of the {len(owner):,} trials that every model can score.")
    unscored = {name: in_words(more) for name, fit in fits.items() if (more := shared.dropped(fit.design))}
    return Comparison(ranked, participants, in_words(shared.outcomes), warnings, doubts, unscored)


def _doubts(fits: dict[str, Fit], winner: str) -> list[str]:
    if any(fit.approximate for fit in fits.values()):
        return []
    found = []
    if rough := [name for name, fit in fits.items() if not fit.convergence.converged]:
        found.append(f"{listing(rough)} did not converge")
    # Models of confidence share their parameters with the choices, so one can win by missing those less.
    check, how = (
        ("learning", "improve") if fits[winner].design.model.rule else ("psychometric", "follow the stimulus")
    )
    if any(checks_of(part).group[check].misfit.any() for part in fits[winner].parts):
        found.append(f"even {winner} misses how the choices {how}")
    predictors = {fit.design.hierarchy.predictor_names for fit in fits.values()}
    # One model with and without a predictor is a question of its own.
    if len(predictors) > 1 and len({fit.name for fit in fits.values()}) > 1:
        found.append("the models were not given the same predictors")
    for name, fit in fits.items():
        for kind in fit.design.model.inputs:
            if any(kind in other.design.model.outcomes for other in fits.values()):
                found.append(f"{name} was told the {kind.words}, which another model had to predict")
    return found


def _selections(evidences: list[Evidence]) -> tuple[Selection, Selection]:
    return select_under(evidences, [each.fitted for each in evidences]), select_jointly(evidences)


def _warnings(fits: dict[str, Fit], loos: list[Loo], fixed: Selection, joint: Selection) -> list[str]:
    found = []
    if any(part.order for fit in fits.values() for part in fit.design.parts):
        found.append(
            "A trial that is left out of elpd keeps its effect on later trials, through lags and learnt values."
        )
    if len({len(fit.design.items) for fit in fits.values()}) > 1:
        found.append(
            "The frequencies take the items' effects as known, which favours a model that has more. Go by elpd."
        )
    for index, ((name, fit), score) in enumerate(zip(fits.items(), loos, strict=True)):
        if not fit.convergence.converged:
            state = "is approximate" if fit.approximate else "did not converge"
            found.append(f"{name} {state}, so its scores are rough.")
        if high := int(np.sum(~(score.pareto_k <= score.k_limit))):
            found.append(
                f"{name}: {high:,} of {len(score.elpd):,} trials have a Pareto k above {score.k_limit:.2f}. "
                "Their share of elpd may be too favourable."
            )
        for selection, kind in ((fixed, "evidence"), (joint, "evidence in joint selection")):
            # An error matters only where the model is in the running for that person.
            rough = (selection.evidence_error[:, index] > MAX_EVIDENCE_ERROR) & (
                selection.responsibility[:, index] > 0.01
            )
            if rough.any():
                found.append(
                    f"{name}: the {kind} has a Monte Carlo SE above {MAX_EVIDENCE_ERROR} nats for "
                    f"{rough.sum():,} of {len(rough):,} participants."
                )
    return found
