"""The data options that every command which reads trials shares."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pystan2dsd.data import Trials

_COLUMNS = {
    "participant": "who gave the trial; without one, each file is one person",
    "stimulus": "two categories, or a signed number",
    "strength": "unsigned strength of the stimulus, larger when easier",
    "difficulty": "levels in any order, such as easy and hard; each gets its own sensitivity",
    "response": "the choice, as any two labels",
    "correct": "1 for a correct answer and 0 for an error",
    "confidence": "ratings or a slider",
    "rt": "time of the choice",
    "confidence-rt": "time of the rating",
}


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="trials as text, Excel, Parquet, JSON, SPSS or MATLAB"
    )

    add = parser.add_argument_group(
        "columns", "Usual names are found unasked, in any letter case."
    ).add_argument
    for name, meaning in _COLUMNS.items():
        add(f"--{name}", metavar="COLUMN", help=meaning)
    add("--ignore", action="append", metavar="COLUMN", help="give this column no role; may be repeated")
    add(
        "--compute",
        action="append",
        metavar='"NAME = EXPRESSION"',
        help='a new column, as in "dv = right - left"; may be repeated',
    )
    add("--covariates", metavar="FILE", help="a table with one row per participant, joined by id")

    add = parser.add_argument_group("rows and cells").add_argument
    add(
        "--where",
        action="append",
        metavar="EXPRESSION",
        help='keep only these rows, as in "session == 1 and rt < 4"; may be repeated',
    )
    add(
        "--missing",
        action="append",
        metavar="VALUE",
        help="a code for a missing cell, such as -99, or COLUMN=VALUE for one column; may be repeated",
    )
    add(
        "--rating-rows",
        metavar="EXPRESSION",
        help="these rows give their rating and time to the trial above them",
    )
    add(
        "--blank-accuracy",
        choices=["error", "missing"],
        help="what an empty cell means where accuracy is true or empty",
    )
    add("--shared-ids", choices=["same", "different"], help="whether one id in several files is one person")
    add("--repeated-rows", choices=["drop", "keep"], help="what to do with rows that look like copies")
    add("--positive", metavar="LABEL", help="the response that is +1 (default: the one that sorts last)")
    add("--stimulus-coding", choices=["signed", "categories"], help="how to read a stimulus given as numbers")
    add("--time-unit", choices=["s", "ms"], help="unit of the times (default: judged by their size)")
    add("--confidence-rt-unit", choices=["s", "ms"], help="unit of the rating's time, if it differs")
    add("--sheet", metavar="NAME", help="the sheet of a workbook, or the table of a MATLAB file")
    add("--encoding", metavar="NAME", help="of text files, such as cp1252 or gbk (default: detected)")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, where 1,234 is ambiguous")

    add = parser.add_argument_group("confidence").add_argument
    add("--rating-levels", metavar="A,B,...", help="every level, least confident first; needed for words")
    add("--rating-range", nargs=2, type=float, metavar=("LOW", "HIGH"), help="the ends of a numeric scale")
    add(
        "--bipolar", action="store_true", help="the scale runs from sure of one response to sure of the other"
    )
    add("--bins", type=int, metavar="N", help="bins for a slider (default: 4)")
    add(
        "--binning",
        choices=["quantile", "pooled", "equal"],
        help="cut at each participant's quantiles (default), at everyone's, or into equal widths",
    )


def trials_from(args: argparse.Namespace) -> "Trials":
    # Imported late, so that --help does not wait for pandas.
    from dataclasses import fields

    from pystan2dsd.data import read_trials
    from pystan2dsd.data.options import DataOptions

    options = {field.name: getattr(args, field.name) for field in fields(DataOptions)}
    if args.where:
        several = " and ".join(f"({condition})" for condition in args.where)
        options["where"] = several if len(args.where) > 1 else args.where[0]
    return read_trials(args.files, **options)
