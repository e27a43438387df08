"""The four recovery studies of the overcomplete paper. Run it again to go on after a stop.

python scripts/overcomplete_recovery.py --datasets 1000 --out results/overcomplete
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from overcomplete_recovery_report import write_report

import pystan2dsd as p2
from pystan2dsd.studies.runner import run_jobs

N_TRIALS = 200
KNOWN_DRIFT = {"free": ["sigma"], "fixed": {"k": 1.0}}
ONE_CHAIN = {"chains": 1, "warmup": 150, "draws": 1200, "adapt_delta": 0.9, "max_treedepth": 10}
"""For the paper's version, which would often use up the whole budget of attempts. The others have the defaults."""
STUDIES = {
    "all-free": {"free": ["sigma"], "scale": "unidentified"},
    "fixed-drift": KNOWN_DRIFT,
    "varying-drift": KNOWN_DRIFT,
    "collapsing": KNOWN_DRIFT,
}
MODELS = {
    "barrier": {"model": "overcomplete"},
    "moments": {"model": "overcomplete", "perturbations": "moments"},
    "normal-targets": {"model": "overcomplete", "perturbations": "moments", "targets": "normal"} | ONE_CHAIN,
    "ddm": {"model": "ddm"},
}
COMPARATORS = {"method-of-moments": p2.method_of_moments, "trial-means": p2.method_of_trial_means}


def simulate(study, rng):
    """True parameters, and trials of a plain DDM: no contaminants and no residual, as in the paper."""
    theta, sigma, t0 = np.array([1, 1, 0.3]) * rng.lognormal(0, 0.25, 3)
    truth = {"sigma": sigma, "theta": theta, "z": theta * np.tanh(rng.normal(0, 0.25)), "t0": t0}
    if study in ("all-free", "fixed-drift"):
        drift = np.full(N_TRIALS, 0.7 * rng.lognormal(0, 0.4))
    else:
        drift = rng.normal(0, 1.2, N_TRIALS)
    if study == "collapsing":
        truth["omega"] = 0.5 * rng.lognormal(0, 0.5)
    table = p2.simulate(
        pd.DataFrame({"stimulus": drift}), "ddm", seed=rng, eta=True, k=1, **truth, **bound(study)
    )
    # With a stimulus of 1, k is the drift.
    return truth | {"k": drift.mean()}, table.assign(stimulus=1.0) if study == "all-free" else table


def bound(study):
    return {"bound": "exponential" if study == "collapsing" else "constant"}


def recover(job, seed):
    """One method on one data set. Every method sees the same data sets."""
    study, method = job["study"], job["method"]
    truth, table = simulate(
        study, np.random.default_rng([job["seed"], list(STUDIES).index(study), job["dataset"]])
    )
    trials = p2.read_trials(
        table.drop(columns="eta"), stimulus_coding="signed", time_unit="s", deadline="none"
    )
    result = {"truth": truth, "eta_by_outcome": eta_by_outcome(table)}
    if method in COMPARATORS:
        return result | {"estimate": COMPARATORS[method](trials, **STUDIES[study]).iloc[0].to_dict()}

    options = MODELS[method] | STUDIES[study] | bound(study)
    fit = p2.fit(trials, **options, seed=seed, cores=1, progress=False)
    for key, share in {"lower": 0.05, "estimate": 0.5, "upper": 0.95}.items():
        result[key] = {
            name: float(np.quantile(fit.posterior[name], share)) for name in truth if name in fit.posterior
        }
    return result | {
        "converged": fit.convergence.converged,
        "seconds": fit.record["seconds"],
        "r_hat": fit.convergence.largest_rhat,
        "divergences": fit.convergence.divergences,
        "eta_correlation": fit.perturbations(50)["mean"].corr(table["eta"]),
    }


def eta_by_outcome(table):
    """For correct trials and errors: their share, and the true eta's mean and SD toward the choice."""
    groups = (table["eta"] * table["response"]).groupby(table["stimulus"] * table["response"] > 0)
    return [
        {"correct": bool(correct), "share": len(eta) / len(table), "mean": eta.mean(), "sd": eta.std(ddof=0)}
        for correct, eta in groups
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add, methods = parser.add_argument, [*MODELS, *COMPARATORS]
    add("--studies", nargs="+", choices=STUDIES, default=list(STUDIES))
    add("--methods", nargs="+", choices=methods, default=methods)
    add("--datasets", nargs="+", type=int, default=[25], help="one number, or one for each study")
    add("--cap", nargs=2, action="append", default=[], metavar=("METHOD", "N"), help="fewer for a method")
    add("--seed", type=int, default=2, help="the defaults were chosen on the data sets of seed 1")
    add("--cores", type=int)
    add("--scheduler", help="the address of a dask scheduler")
    add("--out", type=Path, required=True)
    args = parser.parse_args()
    if len(args.datasets) not in (1, len(args.studies)) or min(args.datasets) < 1:
        parser.error("--datasets takes one positive number, or one for each study")
    if any(method not in methods or not count.isdigit() for method, count in args.cap):
        parser.error("--cap takes a method and a number")

    caps = {method: int(count) for method, count in args.cap}
    jobs = [
        {"study": study, "method": method, "dataset": dataset, "seed": args.seed}
        for method in args.methods
        for study, count in zip(args.studies, np.broadcast_to(args.datasets, len(args.studies)), strict=True)
        for dataset in range(min(count, caps.get(method, count)))
    ]
    where = {"cores": args.cores, "scheduler": args.scheduler}
    inputs = [N_TRIALS, STUDIES, MODELS]
    write_report(run_jobs(recover, jobs, args.out / "jobs", seed=args.seed, inputs=inputs, **where), args.out)


if __name__ == "__main__":
    main()
