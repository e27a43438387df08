"""Simulation-based calibration of the Stan programs, with rank plots. docs/calibration.md explains it.

Exits with 1 if a model leaves the band or loses a replicate, or if the wrong likelihood stays inside.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from calibration import POINTS, RANKED_DRAWS, Uniformity, replicate
from matplotlib.axes import Axes

from pystan2dsd.models import MODELS
from pystan2dsd.output import write_csv
from pystan2dsd.plots.style import COLOURS, GREY, panels
from pystan2dsd.sampling.settings import Settings
from pystan2dsd.studies import scoring
from pystan2dsd.studies.runner import JobResult, run_jobs

DEFAULT_MODELS = ["2dsd", "sdt", "ddm", "dynamic-2dsd"]
_HISTOGRAM_BINS = 10


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", action="append", choices=MODELS, help=f"default: {', '.join(DEFAULT_MODELS)}"
    )
    parser.add_argument(
        "--option", action="append", default=[], metavar="NAME=VALUE", help="such as bound=linear"
    )
    parser.add_argument("--free", action="append", default=[], metavar="NAME", help="such as sv")
    parser.add_argument("--deadline", type=float, metavar="SECONDS", help="for the models with times")
    for name, default in {
        "replicates": 100,
        "people": 5,
        "trials": 60,
        "draws": 600,
        "seed": 1,
        "max-treedepth": 10,
    }.items():
        parser.add_argument(f"--{name}", type=int, default=default, help="default: %(default)s")
    parser.add_argument(
        "--no-control", action="store_true", help="skip the likelihood that is wrong on purpose"
    )
    parser.add_argument("--out", type=Path, default=Path("results/calibration"), metavar="DIR")
    parser.add_argument("--cores", type=int)
    parser.add_argument("--scheduler", metavar="ADDRESS")
    return parser.parse_args()


def run(args: argparse.Namespace, model: str, weight: int) -> list[JobResult]:
    job = {
        "model": model,
        "options": dict(text.split("=", 1) for text in args.option) | {"free": args.free},
        "weight": weight,
        "deadline": args.deadline,
        "people": args.people,
        "trials": args.trials,
        "sampler": {"chains": 1, "warmup": Settings.warmup, "draws": args.draws, "adapt_delta": 0.9}
        | {"max_treedepth": args.max_treedepth},
    }
    jobs = [job | {"replicate": number + 1} for number in range(args.replicates)]
    results = run_jobs(
        replicate, jobs, args.out / "jobs", seed=args.seed, cores=args.cores, scheduler=args.scheduler
    )
    scoring.check_some_finished(results)
    return results


def summary(results: list[JobResult], check: Uniformity) -> dict[str, Any]:
    fits = scoring.fits_table(results)
    return scoring.counts(results) | {
        "with_divergences": int((fits["divergences"] > 0).sum()),
        "rhat_above_1.05": int((fits["largest_rhat"] > 1.05).sum()),
        "median_smallest_ess": fits["smallest_ess"].median(),
        "quantities": len(check.p_values),
        "outside": len(check.outside),
        "worst": check.p_values.idxmin(),
        "p": min(check.p_values.min() * len(check.p_values), 1),
    }


def draw_band(axes: Axes, check: Uniformity, title: str) -> None:
    axes.fill_between(POINTS, check.lower, check.upper, color=GREY, alpha=0.2, linewidth=0)
    for name, excess in check.excess.iterrows():
        axes.plot(POINTS, excess, color=COLOURS[name in check.outside], linewidth=0.8)
    axes.set(title=title, xlabel="rank, as a share of the draws", ylabel="excess share below", xlim=(0, 1))


def save_histograms(ranks: pd.DataFrame, check: Uniformity, path: Path) -> None:
    figure, grid = panels(ranks.shape[1], height=1.4, sharey=True)
    for axes, (name, own) in zip(grid, ranks.items(), strict=True):
        edges = np.linspace(0, RANKED_DRAWS + 1, _HISTOGRAM_BINS + 1)
        axes.hist(own, edges, color=COLOURS[name in check.outside], rwidth=0.9)
        axes.axhline(len(own) / _HISTOGRAM_BINS, color="black", linewidth=1)
        axes.set_title(name, fontsize=9)
    figure.savefig(path, dpi=100)


def main() -> int:
    args = arguments()
    models = list(dict.fromkeys(args.model or DEFAULT_MODELS))
    control = f"{models[0]}, each trial counted twice"
    cases = {model: (model, 1) for model in models} | ({} if args.no_control else {control: (models[0], 2)})
    (figure, grid), rows = panels(len(cases), 3, sharey=True), {}
    for axes, (title, (model, weight)) in zip(grid, cases.items(), strict=True):
        results = run(args, model, weight)
        ranks = pd.DataFrame([value["ranks"] for value in scoring.finished(results)])
        check, stem = Uniformity.of(ranks), model + "_wrong" * (title == control)
        rows[title] = summary(results, check)
        write_csv(ranks, args.out / f"ranks_{stem}.csv")
        save_histograms(ranks, check, args.out / f"ranks_{stem}.png")
        draw_band(axes, check, title)
    figure.savefig(args.out / "calibration_ranks.png", dpi=100)
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
    write_csv(table.reset_index(), args.out / "calibration.csv")
    print(table.round(3).to_string())
    calibrated = not table.loc[models, ["outside", "failed"]].any(axis=None)
    return 0 if calibrated and (args.no_control or table.loc[control, "outside"]) else 1


if __name__ == "__main__":
    sys.exit(main())
