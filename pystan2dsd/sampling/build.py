"""Getting a compiled program: from the wheel, or from a cache that is keyed by content and safe to share."""

import hashlib
import platform
import re
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

from filelock import FileLock

from pystan2dsd import paths
from pystan2dsd.errors import StanError
from pystan2dsd.models.base import Model
from pystan2dsd.sampling.compiler import EXE, best_instruction_set, compile_program, cpp_sources
from pystan2dsd.sampling.compose import Program
from pystan2dsd.sampling.conda_forge import cached_toolchain
from pystan2dsd.sampling.toolchain import BuildError, Toolchain, users_toolchain


def executable(model: Model) -> Path:
    """The compiled program that a model is sampled with."""
    return compiled(Program.of(model))


def compiled(program: Program) -> Path:
    """The C++ is worth more than the choice of CmdStan, so plain Stan is the last resort."""
    if stan_version(ready := paths.PROGRAMS / name_in_wheel(program, best_instruction_set())):
        return ready
    own = users_toolchain()
    toolchains: dict[str, Callable[[], Toolchain]] = {f"CmdStan in {own.cmdstan}": lambda: own} if own else {}
    toolchains["conda-forge's CmdStan"] = cached_toolchain
    reasons: dict[str, str] = {}
    records: list[Path] = []
    for each in [program] if program.plain else [program, program.without_cpp()]:
        for name, toolchain in list(toolchains.items()):
            try:
                target = _place_in_cache(each, found := toolchain())
            except BuildError as error:
                del toolchains[name]
                reasons[name] = _say_once(f"Passing over {name}. {error}")
                continue
            if reason := _why_not_built(each, found, target):
                records.append(_record(target))
                reasons[name] = f"With {name}, {reason}"
                _say_once(f"{reasons[name]}\nDelete {records[-1]} to have that tried again.")
                continue
            if each is not program:
                _say_once(f"Using {program.name} in plain Stan: the posterior is the same, but far slower.")
            elif reasons:
                _say_once(f"Using {name} instead.")
            return target
    # The user will now mend something, so the next run tries everything.
    for record in records:
        record.unlink(missing_ok=True)
    raise StanError("\n".join([f"{program.name}.stan could not be compiled.", *reasons.values()]))


def stan_version(program: Path) -> str:
    """That a compiled program was built with. It is empty if the program does not run."""
    try:
        result = subprocess.run([program, "info"], capture_output=True, text=True, errors="replace")
    except OSError:
        return ""
    return "" if result.returncode else ".".join(re.findall(r"stan_version_\w+ = (\d+)", result.stdout))


def name_in_wheel(program: Program, instructions: str) -> str:
    return f"{program.name}-{_key(program.code, plain=program.plain)[:8]}-{instructions}{EXE}"


def _place_in_cache(program: Program, toolchain: Toolchain) -> Path:
    key = _key(program.code, toolchain.identity(), best_instruction_set(), plain=program.plain)
    return paths.cache() / "programs" / key / f"{program.name}{EXE}"


def _why_not_built(program: Program, toolchain: Toolchain, target: Path) -> str:
    """Builds it unless it is there, or has failed before. A failure is kept, because it can take minutes."""
    if stan_version(target):
        return ""
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if _record(target).exists():
            return _record(target).read_text(encoding="utf-8")
        if stan_version(target):
            return ""
        print(f"Compiling {program.name}.stan. This happens once and takes 2 to 4 minutes.", file=sys.stderr)
        kernels = target.parents[1] / _key(toolchain.identity())
        try:
            compile_program(program, toolchain, {best_instruction_set(): target}, kernels)
            reason = "" if stan_version(target) else f"{program.name} compiled, but {target} does not run."
        except BuildError as error:
            reason = str(error)
        if reason:
            _record(target).write_text(reason, encoding="utf-8")
        return reason


def _record(target: Path) -> Path:
    return target.with_name("failed.txt")


def _key(*parts: str, plain: bool = False) -> str:
    digest = hashlib.sha256(repr((parts, platform.machine())).encode())
    for source in [] if plain else cpp_sources():
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


@cache
def _say_once(text: str) -> str:
    print(text, file=sys.stderr)
    return text
