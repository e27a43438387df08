"""The HTML report of one fit or several."""

import os
from collections.abc import Iterable, Mapping

from pystan2dsd.comparison import Comparison, compare, named
from pystan2dsd.data import facts
from pystan2dsd.fitting import Fit
from pystan2dsd.reporting import page

__all__ = ["report"]


def report(
    fits: Fit | Iterable[Fit] | Mapping[str, Fit],
    path: str | os.PathLike[str],
    comparison: Comparison | None = None,
) -> None:
    """Write one self-contained HTML file."""
    fits = named([fits] if isinstance(fits, Fit) else fits)
    if comparison is None and len(fits) > 1 and not any(f.design.spec.prior_only for f in fits.values()):
        comparison = compare(fits)
    sections = {
        "Answer": [
            *([page.callout(comparison.conclusion)] if comparison else []),
            *(page.paragraph(f"{name}: {fit.convergence}") for name, fit in fits.items()),
        ],
        "Comparison": [page.table(comparison.table)] if comparison else [],
        "Parameters": [page.table(fit.summary().reset_index(), name) for name, fit in fits.items()],
    }
    page.write_page(path, ", ".join(fits), sections, facts(next(iter(fits.values())).trials).headline)
