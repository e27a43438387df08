"""Array mathematics that several models share. Nothing here knows about trials or fits."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]


def unit_quadrature(n_nodes: int) -> tuple[Array, Array]:
    """Gauss–Legendre nodes on (0, 1), with weights that sum to 1."""
    nodes, weights = np.polynomial.legendre.leggauss(n_nodes)
    return (nodes + 1) / 2, weights / 2


def root_mean_square(stimulus: Array) -> float:
    """The typical strength. Sorting keeps the order of the trials from changing its last digit."""
    return float(np.sqrt(np.sort(stimulus**2).sum() / max(len(stimulus), 1))) or 1.0
