"""The manual's Python and `pystan2dsd` commands run, with short chains, few people and few data sets."""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import pystan2dsd as p2
from pystan2dsd import fitting
from pystan2dsd.cli import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    found = re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )
    return [(kind, code) for kind, code in found if kind == "python" or code.startswith("pystan2dsd")]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    def briefly(design, laplace, settings, stop, sample=fitting.sample_until_converged):
        short = replace(settings, chains=2, warmup=20, draws=25, max_treedepth=5, automatic=())
        return sample(design, laplace, short, stop)

    monkeypatch.setattr(fitting, "sample_until_converged", briefly)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("O", "1")  # A page's own model then compiles sooner.
    monkeypatch.chdir(tmp_path)
    for demo in shutil.copytree(ROOT / "data", Path("pystan2dsd-demo")).glob("*.csv"):
        demo.write_text("".join(demo.read_text().splitlines(keepends=True)[: 1 + 24 * 80]))
    shutil.copytree(ROOT / "examples", "examples")
    names = {"__name__": "manual"}
    for kind, code in blocks(page):
        if kind == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            assert main(shlex.split(line, comments=True)[1:]) in (0, 3)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    methods = [name for name in vars(p2.Fit) if not name.startswith("_") and name != "labelled"]
    assert [
        name for name in [*p2.__all__, *methods, *COMMANDS] if not re.search(rf"`[\w.]*\b{name}\b", reference)
    ] == []
    assert all(getattr(p2, name) for name in p2.__all__)
