"""Build a wheel for this kind of computer, with the compiled programs and their libraries inside.

    pip install -e ".[release]" && python scripts/build_wheel.py --out DIR

It installs conda-forge's CmdStan afresh, so that the result does not depend on what the computer has.
"""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from pystan2dsd.models import PROGRAMS
from pystan2dsd.sampling import conda_forge
from pystan2dsd.sampling.build import name_in_wheel
from pystan2dsd.sampling.compiler import CONDA_DLLS, compile_program, instruction_sets
from pystan2dsd.sampling.compose import Program

ROOT = Path(__file__).resolve().parents[1]
OLDEST_MACOS = "11.0"
# In the conda prefix. On Windows, tbb.dll is CmdStan's own, and compile_program copies it.
LIBRARIES = {
    "linux": ["lib/libtbb.so.12", "lib/libstdc++.so.6", "lib/libgcc_s.so.1"],
    "darwin": ["lib/libtbb.12.dylib", "lib/libc++.1.dylib", "lib/libc++abi.1.dylib"],
    "win32": [f"Library/bin/{name}" for name in CONDA_DLLS],
}[sys.platform]
# What is compiled into the programs, with its licences in CmdStan's folder.
COMPILED_IN = {
    "cmdstan": "LICENSE",
    "stan": "stan/LICENSE.md",
    "stan-math": "stan/lib/stan_math/LICENSE.md",
    "boost": "stan/lib/stan_math/lib/boost_*/LICENSE*",
    "eigen": "stan/lib/stan_math/lib/eigen_*/COPYING.*",
    "sundials": "stan/lib/stan_math/lib/sundials_*/LICENSE",
    "tbb-in-cmdstan": "stan/lib/stan_math/lib/tbb_*/LICENSE",
    "rapidjson": "stan/lib/rapidjson_*/rapidjson/rapidjson.h",
    "cli11": "lib/CLI11-*/CLI11/CLI11.hpp",
}


def compile_programs(prefix: Path, folder: Path) -> None:
    toolchain = conda_forge.toolchain_in(prefix)
    own_folder = "@loader_path" if sys.platform == "darwin" else "$ORIGIN"
    settings = {"LIBRARIES": own_folder, "MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS, "O": "3"}
    toolchain = replace(toolchain, environment=toolchain.environment | settings)
    folder.mkdir()
    for program in map(Program.shared, PROGRAMS):
        print(f"Compiling {program.name}.stan", flush=True)
        targets = {name: folder / name_in_wheel(program, name) for name in instruction_sets()}
        compile_program(program, toolchain, targets, prefix / "kernels")
    for library in filter(Path.exists, (prefix / name for name in LIBRARIES)):
        shutil.copy(library, folder)
    if sys.platform == "linux":  # On macOS this would break the signatures.
        subprocess.run([next(prefix.glob("bin/*-strip")), "--strip-unneeded", *folder.iterdir()], check=True)


def copy_licences(prefix: Path, folder: Path) -> None:
    cmdstan = conda_forge.toolchain_in(prefix).cmdstan
    files = {name: list(cmdstan.glob(pattern)) for name, pattern in COMPILED_IN.items()}
    lines = [
        f"The programs in pystan2dsd/_bundled/programs contain CmdStan {conda_forge.VERSION} and the libraries "
        "that come with it, unchanged.",
        "Their source is at https://github.com/stan-dev/cmdstan. Beside the programs lie libraries from these "
        "packages of conda-forge, whose recipes name their source:",
    ]
    for record in (json.loads(path.read_bytes()) for path in sorted(prefix.glob("conda-meta/*.json"))):
        if set(LIBRARIES) & {Path(name).as_posix() for name in record["files"]}:
            lines.append(f"  {record['name']} {record['version']} ({record['license']})")
            unpacked = Path(record["extracted_package_dir"])
            own = [path for path in unpacked.glob("*/licenses/**/*") if path.is_file()]
            # GCC's packages have only its exception to the GPL. Eigen has the GPL's own text.
            own += list(cmdstan.glob("stan/lib/stan_math/lib/eigen_*/COPYING.GPL")) * (
                "GPL" in record["license"]
            )
            files[record["name"]] = own
    for name, own in files.items():
        if not own:
            raise SystemExit(f"No licence was found for {name}.")
        (folder / name).mkdir(parents=True)
        for file in own:
            shutil.copyfile(file, folder / name / file.name)
    (folder / "NOTICE").write_text("\n".join(lines) + "\n", encoding="utf-8")


def platform_tag(programs: Path) -> str:
    machine = platform.machine().lower()
    if sys.platform == "linux":
        needed = re.findall(rb"GLIBC_2\.(\d+)", b"".join(file.read_bytes() for file in programs.iterdir()))
        return f"manylinux_2_{max(17, *map(int, needed))}_{machine}"
    return (
        f"macosx_{OLDEST_MACOS.replace('.', '_')}_{machine}" if sys.platform == "darwin" else f"win_{machine}"
    )


def run_module(*arguments: str | os.PathLike[str]) -> None:
    subprocess.run([sys.executable, "-m", *arguments], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    (out := parser.parse_args().out).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        run_module("pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, ROOT)
        run_module("wheel", "unpack", "--dest", scratch / "unpacked", *scratch.glob("*.whl"))
        (unpacked,) = scratch.glob("unpacked/*")
        (information,) = unpacked.glob("*.dist-info")
        conda_forge.install(prefix := scratch / "conda", scratch / "downloads")
        copy_licences(prefix, information / "licenses" / "bundled")
        compile_programs(prefix, programs := unpacked / "pystan2dsd" / "_bundled" / "programs")
        pure = (information / "WHEEL").read_text(encoding="utf-8")
        tagged = pure.replace("-any", f"-{platform_tag(programs)}").replace("Purelib: true", "Purelib: false")
        (information / "WHEEL").write_text(tagged, encoding="utf-8")
        run_module("wheel", "pack", "--dest-dir", out, unpacked)


if __name__ == "__main__":
    main()
