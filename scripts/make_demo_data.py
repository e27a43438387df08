"""Simulate the study that `pystan2dsd demo` and the tutorial use. No person gave these trials."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from pystan2dsd.output import write_csv
from pystan2dsd.studies.staircase import Staircase
from pystan2dsd.studies.study import Study

PEOPLE, TRIALS, SEED = 100, 80, 1
STUDY = Study(
    "2dsd",
    values={"k": 0.061, "z": 0.0, "tau": 0.4},
    spreads={"k": 0.2, "z": 0.05, "tau": 0.35},
    effects={"tau": -0.35},
    covariate="anxiety",
    strengths=Staircase(start=12, step=4, lowest=2, highest=68),
)


def with_own_habits(slider: pd.Series, rng: np.random.Generator) -> pd.Series:
    """People use different parts of a slider, and more or less of its width."""
    centre = np.repeat(rng.normal(0.35, 0.35, PEOPLE), TRIALS)
    width = np.repeat(rng.lognormal(-0.5, 0.3, PEOPLE), TRIALS)
    return (100 * ndtr(centre + width * ndtri(slider.clip(0.5, 99.5) / 100))).round().astype(int)


def write(folder: Path) -> None:
    simulation = STUDY.simulate(PEOPLE, TRIALS, SEED)
    trials = simulation.table
    space_observer = {
        "participant": trials["participant"],
        "signal": (trials["stimulus"] > 0).astype(int),
        "stimulus_intensity": trials["strength"].astype(int),
        "response": (trials["response"] > 0).astype(int),
        "confidence": with_own_habits(trials["confidence"], np.random.default_rng([SEED, 1])),
        "accuracy": (trials["response"] == trials["stimulus"]).astype(int),
        "anxiety": trials["anxiety"].round(2),
    }
    write_csv(pd.DataFrame(space_observer), folder / "simulated_space_observer.csv")
    write_csv(simulation.participants.round(4), folder / "simulated_space_observer_truth.csv")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "data", metavar="DIR")
    write(parser.parse_args().out)
