import html
import re

import numpy as np
import pandas as pd
import pytest

import pystan2dsd as p2
from pystan2dsd.reporting import report

_TRUTH = {
    "sdt": {"k": 0.4, "g": [0.4, 0.9, 1.5]},
    "2dsd": {"k": 0.3, "tau": 0.5, "g": [0.6, 1.1, 1.6]},
    "wev": {"k": 0.4, "w": 0.7, "noise": 0.4, "g": [0.8, 1.3, 1.9]},
    "ddm": {"k": 0.5, "theta": 0.8, "t0": 0.3},
    "dynamic-2dsd": {"k": 0.5, "theta": 0.8, "t0": 0.3, "tau": 0.5, "g": [0.5, 1.0, 1.6]},
}


@pytest.fixture(scope="session")
def study():
    """Simulates a tidy table with three strengths."""

    def simulate(model, people="abcd", n=120, **values):
        stimulus = np.tile([-3.0, -2, -1, 1, 2, 3], len(people) * n // 6)
        table = pd.DataFrame({"participant": np.repeat(list(people), n), "stimulus": stimulus})
        return p2.simulate(table, model, seed=1, **_TRUTH[model] | values)

    return simulate


@pytest.fixture(scope="session")
def quick_fit():
    return lambda table, model, **options: p2.fit(
        table, model, method="approximate", draws=100, progress=False, seed=1, **options
    )


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """Writes a report, and returns its HTML and each section's text."""

    def write(fits, **options):
        path = tmp_path_factory.mktemp("report") / "report.html"
        report(fits, path, **options)
        source = path.read_text(encoding="utf-8")
        sections = re.findall(r"<h2>(.*?)</h2>(.*?)</section>", source, re.DOTALL)
        return source, {
            name: " ".join(html.unescape(re.sub("<[^>]+>", " ", body)).split()) for name, body in sections
        }

    return write


@pytest.fixture(scope="session")
def rivals(study, quick_fit):
    """Two fits of observers whose confidence in errors rises with strength, which SDT cannot follow."""
    table = study("wev", n=900)
    return {name: quick_fit(table, name) for name in ("sdt", "wev")}


@pytest.fixture(scope="session")
def timed(study, quick_fit):
    """With three guesses and two answers after eight minutes, all of participant b."""
    table = study("dynamic-2dsd", "abc")
    table.loc[130:134, "rt"] = [0.05, 0.06, 0.04, 480, 500]
    return quick_fit(table, "dynamic-2dsd")
