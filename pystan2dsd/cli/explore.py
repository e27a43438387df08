"""The `explore` command."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from pystan2dsd.cli.model_options import model_from
from pystan2dsd.errors import InputError
from pystan2dsd.fitting import load
from pystan2dsd.fitting.own_models import Described


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("fit", nargs="?", type=Path, metavar="FIT.nc", help="start from its values, and show its data")
    add("--model", metavar="NAME", help="the one to show first, such as ddm, or FILE.py for your own")
    add("--port", type=int, default=0, help="by default any that is free")
    add("--no-browser", action="store_true", help="only print the page's address")


def run(args: argparse.Namespace) -> int:
    if find_spec("bokeh") is None:
        raise InputError('The explorer needs Bokeh. Install it with: pip install "bokeh>=3.9,<4"')
    from pystan2dsd.explorer.page import FitPage, ModelPage
    from pystan2dsd.explorer.server import serve

    if args.fit is None:
        first = model_from(args.model or "2dsd")
        serve(lambda document: ModelPage(document, first), args.port, not args.no_browser)
        return 0
    fit = load(args.fit, args.model and model_from(args.model))
    if isinstance(fit.design.model, Described):
        fit.design.model.refuse()
    if fit.tasks or fit.design.model.rule:
        raise InputError(
            "The explorer shows one task at known stimuli, so it cannot open a fit with tasks or learning."
        )
    serve(lambda document: FitPage(document, fit), args.port, not args.no_browser)
    return 0
