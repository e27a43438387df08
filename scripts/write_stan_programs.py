"""Write each built-in model's program into stan/, for people who read or run Stan.

python scripts/write_stan_programs.py
"""

from pathlib import Path

from pystan2dsd import paths
from pystan2dsd.models import MODELS
from pystan2dsd.sampling.compose import Program


def programs() -> dict[Path, str]:
    return {paths.STAN / f"{name}.stan": Program.alone(kind()).source for name, kind in MODELS.items()}


if __name__ == "__main__":
    for path, source in programs().items():
        path.write_text(source, encoding="utf-8")
        print(f"Wrote {path}")
