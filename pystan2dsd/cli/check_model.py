"""The `check-model` command."""

import argparse

from pystan2dsd.cli.model_options import model_from
from pystan2dsd.model_check import check_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="FILE.py", help="or the name of a built-in model")
    parser.add_argument(
        "--no-stan", action="store_true", help="check only the NumPy side, which needs no compile"
    )


def run(args: argparse.Namespace) -> int:
    print(found := check_model(model_from(args.model), stan=not args.no_stan))
    return 0 if found.passed else 2
