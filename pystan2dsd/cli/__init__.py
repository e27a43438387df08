"""The command line. Each command has a file, which is imported only when it is chosen, so that --help is quick."""

import argparse
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from pystan2dsd import __version__
from pystan2dsd.cli.console import forgiving_console
from pystan2dsd.errors import InputError, StanError

COMMANDS = {
    "demo": "Fit and compare 2dsd and sdt on a simulated Space Observer study that comes with the package.",
    "check": "Say how a file of trials is understood, without fitting anything.",
    "fit": "Fit one or more models to a file of trials, compare them, and write a report.",
    "compare": "Compare saved fits of the same trials, and write a report. One fit alone gets its report.",
    "recover": "Simulate from saved fits on their own design, and see which parameters and models can be recovered.",
    "plan": "Plan a study without data: recovery and power as trials and people grow.",
    "simulate": "Simulate a whole study from population values and a design, as a CSV that fit reads.",
    "explore": "Open a page with a slider for each parameter of a model, or of a saved fit beside its data.",
    "check-model": "Check a model of your own: its probabilities, its simulator, its Stan function and the gradients.",
    "setup": "Install CmdStan and compile every program, so that later runs need no network.",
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
    typed = list(sys.argv[1:] if argv is None else argv)
    chosen = next(iter(typed), None)
    for name, summary in COMMANDS.items():
        own = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            command = import_module(f"{__name__}.{name.replace('-', '_')}")
            command.add_arguments(own)
            own.set_defaults(run=command.run, typed=typed)
    with forgiving_console():
        return _run(parser.parse_args(typed))


def _run(args: argparse.Namespace) -> int:
    # A scheduler's SIGTERM then cleans up as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return args.run(args)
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
