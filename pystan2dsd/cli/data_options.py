"""The data options that every command which reads trials shares."""

import argparse
import shlex
from dataclasses import fields
from itertools import groupby

from pystan2dsd.data import Trials, read_trials
from pystan2dsd.data.options import DataOptions


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="trials as text, Excel, Parquet, JSON, SPSS or MATLAB"
    )
    _add_flags(parser)


def trials_from(args: argparse.Namespace) -> Trials:
    given = {option.name: getattr(args, option.name) for option in fields(DataOptions)}
    if args.for_task:
        _add_flags(parser := argparse.ArgumentParser("--for-task", argument_default=argparse.SUPPRESS))
        given["for_task"] = {task: vars(parser.parse_args(shlex.split(text))) for task, text in args.for_task}
    return read_trials(args.files, **given)


def _add_flags(parser: argparse.ArgumentParser) -> None:
    for title, options in groupby(fields(DataOptions), lambda option: option.metadata["group"]):
        group = parser.add_argument_group(title)
        for option in options:
            flag, meaning = option.metadata["flag"], option.metadata["meaning"]
            meaning += " May be repeated." * (flag.get("action") == "append")
            group.add_argument(f"--{option.name.replace('_', '-')}", help=meaning, **flag)
