"""The `simulate` command."""

import argparse
from pathlib import Path
from typing import Any

from pystan2dsd.cli.model_options import add_choices, choices_from, model_from, pairs
from pystan2dsd.errors import InputError, unknown
from pystan2dsd.output import as_csv, write_csv
from pystan2dsd.sampling.settings import Settings
from pystan2dsd.studies.staircase import Staircase
from pystan2dsd.studies.study import Study

STAIRCASE_HELP = (
    "such as start=12,step=4,lowest=2; also highest, and down (default 2) correct choices for a step"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--people", type=int, required=True, metavar="N")
    parser.add_argument("--trials", type=int, required=True, metavar="N", help="per person")
    parser.add_argument("--out", type=Path, required=True, metavar="OUT.csv")
    parser.add_argument(
        "--truth", type=Path, metavar="TRUTH.csv", help="also write each person's true values"
    )
    parser.add_argument("--seed", type=int, help="makes the run repeatable")
    parser.add_argument("--overwrite", action="store_true", help="replace files that exist")
    add_study_options(parser)


def run(args: argparse.Namespace) -> int:
    seed, study = Settings.take_from({"seed": args.seed}).seed, study_from(args)
    out, truth = args.out.expanduser(), args.truth and args.truth.expanduser()
    if out.is_dir() or (truth and (truth.is_dir() or truth.resolve() == out.resolve())):
        raise InputError("--out and --truth name files, not folders, and not the same one.")
    simulation = study.simulate(args.people, args.trials, seed)
    tables = {out: simulation.table} | ({truth: simulation.participants} if truth else {})
    for path, table in tables.items():
        # Simulated trials cannot be told from real ones, so only the very same are written again unasked.
        if path.exists() and not args.overwrite and path.read_bytes() not in (b"", as_csv(table)):
            raise InputError(f"{path} exists, and may hold data. Choose another name, or add --overwrite.")
    for path, table in tables.items():
        write_csv(table, path)
    print(f"{study}\n\nWrote {len(simulation.table):,} simulated trials from seed {seed}. To fit them:")
    options = [
        *(
            f"--{name.replace('_', '-')} {value}"
            for name, value in study.options.items()
            if hasattr(args, name)
        ),
        *(f"--option {text}" for text in args.option),
        *([f"--deadline {study.deadline:g}"] if study.deadline else []),
        *(f"--free {name}" for name in study.freed),
        *(f'--formula "{text}"' for text in study.formulas),
    ]
    print(f'  pystan2dsd fit "{out}" --model {args.model}', *options, "--out results")
    return 0


def add_study_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the model and its population").add_argument
    add("--model", required=True, metavar="NAME", help="such as 2dsd, or FILE.py")
    for name, meaning in {
        "values": "the median participant, such as k=0.06 tau=0.4 g=0.7,1.1,1.5; no g gives a slider",
        "spreads": "SDs between people on the link scale, such as k=0.2 tau=0.4; by default 0",
        "effects": "what one SD of the covariate adds on the link scale, such as tau=-0.2",
    }.items():
        add(f"--{name}", nargs="+", action="extend", default=[], metavar="NAME=VALUE", help=meaning)
    add("--covariate", default="covariate", metavar="NAME", help="its name, such as anxiety")
    add("--two-groups", action="store_true", help="the covariate is 0 or 1, and an effect is the difference")
    add_choices(parser, hidden="learning")  # Whoever gives it is told what to use instead.
    group = parser.add_argument_group("the design")
    group.add_argument("--deadline", type=float, metavar="SECONDS", help="later trials are left unanswered")
    design = group.add_mutually_exclusive_group()
    design.add_argument("--strengths", nargs="+", metavar="LEVEL", help="fixed levels; by default only 1")
    design.add_argument("--staircase", metavar="RULE", help=STAIRCASE_HELP)


def study_from(args: argparse.Namespace) -> Study:
    values, spreads, effects = (_by_name(args, option) for option in ("values", "spreads", "effects"))
    strengths = staircase_from(args.staircase) or ",".join(args.strengths or ["1"]).split(",")
    model, options = model_from(args.model), choices_from(args)
    return Study(
        model, values, spreads, effects, strengths, args.covariate, args.two_groups, options, args.deadline
    )


def staircase_from(text: str | None) -> Staircase | None:
    if text is None:
        return None
    rule = pairs(text.split(","), "--staircase")
    for name in rule.keys() - (known := list(Staircase.__annotations__)):
        raise unknown("staircase setting", name, known)
    try:
        numbers: dict[str, Any] = {name: (int if name == "down" else float)(rule[name]) for name in rule}
        return Staircase(**numbers)
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError(f"--staircase needs a step, and takes numbers, {STAIRCASE_HELP}.") from None


def _by_name(args: argparse.Namespace, option: str) -> dict[str, Any]:
    given = pairs(getattr(args, option), f"--{option}")
    return {name: text.split(",") if "," in text else text for name, text in given.items()}
