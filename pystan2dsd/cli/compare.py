"""The `compare` command."""

import argparse
from pathlib import Path

from pystan2dsd.cli.model_options import add_own_models, add_report_options
from pystan2dsd.sampling.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fits", nargs="+", type=Path, metavar="FIT.nc")
    add_own_models(parser)
    add_report_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    parser.add_argument("--cores", type=int, help="default: all that are available")


def run(args: argparse.Namespace) -> int:
    from pystan2dsd.cli.results import compare_and_report

    cores = Settings.take_from({"cores": args.cores}).cores
    return compare_and_report(args, cores)
