"""Posterior predictive replicates, as `Fit.predict` returns them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.data import Trials
from pystan2dsd.design import Design
from pystan2dsd.design.new_trials import NewTrials, by_task
from pystan2dsd.design.simulation import replicates
from pystan2dsd.errors import in_task
from pystan2dsd.maths import Array
from pystan2dsd.observations import CHOICE
from pystan2dsd.sampling.draws import Draws


def predicted(
    design: Design, draws: Draws, most: int, new: pd.DataFrame | Trials | None, rng: np.random.Generator
) -> dict[str, Any]:
    each = draws.by_task(design)
    if new is None:
        parts = [
            (trials, replicates(part, *own.thinned(most), rng))
            for part, own, trials in zip(design.parts, each, design.trials_of_parts, strict=True)
        ]
    else:
        parts = list(_of_new_trials(design, draws, each, most, new, rng))
    shape = min(most, draws.size), sum(len(trials) for trials, _ in parts)
    found: dict[str, Any] = {
        kind.column: np.empty(shape, np.int8 if kind == CHOICE else np.float32)
        for kind in design.model.outcomes
    }
    for trials, made in parts:
        for draw, columns in enumerate(made):
            for name, values in found.items():
                values[draw, trials] = (
                    np.nan_to_num(columns[name]) if name == CHOICE.column else columns[name]
                )
    return found


def _of_new_trials(
    design: Design,
    draws: Draws,
    each: list[Draws],
    most: int,
    new: pd.DataFrame | Trials,
    rng: np.random.Generator,
) -> Iterator[tuple[Any, Iterator[dict[str, Array]]]]:
    """New people are drawn once for all tasks, so that they are correlated across them."""
    person, tables = by_task(design, new)
    deviation, roots = draws.thinned(most)[1], draws.population_roots(most)
    n_new = max(person.max() + 1 - deviation.shape[1], 0)
    everyone = np.hstack([deviation, rng.standard_normal((len(roots), n_new, roots.shape[-1])) @ roots.mT])
    starts = np.cumsum([0, *(len(part.varying) for part in design.parts)])
    for part, own, start in zip(design.parts, each, starts, strict=False):
        if part.task in tables:
            trials, table = tables[part.task]
            with in_task(part.task):
                others = NewTrials(part, table, person[trials])
            deviations = everyone[..., start : start + len(part.varying)]
            yield trials, others.replicates(own.thinned(most)[0], deviations, own.item_spreads(most), rng)
