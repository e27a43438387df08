"""The Python script that reads the same file, fits the same models with the same seeds, and reports on them."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from pprint import pformat
from textwrap import indent
from typing import Any

from pystan2dsd.data import Reading
from pystan2dsd.fitting import Fit
from pystan2dsd.models import MODELS
from pystan2dsd.models.rules import RULES

_OPENING = '''"""Repeats the fits of a report. Run it in the folder that has the data.

The same versions give the same numbers on the same machine. The report's methods name the versions.
"""

import pystan2dsd as p2
'''
_OF_THE_DATA = ("model", "options", "careless", "easy_trials", "tasks")
"""The parts of a Spec that are no keywords of `fit`."""


def repeating_script(fits: dict[str, Fit], report: str, negligible: Mapping[str, float] | None) -> str:
    """Every value goes through `repr`, so a user's text stays text."""
    parts, last = [_OPENING, "fits = {}"], ""
    for name, fit in fits.items():
        if (reading := _read(fit.design.all_trials.reading)) != last:
            parts.append(last := reading)
        spec, is_built_in = fit.design.spec, type(fit.design.model) in MODELS.values()
        keywords = {key: value for key, value in asdict(spec).items() if value and key not in _OF_THE_DATA}
        settings = {
            key: value for key, value in fit.settings.as_given().items() if key not in ("cores", "progress")
        }
        parts += (
            [] if is_built_in else [f"model = ...  # Import your own model {spec.model}, and put it here."]
        )
        rule = fit.design.model.rule
        if own_rule := ["learning=rule"] if rule and rule.name not in RULES else []:
            parts.append("rule = ...  # Import your own rule of learning, and put it here.")
        options = {key: value for key, value in spec.options.items() if not (own_rule and key == "learning")}
        model = repr(spec.model) if is_built_in else "model"
        parts.append(
            f"fits[{name!r}] = " + _call("fit", ["trials", model, *own_rule], options | keywords | settings)
        )
    ranges = {"negligible": {name: float(limit) for name, limit in negligible.items()}} if negligible else {}
    return "\n".join(
        [*parts, _call("report", ["fits", repr(f"{Path(report).stem}_repeated.html")], ranges), ""]
    )


def _read(reading: Reading) -> str:
    options = reading.options or {}
    lines = ["# The fit did not keep its data options. Add any that you gave."] * (reading.options is None)
    arguments = [repr(reading.sources[0] if len(reading.sources) == 1 else reading.sources)]
    if not reading.sources:
        arguments, lines = ["table"], ["table = ...  # Put the DataFrame of the trials here."]
    if options.get("covariates", "") is None:
        arguments.append("covariates=covariates")
        lines.append("covariates = ...  # Put the DataFrame of the covariates here.")
    given = {name: value for name, value in options.items() if value is not None}
    return "\n".join([*lines, "trials = " + _call("read_trials", arguments, given)])


def _call(function: str, arguments: list[str], keywords: dict[str, Any]) -> str:
    lines = [
        *arguments,
        *(f"{key}={pformat(value, width=100, sort_dicts=False)}" for key, value in keywords.items()),
    ]
    return f"p2.{function}(\n" + indent("".join(f"{line},\n" for line in lines), "    ") + ")"
