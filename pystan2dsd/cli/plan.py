"""The `plan` command."""

import argparse

from pystan2dsd.cli.model_options import sampler_options
from pystan2dsd.cli.recover import add_many_fits_options
from pystan2dsd.cli.simulate import add_study_options, study_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--people", type=int, nargs="+", required=True, metavar="N", help="one or more sizes")
    parser.add_argument(
        "--trials", type=int, nargs="+", required=True, metavar="N", help="per person; one or more"
    )
    add_study_options(parser)
    add_many_fits_options(parser, 20, "at each size")


def run(args: argparse.Namespace) -> int:
    from pystan2dsd.studies.planning import plan

    result = plan(
        study_from(args),
        people=args.people,
        trials=args.trials,
        datasets=args.datasets,
        out=args.out,
        scheduler=args.scheduler,
        **sampler_options(args),
    )
    print(result, f"The report is {args.out / 'report.html'}", sep="\n\n")
    return 0
