"""The overcomplete paper's analysis of value-based choices: does the start point favour a default option?

python scripts/value_based.py choices.csv --stimulus DV --response Chose_right --default Side --out DIR

The stimulus is the value of one side less that of the other, and the drift is proportional to it.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from optimality import optimality
from scipy import optimize, stats

import pystan2dsd as p2

PARAMETERS = ["k", "theta", "z", "t0"]
BIASES = {"choice_bias": "choice bias", "time_bias": "time bias (s)"}
COMPARATORS = {"method-of-moments": p2.method_of_moments, "trial-means": p2.method_of_trial_means}


def in_default_frame(trials, column):
    """The same trials, with +1 for the default option."""
    if column not in trials.predictors or set(trials.predictors[column]) not in ({0, 1}, {-1, 1}):
        raise p2.InputError(
            f"--default must name a column of 1 and 0, or of 1 and -1. '{column}' is not one."
        )
    side = np.where(trials.predictors[column] == 1, 1, -1)
    table = trials.table.assign(
        stimulus=side * trials.table["stimulus"], response=side * trials.table["response"]
    )
    return replace(trials, table=table, reading=replace(trials.reading, labels=["alternative", "default"]))


def observed_biases(table):
    """At equal values: the chance of +1 above a half, and how much sooner +1 comes than −1."""
    strength = table["stimulus"].to_numpy() / table["stimulus"].std()
    r = table["response"].to_numpy()
    # The slight penalty keeps the regression finite for someone who makes no errors.
    logistic = optimize.minimize(
        lambda b: np.logaddexp(0, -r * (b[0] + b[1] * strength)).sum() + b @ b / 200, [0, 1]
    )
    down, up = (
        np.polyfit(np.abs(strength[chosen]), table["rt"][chosen], 1)[1] if chosen.sum() > 2 else np.nan
        for chosen in (r < 0, r > 0)
    )
    return pd.Series({"choice_bias": stats.logistic.cdf(logistic.x[0]) - 0.5, "time_bias": down - up})


def analyse(fit):
    """For one frame: each participant's row by method, and each method's summary."""
    people = fit.trials.table.groupby("participant")
    estimates = {
        "overcomplete": fit.participants().pivot(index="participant", columns="parameter", values="median")
    }
    estimates |= {name: method(fit.trials) for name, method in COMPARATORS.items()}
    biases, tables, summaries = people.apply(observed_biases), {}, {}
    for method, estimate in estimates.items():
        tables[method] = table = estimate[PARAMETERS].join(biases)
        table["optimality"] = [
            optimality(p.k * people.get_group(p.Index)["stimulus"].to_numpy(), p.theta, p.z, p.t0)
            for p in table.itertuples()
        ]
        if method == "overcomplete":
            # Shrunken estimates would overstate a t test, so the population's own posterior is used.
            z = fit.summary().loc["z_group", ["mean", "lower", "upper"]].tolist()
        else:
            z = [table["z"].mean(), *stats.ttest_1samp(table["z"], 0).confidence_interval()]
        summaries[method] = (
            dict(zip(["z", "z_lower", "z_upper"], z, strict=True))
            | {f"r_z_{bias}": table["z"].corr(table[bias]) for bias in BIASES}
            | {"optimality": table["optimality"].mean()}
        )
    return pd.concat(tables, names=["method"]), pd.DataFrame(summaries).T.rename_axis("method")


def between_frames(people):
    rows = {}
    for method in people.index.unique("method"):
        native, default = (people.xs((frame, method)) for frame in ("native", "default"))
        gain = default["optimality"] - native["optimality"]
        rows[method] = {f"r_{name}": native[name].corr(default[name]) for name in PARAMETERS}
        rows[method] |= {"optimality_gain": gain.mean(), "optimality_gain_se": gain.sem()}
    return pd.DataFrame(rows).T.rename_axis("method")


def draw(fits, people):
    """The paper's Figures 16 and 17, with a row for each frame."""
    figure = Figure((12, 2.9 * len(fits)), layout="constrained")
    for row, (frame, fit) in zip(figure.subplots(len(fits), 4, squeeze=False), fits.items(), strict=True):
        table, own = fit.trials.table, people.loc[frame].loc["overcomplete"]
        choices = binned(table["stimulus"], table["response"] > 0)
        row[0].plot(*choices, "o-", color="black")
        row[0].axhline(0.5, color="grey", linewidth=0.7)
        row[0].axvline(0, color="grey", linewidth=0.7)
        row[0].set(xlabel="value difference", ylabel="share of response +1", title=f"{frame} frame")
        for r, chosen in table.groupby("response"):
            row[1].plot(*binned(chosen["stimulus"].abs(), chosen["rt"]), "o-", label=f"response {r:+d}")
        row[1].set(xlabel="absolute value difference", ylabel="mean response time (s)")
        row[1].legend(frameon=False)
        for axes, (bias, label) in zip(row[2:], BIASES.items(), strict=True):
            axes.scatter(own["z"], own[bias], color="black", s=14)
            axes.set(xlabel="start point z", ylabel=label, title=f"r = {own['z'].corr(own[bias]):.2f}")
    return figure


def binned(x, y):
    bins = pd.qcut(x, 10, labels=False, duplicates="drop")
    return x.groupby(bins).mean(), y.groupby(bins).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    columns, sampler = (
        ["participant", "stimulus", "response", "rt", "positive"],
        ["seed", "chains", "draws", "cores"],
    )
    parser.add_argument("file")
    for name in columns + sampler:
        parser.add_argument(f"--{name}", type=int if name in sampler else str, help="as for pystan2dsd fit")
    parser.add_argument("--default", help="a column that is 1 where response +1 is the default option")
    parser.add_argument("--out", type=Path, required=True)
    args = vars(parser.parse_args())

    frames = {"native": p2.read_trials(args["file"], **{name: args[name] for name in columns})}
    if args["default"]:
        frames["default"] = in_default_frame(frames["native"], args["default"])
    args["out"].mkdir(parents=True, exist_ok=True)
    fits, people, summary = {}, {}, {}
    for frame, trials in frames.items():
        fits[frame] = fit = p2.fit(
            trials, "overcomplete", sensitivity="linear", **{name: args[name] for name in sampler}
        )
        fit.save(args["out"] / f"{frame}.nc")
        print(f"In the {frame} frame", fit, sep="\n", end="\n\n")
        people[frame], summary[frame] = analyse(fit)

    people = pd.concat(people, names=["frame"])
    people.to_csv(args["out"] / "participants.csv")
    tables = {"summary": pd.concat(summary, names=["frame"])}
    if args["default"]:
        tables["between_frames"] = between_frames(people)
    for name, table in tables.items():
        table.to_csv(args["out"] / f"{name}.csv")
        print(table.round(3).to_string(), end="\n\n")
    draw(fits, people.sort_index()).savefig(args["out"] / "value_biases.png", dpi=80)
    return 0 if all(fit.convergence.converged for fit in fits.values()) else 3


if __name__ == "__main__":
    try:
        sys.exit(main())
    except p2.InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
