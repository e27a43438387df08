"""What each predictor changes, in the parameters' natural units."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pystan2dsd.design import Design
from pystan2dsd.design.predictors import Change
from pystan2dsd.errors import listing
from pystan2dsd.fitting.posterior import median_participant
from pystan2dsd.fitting.summaries import INTERVAL, describe
from pystan2dsd.maths import Array
from pystan2dsd.observations import CRITERIA
from pystan2dsd.sampling.draws import Draws


def effects(design: Design, draws: Draws) -> pd.DataFrame:
    """Contrasts for the median participant, with the other predictors averaged over."""
    coefficient, formulas = np.concatenate(draws.coefficient), design.hierarchy.predictors

    def at(setting: dict[str, object]) -> dict[str, Array]:
        # A predictor changes in every formula at once, so that criteria come out in natural units.
        averages = {name: predictors.average_with(setting) for name, predictors in formulas.items()}
        x = np.array(
            [averages[term.source[0]][term.source[1]] if term.source else 1.0 for term in design.terms]
        )
        return median_participant(design, coefficient, x)

    def ends(changes: tuple[Change, ...], given: dict[str, object]) -> list[dict[str, Array]]:
        """Before and after the last change: the parameters, or in an interaction, the contrast of the others."""
        *others, last = changes
        settings = [given | {last.column: value} for value in (last.start, last.end)]
        if not others:
            return [at(setting) for setting in settings]
        inner = [ends(tuple(others), setting) for setting in settings]
        return [{name: after[name] - before[name] for name in before} for before, after in inner]

    rows, asked = {}, set()
    for source, predictors in formulas.items():
        affected = dict.fromkeys(
            term.parameter for term in design.terms if term.source and term.source[0] == source
        )
        for changes in predictors.contrasts():
            predictor = ":".join(change.column for change in changes)
            contrast = " × ".join(
                f"[{change.label}]" if len(changes) > 1 else change.label for change in changes
            )
            before, after = ends(changes, {})
            asked.add((source, predictor, contrast))
            # Each person's own bins erase what differs between people in their criteria.
            erased = design.hierarchy.binned and not any(predictors.changes_within(c.column) for c in changes)
            for name in affected:
                if name == CRITERIA.name and erased and design.hierarchy.adjusted:
                    continue
                for label, start, end in _compared(design, name, before[name], after[name]):
                    direction = max(np.mean(end > start), np.mean(end < start))
                    rows[name, label, predictor, contrast] = (
                        {"from": start.mean(), "to": end.mean()}
                        | describe(end - start)
                        | {"p_direction": direction}
                    )
    keys = ["parameter", "element", "predictor", "contrast"]
    numbers = ["from", "to", "mean", "sd", "median", "lower", "upper", "p_direction"]
    table = pd.DataFrame([[*key, *row.values()] for key, row in rows.items()], columns=keys + numbers)
    table["adjustment"] = np.array([(name, *rest) not in asked for name, _, *rest in rows], dtype=bool)
    # A predictor that the stimulus explains whole is no adjustment.
    table = table[(table["sd"] > 1e-9 * table["from"].abs()) | ~table["adjustment"]]
    return table.assign(clear=_clear(table)).sort_values("adjustment", kind="stable", ignore_index=True)


def _clear(table: pd.DataFrame) -> pd.Series:
    """An adjustment must stand out among all of them, by Bonferroni's rule. The draws are too few for tails so
    thin, so these are a normal's."""
    count = len(table[table["adjustment"]].drop_duplicates(["parameter", "predictor", "contrast"]))
    stands_out = table["mean"].abs() > -ndtri((1 - INTERVAL) / 2 / max(count, 1)) * table["sd"]
    return ((table["lower"] > 0) | (table["upper"] < 0)) & (stands_out | ~table["adjustment"])


def about_adjustments(design: Design, table: pd.DataFrame) -> str:
    """What else the predictors could change, and which of those changes are clear. `table` is from `effects`."""
    adjusted = design.hierarchy.adjusted_parameters
    if not adjusted or not design.hierarchy.adjusted:
        return ""
    clear = [
        f"{row.parameter} {'rises' if row.mean > 0 else 'falls'} with {row.predictor} ({row.contrast})"
        for row in table[table["adjustment"] & table["clear"]].itertuples()
    ]
    found = f"it is clear that {listing(dict.fromkeys(clear), 6)}" if clear else "none of these is clear"
    return (
        f"As adjustments, the predictors could also change {listing(adjusted, 20)}. Allowing for their number, "
        f"{found}."
    ).replace("−", "-")  # This is printed, and Windows has no minus sign.


def _compared(design: Design, name: str, before: Array, after: Array) -> list[tuple[str, Array, Array]]:
    start, end = before.reshape(len(before), -1), after.reshape(len(after), -1)
    if name == CRITERIA.name:
        return [("average", start.mean(axis=1), end.mean(axis=1))]
    labels = (
        design.hierarchy.levels.labels
        if design.hierarchy.levels and name == design.model.sensitivity
        else [""]
    )
    return list(zip(labels, start.T, end.T, strict=True))
