"""New outcomes for a design's trials, with the strengths as they were or as a staircase would set them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pystan2dsd.design import Design
from pystan2dsd.design.simulation import Schedule
from pystan2dsd.maths import Array
from pystan2dsd.models.replicates import replicate
from pystan2dsd.observations import Values
from pystan2dsd.studies.staircase import Staircase


def simulate_outcomes(
    design: Design,
    coefficient: Array,
    deviation: Array,
    rng: np.random.Generator,
    staircase: Staircase | None,
) -> pd.DataFrame:
    """`stimulus` and the columns of `replicate`."""
    if staircase:
        columns = _in_turn(design, design.trial_values(coefficient, deviation), rng, staircase)
    else:
        columns = next(Schedule.of(design).replicates(coefficient[None], deviation[None], rng))
    return pd.DataFrame({"stimulus": design.trial_rows.s} | columns, design.trials.table.index)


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
        outcomes = replicate(design.model, shown, {name: value[now] for name, value in p.items()}, rng)
        strength[who], run[who] = staircase.after(strength[who], run[who], outcomes["response"] == side[now])
        for name, values in (outcomes | {"stimulus": shown.s}).items():
            columns.setdefault(name, np.empty(len(rows)))[now] = values
    return columns
