"""Does model selection find the right frequencies where 28 people follow sdt and 12 follow 2dsd?"""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd

import pystan2dsd as p2
from pystan2dsd.output import write_csv
from pystan2dsd.studies.runner import run_jobs
from pystan2dsd.studies.scoring import diagnostics

PEOPLE, TRIALS = {"sdt": 28, "2dsd": 12}, 800
DESIGNS = {"levels": [4, 8, 12, 20], "staircase": p2.Staircase(start=12, step=4, lowest=2, highest=68)}
# Near the two models' fits to the Space Observer task, so that they are about as alike as they are there.
VALUES = {
    "sdt": {"k": 0.066, "c": 0, "g": [0.4, 0.83, 1.37]},
    "2dsd": {"k": 0.061, "z": 0, "tau": 0.35, "g": [0.7, 1.1, 1.5]},
}
SPREADS = {"sdt": {"k": 0.2, "c": 0.06, "g": 0.2}, "2dsd": {"k": 0.2, "z": 0.05, "tau": 0.35, "g": 0.2}}
SAMPLER = {"chains": 1, "warmup": 150, "draws": 400, "adapt_delta": 0.9, "cores": 1, "progress": False}


def replicate(job: dict[str, Any], seed: int) -> dict[str, Any]:
    tables = []
    for offset, (model, people) in enumerate(PEOPLE.items()):
        study = p2.Study(model, VALUES[model], SPREADS[model], strengths=DESIGNS[job["design"]])
        table = study.simulate(people, TRIALS, seed + offset).table
        tables.append(table.assign(participant=f"{model} " + table["participant"]))
    trials = p2.read_trials(pd.concat(tables, ignore_index=True))
    fits = [p2.fit(trials, model, sensitivity="linear", seed=seed, **SAMPLER) for model in PEOPLE]
    comparison = p2.compare(fits, cores=1)
    sdt = comparison.table.set_index("model").loc["sdt"]
    people = comparison.participants.query("model == 'sdt'")
    follows_sdt = people["participant"].str.startswith("sdt")
    return {
        "frequency": float(sdt["frequency"]),
        "joint_frequency": float(sdt["joint_frequency"]),
        "rightly_assigned": float(((people["probability"] > 0.5) == follows_sdt).mean()),
        "joint_rightly_assigned": float(((people["joint_probability"] > 0.5) == follows_sdt).mean()),
        "largest_evidence_error": float(comparison.participants["log_evidence_error"].max()),
        "largest_rhat": max(diagnostics(fit)["largest_rhat"] for fit in fits),
        "divergences": sum(diagnostics(fit)["divergences"] for fit in fits),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results/mixed_population"), metavar="DIR")
    parser.add_argument("--datasets", type=int, default=5, help="for each design")
    parser.add_argument("--cores", type=int)
    parser.add_argument("--scheduler", metavar="ADDRESS")
    args = parser.parse_args()
    results = run_jobs(
        replicate,
        [{"design": design, "dataset": number + 1} for design in DESIGNS for number in range(args.datasets)],
        args.out / "jobs",
        seed=1,
        cores=args.cores,
        scheduler=args.scheduler,
        inputs=repr((PEOPLE, TRIALS, DESIGNS, VALUES, SPREADS, SAMPLER)),
    )
    table = pd.DataFrame([result.job | (result.value or {"error": result.error}) for result in results])
    write_csv(table, args.out / "mixed_population.csv")
    print(f"The true frequency of sdt is {PEOPLE['sdt'] / sum(PEOPLE.values())}.")
    print(table.round(3).to_string(index=False))


if __name__ == "__main__":
    main()
