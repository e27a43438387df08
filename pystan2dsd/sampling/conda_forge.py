"""conda-forge's CmdStan with its own compiler and make, for those who have none that works."""

import asyncio
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

from pystan2dsd import paths
from pystan2dsd.sampling.toolchain import BuildError, Toolchain

VERSION = "2.39"
MIRROR = "PYSTAN2DSD_CONDA_MIRROR"


def cached_toolchain() -> Toolchain:
    """It is installed on first use."""
    prefix, downloads = paths.cache() / f"cmdstan-{VERSION}", paths.cache() / "downloads"
    # A conda prefix cannot be moved into place, so a marker says that it is whole.
    needed = [complete := prefix / ".complete", _programs(prefix) / "cmdstan" / "makefile"]
    if not all(map(Path.exists, needed)):
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if not all(map(Path.exists, needed)):
                install(prefix, downloads)
                complete.touch()
                shutil.rmtree(downloads, ignore_errors=True)
    return toolchain_in(prefix)


def toolchain_in(prefix: Path) -> Toolchain:
    """make cannot take spaces in a path, and the prefix may have them. So its paths start from CmdStan's folder."""
    programs = _programs(prefix)
    compiler = next(programs.glob("*-clang++" if sys.platform == "darwin" else "*-g++*"))
    # The user's flags are meant for another compiler.
    environment = dict.fromkeys(["CXXFLAGS", "CPPFLAGS", "LDFLAGS"], "")
    if sys.platform == "win32":
        folders = [programs, prefix / "Library" / "usr" / "bin"]
        environment["PATH"] = os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")])
        tbb = ["LDFLAGS_TBB=-L stan/lib/stan_math/lib/tbb"]
    else:
        environment["LIBRARIES"] = str(prefix / "lib")
        tbb = ["TBB_INC=../../include", 'LDFLAGS_TBB=-L ../../lib -Xlinker -rpath -Xlinker "$$LIBRARIES"']
    if sys.platform == "darwin":
        environment["SDKROOT"] = _macos_sdk()
    make = shutil.which("make", path=environment.get("PATH", str(programs))) or "make"
    return Toolchain(programs / "cmdstan", (make, f"CXX=../{compiler.name}", *tbb), environment)


def install(prefix: Path, downloads: Path) -> None:
    import rattler

    mirror = os.environ.get(MIRROR)

    async def solve_and_install() -> None:
        packages = await rattler.solve(
            [mirror or "conda-forge"],
            [f"cmdstan={VERSION}"],
            gateway=rattler.Gateway(cache_dir=downloads),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(packages, target_prefix=prefix, cache_dir=downloads, show_progress=False)

    if sys.platform == "darwin":
        _macos_sdk()
    source = f"the mirror in {MIRROR}" if mirror else "conda-forge"
    print(
        f"Installing CmdStan {VERSION} and a compiler from {source} into {prefix}.\n"
        "This happens once: 210 MB to download, 1 GB on disk.",
        file=sys.stderr,
    )
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        # In a thread of its own, because a notebook already runs an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, solve_and_install()).result()
    except Exception as error:  # rattler's errors share no narrower base
        raise BuildError(
            f"CmdStan could not be installed from {source}: {error}\n"
            f"Run `pystan2dsd setup` where the network is reachable, name a mirror of conda-forge in {MIRROR}, "
            "or set CMDSTAN to your own CmdStan."
        ) from error
    # conda's GCC hands this folder to the linker without quotes.
    for specs in prefix.glob("lib/gcc/*/*/specs"):
        specs.write_bytes(specs.read_bytes().replace(b"-rpath " + bytes(prefix / "lib"), b""))


def _programs(prefix: Path) -> Path:
    return prefix / "Library" / "bin" if sys.platform == "win32" else prefix / "bin"


@cache
def _macos_sdk() -> str:
    with suppress(OSError, subprocess.CalledProcessError):
        return subprocess.run(
            ["xcrun", "--show-sdk-path"], capture_output=True, text=True, check=True
        ).stdout.strip()
    raise BuildError(
        "Compiling needs Apple's Command Line Tools. Install them with `xcode-select --install`."
    )
