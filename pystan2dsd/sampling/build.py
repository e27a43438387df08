"""Compiling a Stan program once, into a cache that is keyed by content and safe to share."""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from filelock import FileLock

from pystan2dsd import paths
from pystan2dsd.errors import StanError
from pystan2dsd.output import replacing
from pystan2dsd.sampling.toolchain import Toolchain, find_toolchain


def programs() -> list[str]:
    return sorted(source.stem for source in paths.STAN.glob("*.stan"))


def executable(program: str, *, plain: bool = False) -> Path:
    """The compiled program. With `plain`, it is built from Stan alone, without the C++ primitives."""
    toolchain = find_toolchain()
    target = paths.cache() / "programs" / _key(program, plain, toolchain) / program
    if not _runs(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not _runs(target):
                print(
                    f"Compiling {program}.stan. This happens once and takes 1 to 3 minutes.", file=sys.stderr
                )
                _compile(program, plain, toolchain, target)
    return target


def _runs(target: Path) -> bool:
    try:
        return subprocess.run([target, "info"], capture_output=True).returncode == 0
    except OSError:
        return False


def _vector_flags() -> str:
    simd = np.show_config(mode="dicts")["SIMD Extensions"]
    features = {*simd.get("baseline", []), *simd.get("found", [])}
    if features & {"X86_V4", "AVX512_SKX"}:
        return "-mavx512f -mavx512dq -mfma"
    return "-mavx2 -mfma" if features & {"X86_V3", "AVX2"} else ""


def _key(program: str, plain: bool, toolchain: Toolchain) -> str:
    digest = hashlib.sha256(repr((program, plain, toolchain, platform.machine(), _vector_flags())).encode())
    fast = [] if plain else sorted(paths.STAN.glob("fast/**/*.*"))
    for source in [*_with_includes(paths.STAN / f"{program}.stan"), *fast]:
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _with_includes(source: Path) -> list[Path]:
    included = re.findall(r"^\s*#include\s+(\S+)", source.read_text(encoding="utf-8"), re.MULTILINE)
    return [source, *(each for name in included for each in _with_includes(paths.STAN / name))]


def _compile(program: str, plain: bool, toolchain: Toolchain, target: Path) -> None:
    for killed in target.parent.glob("building-*"):
        shutil.rmtree(killed, ignore_errors=True)
    # make builds beside the source, which may be read-only or have spaces in its path.
    with tempfile.TemporaryDirectory(prefix="building-", dir=target.parent) as scratch:
        source = Path(scratch).resolve() / "stan"
        shutil.copytree(paths.STAN, source, copy_function=shutil.copyfile)
        source.chmod(0o700)
        (source / "fast").chmod(0o700)
        command = [toolchain.make, "-f", "makefile", str(source / program)]
        if plain:
            command += [f"STANCFLAGS=--include-paths={source}"]
        else:
            command += [
                f"--file={source}/fast/build.mk",
                f"PROGRAM={source / program}",
                f"STANCFLAGS=--allow-undefined --include-paths={source}/fast,{source}",
                f"USER_HEADER={source}/fast/primitives.hpp",
                f"VECTOR_FLAGS={_vector_flags()}",
            ]
        environment = os.environ | toolchain.environment
        result = subprocess.run(
            command, cwd=toolchain.cmdstan, env=environment, capture_output=True, text=True
        )
        if result.returncode:
            raise StanError(
                f"{program}.stan did not compile (it needs 3.5 GB of memory):\n{result.stderr[-3000:]}"
            )
        with replacing(target) as copy:
            shutil.copy(source / program, copy)
