"""Building, sampling and timing a Stan program, with CmdStan alone."""

import resource
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import cmdstanpy
from arviz_stats.base import array_stats
from worker import Result

from pystan2dsd.sampling.conda_forge import cached_toolchain


def select_cmdstan() -> str:
    """Point cmdstanpy at conda-forge's CmdStan, and name it."""
    cmdstanpy.set_cmdstan_path(str(cached_toolchain().cmdstan))
    return "CmdStan {}.{}".format(*cmdstanpy.cmdstan_version())


def build(name: str, folder: Path) -> None:
    # make builds beside the source, and cannot take spaces in a path.
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch).resolve() / name
        shutil.copy(Path(__file__).with_name(f"{name}.stan"), scratch)
        cached_toolchain().make("STANCFLAGS=--O1", str(program)).check_returncode()
        shutil.copy(program, folder)


def sample(program: Path, data: dict[str, Any], folder: Path, location: str, **settings: Any) -> Result:
    """Under CmdStan's defaults. The population's parameters are those named `location` and `spread`."""
    version = select_cmdstan()
    fit = cmdstanpy.CmdStanModel(exe_file=program).sample(
        data, parallel_chains=1, seed=1, output_dir=folder, show_progress=False, **settings
    )
    draws = fit.draws()[:, :, [name.startswith((f"{location}[", "spread[")) for name in fit.column_names]]
    return {
        "version": version,
        "chains": fit.chains,
        "smallest_ess": float(array_stats.ess(draws, chain_axis=1, draw_axis=0, method="bulk").min()),
        "largest_rhat": float(array_stats.rhat(draws, chain_axis=1, draw_axis=0).max()),
        "divergences": int(fit.divergences.sum()),
    }


def seconds_per_gradient(program: Path, folder: Path, point: list[float], repeats: int) -> float:
    """On the folder's trials.json. A run of one is subtracted, for starting up and reading the data."""

    def run(count: int) -> float:
        cmdstanpy.write_stan_json(folder / "points.json", {"params_r": [point] * count})
        arguments = "log_prob unconstrained_params=points.json data file=trials.json output file=values.csv"
        start = _children_seconds()
        subprocess.run([program, *arguments.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return _children_seconds() - start

    return (run(1 + repeats) - run(1)) / repeats


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
