"""Each participant's d′, meta-d′, meta-I and the like, as a model implies them or as counts give them."""

from numbers import Integral
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pystan2dsd.data import Trials, read_trials
from pystan2dsd.design.what_if import conditions
from pystan2dsd.errors import InputError
from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.result import by_task
from pystan2dsd.fitting.summaries import describe
from pystan2dsd.maths import Array
from pystan2dsd.measures.implied import Implied
from pystan2dsd.measures.tables import by_response, count, measures_of
from pystan2dsd.measures.units import MOST_LEVELS, Units
from pystan2dsd.observations import TIME

__all__ = [
    "MEANINGS",
    "fixed_by_construction",
    "measure",
    "measure_draws",
    "observed_measures",
    "opposing_column",
]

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
}

# A table and a report of the same fit share the work.
_computed: WeakKeyDictionary[Fit, dict[tuple[str | None, int], dict[str, Array]]] = WeakKeyDictionary()


@by_task
def measure(fit: Fit, by: str | None = None, *, draws: int = DRAWS) -> pd.DataFrame:
    """The measures that the model implies, one row per participant and measure, with 95% intervals.

    They hold for endless repeats of each participant's own trials, so they lack the small-sample bias of
    `observed_measures` and should not be set beside it. A measure is NaN where it is undefined, or where
    the model fixes it, as sdt does the M-ratio. `by` is "strength" or a column of the file,
    and gives a row for each `level` of it. "response" gives meta-d′ and the M-ratio for each response. Otherwise
    all trials are pooled, unless the sensitivity is positive in some and negative in others.
    """
    found = measure_draws(fit, by, draws=draws)
    labels = Units.of(fit.trials, by).labels
    parts = [labels.assign(measure=name, **_described(values)) for name, values in found.items()]
    empty = pd.DataFrame(columns=[*labels, "measure", "mean", "sd", "median", "lower", "upper"])
    return fit.labelled(pd.concat(parts or [empty]).sort_index(kind="stable").reset_index(drop=True))


def measure_draws(fit: Fit, by: str | None = None, *, draws: int = DRAWS) -> dict[str, Array]:
    """Each measure as a read-only array (draws, participants), in the order of `measure`'s rows."""
    if not isinstance(fit, Fit):
        raise InputError(f"Expected a fit, not a {type(fit).__name__}. For trials, use observed_measures.")
    if not isinstance(draws, Integral) or draws < 20:
        raise InputError(f"draws must be a whole number of at least 20, not {draws!r}.")
    known = _computed.setdefault(fit, {})
    if (by, draws) not in known:
        with threadpool_limits(1):
            known[by, draws] = _implied(fit, Units.of(fit.trials, by), draws)
    return dict(known[by, draws])


def observed_measures(trials: Trials | pd.DataFrame, by: str | None = None) -> pd.DataFrame:
    """The classical estimates from each participant's own counts, with a column for each measure.

    Meta-d′ is by maximum likelihood. With few trials these are noisy, and meta-I is biased upward. `by` is as
    for `measure`.
    """
    trials = read_trials(trials) if isinstance(trials, pd.DataFrame) else trials
    if not isinstance(trials, Trials):
        raise InputError(f"Expected trials from read_trials, not a {type(trials).__name__}.")
    if trials.tasks:
        each = {task: observed_measures(own, by) for task, own in trials.tasks.items()}
        table = pd.concat(each, names=["task"]).reset_index("task")
        return table[["participant", *table.columns.drop("participant")]].reset_index(drop=True)
    if trials.reading.coding == "response":
        raise InputError("These measures need a right answer, and the data have no stimulus or accuracy.")
    trials = trials.answered
    units = Units.of(trials, by)
    s, response, rating = trials.table.reindex(columns=["stimulus", "response", "rating"]).to_numpy(float).T
    tables = count(units.of_trial, len(units), s, response, rating, trials.reading.n_ratings)
    counts = tables.sum(axis=(1, 3) if units.by_response else (1, 2, 3)).astype(int).ravel()
    return units.labels.assign(trials=counts, **_of_tables(tables, units, trials.reading.coding, padded=True))


def opposing_column(fit: Fit) -> str | None:
    """The predictor by which to split the measures, if the sensitivity changes its sign within people."""
    if fit.tasks:
        return next(filter(None, map(opposing_column, fit.parts)), None)
    design, draws = fit.design, fit.draws.thinned(DRAWS)

    def n_opposed(column: str | None) -> int:
        return int(Implied(design, Units.of(fit.trials, column), *draws).opposed().sum())

    if not n_opposed(None):
        return None
    columns = [name for name, levels in conditions(design).items() if len(levels) <= MOST_LEVELS]
    return min(columns, key=n_opposed, default=None)


def fixed_by_construction(fit: Fit) -> list[str]:
    """The measures that no estimated parameter stands for. They would be the same whatever people did."""
    estimated = fit.design.hierarchy.parameters.values()
    efficiency = (
        [] if any(each.moves_criteria for each in estimated) else ["meta_d_prime", "m_ratio", "meta_i1r"]
    )
    return efficiency + ([] if any(each.favours_response for each in estimated) else ["criterion"])


def _implied(fit: Fit, units: Units, draws: int) -> dict[str, Array]:
    implied, coding = Implied(fit.design, units, *fit.draws.thinned(draws)), fit.trials.reading.coding
    if fit.design.lessons and "criterion" in fixed_by_construction(fit):
        # A person may have had the better option on one side throughout.
        coding = "accuracy"
    found = {}
    if coding != "response":
        timed, rng = TIME in fit.design.model.outcomes, np.random.default_rng(fit.settings.seed)
        tables = implied.simulated_tables(rng) if timed or fit.design.lessons else implied.exact_tables()
        blocks = [tables[:, start : start + 100] for start in range(0, len(units), 100)]
        parts = [_of_tables(block, units, coding, padded=False) for block in blocks]
        found = {name: np.hstack([part[name] for part in parts]) for name in parts[0]}
    found |= {} if units.by_response or fit.design.lessons else implied.own_measures()
    opposed = np.repeat(implied.opposed(), 1 + units.by_response)
    for name in found.keys() & fixed_by_construction(fit):
        found[name][:] = np.nan
    for values in found.values():
        values[:, (np.isnan(values).mean(axis=0) > MOST_UNDEFINED) | opposed] = np.nan
        values.setflags(write=False)
    return found


def _of_tables(tables: Array, units: Units, coding: str, *, padded: bool) -> dict[str, Array]:
    if not units.by_response:
        return measures_of(tables, coding, padded=padded)
    return {
        name: own.reshape(*own.shape[:-2], -1) for name, own in by_response(tables, padded=padded).items()
    }


def _described(values: Array) -> dict[str, Array]:
    """As `describe`, over the draws in which the measure is defined."""
    summary, missing = describe(values), np.isnan(values)
    for person in np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0)):
        for name, value in describe(values[~missing[:, person], person]).items():
            summary[name][person] = value
    return summary
