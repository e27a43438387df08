"""Turning one Stan program into executables, and saying why when that fails."""

import os
import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from pystan2dsd import paths
from pystan2dsd.errors import StanError
from pystan2dsd.output import replacing
from pystan2dsd.sampling.compose import Program
from pystan2dsd.sampling.toolchain import BuildError, Toolchain

EXE = ".exe" if sys.platform == "win32" else ""
VECTOR_FLAGS = {"avx512": "-mavx512f -mavx512dq -mfma", "avx2": "-mavx2 -mfma", "baseline": ""}
_NUMPY_NAMES = {"avx512": {"X86_V4", "AVX512_SKX"}, "avx2": {"X86_V3", "AVX2"}}
CONDA_DLLS = ("libstdc++-6.dll", "libgcc_s_seh-1.dll", "libwinpthread-1.dll")
_WINDOWS_LIBRARIES = ["stan/lib/stan_math/lib/tbb/*.dll", *(f"../{name}" for name in CONDA_DLLS)]
"""From CmdStan's folder. Windows looks for them beside a program."""
_SUITS_MAKE = re.compile(r"[\w./+~@-]+")
_OF_THE_MACHINE = {
    "No space left on device|Disk quota exceeded": "the disk is full",
    "Killed|memory exhausted|out of memory|Cannot allocate memory": "memory ran out. It needs 5 GB",
}

# Stan's C++ holds the model sixteen times: for optimisers, for other containers and without a gradient.
# Sampling needs it once. It asks for the value alone only to check where it starts.
_EVERY_VARIANT = "return log_prob_impl<propto__, jacobian__>(params_r, params_i, pstream);"
_SAMPLING_ALONE = """auto with_gradient = [&] {
      std::vector<stan::math::var> point(params_r.data(), params_r.data() + params_r.size());
      std::vector<int> none;
      return log_prob_impl<true, true>(point, none, pstream);
    };
    if constexpr (stan::is_var<T_>::value) {
      return with_gradient();
    } else {
      stan::math::nested_rev_autodiff forgotten;
      return with_gradient().val();
    }"""


def instruction_sets() -> list[str]:
    """Those that the kernels can be built for on this kind of computer, fastest first."""
    # On Windows, GCC does not align the stack as AVX needs (its bug 54412).
    return list(VECTOR_FLAGS) if platform.machine() == "x86_64" and sys.platform != "win32" else ["baseline"]


def best_instruction_set() -> str:
    """For this processor."""
    simd = np.show_config(mode="dicts")["SIMD Extensions"]
    features = {*simd.get("baseline", []), *simd.get("found", [])}
    return next(name for name in instruction_sets() if name == "baseline" or features & _NUMPY_NAMES[name])


def cpp_sources() -> list[Path]:
    return sorted(paths.STAN.glob("fast/*.*"), key=lambda path: path.name)


def compile_program(
    program: Program, toolchain: Toolchain, targets: Mapping[str, Path], kernels: Path
) -> None:
    """There is a target for each instruction set. The folder `kernels` keeps the objects that programs share."""
    home = next(iter(targets.values())).parent
    for killed in home.glob("building-*"):
        shutil.rmtree(killed, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="building-", dir=_workplace(toolchain, home)) as scratch:
        built, fast = Path(scratch) / f"{program.name}{EXE}", Path(scratch) / "fast"
        built.with_suffix(".stan").write_text(program.code, encoding="utf-8")
        options, objects = ["KEEP_OBJECT=true"], []
        if not program.plain:
            fast.mkdir()
            for source in cpp_sources():
                shutil.copyfile(source, fast / source.name)
            objects = [fast / "kernels.o", *[fast / "timed_kernels.o"] * program.timed]
            options += [
                f"--file={_for_make(toolchain, fast)}/build.mk",
                f"USER_HEADER={_for_make(toolchain, fast)}/primitives.hpp",
                f"PROGRAM={_for_make(toolchain, built)}",
                "KERNELS=" + " ".join(_for_make(toolchain, each) for each in objects),
                "STANCFLAGS=--allow-undefined",
            ]
        _make(toolchain, translated := built.with_suffix(".hpp"), options)
        code = translated.read_text(encoding="utf-8")
        translated.write_text(code.replace(_EVERY_VARIANT, _SAMPLING_ALONE), encoding="utf-8")

        for instructions, target in targets.items():
            for each in objects:
                if not (shared := kernels / instructions / each.name).exists():
                    _make(toolchain, each, [*options, f"VECTOR_FLAGS={VECTOR_FLAGS[instructions]}"])
                    _keep(each, shared)
                shutil.copy(shared, each)
            _make(toolchain, built, options)
            for library in chain(*map(toolchain.cmdstan.glob, _WINDOWS_LIBRARIES)):
                if not target.with_name(library.name).exists():
                    _keep(library, target.with_name(library.name))
            _keep(built, target)
            for each in (built, *objects):
                each.unlink()


def _keep(file: Path, target: Path) -> None:
    with replacing(target) as copy:
        shutil.copy(file, copy)


def _for_make(toolchain: Toolchain, path: Path) -> str:
    """From CmdStan's folder, which leaves out any spaces that the two have in common."""
    return Path(os.path.relpath(path.resolve(), toolchain.cmdstan)).as_posix()


def _workplace(toolchain: Toolchain, preferred: Path) -> Path:
    """A folder that make can reach from CmdStan's without meeting a space."""
    for folder in (preferred, Path(tempfile.gettempdir())):
        with suppress(ValueError):  # On Windows, no path leads to another drive.
            if _SUITS_MAKE.fullmatch(_for_make(toolchain, folder)):
                return folder
    raise BuildError(
        "The way from it to the cache, and to TMPDIR, has spaces or punctuation that make cannot take."
    )


def _make(toolchain: Toolchain, target: Path, options: list[str]) -> None:
    result = toolchain.make("--silent", _for_make(toolchain, target), *options)
    if not result.returncode:
        return
    said, name = result.stdout.replace(_for_make(toolchain, target.parent) + "/", ""), target.stem
    if mistake := re.search(r"(?:Syntax|Semantic) error.*?(?=^\S*make|\Z)", said, re.DOTALL | re.MULTILINE):
        raise StanError(f"Stan cannot read the code of {name}.\n{mistake[0]}")
    for signs, cause in _OF_THE_MACHINE.items():
        if re.search(signs, said):
            raise StanError(f"{name} did not compile, because {cause}.")
    # A compiler's first error is the cause, and pages of consequences may follow.
    lines = said.splitlines()
    first = next((line for line in lines if re.search(r"error:|undefined reference|cannot find", line)), None)
    raise BuildError(f"{name} did not compile: {(first or ' '.join(lines[-3:]))[:500]}")
