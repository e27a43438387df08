"""Finding a toolchain, compiling and caching. A mock CmdStan, whose programs are shell scripts, keeps most quick."""

import shutil
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from support import stanc

from pystan2dsd import paths
from pystan2dsd.cli import main
from pystan2dsd.errors import StanError
from pystan2dsd.models import PROGRAMS
from pystan2dsd.sampling import build, compiler, conda_forge, toolchain
from pystan2dsd.sampling.compose import Program

MAKEFILE = """CMDSTAN_VERSION := 2.39.0
-include make/local
CXX = ./compiler
%.hpp: %.stan ; cp $< $@
%: %.hpp ; $(CXX) $(USER_HEADER) -o $@
"""
COMPILER = """#!/bin/sh
[ "$1" = --version ] && exec cat version
echo "$@" >> calls
case "$*" in *fast/*) [ -e complaint ] && cat complaint >&2 && exit 1;; esac
for target; do :; done
printf '#!/bin/sh\\necho stan_version_major = 2\\n' > "$target" && chmod +x "$target"
"""
STATIC = Program.shared("static")


@pytest.fixture(autouse=True)
def new_process():
    def forget():
        toolchain._described.cache_clear()
        build._say_once.cache_clear()

    forget()
    return forget


@pytest.fixture
def cmdstan(tmp_path, monkeypatch):
    """The user's own, with an empty cache, and a mirror that has nothing."""
    monkeypatch.setenv("MAKE", conda_forge.cached_toolchain().command[0])
    (folder := tmp_path / "Zoë's files" / "cmdstan").joinpath("make").mkdir(parents=True)
    for name, text in {"makefile": MAKEFILE, "compiler": COMPILER, "version": "1"}.items():
        (folder / name).write_text(text)
    (folder / "compiler").chmod(0o755)
    monkeypatch.setenv("CMDSTAN", str(folder))
    monkeypatch.setenv("PYSTAN2DSD_CACHE", str(tmp_path / "my cache"))
    monkeypatch.setenv(conda_forge.MIRROR, (tmp_path / "mirror").as_uri())
    return folder


def test_a_program_is_compiled_once_and_again_if_it_is_damaged(cmdstan):
    program, calls = build.compiled(STATIC), (cmdstan / "calls").read_text()
    assert (build.compiled(STATIC), (cmdstan / "calls").read_text()) == (program, calls)
    program.write_bytes(b"\x7fELF")
    assert build.stan_version(build.compiled(STATIC)) == "2"


def test_the_libraries_that_windows_needs_are_put_beside_the_program(cmdstan):
    (tbb := cmdstan / "stan" / "lib" / "stan_math" / "lib" / "tbb").mkdir(parents=True)
    for library in (tbb / "tbb.dll", cmdstan.with_name("libstdc++-6.dll"), cmdstan.with_name("other.dll")):
        library.touch()
    assert {each.name for each in build.compiled(STATIC).parent.glob("*.dll")} == {
        "tbb.dll",
        "libstdc++-6.dll",
    }


@pytest.mark.parametrize(
    ("file", "text"),
    [("makefile", MAKEFILE.replace("2.39.0", "2.39.1")), ("make/local", "O = 2"), ("version", "2")],
)
def test_an_upgrade_in_place_compiles_again(cmdstan, new_process, file, text):
    before = build.compiled(STATIC)
    (cmdstan / file).write_text(text)
    new_process()
    assert build.compiled(STATIC) != before


def test_the_cache_and_the_wheel_are_keyed_by_what_a_program_includes(cmdstan, tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "STAN", copy := shutil.copytree(paths.STAN, tmp_path / "stan"))
    own = toolchain.users_toolchain()

    def keys():
        programs = map(Program.shared, ("static", "diffusion"))
        return np.array(
            [(build._place_in_cache(each, own), build.name_in_wheel(each, "")) for each in programs]
        )

    for file, changed in (("blocks/peaks/weights.stan", [False, True]), ("fast/tape.hpp", [True, True])):
        before = keys()
        (copy / file).write_text((copy / file).read_text() + "// changed\n")
        assert (before != keys()).T.tolist() == [changed, changed]


def test_plain_stan_takes_over_where_the_cpp_fails_and_each_run_says_why(cmdstan, new_process, capsys):
    (cmdstan / "complaint").write_text("lanes.hpp:3: error: no vectors here\n" + "note: more\n" * 500)
    for compiles in (2, 0):
        program, said = build.compiled(STATIC), capsys.readouterr().err
        assert "error: no vectors here" in said and "in plain Stan" in said
        assert said.count("Compiling") == compiles
        new_process()
    assert program == build._place_in_cache(Program.shared("static", plain=True), toolchain.users_toolchain())


@pytest.mark.parametrize("name", PROGRAMS)
def test_each_program_is_valid_stan_without_the_cpp(name, tmp_path):
    (code := tmp_path / "model.stan").write_text(Program.shared(name).without_cpp().code, encoding="utf-8")
    subprocess.run([stanc(), code], check=True)


@pytest.mark.parametrize(
    ("complaint", "cause"),
    [
        ("g++: fatal error: Killed signal terminated program cc1plus", "memory ran out"),
        ("fatal error: error writing to a.s: No space left on device", "the disk is full"),
    ],
)
def test_a_fault_of_the_machine_is_named_and_not_held_against_the_cpp(cmdstan, complaint, cause):
    (cmdstan / "complaint").write_text(complaint)
    with pytest.raises(StanError, match=cause):
        build.compiled(STATIC)
    (cmdstan / "complaint").unlink()
    assert build.compiled(STATIC) == build._place_in_cache(STATIC, toolchain.users_toolchain())


def test_when_nothing_works_each_cause_is_given_and_the_next_run_tries_again(cmdstan, capsys):
    (cmdstan / "compiler").write_text(COMPILER.replace("*fast/*)", "*)"))
    (cmdstan / "complaint").write_text("error: the precompiled header is stale")
    assert main(["setup"]) == 1
    last = capsys.readouterr().err.partition("could not be compiled")[2]
    assert "header is stale" in last and f"from the mirror in {conda_forge.MIRROR}" in last
    (cmdstan / "complaint").unlink()
    assert main(["setup"]) == 0
    assert "plain" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("makefile", "cause"),
    [(MAKEFILE.replace("2.39", "2.36"), "not CmdStan 2.37"), (MAKEFILE, "compiler does not run")],
)
def test_a_cmdstan_that_does_not_work_is_passed_over(tmp_path, monkeypatch, capsys, makefile, cause):
    monkeypatch.setenv("MAKE", conda_forge.cached_toolchain().command[0])
    (tmp_path / "makefile").write_text(makefile)
    monkeypatch.setenv("CMDSTAN", str(tmp_path))
    assert build.stan_version(build.compiled(STATIC)).startswith(conda_forge.VERSION)
    said = capsys.readouterr().err
    assert f"Passing over CmdStan in {tmp_path}" in said and cause in said


@pytest.mark.parametrize(
    ("system", "machine", "found", "expected"),
    [
        ("linux", "x86_64", ["X86_V3", "X86_V4"], "avx512"),
        ("linux", "x86_64", ["AVX", "AVX2"], "avx2"),
        ("darwin", "x86_64", ["AVX"], "baseline"),
        ("darwin", "arm64", ["ASIMD"], "baseline"),
        ("win32", "AMD64", ["X86_V3"], "baseline"),
    ],
)
def test_a_wheel_runs_the_program_for_its_processor(
    cmdstan, tmp_path, monkeypatch, system, machine, found, expected
):
    program = build.compiled(STATIC)
    monkeypatch.setattr(paths, "PROGRAMS", tmp_path)
    monkeypatch.setattr(compiler, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(compiler, "platform", SimpleNamespace(machine=lambda: machine))
    monkeypatch.setattr(np, "show_config", lambda mode: {"SIMD Extensions": {"found": found}})
    for name in compiler.VECTOR_FLAGS:
        shutil.copy(program, tmp_path / build.name_in_wheel(STATIC, name))
    assert build.compiled(STATIC) == tmp_path / build.name_in_wheel(STATIC, expected)


def test_cmdstan_installs_and_compiles_inside_a_cache_with_spaces_and_accents(tmp_path, monkeypatch):
    (home := tmp_path / "Zoë O'García").mkdir()
    for name in ("CMDSTAN", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {"HOME": home, "PYSTAN2DSD_CACHE": home / "my cache (é)", "O": 0}.items():
        monkeypatch.setenv(name, str(value))
    tiny = SimpleNamespace(name="tiny", plain=True, code="parameters { real x; } model { target += -x * x; }")
    assert build.stan_version(build.compiled(tiny)).startswith(conda_forge.VERSION)
    assert [path.name for path in home.iterdir()] == ["my cache (é)"]
    shutil.rmtree(home)
