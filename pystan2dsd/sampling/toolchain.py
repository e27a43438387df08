"""Finding CmdStan: the user's own, or else conda-forge's, installed on first use."""

import asyncio
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from pystan2dsd import paths
from pystan2dsd.errors import StanError

CONDA_VERSION = "2.39"
OLDEST_VERSION = (2, 37)


@dataclass(frozen=True)
class Toolchain:
    cmdstan: Path
    make: str
    environment: dict[str, str] = field(default_factory=dict)

    @property
    def version(self) -> str:
        return ".".join(map(str, _version(self.cmdstan)))


def find_toolchain() -> Toolchain:
    """$CMDSTAN, then a recent install by cmdstanpy or cmdstanr, then our own."""
    make = os.environ.get("MAKE", "make")
    if named := os.environ.get("CMDSTAN"):
        if _version(Path(named)) < OLDEST_VERSION:
            raise StanError(
                f"CMDSTAN is set to {named}, which is not CmdStan 2.37 or later. "
                "Point it at one that is, or unset it to have one installed."
            )
        return Toolchain(Path(named).resolve(), make)
    newest = max((Path.home() / ".cmdstan").glob("cmdstan-*"), key=_version, default=None)
    if newest and _version(newest) >= OLDEST_VERSION:
        return Toolchain(newest, make)
    return _conda_toolchain()


def _version(cmdstan: Path) -> tuple[int, ...]:
    makefile = cmdstan / "makefile"
    for line in makefile.read_text().splitlines() if makefile.is_file() else []:
        if line.startswith("CMDSTAN_VERSION :="):
            return tuple(int(part) for part in line.split()[-1].split(".")[:2])
    return ()


def _conda_toolchain() -> Toolchain:
    prefix = paths.cache() / f"cmdstan-{CONDA_VERSION}"
    # A conda prefix cannot be moved into place, so a marker says that it is whole.
    complete = prefix / ".complete"
    if not (complete.exists() and _version(prefix / "bin" / "cmdstan")):
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if not (complete.exists() and _version(prefix / "bin" / "cmdstan")):
                _install(prefix)
                complete.touch()
    compiler = next(prefix.glob("bin/*-g++"), None) or next(prefix.glob("bin/*-clang++"))
    return Toolchain(prefix / "bin" / "cmdstan", str(prefix / "bin" / "make"), {"CXX": str(compiler)})


def _install(prefix: Path) -> None:
    import rattler

    async def solve_and_install() -> None:
        packages = await rattler.solve(
            ["conda-forge"], [f"cmdstan={CONDA_VERSION}"], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(packages, target_prefix=prefix, show_progress=False)

    print(
        f"Installing CmdStan {CONDA_VERSION} and a compiler from conda-forge into {prefix}.\n"
        "This happens once: 210 MB to download, 1 GB on disk.",
        file=sys.stderr,
    )
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        # In a thread of its own, because a notebook already runs an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, solve_and_install()).result()
    except Exception as error:  # rattler's errors share no narrower base
        raise StanError(
            f"CmdStan could not be installed from conda-forge: {error}\n"
            "Run `pystan2dsd setup` where the network is reachable, or set CMDSTAN to your own CmdStan."
        ) from error
