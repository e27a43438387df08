"""Failures that the user can mend. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The data, options or files cannot be used as given."""


class StanError(RuntimeError):
    """CmdStan could not be installed, could not compile, or stopped while sampling."""


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one as a suggestion."""
    by_folded = {str(option).casefold(): str(option) for option in known}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    hint = f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
    return InputError(f"There is no {kind} '{name}'.{hint} Choose from: {listing(by_folded.values(), 30)}.")


@contextmanager
def in_task(name: str) -> Iterator[None]:
    """Says in which task an error arose, if there are several."""
    try:
        yield
    except InputError as error:
        if not name:
            raise
        raise InputError(f"In the task '{name}': {error}") from None


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, and how many more there are."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
