"""The HTML report of one fit or several. Each section has a file, and page.py has what they are made of."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from pystan2dsd.comparison import Comparison, compare
from pystan2dsd.comparison.comparable import check_comparable
from pystan2dsd.data import facts
from pystan2dsd.errors import InputError, listing
from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.effects import check_negligible
from pystan2dsd.folders import companions
from pystan2dsd.output import replacing
from pystan2dsd.plots.style import Fits, whole_by_name
from pystan2dsd.reporting import (
    answer,
    effects,
    measures,
    methods,
    page,
    parameters,
    predictions,
    ranking,
    tasks,
    trials,
)
from pystan2dsd.reporting.contents import Contents
from pystan2dsd.reporting.references import Citations
from pystan2dsd.reporting.script import repeating_script

__all__ = ["report"]


def report(
    fits: Fits,
    path: str | os.PathLike[str],
    comparison: Comparison | None = None,
    negligible: Mapping[str, float] | None = None,
) -> None:
    """Write one self-contained HTML file about a fit, a list of fits, or a dictionary of them by name.

    Beside NAME.html go NAME_references.bib, with what its methods cite, and NAME_repeat.py, which fits the same again.
    Several fits are compared, unless their `comparison` is given. If they cannot be, the report says why.
    `negligible` is as for `Fit.effects`.
    """
    fits, path = whole_by_name(fits), Path(path).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'report.html'}.")
    check_negligible(negligible or {}, [fit.design for fit in fits.values()])
    bibliography, script = companions(path)
    with threadpool_limits(1):
        contents, cite = replace(_contents(fits, comparison), negligible=negligible or {}), Citations()
        sections = {
            "Answer": answer.section(contents),
            "Effects": effects.section(contents),
            "Across tasks": tasks.section(contents),
            "Data": trials.section(contents),
            "Comparison": ranking.section(contents),
            "Parameters": parameters.section(contents),
            "Measures": measures.section(contents),
            "Predictive checks": predictions.section(contents),
            "Methods": methods.section(contents, cite, bibliography.name, script.name),
        }
    title = listing(contents.whole, 3) if len(fits) <= 3 else f"{len(fits)} models"
    title += " (approximate)" * all(fit.approximate for fit in fits.values())
    page.write_page(path, f"Report on {title}", sections, facts(contents.first.design.all_trials).headline)
    for file, text in {
        bibliography: cite.bibtex(),
        script: repeating_script(fits, path.name, negligible),
    }.items():
        with replacing(file) as scratch:
            scratch.write_text(text, encoding="utf-8")


def _contents(fits: dict[str, Fit], comparison: Comparison | None) -> Contents:
    fitted = {name: fit for name, fit in fits.items() if not fit.design.spec.prior_only}
    if comparison is None:
        if len(fitted) < 2:
            return Contents(fits)
        try:
            check_comparable({name: fit.design for name, fit in fitted.items()})
        except InputError as error:
            return Contents(fits, not_compared=str(error))
        comparison = compare(fitted)
    ranked = [str(name) for name in comparison.table["model"]]
    if missing := [name for name in ranked if name not in fitted]:
        raise InputError(f"The comparison has {listing(missing)}, but the fits are {listing(fits)}.")
    return Contents({name: fits[name] for name in [*ranked, *fits]}, comparison)
