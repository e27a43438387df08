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
        "L": rows.n_ratings,
        "rating": rows.rating,
        "log_ratio": log_ratio(rows.s, rows.typical) if hierarchy.curved else np.zeros(len(rows), int),
    }
    trials |= {name: getattr(rows, name) for name in ("r", "rt", "confidence_rt")}
    trials |= {name: own[owner] for name, own in design.participant_statistics.items()}
    trials |= {"contaminant_density": contaminant_density(model, rows)} if model.contaminant else {}
    linear = {
        "P": len(design.free_slots),
        "K": len(design.terms),
        "Q": len(design.varying),
        "x": x,
        "x_varying": x[:, design.varying],
        "incidence": design.incidence,
        "varying_incidence": design.incidence[design.varying],
        "prior_mean": design.prior_mean,
        "prior_sd": design.prior_sd,
        "spread_prior_sd": design.spread_prior,
        "spread_floor": design.spread_floor,
        "lkj_shape": hierarchy.lkj_shape,
        "prior_only": int(design.spec.prior_only),
    }
    settled = laplace.settled if laplace else settled
    constants = (
        option_flags(model) | model.stan_constants(rows) | (settled.stan_data(rows) if settled else {})
    )
    own = Program.of(model, plain=True).data(model, constants)
    coordinates = (
        laplace.stan_data() | nonlinear_coordinates(design, laplace) if laplace else _non_centred(design)
    )
    return own | trials | unanswered | linear | _slots(design) | layout.stan_data() | coordinates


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
    hierarchy, delays = design.hierarchy, design.model.delays
    column = {index: position for position, index in enumerate(design.free_slots, 1)}
    data: dict[str, Any] = {f"{each.name}_{part}": 0 for each in CURVE for part in ("column", "fixed")}
    data |= {"step_column": [], "step_fixed": []}
    for index, slot in enumerate(hierarchy.slots):
        for part, value in (("column", column.get(index, 0)), ("fixed", slot.fixed or 0.0)):
            if slot.parameter == CRITERIA.name:
                data[f"step_{part}"].append(value)
            else:
                data[f"{slot.parameter}_{part}"] = value
    estimated_delays = [data[f"{name}_column"] for name in delays if name not in hierarchy.fixed]
    return data | {
        "link": [list(LINKS).index(hierarchy.slots[index].link) + 1 for index in design.free_slots],
        "n_steps": len(hierarchy.stack),
        "sides": hierarchy.sides,
        "stack": hierarchy.stack,
        "n_delays": len(estimated_delays),
        "delay_column": estimated_delays,
        "fixed_delay": sum(hierarchy.fixed.get(name, 0) for name in delays),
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
    } | dict.fromkeys(["n_softplus", "n_steep", "n_summed", "n_leading"], 0)


def non_centred_point(design: Design, coefficient: Array, deviation: Array) -> dict[str, Any]:
    """The values of Stan's parameters that give these, in data without a Laplace approximation."""
    return {
        "coefficient_raw": coefficient,
        "spread_raw": np.zeros(len(design.varying)),
        "correlation_root": np.eye(len(design.varying) if design.hierarchy.lkj_shape else 1),
        "deviation_raw": deviation / (design.spread_floor + np.log(2)),
    }


def initial_values(design: Design, laplace: Laplace, rng: np.random.Generator) -> dict[str, Any]:
    """A draw from the Laplace approximation, so that chains start apart but where the likelihood is sound."""
    n_people, n_deviations = laplace.deviation.shape
    spread_raw, spread_scale = _spread_raw(laplace)
    return {
        "coefficient_raw": rng.uniform(-2, 2, len(laplace.coefficient)),
        "spread_raw": spread_raw + spread_scale * rng.uniform(-2, 2, n_deviations),
        "correlation_root": np.eye(n_deviations if design.hierarchy.lkj_shape else 1),
        "deviation_raw": rng.uniform(-1.5, 1.5, (n_people, n_deviations)),
        "trial_raw": rng.uniform(-1.5, 1.5, design.n_trial_parameters),
    }


def initial_metric(design: Design, laplace: Laplace) -> Array:
    """The variance of each of Stan's unconstrained parameters, as the Laplace approximation expects it."""
    n_people, n_deviations = laplace.deviation.shape
    n_correlations = n_deviations * (n_deviations - 1) // 2 if design.hierarchy.lkj_shape else 0
    return np.concatenate(
        [
            np.ones(len(laplace.coefficient)),
            _spread_raw(laplace)[1] ** 2,
            np.full(n_correlations, 1 / (n_people / 2 + n_deviations)),
            np.ones(n_people * n_deviations),
            np.ones(design.n_trial_parameters),
        ]
    )


def _spread_raw(laplace: Laplace) -> tuple[Array, Array]:
    raw = np.log(np.expm1(laplace.spread_excess / laplace.spread_unit))
    return raw, np.minimum(laplace.spread_error / laplace.spread_unit / expit(raw), laplace.leeway)
