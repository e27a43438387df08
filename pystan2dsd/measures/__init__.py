"""Each participant's d′, meta-d′, meta-I and the like: as a model implies them, or as their trials give them."""

from numbers import Integral
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pystan2dsd.data import Trials, read_trials
from pystan2dsd.errors import InputError
from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.summaries import describe
from pystan2dsd.maths import Array
from pystan2dsd.measures.implied import exact_tables, own_measures, simulated_tables
from pystan2dsd.measures.tables import count, measures_of

__all__ = ["MEANINGS", "measure", "measure_draws", "observed_measures"]

DRAWS = 200
MOST_UNDEFINED = 0.05
"""A participant's measure is undefined if it is so in a larger share of the draws."""
MEANINGS = {
    "d_prime": ("d′", "sensitivity of the choice"),
    "criterion": ("criterion", "bias of the choice; above 0 favours −1"),
    "meta_d_prime": ("meta-d′", "the d′ that the ratings suggest"),
    "m_ratio": ("M-ratio", "meta-d′ over d′"),
    "auroc2": ("type-2 AUROC", "chance that a correct trial is rated above an error"),
    "meta_i": ("meta-I", "what the rating tells of accuracy, in bits"),
    "meta_i1r": ("meta-I1r", "meta-I over that of an ideal observer with the same d′"),
    "meta_i2r": ("meta-I2r", "meta-I over the entropy of accuracy"),
    "change_of_mind": ("change of mind", "chance that the evidence ends on the side not chosen"),
    "G": ("G", "noise in the evidence after the choice, relative to its signal"),
}

# A table and a report of the same fit share the work.
_computed: WeakKeyDictionary[Fit, dict[int, dict[str, Array]]] = WeakKeyDictionary()


def measure(fit: Fit, draws: int = DRAWS) -> pd.DataFrame:
    """The measures that the model implies, one row per participant and measure, with 95% intervals.

    They hold for endless repeats of each participant's own trials, so they lack the small-sample bias of
    `observed_measures` and should not be set beside it. An undefined measure is NaN.
    """
    parts = [
        pd.DataFrame({"participant": fit.design.participants, "measure": name} | _described(values))
        for name, values in measure_draws(fit, draws).items()
    ]
    empty = pd.DataFrame(columns=["participant", "measure", "mean", "sd", "median", "lower", "upper"])
    return fit.labelled(
        pd.concat(parts or [empty]).sort_values("participant", kind="stable", ignore_index=True)
    )


def measure_draws(fit: Fit, draws: int = DRAWS) -> dict[str, Array]:
    """Each measure as a read-only array (draws, participants), NaN where undefined."""
    if not isinstance(fit, Fit):
        raise InputError(f"Expected a fit, not a {type(fit).__name__}. For trials, use observed_measures.")
    if not isinstance(draws, Integral) or draws < 20:
        raise InputError(f"draws must be a whole number of at least 20, not {draws!r}.")
    known = _computed.setdefault(fit, {})
    if draws not in known:
        with threadpool_limits(1):
            known[draws] = _implied(fit, draws)
    return dict(known[draws])


def observed_measures(trials: Trials | pd.DataFrame) -> pd.DataFrame:
    """The classical estimates from each participant's own counts, one row per participant. No model is fitted.

    Meta-d′ is by maximum likelihood. With few trials these are noisy, and meta-I is biased upward.
    """
    trials = read_trials(trials) if isinstance(trials, pd.DataFrame) else trials
    if not isinstance(trials, Trials):
        raise InputError(f"Expected trials from read_trials, not a {type(trials).__name__}.")
    reading, people = trials.reading, trials.participants
    if reading.coding == "response":
        raise InputError("These measures need a right answer, and the data have no stimulus or accuracy.")
    owner = pd.Categorical(trials.table["participant"], people).codes.astype(int)
    s, response, rating = trials.table.reindex(columns=["stimulus", "response", "rating"]).to_numpy(float).T
    tables = count(owner, len(people), s, response, rating, reading.n_ratings)
    sizes = {"participant": people, "trials": tables.sum(axis=(1, 2, 3)).astype(int)}
    return pd.DataFrame(sizes | measures_of(tables, reading.coding, padded=True))


def _implied(fit: Fit, draws: int) -> dict[str, Array]:
    design, coding = fit.design, fit.trials.reading.coding
    coefficient, deviation = fit.draws.thinned(draws)
    found = {}
    if coding != "response":
        if "rt" in design.model.outcomes:
            rng = np.random.default_rng(fit.settings.seed)
            tables = simulated_tables(design, coefficient, deviation, rng)
        else:
            tables = exact_tables(design, coefficient, deviation)
        blocks = [tables[:, start : start + 100] for start in range(0, tables.shape[1], 100)]
        parts = [measures_of(block, coding, padded=False) for block in blocks]
        found = {name: np.hstack([part[name] for part in parts]) for name in parts[0]}
    found |= own_measures(design, coefficient, deviation)
    for values in found.values():
        values[:, np.isnan(values).mean(axis=0) > MOST_UNDEFINED] = np.nan
        values.setflags(write=False)
    return found


def _described(values: Array) -> dict[str, Array]:
    """As `describe`, over the draws in which the measure is defined."""
    summary, missing = describe(values), np.isnan(values)
    for person in np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0)):
        for name, value in describe(values[~missing[:, person], person]).items():
            summary[name][person] = value
    return summary
