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
from pystan2dsd.models.base import Model
from pystan2dsd.output import replacing
from pystan2dsd.sampling.compose import Program
from pystan2dsd.sampling.toolchain import Toolchain, find_toolchain

# Stan's C++ holds the model sixteen times, for optimisers and other containers. Sampling needs it twice.
_EVERY_VARIANT = "return log_prob_impl<propto__, jacobian__>(params_r, params_i, pstream);"
_SAMPLING_ALONE = """std::vector<T_> point(params_r.data(), params_r.data() + params_r.size());
    std::vector<int> none;
    return log_prob_impl<stan::is_var<T_>::value, true>(point, none, pstream);"""


def executable(model: Model) -> Path:
    """The compiled program that a model is sampled with."""
    return compiled(Program.of(model))


def compiled(program: Program) -> Path:
    toolchain = find_toolchain()
    target = paths.cache() / "programs" / _key(program.code, toolchain, program.plain) / program.name
    if not _runs(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not _runs(target):
                print(
                    f"Compiling {program.name}.stan. This happens once and takes 1 to 3 minutes.",
                    file=sys.stderr,
                )
                _compile(program, toolchain, target)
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


def _key(code: str, toolchain: Toolchain, plain: bool = False) -> str:
    digest = hashlib.sha256(repr((code, toolchain, platform.machine(), _vector_flags())).encode())
    for source in [] if plain else _cpp_sources():
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _cpp_sources() -> list[Path]:
    return sorted(paths.STAN.glob("fast/*.*"))


def _compile(program: Program, toolchain: Toolchain, target: Path) -> None:
    for killed in target.parent.glob("building-*"):
        shutil.rmtree(killed, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="building-", dir=target.parent) as scratch:
        built = Path(scratch).resolve() / program.name
        built.with_suffix(".stan").write_text(program.code, encoding="utf-8")
        options = []
        if not program.plain:
            (fast := built.with_name("fast")).mkdir()
            for source in _cpp_sources():
                shutil.copyfile(source, fast / source.name)
            options = [
                f"--file={fast}/build.mk",
                f"PROGRAM={built}",
                f"KERNELS={target.parents[1].resolve() / _key('', toolchain)}.o",
                "STANCFLAGS=--allow-undefined",
                f"USER_HEADER={fast}/primitives.hpp",
                f"VECTOR_FLAGS={_vector_flags()}",
            ]
        translated = built.with_suffix(".hpp")
        _make(toolchain, translated, options)
        code = translated.read_text(encoding="utf-8")
        translated.write_text(code.replace(_EVERY_VARIANT, _SAMPLING_ALONE), encoding="utf-8")
        _make(toolchain, built, options)
        with replacing(target) as copy:
            shutil.copy(built, copy)


def _make(toolchain: Toolchain, target: Path, options: list[str]) -> None:
    result = subprocess.run(
        [toolchain.make, "-f", "makefile", str(target), *options],
        cwd=toolchain.cmdstan,
        env=os.environ | toolchain.environment,
        capture_output=True,
        text=True,
    )
    if mistake := re.search(
        r"(?:Syntax|Semantic) error.*?(?=^make|\Z)", result.stderr, re.DOTALL | re.MULTILINE
    ):
        raise StanError(
            f"Stan cannot read the code of {target.stem}.\n{mistake[0].replace(f'{target.parent}/', '')}"
        )
    if result.returncode:
        raise StanError(
            f"{target.stem}.stan did not compile (it needs 4 GB of memory):\n{result.stderr[-3000:]}"
        )
