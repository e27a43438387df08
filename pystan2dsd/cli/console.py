"""Printing that cannot fail, so that a console never costs a fit."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO

_PLAIN = {"≤": "<=", "≥": ">=", "±": "+/-", "×": "x", "−": "-", "′": "'"}


@contextmanager
def forgiving_console() -> Iterator[None]:
    with redirect_stdout(_Forgiving(sys.stdout)), redirect_stderr(_Forgiving(sys.stderr)):
        try:
            yield
        finally:
            sys.stdout.flush()


class _Forgiving:
    """Spells out what the stream's encoding lacks, and goes on in silence if its reader has gone."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if self._stream is not None:
            encoding = self._stream.encoding or "utf-8"
            spelled = "".join(
                each if each.encode(encoding, "ignore") else _PLAIN.get(each, each) for each in text
            )
            with self._unless_closed():
                self._stream.write(spelled.encode(encoding, "backslashreplace").decode(encoding))
        return len(text)

    def flush(self) -> None:
        if self._stream is not None:
            with self._unless_closed():
                self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextmanager
    def _unless_closed(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            # Python flushes once more as it exits, and would then change the exit status.
            with suppress(OSError), Path(os.devnull).open("w") as nowhere:
                os.dup2(nowhere.fileno(), self.fileno())
