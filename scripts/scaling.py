"""CPU time of each stage, and peak memory, for static 2DSD at the defaults, on studies of 80 trials a person.

python scripts/scaling.py 300 3000
"""

import os
import resource
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pystan2dsd as p2
from pystan2dsd.comparison.evidence import evidence
from pystan2dsd.comparison.loo import loo


def simulated(people: int) -> pd.DataFrame:
    rng, person = np.random.default_rng(1), np.repeat(np.arange(people), 80)
    stimulus = rng.choice([-1, 1], len(person)) * rng.choice(range(2, 20, 2), len(person))
    k, tau = (median * np.exp(rng.normal(0, 0.3, people))[person] for median in (0.06, 0.4))
    table = pd.DataFrame({"participant": person, "stimulus": stimulus})
    return p2.simulate(table, "2dsd", seed=1, k=k, tau=tau, g=[0.7, 1.1, 1.5])


def stages(people: int, folder: Path) -> dict[str, float]:
    found = {}

    def timed(stage: str, work: Callable[[], Any]) -> Any:
        start = sum(os.times()[:4])
        result = work()
        found[f"{stage}, CPU s"] = sum(os.times()[:4]) - start
        return result

    simulated(people).to_csv(folder / "study.csv", index=False)
    trials = timed("Reading", lambda: p2.read_trials(folder / "study.csv"))
    fit = timed("Fitting", lambda: p2.fit(trials, "2dsd", seed=1, cores=1, progress=False))
    found["Gradients a draw"], found["Draws a chain"] = fit.draws.stats["n_steps"].mean(), fit.settings.draws
    found["Restarts"], found["Converged"] = len(fit.record["abandoned"]), fit.convergence.converged
    timed("Saving and summaries", lambda: (fit.save(folder / "fit.nc"), fit.summary(), fit.participants()))
    timed("Scoring", lambda: (loo(fit), evidence(fit)))
    timed("Reporting", lambda: p2.report(fit, folder / "report.html"))
    found["Peak MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return found


if __name__ == "__main__":
    # Imported now, so that the first size is not charged for it.
    _ = p2.read_trials, p2.fit, p2.report
    with tempfile.TemporaryDirectory() as scratch:
        print(
            pd.DataFrame(
                {size: stages(int(size), Path(scratch)) for size in sys.argv[1:]}, dtype=float
            ).round(2)
        )
