"""Where a person's posterior is far from normal, and the changes of coordinates that make up for it.

Each returns data for Stan, whose data blocks say what the entries are. None changes the posterior.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from pystan2dsd.design import Design
from pystan2dsd.maths import Array
from pystan2dsd.models.protocols import HasRidge, HasSums
from pystan2dsd.parameter import LINKS
from pystan2dsd.sampling.laplace import Laplace

_VAGUE = 4
"""With less information than this on a log scale, a parameter may be near 0."""


def nonlinear_coordinates(design: Design, laplace: Laplace) -> dict[str, Any]:
    ridges = _summed(design, laplace) | _ridges(design, laplace)
    on_a_ridge = [*ridges["summed_deviation"].flat, *np.ravel(ridges.get("leading_deviation", []))]
    return ridges | _softplus(design, laplace, np.array(on_a_ridge, dtype=int) - 1) | _steep(design, laplace)


def _steep(design: Design, laplace: Laplace) -> dict[str, Any]:
    widths = laplace.settled.steep_widths if laplace.settled else {}
    steep = {
        index + 1: widths[term.name]
        for index, term in enumerate(design.terms)
        if term.name in widths and index not in design.varying
    }
    return {"n_steep": len(steep), "steep_coefficient": list(steep), "steep_width": list(steep.values())}


def _softplus(design: Design, laplace: Laplace, on_a_ridge: Any) -> dict[str, Any]:
    """The threshold lies two standard errors above the peak, on the parameter's natural scale."""
    terms = [design.terms[index] for index in design.varying]
    positive = [
        term.role == "intercept" and design.hierarchy.slots[term.slots[0]].link in ("log", "logit")
        for term in terms
    ]
    variance = np.einsum("jqq->jq", laplace.deviation_covariance)
    information = 1 / variance - laplace.spread**-2.0
    # A ridge has coordinates of its own, and this would only add another turn.
    information[:, on_a_ridge] = np.inf
    # A narrow population keeps everyone away from the steep side. A few people cannot show that it is narrow.
    widest = laplace.spread + 3 * (laplace.spread_error + design.spread_prior / len(variance))
    vague = information + widest**-2.0 < _VAGUE
    person, own = np.nonzero(vague & (information > 1e-6) & np.array(positive, dtype=bool))
    coefficient = np.array(design.varying, dtype=int)[own]
    rise = np.log1p(2 / np.sqrt(information[person, own]))
    return {
        "n_softplus": len(person),
        "softplus_coefficient": coefficient + 1,
        "softplus_deviation": own + 1,
        "softplus_person": person + 1,
        "softplus_threshold": laplace.coefficient[coefficient] + laplace.deviation[person, own] + rise,
        "softplus_offset": -rise - np.log(np.logaddexp(0, -rise)),
    }


def _positions(design: Design, task: str) -> dict[str, int]:
    """Of one task's deviations, by name."""
    terms = [design.terms[index] for index in design.varying]
    return {term.name: q for q, term in enumerate(terms) if term.task in ("", task)}


def _summed(design: Design, laplace: Laplace) -> dict[str, Any]:
    logs = {name for name, each in design.hierarchy.parameters.items() if each.link == "log"}
    found = [
        (each, [position[each.first], position[each.second]])
        for part in design.parts
        for each in (design.model.sums(part.rows) if isinstance(design.model, HasSums) else [])
        if {each.first, each.second} <= (position := _positions(design, part.task)).keys() & logs
        and not design.spec.prior_only
    ]
    sums, pairs = [each for each, _ in found], np.array([pair for _, pair in found], dtype=int).reshape(-1, 2)
    power, weight = np.array([[each.power, each.weight] for each in sums]).reshape(-1, 2).T
    coefficients = np.array(design.varying, dtype=int)[pairs]
    apart = (
        design.linear(laplace.coefficient, laplace.deviation)
        @ (design.incidence[coefficients].mT @ [1, -1]).T
    )
    share = pd.DataFrame(expit(power * apart - np.log(weight))).where(design.x[:, coefficients[:, 0]] != 0)
    share = share.groupby(design.owner).mean().fillna(0.5)
    return {
        "n_summed": len(sums),
        "summed_coefficient": coefficients + 1,
        "summed_deviation": pairs + 1,
        "summed_power": power,
        "summed_centre": laplace.deviation[:, pairs] @ [1, -1],
        "summed_share": share.to_numpy(),
    }


def _ridges(design: Design, laplace: Laplace) -> dict[str, Any]:
    model, first, each = design.model, design.parts[0], []
    if isinstance(model, HasRidge) and not design.spec.prior_only:
        typical = first.values(
            first.linear(first.prior_mean, np.zeros((len(first.participants), len(first.varying))))
        )
        names = list(model.ridge_features(typical))
        positions = [_positions(design, part.task) for part in design.parts]
        each = [_ridge(design, laplace, model, names, own) for own in positions if own.keys() >= set(names)]
    if not each:
        return {"n_ridges": 0, "n_leading": 0}
    return {"n_ridges": len(each), "n_leading": len(names)} | {
        key: np.array([own[key] for own in each]) for key in each[0]
    }


def _ridge(
    design: Design, laplace: Laplace, model: HasRidge, names: list[str], position: dict[str, int]
) -> dict[str, Any]:
    """`laplace` has the ridge's direction at the peak. The model's features say how it turns from there."""
    leading = np.array([position[name] for name in names])
    coefficient, others = np.array(design.varying)[leading], np.setdiff1d(range(len(design.varying)), leading)
    links = [design.hierarchy.parameters[name].link for name in names]

    def features(linked: Array) -> Array:
        p = {name: LINKS[link].inverse(own) for name, link, own in zip(names, links, linked.T, strict=True)}
        return np.column_stack(list(model.ridge_features(p).values()))

    peak, nudges = laplace.coefficient[coefficient] + laplace.deviation[:, leading], 1e-4 * np.eye(len(names))
    by_leading = (
        np.stack([features(peak + nudge) - features(peak - nudge) for nudge in nudges], axis=-1) / 2e-4
    )
    precision = (laplace.information + np.diag(laplace.spread**-2.0))[:, others]
    tangent = np.zeros((len(peak), len(design.varying), len(names)))
    tangent[:, others] = -np.linalg.solve(precision[:, :, others], precision[:, :, leading])
    # The Laplace approximation already follows the tangent, so that much is taken back.
    slopes = np.concatenate([tangent @ np.linalg.pinv(by_leading, 1e-4), -tangent], axis=-1)
    return {
        "leading_coefficient": coefficient + 1,
        "leading_deviation": leading + 1,
        "leading_link": [list(LINKS).index(link) + 1 for link in links],
        "ridge_centre": np.hstack([features(peak), peak]).T,
        "ridge_slope": slopes.transpose(2, 0, 1),
    }
