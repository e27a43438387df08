"""What is plotted from a table of trials. The simulation and the data go through the same functions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from pystan2dsd.explorer.scene import Scene
from pystan2dsd.explorer.simulation import difficulty_labels
from pystan2dsd.measures.tables import meta_i
from pystan2dsd.observations import CHOICE, RATING, RATING_TIME, TIME
from pystan2dsd.plots.style import COLOURS

# Two colours mean correct and error wherever they appear, so other curves have others.
OUTCOME_COLOURS, _OTHER_COLOURS = COLOURS[:2], COLOURS[2:]
_ROUND_TIMES = np.outer(10.0 ** np.arange(-1, 5), [1, 1.5, 2, 3, 4, 6, 8]).ravel()

Curves = dict[str, Callable[[pd.DataFrame], pd.Series]]
"""By their words in the legend. Each gives y, indexed by x."""


class Panel(NamedTuple):
    title: str
    x_label: str
    y_label: str
    curves: Curves
    y_range: tuple[float, float] | None = None
    """Without one, the axis runs from 0 to above the highest point."""
    x_ticks: dict[int, str] | None = None
    colours: Sequence[str] = OUTCOME_COLOURS


def panels_of(scene: Scene) -> list[Panel]:
    """Those that make sense for the model's outcomes and the way that the trials were coded."""
    model, reading, n_ratings = scene.model, scene.reading, scene.trials.n_ratings
    levels = dict(enumerate(difficulty_labels(scene))) or None
    by_strength = partial(Panel, x_label="difficulty" if levels else "stimulus strength", x_ticks=levels)
    if reading.coding == "response" and not levels:
        by_strength = partial(Panel, x_label="", x_ticks={1: "all trials"})

    def by_outcome(curve: Callable[..., pd.Series]) -> Curves:
        words = outcome_words(scene)
        return {words[0]: partial(curve, correct=1), words[1]: partial(curve, correct=0)}

    curves: Curves
    if reading.coding == "stimulus":
        stimuli = reading.stimulus_labels or reading.labels
        curves = {f"stimulus {stimuli[side > 0]}": partial(choices, side=side) for side in (1, -1)}
    else:
        curves = {"all trials": partial(choices, side=1)}
    chosen = "correct" if reading.coding == "accuracy" else f"with the response {reading.labels[1]}"
    panels = [
        by_strength(
            "Choices", y_label=f"share {chosen}", curves=curves, y_range=(0, 1), colours=_OTHER_COLOURS
        )
    ]
    if TIME in model.outcomes:
        panels.append(Panel("Times", "response time (s)", "share of trials per second", by_outcome(times)))
    if RATING_TIME in model.outcomes:
        curves = by_outcome(partial(times, column=RATING_TIME.column))
        panels.append(Panel("Ratings' times", "time of the rating (s)", "share of trials per second", curves))
    if RATING in model.outcomes:
        shares = by_outcome(partial(ratings, n_ratings=n_ratings))
        ticks = {rating: str(rating) for rating in range(1, n_ratings + 1)}
        panels += [
            Panel("Ratings", "confidence rating", "share of these trials", shares, x_ticks=ticks),
            by_strength(
                "Confidence", y_label="mean rating", curves=by_outcome(mean_rating), y_range=(1, n_ratings)
            ),
        ]
    if RATING in model.outcomes and reading.coding != "response":
        curves = {"what ratings tell of accuracy": meta_i_by_strength}
        panels.append(by_strength("Meta-I", y_label="meta-I (bits)", curves=curves, colours=_OTHER_COLOURS))
    return panels


def outcome_words(scene: Scene) -> list[str]:
    """For `correct` at 1 and at 0. Where there is no right answer, those are the responses +1 and −1."""
    if scene.reading.coding == "response":
        return [f"chose {label}" for label in reversed(scene.reading.labels)]
    return ["correct", "error"]


def choices(table: pd.DataFrame, side: int) -> pd.Series:
    """The share of responses that are +1. A strength of 0 belongs to both sides."""
    own = table[table["side"] != -side]
    return ((own[CHOICE.column] + 1) / 2).groupby(own["strength"]).mean()


def times(table: pd.DataFrame, correct: int, column: str = TIME.column) -> pd.Series:
    """A density whose area is the share of trials that were so answered."""
    # Trials without a stimulus are neither correct nor wrong, and count half toward each.
    weight = (1 - (table["correct"] - correct).abs()).fillna(0.5)
    timed = table[column].notna()
    rt = table.loc[timed, column]
    if rt.empty:
        return pd.Series(dtype=float)
    n_bins = int(np.clip(np.sqrt(len(rt)), 8, 40))
    counts, edges = np.histogram(rt, n_bins, (0, round_up(1.3 * rt.quantile(0.95))), weights=weight[timed])
    return pd.Series(counts / len(table) / edges[1], edges[:-1] + edges[1] / 2)


def ratings(table: pd.DataFrame, correct: int, n_ratings: int) -> pd.Series:
    counts = table.loc[table["correct"] == correct, RATING.column].value_counts()
    return counts.reindex(range(1, n_ratings + 1), fill_value=0) / counts.sum()


def mean_rating(table: pd.DataFrame, correct: int) -> pd.Series:
    return table[table["correct"] == correct].groupby("strength")[RATING.column].mean()


def meta_i_by_strength(table: pd.DataFrame) -> pd.Series:
    return pd.Series({strength: _meta_i(own) for strength, own in table.groupby("strength")}, dtype=float)


def headline(table: pd.DataFrame, scene: Scene) -> str:
    """Over all strengths."""
    found = [(outcome_words(scene)[0], table["correct"].mean(), "{:.1%}")]
    if RATING.column in table:
        found.append(("mean rating", table[RATING.column].mean(), "{:.2f}"))
    if RATING.column in table and scene.reading.coding != "response":
        found.append(("meta-I", _meta_i(table), "{:.3f} bits"))
    if TIME.column in table:
        found.append(("median time", table[TIME.column].median(), "{:.2f} s"))
        found.append(("unanswered", table[CHOICE.column].isna().mean(), "{:.1%}"))
    return ", ".join(f"{words} = {form.format(value)}" for words, value, form in found if np.isfinite(value))


def round_up(seconds: float) -> float:
    """An axis that ends at a round time stays still under most moves of a slider."""
    return float(_ROUND_TIMES[np.searchsorted(_ROUND_TIMES[:-1], seconds)])


def _meta_i(table: pd.DataFrame) -> float:
    rated = table.dropna(subset=["correct", RATING.column])
    if rated.empty:
        return np.nan
    rating, correct = rated[RATING.column].to_numpy(int), rated["correct"].to_numpy()
    return float(meta_i(*(np.bincount(rating, share).astype(float) for share in (correct, 1 - correct))))
