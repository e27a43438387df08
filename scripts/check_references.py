"""Hold the likelihoods to other software's densities and published fits, and print the largest errors.

    python scripts/check_references.py REFERENCE_FOLDER DATA_FOLDER

The tests do the first part on a sample of the rows. docs/validation.md names the files.
"""

import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import pystan2dsd as p2

LBA = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "lba.py"))
STATCONFR = {
    "SDT": "sdt",
    "GN": "gn",
    "logN": "logn",
    "WEV": "wev",
    "PDA": "pda",
    "ITGcm": "meta-d",
    "ITGc": "meta-d",
}


def relative_errors(reference: pd.DataFrame, model: str) -> pd.Series:
    """Of our density against each row's. The row's rating is the middle one of three."""
    errors = []
    for row in reference.to_dict("records"):
        trial = pd.DataFrame(
            [{"stimulus": 1.0, "rating": 2, "response": row.pop("response"), "rt": row.pop("rt")}]
        )
        density, values = row.pop("density"), {"k": row.pop("v")}
        if "low" in row:
            values |= {"g": [row.pop("low"), row.pop("high")]}
            values |= {"timing": "simultaneous" if row.pop("simultaneous") else "separate"}
        row.pop("source", None)
        errors.append(abs(np.exp(p2.log_likelihood(trial, model, **values, **row)[0]) / density - 1))
    return pd.Series(errors, reference.index)


def survival_errors(reference: pd.DataFrame) -> list[float]:
    """Of the probability of no response by each row's deadline."""
    late, errors = pd.DataFrame({"stimulus": [1.0], "response": np.nan, "rt": np.nan}), []
    for row in reference.drop(columns=["p_upper", "p_lower", "grid_change"], errors="ignore").to_dict(
        "records"
    ):
        survival, k = row.pop("survival"), row.pop("v")
        errors.append(abs(np.exp(p2.log_likelihood(late, "ddm", k=k, **row)[0]) - survival))
    return errors


def hellmann_errors(fits: pd.DataFrame, data: pd.DataFrame) -> list[float]:
    errors = []
    for fit in fits.to_dict("records"):
        own = data[data["participant"] == fit["participant"]]
        own = own[(own["rt"] > 0.3) & (own["rt"] < own["rt"].mean() + 3 * own["rt"].std())]
        side = {name: np.where(own[name] == "waagrecht", 1, -1) for name in ("stimulus", "response")}
        table = pd.DataFrame(side | {"rating": own["disc_rating"], "rt": own["rt"]})
        k = [fit[f"k{level:.0f}"] for level in own["SOA"].rank(method="dense")]
        values = {name: fit[name] for name in ("theta", "t0", "tau", "sv")}
        g = [fit[f"g{i}"] for i in range(1, 5)]
        ours = p2.log_likelihood(table, "dynamic-2dsd", timing="simultaneous", k=k, g=g, **values)
        errors.append(abs(ours.sum() + fit["neg_log_lik"]))
    return errors


def race_error(fit: pd.Series, data: pd.DataFrame) -> float:
    own = data[(data["participant"] == fit["participant"]) & (data["in_fit"] == 1)]
    side = {name: np.where(own[name] == "nach oben", 1, -1) for name in ("stimulus", "response")}
    table = pd.DataFrame(side | {"rating": own["rating"], "rt": own["rt"]})
    k = [fit[f"k{level:.0f}"] for level in own["coherence"].rank(method="dense")]
    g = [[fit[f"g_{response}{i}"] for i in range(1, 5)] for response in ("down", "up")]
    values = {name: fit[name] for name in ("theta", "z", "t0", "st0", "w_time", "w_ratio")}
    ours = p2.log_likelihood(table, fit["model"], criteria="per-response", k=k, g=g, **values)
    return abs(ours.sum() + fit["negLogLik"])


def maskori_error(fit: pd.Series, data: pd.DataFrame) -> float:
    """statConfR adds 0.1 to each cell's count, and its criteria are absolute."""
    own = data[data["participant"] == fit["participant"]]
    s = np.where(own["stimulus"] == 90, 1, -1)
    keys = [
        s * own["diffCond"].rank(method="dense").astype(int),
        np.where(own["correct"], s, -s),
        own["rating"] + 1,
    ]
    names = ["level", "response", "rating"]
    cells = pd.MultiIndex.from_product([[*range(-5, 0), *range(1, 6)], [-1, 1], range(1, 6)], names=names)
    counts, table = own.groupby(keys).size().reindex(cells, fill_value=0) + 0.1, cells.to_frame(index=False)

    prefix = "M_theta" if fit["model"] == "logN" else "theta"
    edge = fit["c"] * (fit["m"] if fit["model"] == "ITGcm" else 1)
    g = [
        [r * (fit[f"{prefix}_{side}.{i}"] - edge) for i in range(1, 5)]
        for r, side in ((-1, "minus"), (1, "plus"))
    ]
    theirs = {"noise": fit["sigma"], "w": fit["w"], "b": fit["b"], "m_ratio": fit["m"]}
    values = {name: value for name, value in theirs.items() if pd.notna(value)}
    values |= {"truncation": "hmeta-d"} if fit["model"] == "ITGc" else {}
    k = [fit[f"d_{abs(level)}"] / 2 for level in table["level"]]
    table["stimulus"] = np.sign(table["level"])
    ours = p2.log_likelihood(
        table, STATCONFR[fit["model"]], criteria="per-response", k=k, c=fit["c"], g=g, **values
    )
    return abs(counts.to_numpy() @ ours + fit["negLogLik"])


def lba_densities(reference: pd.DataFrame) -> np.ndarray:
    first, second = (reference[["A", f"b{i}", f"v{i}", f"sv{i}"]].to_numpy().T for i in (1, 2))
    return np.exp(_log_race(reference["rt"] - reference["t0"], reference["response"] == 1, first, second))


def ratcliff_rouder_error(fit: pd.Series, data: pd.DataFrame) -> float:
    own = data.query("id == @fit.id and instruction == @fit.instruction and not outlier")
    v = np.array([fit[f"v_{level}"] for level in own["strength_bin"]])
    threshold = max(fit["a_1"], fit["a_2"]) + fit["b"]
    first, second = (fit["a_1"], threshold, v, fit["sv"]), (fit["a_2"], threshold, 1 - v, fit["sv"])
    return abs(
        _log_race(own["rt"] - fit["t0"], own["response_num"] == 1, first, second).sum() + fit["objective"]
    )


def hddm_deviance(fit: pd.Series, data: pd.DataFrame) -> float:
    """At the people's posterior means. HDDM mixes in 5% of outliers, and does not score a pair's first trial."""
    a, v, t, alpha = (
        fit[f"{name}_subj." + data["subj_idx"].astype(str)].to_numpy() for name in ("a", "v", "t", "alpha")
    )
    table = data.assign(
        participant=data["subj_idx"], response=2 * data["response"] - 1, reward=data["feedback"]
    )
    values = {"theta": a / 2, "k": v, "t0": t, "rate": expit(alpha), "q0": 0.5}
    ours = p2.log_likelihood(table, "ddm", learning="delta", reward="reward", context="split_by", **values)
    return -2 * np.log(0.95 * np.exp(ours) + 0.005)[data.duplicated(["subj_idx", "split_by"])].sum()


def _log_race(time: pd.Series, first_wins: pd.Series, first: tuple, second: tuple) -> np.ndarray:
    seconds = time.to_numpy()
    return np.where(
        first_wins, LBA["log_race"](seconds, first, second), LBA["log_race"](seconds, second, first)
    )


def main(reference: Path, data: Path) -> None:
    for name, model in (("dynamic_2dsd", "dynamic-2dsd"), ("moving_bounds", "ddm"), ("dynwev", "dynavite")):
        table = pd.read_csv(reference / f"{name}.csv")
        errors = relative_errors(table, model)
        print(f"{name}: {len(table)} rows, relative error up to {errors[table['density'] > 1e-4].max():.1e}")
        if "sz" in table:
            print(
                f"  without sz and st0, at any density: {errors[table['sz'] + table['st0'] == 0].max():.1e}"
            )

    for name in ("ddm_survival", "ddm_survival_collapsing"):
        errors = survival_errors(pd.read_csv(reference / f"{name}.csv"))
        print(f"{name}: {len(errors)} rows, absolute error up to {max(errors):.1e}")

    fits, trials = (
        pd.read_csv(reference / "hellmann_2dsd_fits.csv"),
        pd.read_csv(data / "hellmann_2023_expt1.csv"),
    )
    print(f"hellmann: {len(fits)} log-likelihoods, error up to {max(hellmann_errors(fits, trials)):.1e}")

    fits = pd.read_csv(reference / "hellmann_race_fits.csv")
    errors = fits.apply(race_error, axis=1, data=pd.read_csv(data / "hellmann_2023_motion.csv"))
    print(f"races: {len(fits)} log-likelihoods, error up to {errors.max():.3f}, median {errors.median():.3f}")

    fits, trials = pd.read_csv(reference / "maskori_static_fits.csv"), pd.read_csv(data / "maskori.csv")
    fits["error"] = [maskori_error(fit, trials) for _, fit in fits.iterrows()]
    print(fits.groupby("model")["error"].agg(["size", "median", "max"]).round(4))

    means = pd.read_csv(reference / "hddm_pst_fit.csv", index_col="parameter")["mean"]
    print(f"hddm: deviance {hddm_deviance(means, pd.read_csv(data / 'hddm_pst.csv')):.3f}")

    table = pd.read_csv(reference / "lba_density.csv")
    error = (lba_densities(table) - table["density"]).abs()
    print(f"lba: {len(table)} rows, absolute error up to {error.max():.1e}")
    fits = pd.read_csv(reference / "ratcliff_rouder_1998_lba_fits.csv")
    errors = fits.apply(ratcliff_rouder_error, axis=1, data=pd.read_csv(data / "ratcliff_rouder_1998.csv"))
    print(f"lba: {len(fits)} log-likelihoods, error up to {errors.max():.1e}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
