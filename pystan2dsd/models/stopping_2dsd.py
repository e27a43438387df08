"""2DSD with optional stopping: the second stage ends at bounds of its own, which give the rating and its time."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array, unit_quadrature
from pystan2dsd.maths.normal import log_interval
from pystan2dsd.maths.passage import IMPOSSIBLE, LAST_CLOCK, log_drift_factor, log_driftless
from pystan2dsd.maths.walk import first_passage
from pystan2dsd.models.ddm import BOUND, NATURAL_DECISION, Diffusion, Path, rough_walk
from pystan2dsd.models.dynamic_2dsd import MOTOR_DELAY, TIMING
from pystan2dsd.observations import CHOICE, CONTAMINANT, RATING, RATING_TIME, TIME, Rows, Values
from pystan2dsd.observations.base import take
from pystan2dsd.parameter import Parameter

_BOUND: dict[str, Any] = {"link": "log", "prior": (-0.2, 0.7), "spread": 0.5, "moves_criteria": True}
_RATE: dict[str, Any] = {
    "link": "identity",
    "prior": (0.1, 0.5),
    "spread": 0.3,
    "neutral": 0,
    "relative": True,
}
SECOND_STAGE = [
    Parameter(
        "v_ratio",
        "drift after the choice, over that before it",
        "log",
        (-0.3, 0.8),
        domain="0 or more",
        moves_criteria=True,
        title="quality of evidence after the choice",
        if_higher="confidence tells right answers from wrong ones better, so it is a measure of metacognition",
    ),
    Parameter(
        "up",
        "further evidence for the choice that ends the second stage",
        title="bound that confirms the choice",
        if_higher="people look longer before they say that they are sure",
        **_BOUND,
    ),
    Parameter(
        "down",
        "evidence against the choice that ends the second stage",
        title="bound that doubts the choice",
        if_higher="people look longer before they say that they are unsure",
        **_BOUND,
    ),
    Parameter("up_rate", "fall of up, per second", title="collapse of the confirming bound", **_RATE),
    Parameter("down_rate", "fall of down, per second", title="collapse of the doubting bound", **_RATE),
    Parameter(
        "noise",
        "SD of the noise in confidence",
        "log",
        (-0.3, 0.7),
        0.5,
        moves_criteria=True,
        title="noise in confidence",
        if_higher="ratings follow the second stage less closely",
    ),
    replace(MOTOR_DELAY, role="rating_delay"),
    replace(
        CONTAMINANT,
        name="rating_contaminant",
        meaning="share of decisions that get a random rating at a random time",
        title="share of lapses in rating",
        role="rating_contaminant",
    ),
]
STAN = """
/** As ends in pystan2dsd/models/stopping_2dsd.py: the log densities in column 1, and the heights in column 2. */
matrix second_stage_ends(real time, real drift, real drift_sd, real up, real down, real up_rate, real down_rate) {
  real theta = (up + down) / 2, omega = (up_rate + down_rate) / (up + down), left = 1 - omega * time;
  matrix[2, 2] ends = [[-1e100, up - up_rate * time], [-1e100, down_rate * time - down]];
  if (time <= 1e-9 || left <= 1e-9) return ends;
  for (i in 1:2) {
    real start = (3 - 2 * i) * (down - up) / 2, u = (3 - 2 * i) * (drift + (up_rate - down_rate) / 2);
    real distance = theta * left - start, q = 1 + square(drift_sd) * time;
    ends[i, 1] = log_driftless(time, left, start, theta, omega, 0, 1, zeros_vector(0))
                 + (2 * distance * u + square(distance * drift_sd) - square(u) * time) / (2 * q) - log(q) / 2;
  }
  return ends;
}
real stopping_log_likelihood(real s, real r, real rt, real confidence_rt, int rating, int L, real low, real high,
                             real k, real v0, real theta, real z, real t0, real omega, real sv, real sz, real st0,
                             real v_ratio, real up, real down, real up_rate, real down_rate, real noise,
                             real motor_delay, real rating_contaminant, int bound_exponential, int bound_linear,
                             vector collapse_series) {
  real u = r * (v0 + k * s), lapse = inv_square(1 + confidence_rt) / (rating > 0 ? L : 1);
  vector[n_paths(sz, st0)] time, height, start, log_density;
  (time, height, start, log_density) = paths(rt - t0, u, r * z, theta, omega, sv, sz, st0, bound_exponential,
                                             bound_linear, collapse_series);
  // Without a time of its own, the rating is averaged over the times at which the second stage could end.
  int n_nodes = confidence_rt > 0 ? 1 : 32;
  vector[n_nodes] after = rep_vector(confidence_rt - motor_delay, n_nodes), log_weight = zeros_vector(n_nodes);
  if (n_nodes > 1) {
    real first = log(square(up * down / (up + down)) / 40), last = log(14 * square(up + down) / 4);
    matrix[n_nodes, 2] rule = unit_quadrature(n_nodes);
    for (t in 1:n_nodes) {
      real clock = exp(first + (last - first) * rule[t, 1]);
      real left = 1 / (1 + clock * (up_rate + down_rate) / (up + down));
      after[t] = clock * left;
      log_weight[t] = log(rule[t, 2] * clock * square(left));
    }
  }
  for (i in 1:rows(time)) {
    real shrink = 1 / (1 + square(sv) * time[i]);
    real drift = v_ratio * (u + square(sv) * (height[i] - start[i])) * shrink;
    vector[2 * n_nodes] ending, rated;
    for (t in 1:n_nodes) {
      matrix[2, 2] ends = second_stage_ends(after[t], drift, v_ratio * sv * sqrt(shrink), up, down, up_rate, down_rate);
      for (side in 1:2) {
        int at = 2 * t - 2 + side;
        ending[at] = log_weight[t] + ends[side, 1];
        rated[at] = ending[at] + log_interval((low - ends[side, 2]) / noise, (high - ends[side, 2]) / noise);
      }
    }
    real second = log_sum_exp(rated) - (n_nodes > 1 ? log_sum_exp(ending) : 0);
    log_density[i] += with_contaminants(rating_contaminant, lapse, second);
  }
  return log_sum_exp(log_density);
}
vector stopping_answered(array[] int pattern, vector bent_s, vector r, vector rt, vector k, vector v0, vector theta,
                         vector z, vector t0, vector omega, vector sv, vector sz, vector st0, int bound_exponential,
                         vector collapse_series) {
  return decision_answered(pattern, bent_s, r, rt - t0[pattern], k, v0, theta, z, omega, sv, sz, st0,
                           bound_exponential, collapse_series);
}
real stopping_criteria_unit(real up, real down, real noise) { return sqrt(up * down + square(noise)); }
real stopping_natural_up_rate(real up_rate, real down_rate, int down_rate_column) {
  return up_rate + log1p_exp(-10 * (up_rate + down_rate)) / (down_rate_column > 0 ? 20 : 10);
}
real stopping_natural_down_rate(real down_rate, real up_rate) {
  return down_rate + log1p_exp(-10 * (up_rate + down_rate)) / 10;
}
"""
_NODES = 32
FIRST_BOUND = BOUND._replace(values={name: f"{words} for the choice" for name, words in BOUND.values.items()})


class Stopping(Diffusion):
    name = "stopping-2dsd"
    title = "the two-stage dynamic signal detection model with optional stopping (stopping 2DSD)"
    references = ("pleskac2010", "herregods2025")
    outcomes = (CHOICE, RATING, TIME, RATING_TIME)
    choices = (FIRST_BOUND, TIMING)
    typical_criterion = 0.3
    stan = (STAN, NATURAL_DECISION)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if self.options["timing"] == "simultaneous":
            raise InputError(
                f"{self.name} explains how long the rating took after the choice. With simultaneous timing, one "
                "response gave both, so there is no such time. Use dynamic-2dsd."
            )

    @property
    def parameters(self) -> list[Parameter]:
        return [*super().parameters, *SECOND_STAGE]

    def lacks(self) -> set[str]:
        return super().lacks() | {"sigma"}

    def criteria_frame(self, p: Values) -> tuple[float, Array]:
        """The unit is the SD of confidence without drift or collapse."""
        return 0.0, np.sqrt(p["up"] * p["down"] + p["noise"] ** 2)

    def natural(self, p: Values, estimated: Collection[str]) -> Values:
        """One bound may recede, but the gap must not widen. Where it would, the estimated rates share the excess."""
        p = super().natural(p, estimated)
        rates = [name for name in ("up_rate", "down_rate") if name in estimated]
        for i, name in enumerate(rates):
            excess = np.logaddexp(0, -10 * (p["up_rate"] + p["down_rate"])) / 10
            p = p | {name: p[name] + excess / (len(rates) - i)}
        return p

    def check_values(self, p: Values) -> None:
        super().check_values(p)
        _check_rates(p)

    def check_fixed(self, fixed: dict[str, float]) -> None:
        super().check_fixed(fixed)
        _check_rates(fixed)

    def starting_values(self, rows: Rows) -> dict[str, float]:
        times = rows.confidence_rt[rows.confidence_rt > 0]
        delay, bound = rough_walk(times if len(times) else rows.rt)
        second = {"up": bound, "down": bound, "up_rate": 0.0, "down_rate": 0.0}
        return super().starting_values(rows) | second | {"motor_delay": delay}

    def log_rating(self, rows: Rows, p: Values, path: Path) -> Array | float:
        if not (rows.rating.any() or rows.confidence_rt.any()):
            return 0.0
        drift, variance = path.drift_given(p["sv"])
        p = p | {"drift": p["v_ratio"] * drift, "drift_sd": p["v_ratio"] * np.sqrt(variance)}
        found, timed = np.zeros(np.broadcast(*p.values()).shape), rows.confidence_rt > 0
        if len(own := np.flatnonzero(timed)):
            given = take(p, own)
            found[..., own] = _log_rated(ends(rows.confidence_rt[own] - given["motor_delay"], given), given)
        if len(own := np.flatnonzero(~timed & (rows.rating > 0))):
            first, of_row = (slice(None), slice(None)) if np.any(p["sv"]) else rows.take(own).alike()
            found[..., own] = _log_rating_at_any_time(take(p, own[first]))[..., of_row]
        share, density = p["rating_contaminant"], RATING.contaminant_density(rows)
        with np.errstate(divide="ignore"):
            return np.logaddexp(
                found + np.log1p(-share), np.log(share * density * RATING_TIME.contaminant_density(rows))
            )

    def after_choice(
        self, rows: Rows, p: Values, path: Path, drift: Array, rng: np.random.Generator
    ) -> Values:
        theta, start, omega, tilt = _symmetric(p)
        side, time = first_passage("linear", theta, omega, start, p["v_ratio"] * drift + tilt, rng)
        confidence = rng.normal(height(side, time, p), p["noise"])
        lapse = rng.random(len(rows)) < p["rating_contaminant"]
        return {
            "confidence": np.where(lapse, RATING.draw_contaminants(len(rows), rng), confidence),
            "confidence_rt": np.where(
                lapse, RATING_TIME.draw_contaminants(len(rows), rng), time + p["motor_delay"]
            ),
        }


def ends(time: Array, p: Values) -> Iterator[tuple[Array, Array]]:
    """For each bound, the log density that the second stage ends there at this time, and the bound's height then."""
    theta, start, omega, tilt = _symmetric(p)
    possible = (time > 1e-9) & (omega * time < 1 - 1e-9)
    time = np.where(possible, time, 1e-9)
    for side in (1, -1):
        distance = theta * (1 - omega * time) - side * start
        log_density = log_driftless("linear", theta, omega, side * start, time) + log_drift_factor(
            side * (p["drift"] + tilt), p["drift_sd"], distance, time
        )
        yield np.where(possible, log_density, IMPOSSIBLE), height(side, time, p)


def _check_rates(p: Any) -> None:
    if np.any(p.get("up_rate", np.inf) + p.get("down_rate", np.inf) < -1e-9):
        raise InputError(
            "The sum of up_rate and down_rate cannot be below 0, or the second stage might never end."
        )


def _symmetric(p: Values) -> tuple[Array, Array, Array, Array]:
    """From the bounds' moving midpoint: their height, the start, their collapse, and what the drift gains."""
    width, rates = p["up"] + p["down"], p["up_rate"] + p["down_rate"]
    return width / 2, (p["down"] - p["up"]) / 2, rates / width, (p["up_rate"] - p["down_rate"]) / 2


def height(side: Array | int, time: Array, p: Values) -> Array:
    """Of the bound that confirms the choice, if `side` is 1, or of the other."""
    return np.where(side > 0, p["up"] - p["up_rate"] * time, p["down_rate"] * time - p["down"])


def _log_rated(each: Iterable[tuple[Array, Array]], p: Values) -> Array:
    terms = [
        log_density + log_interval((p["low"] - bound) / p["noise"], (p["high"] - bound) / p["noise"])
        for log_density, bound in each
    ]
    return reduce(np.logaddexp, terms)


def _log_rating_at_any_time(p: Values) -> Array:
    """The nodes are even in the log of the time that the walk would have taken between constant bounds."""
    theta, _, omega, _ = _symmetric(p)
    first, last = np.log((p["up"] * p["down"] / (2 * theta)) ** 2 / 40), np.log(LAST_CLOCK * theta**2)
    each = []
    for node, weight in zip(*unit_quadrature(_NODES), strict=True):
        clock = np.exp(first + (last - first) * node)
        left = 1 / (1 + omega * clock)
        each += [(own + np.log(weight * clock * left**2), bound) for own, bound in ends(clock * left, p)]
    return _log_rated(each, p) - reduce(np.logaddexp, (own for own, _ in each))
