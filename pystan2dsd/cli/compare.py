"""Compare saved fits of the same trials, and write a report. One fit alone gets its report."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fits", nargs="+", type=Path, metavar="FIT.nc")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    parser.add_argument("--cores", type=int, help="default: all that are available")


def run(args: argparse.Namespace) -> int:
    from pystan2dsd.cli.results import compare_and_report
    from pystan2dsd.sampling.settings import Settings

    cores = Settings.take_from({"cores": args.cores}).cores
    return compare_and_report(args.fits, args.out, cores)
