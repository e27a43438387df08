"""How sensitivity bends with strength, in every model.

With x = ln(strength / typical strength), k is multiplied by exp(bend·x − bend_saturation·ln cosh x). So the drift
grows as a power of strength, with the exponent 1 + bend − bend_saturation·tanh x.
"""

import numpy as np

from pystan2dsd.maths import Array
from pystan2dsd.observations import Rows, Values
from pystan2dsd.parameter import Parameter

BEND = Parameter(
    "bend",
    "exponent of strength at the typical strength, less 1",
    "identity",
    (0, 0.5),
    spread=0.2,
    neutral=0,
    title="bend of sensitivity with strength",
)
SATURATION = Parameter(
    "bend_saturation",
    "how that exponent falls as strength grows",
    "identity",
    (0, 1),
    spread=0,
    neutral=0,
    title="saturation of sensitivity",
)
CURVE = [BEND, SATURATION]


def log_ratio(stimulus: Array, typical: Array | float) -> Array:
    """x above, and 0 where there is no stimulus to bend."""
    return np.log(np.where(stimulus == 0, typical, np.abs(stimulus)) / typical)


def log_cosh(x: Array) -> Array:
    return np.logaddexp(x, -x) - np.log(2)


def along_curve(p: Values, sensitivity: str, rows: Rows) -> Values:
    """`p` with the sensitivity at each row's own strength, as in stan/functions/hierarchy.stan."""
    if BEND.name not in p:
        return p
    x = log_ratio(rows.s, rows.typical)
    return p | {sensitivity: p[sensitivity] * np.exp(p[BEND.name] * x - p[SATURATION.name] * log_cosh(x))}
