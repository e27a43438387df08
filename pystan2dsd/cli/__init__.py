"""The command line. Commands import the heavy libraries only when they run, so that --help is instant."""

import argparse
import signal
import sys
from collections.abc import Sequence

from pystan2dsd import __version__
from pystan2dsd.cli import check, compare, demo, fit, plan, recover, setup, simulate
from pystan2dsd.cli.console import forgiving_console
from pystan2dsd.errors import InputError, StanError

COMMANDS = {
    "demo": demo,
    "check": check,
    "fit": fit,
    "compare": compare,
    "recover": recover,
    "plan": plan,
    "simulate": simulate,
    "setup": setup,
}
_EXIT_STATUS = (
    "Exit status: 0 done; 1 the machine or Stan failed; 2 bad input; 3 results written but not converged."
)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "pystan2dsd",
        description="Hierarchical Bayesian models of choices, confidence and response times.",
        epilog=_EXIT_STATUS,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        command.add_arguments(commands.add_parser(name, help=command.__doc__, description=command.__doc__))
    with forgiving_console():
        return _run(parser.parse_args(argv))


def _run(args: argparse.Namespace) -> int:
    # A scheduler's SIGTERM then cleans up as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return COMMANDS[args.command].run(args)
    except InputError as error:
        return _failed(error, 2)
    except (StanError, OSError) as error:
        return _failed(error, 1)
    except MemoryError:
        return _failed("Out of memory. Fits that were saved are whole. Try fewer --draws or --cores.", 1)
    except KeyboardInterrupt:
        return _failed("Stopped. Files that were already written are whole.", 130)
    finally:
        signal.signal(signal.SIGTERM, previous)


def _failed(message: object, status: int) -> int:
    print(f"pystan2dsd: {message}", file=sys.stderr)
    return status
