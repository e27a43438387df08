"""A CmdStan, with the make and the compiler that build its programs."""

import os
import re
import subprocess
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pystan2dsd.errors import StanError

OLDEST_VERSION = (2, 37)
_DESCRIBE = "describe: ; @$(info $(LINK.cpp) $(LDLIBS) $(STANCFLAGS)) $(CXX) --version"


class BuildError(StanError):
    """A failure that another toolchain, or a program without the C++, may not have."""


@dataclass(frozen=True)
class Toolchain:
    cmdstan: Path
    command: tuple[str, ...]
    """make, with any variables."""
    environment: dict[str, str] = field(default_factory=dict, hash=False)

    def make(self, *arguments: str, rules: str = "") -> subprocess.CompletedProcess[str]:
        """`rules` are read after CmdStan's own. Errors are in `stdout` too, and in English."""
        try:
            return subprocess.run(
                [*self.command, "-f", "makefile", "-f", "-", *arguments],
                cwd=self.cmdstan,
                env=os.environ | self.environment | {"LC_ALL": "C"},
                input=rules,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            raise BuildError(f"`{self.command[0]}` cannot be run: {error.strerror}.") from error

    def identity(self) -> str:
        """All that decides what it builds: its place, its version, its flags and the compiler's version."""
        if (found := version(self.cmdstan)) < OLDEST_VERSION:
            raise BuildError("It is not CmdStan {}.{} or later.".format(*OLDEST_VERSION))
        local = self.cmdstan / "make" / "local"
        return _described(self, found, local.read_bytes() if local.exists() else b"")


def users_toolchain() -> Toolchain | None:
    """$CMDSTAN, or else the newest that cmdstanpy or cmdstanr has installed."""
    newest = max((Path.home() / ".cmdstan").glob("cmdstan-*"), key=version, default=None)
    folder = os.environ.get("CMDSTAN") or newest
    return (
        Toolchain(Path(folder).expanduser().resolve(), (os.environ.get("MAKE", "make"),)) if folder else None
    )


def version(cmdstan: Path) -> tuple[int, ...]:
    makefile = cmdstan / "makefile"
    found = makefile.is_file() and re.search(
        rb"^CMDSTAN_VERSION := (\d+)\.(\d+)\.(\d+)", makefile.read_bytes(), re.M
    )
    return tuple(map(int, found.groups())) if found else ()


@cache
def _described(toolchain: Toolchain, *settings: object) -> str:
    # Without O, so that a quick build under O=1 in the environment is found again.
    result = toolchain.make("describe", "O=", rules=_DESCRIBE)
    if result.returncode:
        raise BuildError(f"Its compiler does not run: {result.stdout.splitlines()[-2:][0]}")
    return repr((str(toolchain.cmdstan), settings, result.stdout))
