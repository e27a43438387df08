"""The simulated trials and the parameters on which single likelihoods are timed, in our notation."""

import numpy as np
import pandas as pd

TRIALS = 200
COLLAPSE = {"k": 1.0, "theta": 1.2, "z": 0.2, "t0": 0.3, "omega": 1.0}
VARIABILITY = {"k": 1.0, "theta": 1.0, "z": 0.1, "t0": 0.3, "sv": 0.8, "sz": 0.4, "st0": 0.15}


def collapse_trials() -> pd.DataFrame:
    """Times lie on PyDDM's default grid, so that its rounding of them does not count as error."""
    table = _simulate(**COLLAPSE)
    return table.assign(rt=(table["rt"] / 0.005).round() * 0.005)


def variability_trials() -> pd.DataFrame:
    return _simulate(**VARIABILITY)


def _simulate(
    k: float,
    theta: float,
    z: float,
    t0: float,
    omega: float = 0,
    sv: float = 0,
    sz: float = 0,
    st0: float = 0,
) -> pd.DataFrame:
    """Euler steps: the trials need only be typical, and the peers' Python need not have our simulator."""
    # Unlike Generator's, this stream is the same in every version of NumPy.
    rng, step = np.random.RandomState(1), 0.001
    stimulus = rng.normal(0, 1.2, TRIALS)
    drift, start = rng.normal(k * stimulus, sv), z + sz * rng.uniform(-0.5, 0.5, TRIALS)
    times = step * np.arange(1, 10_001)
    rows = []
    for v, position in zip(drift, start, strict=True):
        path = position + np.cumsum(rng.normal(v * step, np.sqrt(step), times.size))
        end = np.flatnonzero(np.abs(path) >= theta * np.exp(-omega * times))[0]
        rows.append((int(np.sign(path[end])), times[end] + t0 + st0 * rng.uniform()))
    return pd.DataFrame(rows, columns=["response", "rt"]).assign(participant="1", stimulus=stimulus)
