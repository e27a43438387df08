"""Install CmdStan and compile every program, so that later runs need no network."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Programs are cached in $PYSTAN2DSD_CACHE, or else in your user cache."


def run(args: argparse.Namespace) -> int:
    from pystan2dsd.sampling.build import executable, programs
    from pystan2dsd.sampling.toolchain import find_toolchain

    toolchain = find_toolchain()
    print(f"CmdStan {toolchain.version}: {toolchain.cmdstan}")
    for program in programs():
        print(f"{program}.stan: {executable(program)}")
    return 0
