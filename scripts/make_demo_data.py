"""Simulate the studies that `pystan2dsd demo`, the tutorial and the first recipe use. No person gave these trials."""

import argparse
from dataclasses import replace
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
SYMPTOM_PEOPLE = 200
SYMPTOM_STUDY = replace(STUDY, effects={"tau": -0.25}, covariate="compulsivity")
ON_SLIDER = {"anxiety": -0.15, "compulsivity": 0.12}
"""What one SD of each symptom adds to the middle of a person's slider, on the probit scale."""


def with_own_habits(slider: pd.Series, rng: np.random.Generator, shift: pd.Series | float = 0) -> pd.Series:
    """People use different parts of a slider, and more or less of its width."""
    centre = np.repeat(rng.normal(0.35, 0.35, len(slider) // TRIALS), TRIALS) + shift
    width = np.repeat(rng.lognormal(-0.5, 0.3, len(slider) // TRIALS), TRIALS)
    return (100 * ndtr(centre + width * ndtri(slider.clip(0.5, 99.5) / 100))).round().astype(int)


def as_logged(trials: pd.DataFrame, confidence: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "participant": trials["participant"],
            "signal": (trials["stimulus"] > 0).astype(int),
            "stimulus_intensity": trials["strength"].astype(int),
            "response": (trials["response"] > 0).astype(int),
            "confidence": confidence,
            "accuracy": (trials["response"] == trials["stimulus"]).astype(int),
        }
    )


def write_demo(folder: Path) -> None:
    simulation = STUDY.simulate(PEOPLE, TRIALS, SEED)
    trials = simulation.table
    logged = as_logged(trials, with_own_habits(trials["confidence"], np.random.default_rng([SEED, 1])))
    write_csv(logged.assign(anxiety=trials["anxiety"].round(2)), folder / "simulated_space_observer.csv")
    write_csv(simulation.participants.round(4), folder / "simulated_space_observer_truth.csv")


def write_symptom_study(folder: Path) -> None:
    trials, rng = (
        SYMPTOM_STUDY.simulate(SYMPTOM_PEOPLE, TRIALS, SEED + 1).table,
        np.random.default_rng([SEED, 2]),
    )
    trials["anxiety"] = 0.4 * trials["compulsivity"] + np.repeat(rng.normal(0, 0.92, SYMPTOM_PEOPLE), TRIALS)
    shift = sum(effect * trials[name] for name, effect in ON_SLIDER.items())
    scores = {"anxiety": 45 + 10 * trials["anxiety"], "compulsivity": 25 + 8 * trials["compulsivity"]}
    logged = as_logged(trials, with_own_habits(trials["confidence"], rng, shift))
    write_csv(logged.join(pd.DataFrame(scores).round().astype(int)), folder / "simulated_symptom_study.csv")


def write(folder: Path) -> None:
    write_demo(folder)
    write_symptom_study(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "data", metavar="DIR")
    write(parser.parse_args().out)
