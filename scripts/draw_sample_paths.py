"""Draw the picture of the two stages for the docs."""

from pathlib import Path

from pystan2dsd.plots import sample_paths

if __name__ == "__main__":
    target = Path(__file__).parents[1] / "docs" / "figures" / "sample_paths.png"
    sample_paths().savefig(target, dpi=130)
    print(target)
