"""Compare 2dsd and sdt on the real Space Observer trials, and draw the README's figure.

    pip install ".[space-observer]"
    python scripts/space_observer.py OUT_FOLDER [SENSITIVITY]

The trials are the Hauser lab's (Marzuki et al. 2025; Moses-Payne et al. 2021). They come with cpm-toolbox, which
has a licence of its own, and are read from where it is installed.
"""

import sys
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

import pystan2dsd as p2


def main(out: Path, sensitivity: str = "curve") -> None:
    try:
        file = distribution("cpm-toolbox").locate_file("cpm/datasets/data/metacognition_data.csv")
    except PackageNotFoundError:
        sys.exit('The trials come with an extra: pip install ".[space-observer]"')
    trials = p2.read_trials(str(file))
    print(trials)

    fits = []
    for model in ("2dsd", "sdt"):
        fits.append(p2.fit(trials, model, sensitivity=sensitivity, seed=1))
        fits[-1].save(out / f"{model}.nc")
        print(fits[-1])
    comparison = p2.compare(fits)
    print(comparison)
    p2.report(fits, out / "report.html", comparison)
    p2.plots.meta_i(fits).savefig(out / "space_observer.png", dpi=100)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "space-observer"), *sys.argv[2:])
