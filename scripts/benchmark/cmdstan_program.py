"""Building a hand-written Stan program, with stanc's optimisations on and nothing of ours in it."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import cmdstanpy

from pystan2dsd.sampling.toolchain import find_toolchain


def select_cmdstan() -> str:
    """Point cmdstanpy at the CmdStan that our own fits use, and name it."""
    cmdstanpy.set_cmdstan_path(str(find_toolchain().cmdstan))
    return "CmdStan {}.{}".format(*cmdstanpy.cmdstan_version())


def build(name: str, folder: Path) -> None:
    toolchain = find_toolchain()
    # make builds beside the source, and cannot take spaces in a path.
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch).resolve() / name
        shutil.copy(Path(__file__).with_name(f"{name}.stan"), scratch)
        subprocess.run(
            [toolchain.make, "--silent", "STANCFLAGS=--O1", str(program)],
            cwd=toolchain.cmdstan,
            env=os.environ | toolchain.environment,
            check=True,
        )
        shutil.copy(program, folder)
