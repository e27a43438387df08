"""The `demo` command."""

import argparse
from pathlib import Path

from pystan2dsd.cli.model_options import add_sampler_options, sampler_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path("pystan2dsd-demo"), metavar="DIR", help="default: %(default)s"
    )
    add_sampler_options(parser)


def run(args: argparse.Namespace) -> int:
    from pystan2dsd import build, paths, read_trials
    from pystan2dsd.cli.results import fit_and_report
    from pystan2dsd.folders import claimed, set_aside
    from pystan2dsd.output import replacing
    from pystan2dsd.sampling.settings import Settings

    settings = Settings.take_from({"seed": 1} | sampler_options(args))
    example = paths.EXAMPLES / "simulated_space_observer.csv"
    with claimed(args.out) as out:
        # The second is for the manual's first recipe.
        for file in (example, paths.EXAMPLES / "simulated_symptom_study.csv"):
            if (copy := out / file.name).exists() and copy.read_bytes() != file.read_bytes():
                set_aside(out, [file.name])
            with replacing(copy) as scratch:
                scratch.write_bytes(file.read_bytes())
    trials = read_trials(example)
    print(
        "These trials are simulated from 2dsd. No person gave them.",
        trials,
        sep="\n\n",
        end="\n\n",
        flush=True,
    )
    return fit_and_report({name: build(trials, name) for name in ("2dsd", "sdt")}, settings, args, [])
