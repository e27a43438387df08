"""A design as the data and initial values of a Stan program."""

from typing import Any

import numpy as np
from scipy.special import expit

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.models.parameter import LINKS
from pystan2dsd.sampling.guide import Guide


def stan_data(design: Design, guide: Guide, threads: int = 1) -> dict[str, Any]:
    """stan/blocks/data.stan says what each entry is."""
    rows, hierarchy, n_parameters = design.rows, design.hierarchy, len(design.model.parameters)
    shared = {
        "J": len(design.participants),
        "C": len(design.owner),
        "N": len(rows),
        "owner": design.owner + 1,
        "cell": design.cell + 1,
        "count": design.count,
        "s": rows.s,
        "r": rows.r,
        "L": rows.n_ratings,
        "rating": rows.rating,
        "n_parameters": n_parameters,
        "n_steps": len(hierarchy.slots) - n_parameters,
        "link": [list(LINKS).index(slot.link) + 1 if slot.held is None else 0 for slot in hierarchy.slots],
        "held": [slot.held or 0.0 for slot in hierarchy.slots],
        "sides": hierarchy.sides,
        "stack": hierarchy.stack,
        "P": len(design.free_slots),
        "K": len(design.terms),
        "Q": len(design.varying),
        "x": design.x,
        "z": design.x[:, design.varying],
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
    return shared | guide.stan_data() | _summed(design, guide) | design.model.stan_data(rows)


def _summed(design: Design, guide: Guide) -> dict[str, Any]:
    own = [q for q, index in enumerate(design.varying) if design.terms[index].name in design.model.summed()]
    own = own if len(own) == 2 and not design.spec.prior_only else []
    coefficients = np.array(design.varying, dtype=int)[own]
    logs = design.linear(guide.coefficient, guide.deviation) @ design.feeds[coefficients].T
    share: Any = (
        np.bincount(design.owner, expit(logs[:, 0] - logs[:, 1])) / np.bincount(design.owner) if own else []
    )
    return {
        "n_summed": len(own),
        "summed_coefficient": coefficients + 1,
        "summed_deviation": np.array(own, dtype=int) + 1,
        "summed_centre": guide.deviation[:, own],
        "summed_share": share,
    }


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
