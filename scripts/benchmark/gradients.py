"""The time of one gradient of each model of ratings and times, on the same real trials.

python scripts/benchmark/gradients.py DATA
"""

import sys
import tempfile
from pathlib import Path

import cmdstanpy
from cmdstan_program import seconds_per_gradient

import pystan2dsd as p2
from pystan2dsd.sampling.build import executable
from pystan2dsd.sampling.search import find_laplace
from pystan2dsd.sampling.stan_data import initial_metric, stan_data

MODELS = ["dynamic-2dsd", "dynwev", "irm", "pcrm"]


def milliseconds(trials: p2.Trials, model: str) -> float:
    """The least of five runs, at the peak of the posterior."""
    design = p2.build(trials, model)
    laplace = find_laplace(design)
    with tempfile.TemporaryDirectory() as scratch:
        cmdstanpy.write_stan_json(Path(scratch) / "trials.json", stan_data(design, laplace))
        given = executable(design.model), Path(scratch), (0 * initial_metric(design, laplace)).tolist()
        return 1000 * min(seconds_per_gradient(*given, 500) for _ in range(5))


if __name__ == "__main__":
    for file, options, models in [
        ("hellmann_2023_motion.csv", {"strength": "coherence"}, MODELS),
        (
            "desender_2022_exp1s.csv",
            {"where": "Training == 0 and Subj_idx <= 6627"},
            [*MODELS, "stopping-2dsd"],
        ),
    ]:
        trials = p2.read_trials(Path(sys.argv[1]) / file, **options)
        print(file, {model: round(milliseconds(trials, model), 2) for model in models}, flush=True)
