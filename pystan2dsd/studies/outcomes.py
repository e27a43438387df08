"""New outcomes for a design's trials, with confidence kept continuous so that it can be binned again."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.models.base import Model, Rows, Values
from pystan2dsd.models.curve import along_curve
from pystan2dsd.studies.staircase import Staircase


def simulate_outcomes(
    design: Design,
    coefficient: Array,
    deviation: Array,
    rng: np.random.Generator,
    staircase: Staircase | None = None,
) -> pd.DataFrame:
    """`stimulus`, the model's outcomes and, with ratings, `position`: confidence with criterion j at j."""
    rows, p = design.trial_rows, design.trial_values(coefficient, deviation)
    columns = (
        _at_once(design.model, rows, p, rng) if staircase is None else _in_turn(design, p, rng, staircase)
    )
    table = pd.DataFrame(columns, design.trials.table.index).astype({"response": int})
    if "position" in table:
        table["rating"] = np.ceil(table["position"]).clip(1, rows.n_ratings)
    return table


def binned_as_observed(position: pd.Series, observed: pd.Series, groups: pd.Series) -> pd.Series:
    """Quantile bins: within each group, the simulated confidences fill bins as large as the real ones.

    So the piles of ties that made a real participant's bins unequal are kept too.
    """
    rated = pd.DataFrame({"group": groups, "position": position, "rating": observed}).dropna()
    by_confidence = rated.sort_values(["group", "position"]).index
    ratings = rated.sort_values(["group", "rating"])["rating"].to_numpy()
    return pd.Series(ratings, by_confidence).reindex(observed.index)


def _at_once(model: Model, rows: Rows, p: Values, rng: np.random.Generator) -> dict[str, Array]:
    p = along_curve(p, rows.s, rows.typical)
    outcome = model.simulate(rows, {name: value for name, value in p.items() if name != "g"}, rng)
    columns = {"stimulus": rows.s, "response": outcome.response}
    if outcome.confidence is not None:
        criteria = np.where(outcome.response[:, None] > 0, p["g"][:, -1], p["g"][:, 0])
        columns["position"] = _position(outcome.confidence, criteria, rng)
    return columns | {name: values for name, values in outcome.extra.items() if name in model.outcomes}


def _in_turn(design: Design, p: Values, rng: np.random.Generator, staircase: Staircase) -> dict[str, Array]:
    """Everyone's first trial, then everyone's second. Each trial keeps its side."""
    rows, owner = design.trial_rows, design.trial_owner
    side = np.sign(rows.s)
    side[side == 0] = rng.choice([-1, 1], np.sum(side == 0))
    if design.trials.reading.coding == "accuracy":
        side[:] = 1
    strength = np.abs(rows.s[np.unique(owner, return_index=True)[1]])
    if staircase.start is not None:
        strength[:] = staircase.start
    run, turn = np.zeros_like(strength), pd.Series(owner).groupby(owner).cumcount()
    columns: dict[str, Array] = {}
    for now in turn.groupby(turn).indices.values():
        who = owner[now]
        shown = replace(rows.take(now), s=side[now] * strength[who])
        outcomes = _at_once(design.model, shown, {name: value[now] for name, value in p.items()}, rng)
        strength[who], run[who] = staircase.after(strength[who], run[who], outcomes["response"] == side[now])
        for name, values in outcomes.items():
            if name not in columns:
                columns[name] = np.empty(len(rows))
            columns[name][now] = values
    return columns


def _position(confidence: Array, criteria: Array, rng: np.random.Generator) -> Array:
    """Linear between criteria, and beyond the outer ones at their average gap. A guess lands anywhere."""
    n_criteria = criteria.shape[1]
    gaps = np.maximum(np.diff(criteria), 1e-12)
    outer_gap = gaps.mean(axis=1) if n_criteria > 1 else 1.0
    inside = np.clip((confidence[:, None] - criteria[:, :-1]) / gaps, 0, 1).sum(axis=1)
    outside = (confidence - np.clip(confidence, criteria[:, 0], criteria[:, -1])) / outer_gap
    return np.where(np.isnan(confidence), rng.uniform(0, n_criteria + 1, len(inside)), 1 + inside + outside)
