"""The data options that every command which reads trials shares."""

import argparse
from dataclasses import fields
from itertools import groupby

from pystan2dsd.data import Trials, read_trials
from pystan2dsd.data.options import DataOptions


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="trials as text, Excel, Parquet, JSON, SPSS or MATLAB"
    )
    for title, options in groupby(fields(DataOptions), lambda option: option.metadata["group"]):
        group = parser.add_argument_group(title)
        for option in options:
            flag, meaning = option.metadata["flag"], option.metadata["meaning"]
            meaning += " May be repeated." * (flag.get("action") == "append")
            group.add_argument(f"--{option.name.replace('_', '-')}", help=meaning, **flag)


def trials_from(args: argparse.Namespace) -> Trials:
    return read_trials(
        args.files, **{option.name: getattr(args, option.name) for option in fields(DataOptions)}
    )
