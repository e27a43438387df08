"""The `setup` command."""

import argparse

from pystan2dsd.models import PROGRAMS
from pystan2dsd.sampling.build import compiled
from pystan2dsd.sampling.compose import Program
from pystan2dsd.sampling.toolchain import find_toolchain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Programs are cached in $PYSTAN2DSD_CACHE, or else in your user cache."


def run(args: argparse.Namespace) -> int:
    toolchain = find_toolchain()
    print(f"CmdStan {toolchain.version}: {toolchain.cmdstan}")
    for program in PROGRAMS:
        print(f"{program}.stan: {compiled(Program.shared(program))}")
    return 0
