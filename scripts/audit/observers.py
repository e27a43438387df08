"""Simulated observers. They share no code with the package, so that a fault there cannot hide here.

Each takes the signed drift of every trial and the other parameters, and returns the outcomes.
"""

import numpy as np
from scipy.stats import truncnorm

# The median observer of each kind. Accuracy is about 75% at a drift of `drift`.
TYPICAL = {
    "sdt": {"drift": 0.67, "g": [0.4, 0.85, 1.4]},
    "meta-d": {"drift": 0.67, "g": [0.4, 0.85, 1.4], "m_ratio": 0.8},
    "wev": {"drift": 0.67, "g": [0.5, 1.0, 1.6], "w": 0.4, "noise": 0.5},
    "2dsd": {"drift": 0.55, "g": [0.65, 1.15, 1.65], "tau": 0.5},
    "ddm": {"drift": 0.55, "theta": 1.0, "t0": 0.3},
}
_STEP = 0.002
_MOST_REDRAWS = 200_000


def sdt(drift, p, rng):
    evidence = rng.normal(drift) - p["bias"]
    return {"response": np.sign(evidence), "confidence": np.abs(evidence)}


def meta_d(drift, p, rng):
    response = sdt(drift, p, rng)["response"]
    mean, second = response * p["m_ratio"] * (drift - p["bias"]), np.full(drift.shape, -1.0)
    for _ in range(_MOST_REDRAWS):
        if not (again := second < 0).any():
            break
        second[again] = rng.normal(mean[again])
    else:
        # After an error on a very easy trial, a sample on the chosen side is too rare to wait for.
        second[again] = truncnorm.rvs(-mean[again], np.inf, mean[again], random_state=rng)
    return {"response": response, "confidence": second}


def wev(drift, p, rng):
    sample = rng.normal(drift)
    response = np.sign(sample - p["bias"])
    mixed = (1 - p["w"]) * response * sample + p["w"] * 2 * np.abs(drift) - response * p["bias"]
    return {"response": response, "confidence": rng.normal(mixed, p["noise"])}


def two_stage(drift, p, rng):
    # The gambler's ruin, for a walk that starts at minus the bias.
    upward = np.expm1(-2 * drift * (1 - p["bias"])) / np.expm1(-4 * drift)
    response = np.where(rng.random(drift.shape) < upward, 1.0, -1.0)
    return {
        "response": response,
        "confidence": rng.normal(1 + response * drift * p["tau"], np.sqrt(p["tau"])),
    }


def ddm(drift, p, rng):
    response, time = _walk(drift, p["theta"], p["omega"], -p["bias"] * p["theta"], rng)
    return {"response": response, "rt": time + p["t0"]}


def _walk(drift, bound, omega, start, rng):
    """Small steps, between bounds that are drawn in by the mean overshoot of such steps."""
    position, time = start.copy(), np.zeros(drift.shape)
    going = np.arange(len(drift))
    while len(going):
        position[going] += rng.normal(drift[going] * _STEP, np.sqrt(_STEP))
        time[going] += _STEP
        reach = bound[going] * (1 - omega[going] * time[going]) - 0.5826 * np.sqrt(_STEP)
        going = going[np.abs(position[going]) < reach]
    return np.sign(position), time - rng.uniform(0, _STEP, len(time))


OBSERVERS = {"sdt": sdt, "meta-d": meta_d, "wev": wev, "2dsd": two_stage, "ddm": ddm}
