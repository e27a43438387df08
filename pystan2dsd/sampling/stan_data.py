"""A design as the data and initial values of a Stan program."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.models.curve import CURVE, log_ratio
from pystan2dsd.models.outcomes import contaminant_density
from pystan2dsd.models.protocols import Settled
from pystan2dsd.observations import CRITERIA, TIME, Rows
from pystan2dsd.observations.time import NODES, WEIGHTS
from pystan2dsd.observations.unanswered import Events, with_placeholders
from pystan2dsd.parameter import LINKS
from pystan2dsd.sampling.compose import Program
from pystan2dsd.sampling.laplace import Laplace
from pystan2dsd.sampling.peaks import Layout
from pystan2dsd.sampling.ridges import nonlinear_coordinates
from pystan2dsd.sampling.signatures import option_flags

_NONE_UNANSWERED = dict.fromkeys(
    ["truncated", "n_events", "n_terms", "n_time_nodes", "omission_column", "omission_fixed"], 0
)


def stan_data(
    design: Design, laplace: Laplace | None = None, count: Array | None = None, settled: Settled | None = None
) -> dict[str, Any]:
    """stan/blocks/data.stan says what each entry is.

    Without `laplace`, the hierarchy is non-centred, and `settled` takes the place of its own. `count` takes the place
    of the design's.
    """
    model, hierarchy, layout = (
        design.model,
        design.hierarchy,
        Layout(design, laplace.peaks if laplace else ()),
    )
    rows, x, owner = design.rows.take(layout.rows), design.x[layout.patterns], design.owner[layout.patterns]
    count = (design.count if count is None else count)[layout.rows]
    unanswered = _unanswered(rows, layout.pattern, count) if TIME in model.outcomes else _NONE_UNANSWERED
    if TIME in model.outcomes:
        rows, count = with_placeholders(rows), count * (rows.rt > 0)
    trials = {
        "J": len(design.participants),
        "C": len(x),
        "N": len(rows),
        "owner": owner + 1,
        "pattern": layout.pattern + 1,
        "count": count,
        "s": rows.s,
        "L": np.broadcast_to(rows.n_ratings, len(rows)),
        "criteria_before": np.broadcast_to(design.criteria_before, len(design.rows))[layout.rows],
        "rating": rows.rating,
        "log_ratio": log_ratio(rows.s, rows.typical) if hierarchy.curved else np.zeros(len(rows), int),
    }
    trials |= {name: getattr(rows, name) for name in ("r", "rt", "confidence_rt")}
    trials |= {name: own[owner] for name, own in design.participant_statistics.items()}
    trials |= {"contaminant_density": contaminant_density(model, rows)} if model.contaminant else {}
    base = np.broadcast_to(design.linear_base, (len(design.x), len(design.free_slots)))[layout.patterns]
    members = block_members(design)
    linear = {
        "P": len(design.free_slots),
        "K": len(design.terms),
        "Q": len(design.varying),
        "x": x,
        "varying": np.array(design.varying, dtype=int) + 1,
        "linear_base": base + layout.linear_jump,
        "incidence": design.incidence,
        "prior_mean": design.prior_mean,
        "prior_sd": design.prior_sd,
        "spread_prior_sd": design.spread_prior,
        "spread_floor": design.spread_floor,
        "n_blocks": len(members),
        "block_size": members.shape[1],
        "block_member": members + 1,
        "lkj_shape": hierarchy.lkj_shape,
        "prior_only": int(design.spec.prior_only),
    }
    settled = laplace.settled if laplace else settled
    constants = (
        option_flags(model) | model.stan_constants(rows) | (settled.stan_data(rows) if settled else {})
    )
    own = Program.of(model, plain=True).data(model, constants)
    coordinates = _non_centred(design)
    if laplace:
        coordinates = (
            laplace.stan_data()
            | nonlinear_coordinates(design, laplace)
            | laplace.items.stan_data(design.items)
        )
    trials |= unanswered | _items(design, layout) | _lessons(design, layout)
    return own | trials | linear | _slots(design) | layout.stan_data() | coordinates


def block_members(design: Design) -> Any:
    """The correlated deviations, with −1 to fill each block."""
    size = max(map(len, blocks := design.hierarchy.blocks), default=1)
    return np.array([block + [-1] * (size - len(block)) for block in blocks], dtype=int).reshape(-1, size)


def _items(design: Design, layout: Layout) -> dict[str, Any]:
    items = design.items
    return {
        "G": len(items.groupings),
        "n_items": len(items),
        "n_item_predictors": len(items.predictor_group),
        "item_group": items.group + 1,
        "item_of": design.item[layout.patterns].T + 1,
        "item_incidence": items.incidence,
        "item_spread_prior_sd": items.spread_prior,
        "item_predictors": items.predictors,
        "item_regression": items.regression,
        "item_predictor_group": np.array(items.predictor_group, dtype=int) + 1,
    }


def _lessons(design: Design, layout: Layout) -> dict[str, Any]:
    """Those of each task, in each part of the layout. An option's first lesson resets it, so numbers may recur."""
    each = []
    for part, trials in zip(design.parts, design.trials_of_parts, strict=True):
        if not (lessons := part.lessons):
            continue
        for first, rows in zip(layout.first_row, layout.parts, strict=True):
            row = design.row_of_trial[trials][lessons.order.trial]
            steps = np.flatnonzero(np.isin(row, rows))
            own = {name: getattr(lessons, name) * 1 for name in ("is_first", "chosen", "shown")}
            own |= {"row": first + np.searchsorted(rows, row) + 1, "scored": lessons.order.fitted * 1}
            own |= {"option": lessons.option + 1, "outcome": np.where(lessons.shown, lessons.outcome, 0)}
            each.append({f"lesson_{name}": values[steps] for name, values in own.items()})
    if not each:
        return {"n_lessons": 0, "n_options": 0}
    data = {name: np.concatenate([own[name] for own in each]) for name in each[0]}
    return data | {"n_lessons": len(data["lesson_row"]), "n_options": data["lesson_option"].max()}


def _unanswered(rows: Rows, pattern: Any, count: Array) -> dict[str, Any]:
    # A participant with several peaks has a copy of their rows for each, and needs a copy of their events too.
    events = Events.of(replace(rows, condition=pattern * (rows.condition.max() + 1) + rows.condition))
    return {
        "truncated": int(rows.truncated),
        "n_events": len(events),
        "event_row": events.row + 1,
        "event_count": np.bincount(events.of_row + 1, count, len(events) + 1)[1:],
        "event_if_contaminant": events.if_contaminant,
        "event_base": events.base,
        "n_terms": len(events.term_event),
        "term_event": events.term_event + 1,
        "n_time_nodes": len(NODES),
        "time_node": NODES,
        "time_weight": WEIGHTS,
    } | {name: getattr(events, name) for name in ("term_sign", "term_r", "term_rt")}


def _slots(design: Design) -> dict[str, Any]:
    """Where each parameter and each step of the criteria stands in the linear predictor, or its fixed value."""
    hierarchy, times = design.hierarchy, design.model.delays_of.values()
    column = {index: position for position, index in enumerate(design.free_slots, 1)}
    data: dict[str, Any] = {f"{each.name}_{part}": 0 for each in CURVE for part in ("column", "fixed")}
    data |= {"step_column": [], "step_fixed": []}
    for index, slot in enumerate(hierarchy.slots):
        for part, value in (("column", column.get(index, 0)), ("fixed", slot.fixed or 0.0)):
            if slot.parameter == CRITERIA.name:
                data[f"step_{part}"].append(value)
            else:
                data[f"{slot.parameter}_{part}"] = value
    delays = {name: time for time, own in enumerate(times, 1) for name in own if name not in hierarchy.fixed}
    return data | {
        "link": [list(LINKS).index(hierarchy.slots[index].link) + 1 for index in design.free_slots],
        "n_criteria": len(hierarchy.stack),
        "sides": hierarchy.sides,
        "stack": hierarchy.stack,
        "n_delays": len(delays),
        "delay_column": [data[f"{name}_column"] for name in delays],
        "delay_of": list(delays.values()),
    }


def _non_centred(design: Design) -> dict[str, Any]:
    n_people, n_terms, n_varying = len(design.participants), len(design.terms), len(design.varying)
    return {
        "coefficient_centre": np.zeros(n_terms),
        "coefficient_root": np.eye(n_terms),
        "variance_floor": np.ones(n_terms),
        "variance_slope": np.zeros((n_terms, n_varying)),
        "spread_unit": np.ones(n_varying),
        "information": np.zeros((n_people, n_varying**2), int),
        "gradient": np.zeros(n_people * n_varying, int),
        "cross_information": np.zeros((n_people * n_varying, n_terms), int),
        "item_spread_unit": np.ones(n_groupings := len(design.items.groupings)),
        "item_mean_information": np.zeros(n_groupings),
        "item_information": np.zeros(len(design.items)),
        "item_gradient": np.zeros(len(design.items)),
        "item_shear": 0 * design.items.shear,
    } | dict.fromkeys(["n_softplus", "n_steep", "n_summed", "n_ridges", "n_leading"], 0)


def non_centred_point(design: Design, coefficient: Array, deviation: Array) -> dict[str, Any]:
    """The values of Stan's parameters that give these, in data without a Laplace approximation."""
    coefficient, effect = np.split(coefficient, [len(design.terms)])
    return {
        "coefficient_raw": coefficient,
        "item_spread_raw": np.zeros(len(design.items.groupings)),
        "item_raw": (effect if effect.size else design.item_effect) / np.log(2),
        "spread_raw": np.zeros(len(design.varying)),
        **_uncorrelated(design),
        "deviation_raw": deviation / (design.spread_floor + np.log(2)),
    }


def initial_values(design: Design, laplace: Laplace, rng: np.random.Generator) -> dict[str, Any]:
    """A draw from the Laplace approximation, so that chains start apart but where the likelihood is sound."""
    n_people, n_deviations = laplace.deviation.shape
    (spread_raw, spread_scale), (of_items, item_scale) = _spread_raw(laplace), laplace.items.spread_raw()
    return {
        "coefficient_raw": rng.uniform(-2, 2, len(laplace.coefficient)),
        "spread_raw": spread_raw + spread_scale * rng.uniform(-2, 2, n_deviations),
        **_uncorrelated(design),
        "deviation_raw": rng.uniform(-1.5, 1.5, (n_people, n_deviations)),
        "trial_raw": rng.uniform(-1.5, 1.5, design.n_trial_parameters),
        "item_spread_raw": of_items + item_scale * rng.uniform(-2, 2, len(of_items)),
        "item_raw": rng.uniform(-1.5, 1.5, len(design.items)),
    }


def _uncorrelated(design: Design) -> dict[str, Array]:
    """Stan cannot read an empty array of matrices."""
    n_blocks, size = block_members(design).shape
    return {"correlation_root": np.tile(np.eye(size), (n_blocks, 1, 1))} if n_blocks else {}


def initial_metric(design: Design, laplace: Laplace) -> Array:
    """The variance of each of Stan's unconstrained parameters, as the Laplace approximation expects it."""
    n_people, n_deviations = laplace.deviation.shape
    size = block_members(design).shape[1]
    return np.concatenate(
        [
            np.ones(len(laplace.coefficient)),
            _spread_raw(laplace)[1] ** 2,
            *(
                np.full(size * (size - 1) // 2, _correlation_variance(laplace, block))
                for block in design.hierarchy.blocks
            ),
            np.ones(n_people * n_deviations),
            laplace.items.spread_raw()[1] ** 2,
            np.ones(len(design.items)),
            np.ones(design.n_trial_parameters),
        ]
    )


def _correlation_variance(laplace: Laplace, block: list[int]) -> float:
    """A person tells as much of a correlation as their data resolve both deviations."""
    variance = np.einsum("jqq->jq", laplace.deviation_covariance)
    resolved = (1 - variance / laplace.spread**2)[:, block].mean(axis=1)
    return float(1 / (np.sum(resolved**2) + len(block)))


def _spread_raw(laplace: Laplace) -> tuple[Array, Array]:
    raw = np.log(np.expm1(laplace.spread_excess / laplace.spread_unit))
    return raw, np.minimum(laplace.spread_error / laplace.spread_unit / expit(raw), laplace.leeway)
