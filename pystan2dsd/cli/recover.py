"""The `recover` command."""

import argparse
from pathlib import Path

from pystan2dsd.cli.model_options import add_own_models, add_sampler_options, sampler_options
from pystan2dsd.cli.simulate import staircase_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fits", nargs="+", type=Path, metavar="FIT.nc")
    add_own_models(parser)
    add_many_fits_options(parser, 10, "to simulate from each fit")
    parser.add_argument(
        "--source",
        default="population",
        help="of the true values: population (default), or estimates, which understate recovery",
    )
    parser.add_argument(
        "--staircase",
        metavar="RULE",
        help="run the task's staircase again, such as step=4,lowest=2; by default its stimuli are replayed",
    )
    parser.epilog = (
        "Each model is sampled as its fit was, from the first fit's seed, unless these say otherwise."
    )


def add_many_fits_options(parser: argparse.ArgumentParser, datasets: int, meaning: str) -> None:
    add = parser.add_argument
    add(
        "--out",
        type=Path,
        required=True,
        metavar="DIR",
        help="the folder for the results; a stopped run goes on",
    )
    add(
        "--datasets", type=int, default=datasets, metavar="N", help=f"how many {meaning}; default: {datasets}"
    )
    add("--scheduler", metavar="ADDRESS", help="of a dask cluster; by default the fits run on this machine")
    add_sampler_options(parser)


def run(args: argparse.Namespace) -> int:
    from pystan2dsd.cli.results import load_named
    from pystan2dsd.studies.recovery import recover

    recovery = recover(
        load_named(args.fits, args),
        datasets=args.datasets,
        source=args.source,
        staircase=staircase_from(args.staircase),
        out=args.out,
        scheduler=args.scheduler,
        **sampler_options(args),
    )
    print(recovery, f"The report is {args.out / 'report.html'}", sep="\n\n")
    return 0
