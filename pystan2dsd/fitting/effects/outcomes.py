"""What each predictor changes in the means of what was measured, mostly by simulating the study under each setting."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

from pystan2dsd.design import Design
from pystan2dsd.design.simulation import Schedule
from pystan2dsd.design.what_if import of_stimulus
from pystan2dsd.fitting.effects.contrasts import Effect, contrasts
from pystan2dsd.fitting.effects.regression import by_regression
from pystan2dsd.maths import Array
from pystan2dsd.maths.regression import fitted
from pystan2dsd.models.replicates import replicate
from pystan2dsd.observations import CHOICE, RATING, RATING_TIME, TIME
from pystan2dsd.sampling.draws import Draws

# The simulated trials of one setting, over all draws. They leave an error of about a tenth of a posterior SD.
# Walks need more, because they fall out of step with each other's random numbers.
_FOR_EACH_FITTED, _WALKS_FOR_EACH_FITTED = 25, 80
_FEWEST = 300_000
_SETTINGS_AT_FULL_SIZE = 6
_AT_ONCE = 50_000


def on_outcomes(design: Design, draws: Draws, seed: int) -> Iterator[Effect]:
    """The stimuli stay as they were, so a predictor that is the stimulus has no such effect."""
    wanted = [each for each in contrasts(design) if not of_stimulus(design) & set(each.columns)]
    observed = _observed(design)
    regressed, spreads = _regressed(design, observed), observed.groupby(design.trial_owner).mean().std()
    names = _measured(design, design.trials.table, design.trial_rows.s).columns
    size = len(design.trials) * (
        _WALKS_FOR_EACH_FITTED if TIME in design.model.outcomes else _FOR_EACH_FITTED
    )
    size = int(max(size, _FEWEST) * min(1, _SETTINGS_AT_FULL_SIZE / (1 + len(wanted))))

    @cache
    def at(*setting: tuple[str, object]) -> Array:
        return _simulated_means(Schedule.of(design, dict(setting)), draws, size, seed)

    for contrast in wanted:
        yield from (by_regression(design, contrast, name, observed[name]) for name in regressed)
        if design.lessons:
            continue
        before, after = contrast.ends(lambda setting: at(*sorted(setting.items())))
        for name, start, end in zip(names, before, after, strict=True):
            change = _without_noise(end - start, np.concatenate(draws.coefficient))
            yield Effect(str(name), contrast, start.mean(), change, spreads[name])


def _regressed(design: Design, observed: pd.DataFrame) -> list[str]:
    """Bins lose a slider's values. Under learning, a condition comes with its rewards and cannot be imposed."""
    if design.spec.prior_only:
        return []
    if design.lessons:
        return sorted(observed.columns, key=lambda name: name != RATING.column)
    return [RATING.column] * (slider_values(design) is not None)


def slider_values(design: Design) -> pd.Series | None:
    """For the fitted trials, if the model explains them."""
    slider = design.all_trials.slider
    return (
        slider.reindex(design.trials.table.index)
        if slider is not None and RATING in design.model.outcomes
        else None
    )


def observed_means(design: Design) -> pd.DataFrame:
    """Each participant's, with a column for each outcome."""
    return _observed(design).groupby(design.trial_owner).mean()


def _observed(design: Design) -> pd.DataFrame:
    trials = _measured(design, design.trials.table, design.trial_rows.s)
    if (slider := slider_values(design)) is not None:
        trials[RATING.column] = slider.to_numpy()
    # One long pause would outweigh the rest. Ratings seldom have a deadline, so people rest before them.
    for name, times in trials.filter([RATING_TIME.column, *[TIME.column] * bool(design.lessons)]).items():
        trials[name] = times.clip(
            upper=times.groupby(design.trial_owner).transform("quantile", 0.99, "lower")
        )
    return trials


def _measured(design: Design, made: pd.DataFrame | dict[str, Array], stimulus: Array) -> pd.DataFrame:
    """Each trial's outcomes as numbers to average, NaN where it has none. A slider's bins are not among them."""
    reading, outcomes, found = design.trials.reading, design.model.outcomes, {}
    if RATING in outcomes and reading.binning == "levels":
        points = pd.to_numeric(pd.Series(reading.rating_labels, dtype=object), errors="coerce")
        points = points if len(points) and not points.hasnans else np.arange(1.0, reading.n_ratings + 1)
        found[RATING.column] = np.interp(made[RATING.column], np.arange(1, len(points) + 1), points)
    response, scored = (
        np.asarray(made[CHOICE.column], float),
        reading.coding != "response" and design.rows.s.any(),
    )
    side = np.where(stimulus == 0, np.nan, np.sign(stimulus)) if scored else 1
    found["accuracy" if scored else CHOICE.column] = (side * response + 1) / 2
    # The times of contaminants have no finite mean.
    for kind, guess in ((TIME, "guess"), (RATING_TIME, "rating_guess")):
        if kind in outcomes:
            found[kind.column] = np.where(np.nan_to_num(made.get(guess, 0)), np.nan, made[kind.column])
    return pd.DataFrame(found)


def _simulated_means(schedule: Schedule, draws: Draws, size: int, seed: int) -> Array:
    """(outcomes, 2, draws): each draw's means in two halves of its trials. Everyone counts alike, and lags stay."""
    design, (coefficient, deviation) = schedule.design, draws.thinned(draws.size)
    # The people keep their own levels, but their mean slope becomes the population's, whose doubt is wider.
    slopes = [design.terms[index].source is not None for index in design.varying]
    mean_slope = deviation.mean(axis=1, keepdims=True) * slopes
    weight, each = (
        1 / np.bincount(design.trial_owner)[design.trial_owner],
        max(size // len(coefficient) // 2, 20),
    )
    means, step = [], max(_AT_ONCE // (2 * each), 1)
    for first in range(0, len(coefficient), step):
        part = slice(first, first + step)
        given = coefficient[part], deviation[part] - mean_slope[part]
        # All settings get the same random numbers, so most of the noise cancels.
        rng = np.random.default_rng([seed, first])
        trial = rng.choice(len(weight), (len(given[0]), 2 * each), p=weight / weight.sum())
        rows, p = design.trial_rows.take(trial.ravel()), schedule.values(*given, np.arange(len(trial)), trial)
        made = replicate(design.model, rows, p, rng)
        means.append(_measured(design, made, rows.s).groupby(np.arange(len(rows)) // each).mean())
    table = pd.concat(means)
    return table.fillna(table.mean()).to_numpy().reshape(len(coefficient), 2, -1).T


def _without_noise(halves: Array, coefficient: Array) -> Array:
    """The simulation's noise would widen the interval. What the two halves share is not noise.

    The part that is linear in the coefficients has little noise. The rest is kept only if the halves clearly share it.
    The error that the noise leaves in the mean stays in, or an effect too small to resolve would seem certain.
    """
    centred, predictors = halves - halves.mean(axis=1, keepdims=True), coefficient - coefficient.mean(axis=0)
    linear = np.array([fitted(half, predictors)[0] for half in centred])
    error = np.std(halves[0] - halves[1]) / np.sqrt(4 * len(coefficient))
    total = np.random.default_rng(0).normal(halves.mean(), error, len(coefficient))
    for part, least in ((linear, 0), (centred - linear, 3 / np.sqrt(len(coefficient)))):
        shared = np.mean(part[0] * part[1])
        if shared > least * np.mean(part**2):
            total += part.mean(axis=0) * np.sqrt(shared / part.mean(axis=0).var())
    return total
