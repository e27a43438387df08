"""The linear ballistic accumulator (Brown & Heathcote, 2008), as a model from outside the package.

    pystan2dsd check-model examples/lba.py
    pystan2dsd fit TRIALS.csv --model examples/lba.py --model ddm --out results

Each response has an accumulator. It starts anywhere from 0 to A, and climbs in a straight line to its threshold.
Its slope is drawn for each trial from a normal distribution that is cut at 0. The first to arrive gives the response.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

import pystan2dsd as p2

FLOOR = 1e-30  # A time that cannot happen gets a very low density, and never 0.


class Accumulator(NamedTuple):
    highest_start: Any
    threshold: Any
    mean_slope: Any
    slope_sd: Any = 1.0  # This sets the scale.


def phi(x):
    return np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)


def density_and_survival(time, accumulator):
    """Of one accumulator's arrival."""
    A, b, v, sd = accumulator
    low, high = ((b - A) / time - v) / sd, (b / time - v) / sd
    density = (v * (ndtr(-low) - ndtr(-high)) + sd * (phi(low) - phi(high))) / A
    arrived = sd * time * (phi(low) - low * ndtr(-low) - phi(high) + high * ndtr(-high)) / A
    return density / ndtr(v / sd), 1 - arrived / ndtr(v / sd)


def log_race(time, winner, loser):
    time = np.maximum(time, 1e-6)
    density, survival = density_and_survival(time, winner)[0], density_and_survival(time, loser)[1]
    return np.log(np.maximum(density * survival, FLOOR))


class LinearBallistic(p2.Model):
    name = "lba"
    title = "the linear ballistic accumulator (LBA)"
    references = ("brown2008",)
    outcomes = (p2.CHOICE, p2.TIME)
    parameters = (
        p2.SENSITIVITY,
        p2.Parameter("v", "mean slope without a stimulus", "log", prior=(0.7, 0.7)),
        p2.Parameter("A", "highest starting point", "log", prior=(-0.7, 0.7)),
        p2.Parameter("B", "distance from there to the threshold", "log", prior=(0, 0.7)),
        p2.Parameter(
            "bias",
            "log factor that shortens B for +1",
            "identity",
            (0, 0.3),
            0.3,
            neutral=0,
            favours_response=True,
        ),
        p2.Parameter("t0", "non-decision time, in seconds", "log", (-1.5, 0.7), 0.5, role="delay"),
        p2.CONTAMINANT,
    )

    stan = """
    real phi(real x) { return exp(-square(x) / 2) / sqrt(2 * pi()); }

    real arrival_density(real time, real A, real B, real v) {
      real low = B / time - v, high = (A + B) / time - v;
      return (v * (Phi(-low) - Phi(-high)) + phi(low) - phi(high)) / (A * Phi(v));
    }

    real arrival_survival(real time, real A, real B, real v) {
      real low = B / time - v, high = (A + B) / time - v;
      return 1 - time * (phi(low) - low * Phi(-low) - phi(high) + high * Phi(-high)) / (A * Phi(v));
    }

    real lba_log_likelihood(real s, real r, real rt, real k, real v, real A, real B, real bias, real t0) {
      real time = fmax(rt - t0, 1e-6), lead = r * s * k, shorter = exp(-r * bias);
      return log(fmax(arrival_density(time, A, B * shorter, v + lead)
                      * arrival_survival(time, A, B / shorter, v - lead), 1e-30));
    }
    """

    def accumulator(self, response, rows, p):
        threshold = p["A"] + p["B"] * np.exp(-response * p["bias"])
        return Accumulator(p["A"], threshold, p["v"] + response * p["k"] * rows.s)

    def log_likelihood(self, rows, p):
        winner, loser = self.accumulator(rows.r, rows, p), self.accumulator(-rows.r, rows, p)
        return log_race(rows.rt - p["t0"], winner, loser)

    def simulate(self, rows, p, rng):
        arrivals = []
        for response in (-1, 1):
            A, b, v, sd = self.accumulator(response, rows, p)
            slope = v - sd * ndtri(rng.uniform(0, ndtr(v / sd)))
            arrivals.append((b - rng.uniform(0, A)) / slope)
        response = np.where(arrivals[1] < arrivals[0], 1, -1)
        return p2.Outcome(response, rt=p["t0"] + np.minimum(*arrivals))

    def starting_values(self, rows):
        # From too long a t0 there is no way back, because the faster trials would all be contaminants.
        fast, median = np.quantile(rows.rt, [0.1, 0.5])
        return {"t0": fast / 2, "A": median - fast / 2, "B": 2 * (median - fast / 2)}
