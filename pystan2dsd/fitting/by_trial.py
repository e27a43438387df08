"""What a fit says of each trial: its perturbation, and what had been learnt by then."""

from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.design import Design
from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.models.outcomes import contaminant_probability
from pystan2dsd.models.protocols import HasPerturbations
from pystan2dsd.observations import CONTAMINANT
from pystan2dsd.observations.unanswered import with_placeholders
from pystan2dsd.sampling.draws import Draws


def perturbations(design: Design, draws: Draws, most: int) -> pd.DataFrame:
    if not isinstance(model := design.model, HasPerturbations):
        raise InputError(
            f"Only the diffusion models with response times have perturbations, and {model.name} has none."
        )
    columns = (
        _implied_eta(design, model, draws, most) if draws.eta is None else np.pad(draws.eta, [(0, 1), (0, 0)])
    )
    columns[:, design.rows.rt == 0] = np.nan
    table = pd.DataFrame(
        columns.T[design.row_of_trial], design.trials.table.index, ["mean", "sd", CONTAMINANT.name]
    )
    return design.all_trials.table[["participant"]].join(table).rename_axis("row")


def _implied_eta(design: Design, model: HasPerturbations, draws: Draws, most: int) -> Array:
    columns = np.empty((3, len(design.rows)))
    for part, rows, p in design.pieces(*draws.thinned(most)):
        first, second = model.perturbations(with_placeholders(rows), p)
        weight = 1 - contaminant_probability(design.model, rows, p)
        total = np.where(weight.sum(axis=0) > 1e-12, weight.sum(axis=0), np.nan)
        mean, square = (weight * first).sum(axis=0) / total, (weight * second).sum(axis=0) / total
        columns[:, part] = (
            mean,
            np.sqrt(np.maximum(square - mean**2, 0)),
            np.clip(1 - weight.mean(axis=0), 0, 1),
        )
    return columns


def learning(design: Design, draws: Draws, most: int) -> pd.DataFrame:
    if not (lessons := design.lessons):
        raise InputError(
            "This fit learnt no values. Read the trials with --reward, and fit with --learning delta."
        )
    parts = []
    for _, rows, p in design.pieces(*draws.thinned(most)):
        steps, values = lessons.values(p, rows.condition)
        values = values.reshape(len(steps), 2, -1)
        errors = np.where(lessons.shown[steps, :, None], lessons.outcome[steps, :, None] - values, np.nan)
        chosen = lessons.chosen[steps]
        each = {
            "value_first": values[:, 0],
            "value_second": values[:, 1],
            "difference": values[:, 1] - values[:, 0],
            "value_chosen": _of_chosen(values, chosen),
            "prediction_error": _of_chosen(errors, chosen),
            "forgone_error": _of_chosen(errors[:, ::-1], chosen),
        }
        means = {name: own.mean(axis=1) for name, own in each.items()}
        sds = {f"{name}_sd": each[name].std(axis=1) for name in ("difference", "prediction_error")}
        parts.append(pd.DataFrame(means | sds, steps))
    table, found = lessons.order.table, pd.concat(parts).sort_index()
    found = table[["participant"]].assign(fitted=lessons.order.fitted).join(found.set_axis(table.index))
    return found[table["option_1"] != table["option_2"]].rename_axis("row")


def _of_chosen(both: Array, chosen: Any) -> Array:
    return np.select([chosen[:, :1], chosen[:, 1:]], [both[:, 0], both[:, 1]], np.nan)
