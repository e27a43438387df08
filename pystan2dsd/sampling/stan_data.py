"""A design as the data and initial values of a Stan program."""

from typing import Any

import numpy as np
from scipy.special import expit

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.models.parameter import LINKS
from pystan2dsd.sampling.guide import Guide
from pystan2dsd.sampling.peaks import Layout
from pystan2dsd.sampling.ridges import ridges_and_walls


def stan_data(design: Design, guide: Guide, threads: int = 1) -> dict[str, Any]:
    """stan/blocks/data.stan says what each entry is."""
    hierarchy, n_parameters = design.hierarchy, len(design.model.parameters)
    layout = Layout(design, guide.peaks)
    rows, x = design.rows.take(layout.rows), design.x[layout.cells]
    shared = {
        "J": len(design.participants),
        "C": len(x),
        "N": len(rows),
        "owner": design.owner[layout.cells] + 1,
        "cell": layout.cell + 1,
        "count": design.count[layout.rows],
        "s": rows.s,
        "r": rows.r,
        "L": rows.n_ratings,
        "rating": rows.rating,
        "curved": int(hierarchy.curved),
        "typical_strength": rows.typical if hierarchy.curved else [],
        "n_parameters": n_parameters,
        "n_steps": len(hierarchy.stack),
        "link": [list(LINKS).index(slot.link) + 1 if slot.held is None else 0 for slot in hierarchy.slots],
        "held": [slot.held or 0.0 for slot in hierarchy.slots],
        "sides": hierarchy.sides,
        "stack": hierarchy.stack,
        "P": len(design.free_slots),
        "K": len(design.terms),
        "Q": len(design.varying),
        "x": x,
        "z": x[:, design.varying],
        "x_feeds": design.feeds,
        "z_feeds": design.feeds[design.varying],
        "prior_mean": design.prior_mean,
        "prior_sd": design.prior_sd,
        "spread_prior_sd": design.spread_prior,
        "spread_floor": design.spread_floor,
        "lkj_shape": hierarchy.lkj_shape,
        "prior_only": int(design.spec.prior_only),
        "threads": threads,
    }
    return (
        shared
        | guide.stan_data()
        | layout.stan_data()
        | ridges_and_walls(design, guide)
        | design.model.stan_data(rows)
    )


def initial_values(design: Design, guide: Guide, rng: np.random.Generator) -> dict[str, Any]:
    """A draw from the guide, so that chains start apart but where the likelihood is sound."""
    n_people, n_deviations = guide.deviation.shape
    spread_raw, spread_scale = _spread_raw(guide)
    return {
        "coefficient_raw": rng.uniform(-2, 2, len(guide.coefficient)),
        "spread_raw": spread_raw + spread_scale * rng.uniform(-2, 2, n_deviations),
        "correlation_root": np.eye(n_deviations if design.hierarchy.lkj_shape else 1),
        "deviation_raw": rng.uniform(-1.5, 1.5, (n_people, n_deviations)),
    } | ({"trial_raw": rng.uniform(-1.5, 1.5, len(design.rows))} if design.model.per_trial else {})


def initial_metric(design: Design, guide: Guide) -> Array:
    """The variance of each of Stan's unconstrained parameters, as the guide expects it."""
    n_people, n_deviations = guide.deviation.shape
    n_correlations = n_deviations * (n_deviations - 1) // 2 if design.hierarchy.lkj_shape else 0
    return np.concatenate(
        [
            np.ones(len(guide.coefficient)),
            _spread_raw(guide)[1] ** 2,
            np.full(n_correlations, 1 / (n_people / 2 + n_deviations)),
            np.ones(n_people * n_deviations),
            np.ones(len(design.rows) if design.model.per_trial else 0),
        ]
    )


def _spread_raw(guide: Guide) -> tuple[Array, Array]:
    raw = np.log(np.expm1(guide.spread_excess / guide.spread_unit))
    return raw, np.minimum(guide.spread_error / guide.spread_unit / expit(raw), 1)
