"""The `check` command."""

import argparse
import codecs
import re
from pathlib import Path

import pandas as pd

from pystan2dsd.cli.data_options import add_data_options, trials_from
from pystan2dsd.data.disorder import check_order
from pystan2dsd.data.order import Order
from pystan2dsd.errors import InputError, in_task
from pystan2dsd.observations import KINDS
from pystan2dsd.output import write_csv

_TIDY_HEADER = rb"participant,stimulus,response(,rating)?(,rt)?(,confidence_rt)?(,task)?"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument("--tidy", type=Path, metavar="OUT.csv", help="write the trials that would be fitted")


def run(args: argparse.Namespace) -> int:
    trials = trials_from(args)
    for name, own in trials.by_task.items():
        if own.reading.about_learning:
            with in_task(name):
                check_order(Order(own), own.reading, learns=True, has_lags=False)
    if args.tidy is None:
        print(trials)
        return 0
    target = args.tidy.expanduser()
    try:
        _check_target(target, [Path(name).expanduser() for name in [*args.files, args.covariates] if name])
        tables = [
            (own.for_times or own).table.assign(**{"task": name} if name else {})
            for name, own in trials.by_task.items()
        ]
        tidy = pd.concat(tables).filter(["participant", "stimulus", *KINDS, "task"])
        write_csv(
            tidy.astype(dict.fromkeys(tidy.columns.intersection(["response", "rating"]), "Int64")), target
        )
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error
    print(f"{trials}\n\nThe tidy trials are in {target}")
    return 0


def _check_target(target: Path, inputs: list[Path]) -> None:
    if not target.exists():
        return
    if any(target.samefile(path) for path in inputs):
        raise InputError(f"--tidy would overwrite the input file {target}. Choose another name.")
    if not target.is_file():
        raise InputError(f"--tidy needs the name of a file to write, and {target} is not one.")
    with target.open("rb") as file:
        header = file.readline(200).removeprefix(codecs.BOM_UTF8).strip()
    if target.stat().st_size and not re.fullmatch(_TIDY_HEADER, header):
        raise InputError(f"--tidy would overwrite {target}, which is no tidy table. Choose another name.")
