"""Whether pcrm and stopping-2dsd recover their parameters, and whether each rival wins on its own trials.

    python scripts/rival_recovery.py [--out DIR] [--cores N]

It can be stopped and resumed. docs/validation.md has the results.
"""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd

import pystan2dsd as p2
from pystan2dsd.fitting import fit_design
from pystan2dsd.studies import scoring
from pystan2dsd.studies.runner import Job, run_jobs

_DECISION = {"k": 1.1, "theta": 0.9, "z": 0.05, "t0": 0.3, "contaminant": 0.02}
_SECOND_STAGE = {"v_ratio": 0.8, "up": 1.0, "down": 1.1, "up_rate": 0.4, "down_rate": 0.1, "noise": 0.7}
VALUES: dict[str, dict[str, Any]] = {
    "pcrm": _DECISION | {"w_time": 0.25, "w_ratio": 0.5, "g": [1.8, 2.5, 3.3]},
    "dynwev": _DECISION | {"tau": 0.6, "w": 0.4, "svis": 0.5, "sigvis": 0.3, "g": [0.8, 1.3, 1.8]},
    "dynamic-2dsd": _DECISION | {"tau": 0.6, "g": [0.7, 1.3, 1.9]},
    "stopping-2dsd": _DECISION
    | _SECOND_STAGE
    | {"motor_delay": 0.3, "rating_contaminant": 0.02, "g": [-0.5, 0.5, 1.1]},
}
SPREADS = dict.fromkeys(["theta", "z", "t0", "up", "down", "up_rate", "down_rate", "motor_delay", "g"], 0.2)
SPREADS |= dict.fromkeys(["k", "tau", "v_ratio", "noise"], 0.3) | dict.fromkeys(
    ["w", "w_time", "w_ratio"], 0.7
)
RIVALS = ["pcrm", "dynwev", "dynamic-2dsd"]
SAMPLER = {"chains": 1, "warmup": 150, "draws": 400, "adapt_delta": 0.9}


def replicate(job: Job, seed: int) -> dict[str, Any]:
    model, values = job["model"], VALUES[job["model"]]
    spreads = {name: spread for name, spread in SPREADS.items() if name in values}
    study = p2.Study(model, values, spreads, strengths=[0.4, 1.0, 1.6])
    simulation = study.simulate(job["people"], job["trials"], seed)
    trials = study.design_for(simulation).all_trials
    fits = {
        name: fit_design(p2.build(trials, name, careless="keep"), scoring.in_a_job(SAMPLER, seed))
        for name in job["fitted"]
    }
    table = p2.compare(fits, cores=1).table if len(fits) > 1 else pd.DataFrame()
    return {
        "fits": [{"fitted": name} | scoring.diagnostics(fit) for name, fit in fits.items()],
        "score": scoring.score(fits[model], simulation.truth),
        "ranking": table.filter(["model", "elpd_diff", "elpd_diff_se", "frequency"]).to_dict("records"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results/rivals"), metavar="DIR")
    parser.add_argument("--cores", type=int)
    args = parser.parse_args()

    def run(model: str, fitted: list[str], people: int, trials: int, datasets: int) -> list[dict[str, Any]]:
        job = {"model": model, "fitted": fitted, "people": people, "trials": trials}
        jobs = [job | {"dataset": number + 1} for number in range(datasets)]
        results = run_jobs(replicate, jobs, args.out, seed=1, cores=args.cores, progress=False)
        fits = scoring.fits_table(results)
        print(f"\n{model}, {people} people × {trials} trials: {scoring.counts(results)}")
        print(f"R-hat up to {fits['largest_rhat'].max():.2f}, {fits['divergences'].sum()} divergences")
        return scoring.finished(results)

    for model in RIVALS:
        for value in run(model, RIVALS, 10, 200, 4):
            rows = (
                "{model} {elpd_diff:.0f} ± {elpd_diff_se:.0f} ({frequency:.2f})".format(**row)
                for row in value["ranking"]
            )
            print(*rows, sep="; ", flush=True)
    for model in ("pcrm", "stopping-2dsd"):
        scores = scoring.Scores([value["score"] for value in run(model, [model], 12, 400, 8)])
        print(
            scores.parameters().round(3).to_string(),
            scores.population().round(3).to_string(),
            sep="\n",
            flush=True,
        )


if __name__ == "__main__":
    main()
