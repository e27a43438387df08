"""The `fit` command."""

import argparse
from pathlib import Path

from pystan2dsd.cli.data_options import add_data_options, trials_from
from pystan2dsd.cli.model_options import (
    add_model_options,
    add_report_options,
    add_sampler_options,
    model_from,
    options_by_model,
    pairs,
    sampler_options,
)
from pystan2dsd.data import Trials
from pystan2dsd.design import Design, build
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.sampling.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        action="append",
        required=True,
        metavar="NAME",
        help="such as 2dsd, or FILE.py; may be repeated",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="the folder for the results")
    parser.add_argument("--dry-run", action="store_true", help="print each model with its priors, and stop")
    add_report_options(parser)
    add_data_options(parser)
    add_model_options(parser)
    add_sampler_options(parser)


def run(args: argparse.Namespace) -> int:
    from pystan2dsd.cli.results import fit_and_report

    if args.out is None and not args.dry_run:
        raise InputError("Name a folder for the results with --out.")
    settings = Settings.take_from(sampler_options(args))
    trials = trials_from(args)
    designs = _designs(trials, args)
    print(trials, end="\n\n", flush=True)
    if args.dry_run:
        print(*designs.values(), sep="\n\n")
        return 0
    return fit_and_report(
        designs, settings, args, [Path(name) for name in [*args.files, args.covariates] if name]
    )


def _designs(trials: Trials, args: argparse.Namespace) -> dict[str, Design]:
    kinds = {kind.name: kind for kind in map(model_from, dict.fromkeys(args.model))}
    if len(kinds) < len(set(args.model)):
        raise InputError("Two of these models have the same name. Give each its own.")
    options = options_by_model(args, kinds)
    designs = {name: build(trials, kinds[name], **own) for name, own in options.items()}
    priors, known = (
        pairs(args.prior, "--prior"),
        [name for each in designs.values() for name in each.hierarchy.priors.names],
    )
    for name in priors:
        if name not in known:
            raise unknown("prior", name, known)
    for name, design in designs.items():
        if own := {key: value for key, value in priors.items() if key in design.hierarchy.priors.names}:
            designs[name] = build(trials, kinds[name], priors=own, **options[name])
    return designs
