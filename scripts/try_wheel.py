"""Try a platform wheel as a newcomer would: in a fresh environment, with an empty home and no compiler.

    python scripts/try_wheel.py DIR

DIR holds the wheel. Every path has a space and an accent. This needs only Python itself.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

KEPT = ("LANG", "SYSTEMROOT", "PROCESSOR_ARCHITECTURE")
# A fit first holds its program to the NumPy likelihood, so each one tests the compiled code.
OTHER_PROGRAMS = """
import pandas as pd
import pystan2dsd as p2

layout = pd.DataFrame({"participant": "a", "stimulus": [-1, 1] * 200})
table = p2.simulate(layout, "ddm", seed=1, k=1, theta=0.8, t0=0.3)
for model in ("ddm", "overcomplete"):
    fit = p2.fit(table, model, seed=1, progress=False)
    theta = float(fit.posterior["theta_group"].mean())
    print(model, fit.convergence, f"theta is {theta:.2f}, for a true 0.8.")
    assert fit.convergence.converged and abs(theta - 0.8) < 0.1
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="DIR")
    (wheel,) = parser.parse_args().folder.resolve().glob("*.whl")
    with tempfile.TemporaryDirectory(prefix="Zoë García ") as name:
        home, environment = Path(name) / "home", Path(name) / "environment"
        home.mkdir()
        venv.create(environment, with_pip=True)
        python = environment / ("Scripts" if sys.platform == "win32" else "bin") / "python"
        subprocess.run([python, "-m", "pip", "install", "--quiet", wheel], check=True)

        bare = {name: value for name, value in os.environ.items() if name.upper() in KEPT}
        bare |= dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP"], str(home))
        bare |= {"PATH": str(python.parent), "PYSTAN2DSD_CACHE": str(cache := home / "cache")}
        for arguments in (["-m", "pystan2dsd", "demo", "--quiet"], ["-c", OTHER_PROGRAMS]):
            subprocess.run([python, *arguments], env=bare, cwd=home, check=True)
        if cache.exists() or not (home / "pystan2dsd-demo" / "report.html").exists():
            raise SystemExit("The wheel should write the report, and download and compile nothing.")
    print(f"{wheel.name} works.")


if __name__ == "__main__":
    main()
