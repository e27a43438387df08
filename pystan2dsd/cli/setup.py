"""The `setup` command."""

import argparse

from pystan2dsd.models import PROGRAMS
from pystan2dsd.sampling.build import compiled, stan_version
from pystan2dsd.sampling.compose import Program


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Programs are cached in $PYSTAN2DSD_CACHE, or else in your user cache."


def run(args: argparse.Namespace) -> int:
    for name in PROGRAMS:
        program = compiled(Program.shared(name))
        print(f"{name}.stan, with Stan {stan_version(program)}: {program}")
    return 0
