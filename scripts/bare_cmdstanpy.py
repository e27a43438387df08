"""Fit hierarchical SDT with stan/static.stan, cmdstanpy and ArviZ alone. Nothing here imports pystan2dsd.

    CMDSTAN=/path/to/cmdstan python scripts/bare_cmdstanpy.py

This builds the plain Stan functions and samples without a guide, so it is slower than the package.
"""

import shutil
import tempfile
from pathlib import Path

import arviz as az
import numpy as np
from cmdstanpy import CmdStanModel

STAN = Path(__file__).resolve().parents[1] / "stan"
J, TRIALS = 8, 200
K = 4  # log k, c, and the logs of the two steps up to the criteria


def simulated_rows() -> dict:
    rng = np.random.default_rng(1)
    person = np.repeat(np.arange(J), TRIALS)
    s = rng.choice([-1, 1], len(person))
    x = rng.normal(0.8 * np.exp(rng.normal(0, 0.2, J))[person] * s)
    trials = np.column_stack([person + 1, s, np.sign(x), 1 + np.searchsorted([0.5, 1.2], np.abs(x))])
    rows, count = np.unique(trials.astype(int), axis=0, return_counts=True)
    return dict(zip(["cell", "s", "r", "rating"], rows.T, strict=True)) | {
        "N": len(rows),
        "count": count,
        "L": 3,
    }


# One cell per person, and one intercept with a deviation for each slot. stan/blocks/data.stan has the details.
MODEL = {"variant": 2, "n_parameters": 2, "n_steps": 2, "link": [2, 1, 2, 2], "held": np.zeros(K)}
MODEL |= {"curved": 0, "sides": 1, "stack": [[1, 1], [0, 1]], "prior_only": 0, "threads": 1}
DESIGN = {"J": J, "C": J, "owner": np.arange(1, J + 1), "P": K, "K": K, "Q": K}
DESIGN |= {"x": np.ones((J, K)), "z": np.ones((J, K)), "x_feeds": np.eye(K), "z_feeds": np.eye(K)}
PRIORS = {
    "prior_mean": [0, 0, -0.4, -0.4],
    "prior_sd": np.ones(K),
    "spread_prior_sd": np.ones(K),
    "lkj_shape": 0,
}
PRIORS |= {"spread_floor": np.zeros(K)}
# These values make the hierarchy the usual non-centred one.
NO_GUIDE = {"coefficient_centre": np.zeros(K), "coefficient_root": np.eye(K), "spread_unit": np.ones(K)}
NO_GUIDE |= {"variance_floor": np.ones(K), "variance_slope": np.zeros((K, K))}
NO_GUIDE |= {"information": np.zeros((J, K * K)), "pull": np.zeros(J * K), "pull_slope": np.zeros((J * K, K))}
NO_GUIDE |= {"n_summed": 0, "n_walled": 0, "n_leading": 0}


def sample(program: CmdStanModel):
    data = simulated_rows() | MODEL | DESIGN | PRIORS | NO_GUIDE
    fit = program.sample(
        data, chains=2, iter_warmup=400, iter_sampling=400, adapt_delta=0.95, inits=0.5, seed=1
    )
    return az.summary(az.from_cmdstanpy(fit), var_names=["coefficient", "spread"])


if __name__ == "__main__":
    # cmdstanpy builds beside the source, so it gets a copy.
    with tempfile.TemporaryDirectory() as folder:
        print(sample(CmdStanModel(stan_file=shutil.copytree(STAN, Path(folder) / "stan") / "static.stan")))
    print(f"The truth: log k = {np.log(0.8):.2f}, c = 0, log steps = {np.log(0.5):.2f} and {np.log(0.7):.2f}")
