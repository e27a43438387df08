"""How well does the Space Observer design recover tau, and how often does it confuse 2dsd with sdt?

Takes fits of both models to that task's trials. docs/validation.md has the answers.
"""

import argparse
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import pystan2dsd as p2
from pystan2dsd.plots.style import COLOURS, GREY, panels
from pystan2dsd.studies.planning import Plan
from pystan2dsd.studies.recovery_result import Recovery
from pystan2dsd.studies.scoring import TRUSTED

RULE = {"step": 4, "lowest": 2, "highest": 68}
PEOPLE, TRIALS = 100, [80, 120, 160, 320, 640, 1280]
# One short chain is enough for a mean and a 90% interval, though not for the verdict "converged".
SAMPLER = {"chains": 1, "warmup": 100, "draws": 200, "adapt_delta": 0.9, "seed": 1}


def study_like(fit: p2.Fit) -> p2.Study:
    means, names = fit.summary()["mean"], ("k", "z", "tau")
    return p2.Study(
        fit.name,
        values={name: round(means[f"{name}_group"], 3) for name in names},
        spreads={name: round(means[f"{name}_sd"], 3) for name in names},
        strengths=p2.Staircase(start=12, **RULE),
        options={"sensitivity": fit.design.model.options["sensitivity"]},
    )


def draw(by_source: dict[str, Recovery], planned: Plan) -> Figure:
    figure, (*clouds, curve) = panels(3, height=2.6)
    for axes, (source, recovery) in zip(clouds, by_source.items(), strict=True):
        points = recovery.points.query("model == '2dsd' and parameter == 'tau'")
        axes.scatter(points["truth"], points["estimate"], s=4, alpha=0.3, color=COLOURS[0], linewidths=0)
        axes.axline((0, 0), slope=1, color=GREY, linewidth=1)
        axes.set(xlim=(0, 1.5), ylim=(0, 1.5), xlabel="true tau", ylabel="estimated tau")
        axes.set_title(f"80 trials, truth from the {source}", fontsize=11)
    tau: pd.DataFrame = planned.parameters.query("parameter == 'tau'")
    curve.errorbar(tau["trials"], tau["correlation"], 2 * tau["correlation_se"], marker="o", color=COLOURS[0])
    curve.axhline(TRUSTED, color=GREY, linestyle="--", linewidth=1)
    curve.set(xscale="log", ylim=(0, 1), xlabel="trials per person", ylabel="correlation with true tau")
    curve.set_xticks(ticks := [80, 160, 320, 640, 1280], map(str, ticks))
    curve.minorticks_off()
    curve.set_title("More trials", fontsize=11)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("two_stage", type=Path, metavar="2dsd.nc")
    parser.add_argument("signal_detection", type=Path, metavar="sdt.nc")
    parser.add_argument("--out", type=Path, default=Path("results/tau_recovery"), metavar="DIR")
    parser.add_argument("--datasets", type=int, default=3)
    parser.add_argument("--cores", type=int)
    parser.add_argument("--scheduler", metavar="ADDRESS")
    args = parser.parse_args()
    two_stage, sdt = p2.load(args.two_stage), p2.load(args.signal_detection)
    shared = SAMPLER | {"datasets": args.datasets, "cores": args.cores, "scheduler": args.scheduler}

    by_source = {}
    for source, fits in {"population": [two_stage, sdt], "estimates": [two_stage]}.items():
        by_source[source] = p2.recover(
            fits, source=source, staircase=p2.Staircase(**RULE), out=args.out / source, **shared
        )
        print(f"True values from the {source}", by_source[source], sep="\n", end="\n\n", flush=True)
    planned = p2.plan(study_like(two_stage), people=PEOPLE, trials=TRIALS, out=args.out / "plan", **shared)
    print(planned.study, planned, sep="\n")
    draw(by_source, planned).savefig(args.out / "recovery_tau.png", dpi=100)


if __name__ == "__main__":
    main()
