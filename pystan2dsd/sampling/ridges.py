"""Where a person's posterior is far from normal, and the changes of coordinates that make up for it.

Each returns data for Stan, whose data blocks say what the entries are. None changes the posterior.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.models.parameter import LINKS
from pystan2dsd.sampling.guide import Guide

_VAGUE = 4
"""With less information than this on a log scale, a parameter may be near 0."""


def ridges_and_walls(design: Design, guide: Guide) -> dict[str, Any]:
    ridges = _summed(design, guide) | _ridge(design, guide)
    on_a_ridge = [*ridges["summed_deviation"].flat, *ridges.get("leading_deviation", [])]
    return ridges | _walls(design, guide, np.array(on_a_ridge, dtype=int) - 1)


def _walls(design: Design, guide: Guide, on_a_ridge: Any) -> dict[str, Any]:
    """The knee lies two standard errors above the peak, on the parameter's natural scale."""
    terms = [design.terms[index] for index in design.varying]
    positive = [
        term.role == "intercept" and design.hierarchy.slots[term.slots[0]].link in ("log", "logit")
        for term in terms
    ]
    variance = np.einsum("jqq->jq", np.linalg.inv(guide.information + np.diag(guide.spread**-2.0)))
    information = 1 / variance - guide.spread**-2.0
    # A ridge is no wall, and a knee in it would only add another turn.
    information[:, on_a_ridge] = np.inf
    person, own = np.nonzero((information < _VAGUE) & (information > 1e-6) & np.array(positive, dtype=bool))
    coefficient = np.array(design.varying, dtype=int)[own]
    rise = np.log1p(2 / np.sqrt(information[person, own]))
    return {
        "n_walled": len(person),
        "walled_coefficient": coefficient + 1,
        "walled_deviation": own + 1,
        "walled_person": person + 1,
        "wall_knee": guide.coefficient[coefficient] + guide.deviation[person, own] + rise,
        "wall_offset": -rise - np.log(np.logaddexp(0, -rise)),
    }


def _summed(design: Design, guide: Guide) -> dict[str, Any]:
    position = {design.terms[index].name: q for q, index in enumerate(design.varying)}
    sums = [
        each
        for each in design.model.sums(design.rows)
        if {each.first, each.second} <= position.keys() and not design.spec.prior_only
    ]
    pairs = np.array([[position[each.first], position[each.second]] for each in sums], dtype=int).reshape(
        -1, 2
    )
    power, weight = np.array([[each.power, each.weight] for each in sums]).reshape(-1, 2).T
    coefficients = np.array(design.varying, dtype=int)[pairs]
    apart = design.linear(guide.coefficient, guide.deviation) @ (design.feeds[coefficients].mT @ [1, -1]).T
    share = pd.DataFrame(expit(power * apart - np.log(weight))).groupby(design.owner).mean()
    return {
        "n_summed": len(sums),
        "summed_coefficient": coefficients + 1,
        "summed_deviation": pairs + 1,
        "summed_power": power,
        "summed_centre": guide.deviation[:, pairs] @ [1, -1],
        "summed_share": share.to_numpy(),
    }


def _ridge(design: Design, guide: Guide) -> dict[str, Any]:
    """The guide has the ridge's direction at the peak. The model's features say how it turns from there."""
    position = {design.terms[index].name: q for q, index in enumerate(design.varying)}
    names = list(
        design.model.ridge_features(design.values(design.linear(guide.coefficient, guide.deviation)))
    )
    if not names or not position.keys() >= set(names) or design.spec.prior_only:
        return {"n_leading": 0}
    leading = np.array([position[name] for name in names])
    coefficient, others = np.array(design.varying)[leading], np.setdiff1d(range(len(position)), leading)

    def features(linked: Array) -> Array:
        links = [LINKS[design.hierarchy.parameters[name].link] for name in names]
        p = {name: link.inverse(own) for name, link, own in zip(names, links, linked.T, strict=True)}
        return np.column_stack(list(design.model.ridge_features(p).values()))

    peak, nudges = guide.coefficient[coefficient] + guide.deviation[:, leading], 1e-4 * np.eye(len(names))
    by_leading = (
        np.stack([features(peak + nudge) - features(peak - nudge) for nudge in nudges], axis=-1) / 2e-4
    )
    precision = (guide.information + np.diag(guide.spread**-2.0))[:, others]
    tangent = np.zeros((len(peak), len(position), len(names)))
    tangent[:, others] = -np.linalg.solve(precision[:, :, others], precision[:, :, leading])
    # The guide already follows the tangent, so that much is taken back.
    slopes = np.concatenate([tangent @ np.linalg.pinv(by_leading, 1e-4), -tangent], axis=-1)
    return {
        "n_leading": len(names),
        "leading_coefficient": coefficient + 1,
        "leading_deviation": leading + 1,
        "ridge_centre": np.hstack([features(peak), peak]).T,
        "ridge_slope": slopes.transpose(2, 0, 1),
    }
