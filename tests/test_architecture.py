"""Rules that keep the package open to new models."""

import ast
import logging
import os
from pathlib import Path

from support import QUICK, study

import pystan2dsd as p2
from pystan2dsd.models import MODELS

PACKAGE = Path(p2.__file__).parent


def lines_that_name_a_parameter():
    names = {each.name for kind in MODELS.values() for each in (*kind().parameters, *kind().curve)} | {"g"}
    found = set()
    for path in (
        path for path in PACKAGE.rglob("*.py") if path.parent.name not in ("models", "observations")
    ):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        formats = [
            part for node in nodes if getattr(node, "format_spec", None) for part in node.format_spec.values
        ]
        texts = [node for node in nodes if isinstance(node, ast.Constant) and node not in formats]
        found |= {f"{path.relative_to(PACKAGE)}:{node.lineno}" for node in texts if node.value in names}
    return found


def test_the_rest_of_the_package_asks_for_roles_and_not_for_names():
    assert len(found := lines_that_name_a_parameter()) <= 15, sorted(found)


def test_a_fit_leaves_the_process_as_it_found_it(caplog):
    logger, environment = logging.getLogger("cmdstanpy"), dict(os.environ)
    p2.fit(study("sdt", 2, 40), "sdt", **QUICK)
    # cmdstanpy sets this one itself, for whoever calls it.
    assert dict(os.environ) | {"STAN_NUM_THREADS": ""} == environment | {"STAN_NUM_THREADS": ""}
    logger.warning("the user's own")
    assert (logger.filters, caplog.messages) == ([], ["the user's own"])
