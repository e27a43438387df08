"""Simulated choices for value_based.py, by people who start nearer to a default option on either side.

python scripts/value_based_simulate.py simulated_choices.csv
"""

import argparse

import numpy as np
import pandas as pd

import pystan2dsd as p2


def simulate(n_people, n_trials, rng):
    def by_person(values):
        return np.repeat(values, n_trials)

    k, theta, t0 = (by_person(median * rng.lognormal(0, 0.2, n_people)) for median in (0.9, 1.2, 0.5))
    lean = by_person(np.tanh(rng.normal(0.2, 0.12, n_people)))
    side = rng.choice([-1, 1], n_people * n_trials)
    # The default comes from the better-liked category, so it is worth more on average.
    advantage = rng.normal(0.4, 1, len(side)).round(2)
    table = pd.DataFrame({"participant": by_person(np.arange(n_people) + 1), "stimulus": side * advantage})
    table = p2.simulate(table, "ddm", seed=rng, k=k, theta=theta, z=side * lean * theta, t0=t0)
    return table.assign(default=side, true_z=lean * theta).round(3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--participants", type=int, default=24)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    simulate(args.participants, args.trials, np.random.default_rng(args.seed)).to_csv(args.file, index=False)
