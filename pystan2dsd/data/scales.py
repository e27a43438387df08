"""The scale of a confidence column: levels, words, a slider, or one that includes the choice."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pystan2dsd.data.cells import DOUBTFUL_BLANKS, SURE_CODES, Cells, label_key, label_keys, name_key
from pystan2dsd.data.labels import Labels
from pystan2dsd.data.options import MAX_RATING_LEVELS, DataOptions, option
from pystan2dsd.errors import InputError, listing

MAX_GRID_LEVELS = 12
_IF_REAL = (
    f"If it is mistyped, correct it; if it is a rating, give the scale's ends with {option('rating_range')}."
)


@dataclass(frozen=True, eq=False)
class Scale:
    values: pd.Series
    """Each row's rating as a number, NaN where missing."""
    ends: tuple[float, float]
    levels: list[str] | None = None
    """The names of evenly spaced levels from end to end. A slider has none."""


def read_scale(cells: Cells, column: str, options: DataOptions) -> Scale:
    if options.rating_levels:
        return _declared_levels(cells, column, [str(level).strip() for level in options.rating_levels])
    text = cells.filled(column).dropna()
    if cells.numbers_if_all(column) is None and not text.str.fullmatch(r"[-+0-9.,]+", na=False).any():
        raise InputError(
            f"The ratings in column '{column}' are words ({listing(sorted(text.unique()))}). Give their "
            f"order, from least to most confident, with {option('rating_levels')}."
        )
    # Rounding joins values that differ only by a computer's arithmetic.
    values = cells.numbers(column).round(9)
    distinct = np.unique(values.dropna())
    if options.rating_range:
        low, high = options.rating_range
        if (outside := (values < low) | (values > high)).any():
            raise InputError(
                f"Column '{column}' has {values[outside].iloc[0]:g} on {cells.place(outside)}, outside "
                f"{low:g} to {high:g}. If it marks a missing value, declare it with {option('missing')}."
            )
        _check_slips(cells, column, values, options)
        return _numeric_scale(values, np.union1d(distinct, [low, high]))
    if (stray := _stray(distinct)) is not None:
        raise cells.stray(column, values, stray, _IF_REAL)
    _check_slips(cells, column, values, options)
    if name_key(column) == "rating" and np.isin(distinct, range(1, MAX_GRID_LEVELS + 1)).all():
        # A tidy table counts its ratings from 1, whichever of them were used.
        distinct = np.arange(1, distinct[-1] + 1)
    return _numeric_scale(values, distinct)


def unfold(cells: Cells, column: str, scale: Scale, options: DataOptions) -> tuple[Labels, Scale]:
    """The choice and the confidence of a bipolar scale: the side of its middle, and the distance from it."""
    low, high = scale.ends
    middle = (low + high) / 2
    if not (options.rating_levels or options.rating_range):
        if low < 0 < high:
            middle = 0.0
        elif (low, high) not in [(0, 1), (0, 100)] and (low not in (0, 1) or scale.values.eq(middle).any()):
            raise InputError(
                f"The middle of the bipolar scale in column '{column}' is unclear from its values, {low:g} "
                f"to {high:g}. Give the ends of the scale with {option('rating_range')}."
            )
    offset = (scale.values - middle).round(9).replace(0, np.nan)
    sides = [f"below {middle:g}", f"above {middle:g}"]
    if options.rating_levels and scale.levels:
        sides = [scale.levels[0], scale.levels[-1]]
    cells.notes.append(
        f"Column '{column}' was split at its middle into a choice ({sides[0]} or {sides[1]}) and a "
        f"confidence. Ratings exactly at the middle, which make no choice: {scale.values.eq(middle).sum():,}."
    )
    keys = np.sign(offset).map({-1: "-1", 1: "1"})
    points = (
        np.abs(np.linspace(low, high, len(scale.levels)) - middle) if scale.levels else offset.abs().dropna()
    )
    points = np.setdiff1d(np.round([*points, max(high - middle, middle - low)], 9), [0])
    return Labels(keys, dict(zip(["-1", "1"], sides, strict=True))), _numeric_scale(offset.abs(), points)


def _declared_levels(cells: Cells, column: str, levels: list[str]) -> Scale:
    positions = {label_key(level): position for position, level in enumerate(levels, 1)}
    if len(positions) != len(levels) or not 2 <= len(levels) <= MAX_RATING_LEVELS:
        raise InputError(
            f"{option('rating_levels')} must list 2 to {MAX_RATING_LEVELS} different levels, not: "
            f"{listing(levels)}."
        )
    keys = label_keys(cells.filled(column))
    values = keys.map(positions).astype(float)
    if (strange := keys.notna() & values.isna() & ~keys.isin(DOUBTFUL_BLANKS)).any():
        raise InputError(
            f"Column '{column}' has '{cells.text[column][strange].iloc[0]}' on {cells.place(strange)}. Add "
            f"it to {option('rating_levels')}, or declare it with {option('missing')}."
        )
    return Scale(values, (1, len(levels)), levels)


def _check_slips(cells: Cells, column: str, values: pd.Series, options: DataOptions) -> None:
    """A cell or two must not change the scale that all the others share."""
    counts = values.value_counts().sort_index()
    few = max(2, counts.sum() // 500)
    rare, usual = counts[counts <= few], counts[counts > few]
    grid = _even_grid(usual.index.to_numpy()) if len(usual) > 1 and counts.sum() >= 30 else None
    if grid is None or rare.empty or rare.sum() > 0.1 * counts.sum():
        return
    is_whole = not (counts.index % 1).any() and grid[1] - grid[0] < 5
    steps = (rare.index - grid[0]) / (1 if is_whole else grid[1] - grid[0])
    between = rare[np.abs(steps - np.round(steps)) > 0.04]
    # Someone who keeps to the two ends of a scale shows none of its steps.
    shows_steps = len(usual) > 2 or grid[1] - grid[0] == 1
    if (
        shows_steps
        and 0 < between.sum() <= max(few, 0.03 * counts.sum())
        and not (options.bins or options.binning)
    ):
        raise InputError(
            f"Column '{column}' has {between.index[0]:g} on {cells.place(values == between.index[0])}, which is no "
            f"step of the scale that the other ratings share ({listing(f'{level:g}' for level in usual.index)}). "
            f"Correct it, or declare it with {option('missing')}. If the scale is a slider, give {option('bins')}."
        )
    if options.rating_range or len(between):
        return
    for end, inner in ((0, 1), (-1, -2)):
        value, gap = counts.index[end], abs(counts.index[end] - counts.index[inner])
        if counts.iloc[end] > few or counts.iloc[inner] < max(5 * counts.iloc[end], 0.05 * counts.sum()):
            continue
        if gap > 2.5 * (grid[1] - grid[0]):
            raise cells.stray(column, values, value, _IF_REAL)
        cells.notes.append(
            f"Column '{column}' has {value:g} in only {counts.iloc[end]} of {counts.sum():,} rows "
            f"({cells.place(values == value)}), which adds a level to the scale. If that is a code or a slip, "
            f"declare it with {option('missing')}."
        )


def _numeric_scale(values: pd.Series, points: np.ndarray) -> Scale:
    grid = _even_grid(points)
    levels = None if grid is None else [f"{level:.4g}" for level in grid.round(9) + 0.0]
    return Scale(values, (float(points[0]), float(points[-1])), levels)


def _even_grid(points: np.ndarray) -> np.ndarray | None:
    """The coarsest even grid with a step for each point, allowing for rounding such as 0.33 and 0.67."""
    if len(points) == 1:
        return points
    for size in range(len(points), MAX_GRID_LEVELS + 1):
        steps = (points - points[0]) / (points[-1] - points[0]) * (size - 1)
        if np.abs(steps - steps.round()).max() < 0.04 and np.diff(steps.round()).all():
            return np.linspace(points[0], points[-1], size)
    return None


def _stray(distinct: np.ndarray) -> float | None:
    """A value at either end that does not belong to the scale of the others."""
    if len(distinct) < 2:
        return None
    if distinct[0] < 0 <= distinct[1] and distinct[0] != -distinct[-1]:
        return float(distinct[0])
    if len(distinct) == 2:
        return float(distinct[1]) if distinct[1] in (99, *SURE_CODES) else None
    # Codes can sit side by side, as 97, 98 and 99 do.
    for count in range(1, min(4, len(distinct))):
        for rest, near in ((distinct[:-count], distinct[-count]), (distinct[count:], distinct[count - 1])):
            if len(rest) < 2 or (len(rest) == 2 and _even_grid(distinct) is not None):
                continue
            gap = np.abs(rest - near).min()
            is_far = gap >= 0.75 * np.ptp(rest) or near in SURE_CODES
            if is_far and gap > 3.01 * np.median(np.diff(rest)):
                return float(near)
    return None
