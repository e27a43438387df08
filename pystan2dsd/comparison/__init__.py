"""Which model predicts best, and which do most people follow?"""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pystan2dsd.comparison.cautions import doubts_about, warnings_on
from pystan2dsd.comparison.comparable import check_comparable, groups
from pystan2dsd.comparison.evidence import Evidence, evidence
from pystan2dsd.comparison.loo import clustered_error, loo
from pystan2dsd.comparison.result import Comparison
from pystan2dsd.comparison.selection import Selection, select_jointly, select_under
from pystan2dsd.comparison.shared import Shared
from pystan2dsd.data.options import as_list
from pystan2dsd.errors import InputError
from pystan2dsd.fitting import Fit, load
from pystan2dsd.observations import in_words
from pystan2dsd.sampling.settings import available_cores

__all__ = ["Comparison", "compare", "named"]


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
    scored = [shared.marginal(fit.design) for fit in fits.values()]
    trials = [shared.trials(fit.design) for fit in fits.values()]
    with threadpool_limits(1), ThreadPoolExecutor(cores or available_cores()) as pool:
        loos = list(
            pool.map(lambda fit, own, kept: loo(fit, scored=own).of(kept), fits.values(), scored, trials)
        )
        evidences = list(pool.map(lambda fit, own: evidence(fit, scored=own), fits.values(), scored))
        fixed, joint = _selections(evidences)

    first = next(iter(fits.values())).design
    owner, elpd = first.trial_owner[trials[0]], np.array([score.elpd for score in loos])
    difference = elpd - elpd[elpd.sum(axis=1).argmax()]
    table = pd.DataFrame(
        {
            "model": list(fits),
            "elpd": elpd.sum(axis=1),
            "elpd_diff": difference.sum(axis=1),
            "elpd_diff_se": [clustered_error(each, owner) for each in difference],
            "p_loo": [score.p_loo for score in loos],
            "high_pareto_k": [score.unreliable for score in loos],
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
    warnings, doubts = warnings_on(fits, loos, fixed, joint), doubts_about(fits, ranked["model"][0])
    if any(len(fit.trials) > len(owner) for fit in fits.values()):
        warnings.insert(0, f"The scores are of the {len(owner):,} trials that every model can score.")
    unscored = {name: in_words(more) for name, fit in fits.items() if (more := shared.dropped(fit.design))}
    return Comparison(ranked, participants, in_words(shared.outcomes), warnings, doubts, unscored)


def _selections(evidences: list[Evidence]) -> tuple[Selection, Selection]:
    return select_under(evidences, [each.fitted for each in evidences]), select_jointly(evidences)
