"""The overcomplete DDM: a perturbation for every trial, tied to its time by the self-consistency equation."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.maths.passage import share_left
from pystan2dsd.maths.perturbations import decision_time_nodes, no_barrier_moments
from pystan2dsd.models.base import Option, Outcome
from pystan2dsd.models.ddm import BOUND, DECISION, SCALE, Diffusion, Path, perturbation
from pystan2dsd.observations import Rows, Values
from pystan2dsd.parameter import Parameter

PERTURBATIONS = Option(
    "perturbations",
    "the prior on each trial's perturbation; moments biases sigma and theta by a fifth or more",
    {
        "barrier": "a prior on each trial's perturbation that respects the bounds",
        "moments": "perturbations whose moments are enforced",
    },
)
TRANSFORM = Option(
    "transform",
    "whether evidence for the two responses has different gains",
    {"none": "", "asymmetric": "an asymmetric transformation of the evidence"},
)
OWN = [
    Parameter(
        "residual",
        "SD of rt around decision time + t0, in seconds",
        "log",
        # Blur that the data do not have raises t0 and lowers theta, so the prior expects little.
        (np.log(0.01), 0.5),
        # One person's trials say little about it, and left free it is the slowest parameter to mix.
        spread=0.05,
        domain="0 or more",
        neutral=0,
    ),
    Parameter(
        "slack",
        "SD by which eta may miss the self-consistency equation",
        "log",
        (-1, 0.3),
        spread=0.3,
        neutral=0.4,
        status="off",
    ),
    Parameter(
        "gamma",
        "log gain of evidence toward +1; evidence toward −1 loses as much",
        "identity",
        (0, 0.5),
        spread=0.5,
        neutral=0,
        favours_response=True,
    ),
]
MOMENTS_BIAS = (
    "perturbations=moments is the paper's approximation, and is biased: with varying drifts, sigma came out "
    "20% too high, t0 17% too low and z under a third of its size, and intervals were too narrow "
    "(docs/overcomplete.md). Publish perturbations=barrier."
)
_FEWEST_FOR_MOMENTS = 8
STAN = """
#include functions/overcomplete.stan

/** The moments prior ties a person's trials together, so this takes all rows at once. */
real overcomplete_log_likelihood(vector trial_raw, data vector count, array[] int pattern, vector bent_s,
                                 data vector r, data vector rt, data vector contaminant_density, vector k, vector v0,
                                 vector theta, vector z, vector t0, vector contaminant, vector omega, vector sigma,
                                 vector residual, vector slack, vector gamma, int perturbations_moments,
                                 int bound_exponential, int bound_linear, data vector collapse_series,
                                 array[] int by_class, array[] int class_start, vector class_share) {
  vector[rows(k)] bias, half, start, rate;
  (bias, half, start, rate) = plain_walk(v0, theta, z, omega, sigma, gamma);
  if (perturbations_moments) {
    vector[rows(rt)] implied = implied_eta(rt - t0[pattern], pattern, bent_s, r, k ./ sigma, bias, half, start, rate,
                                           bound_exponential, bound_linear);
    return moments_prior(trial_raw, implied, r, slack[pattern], by_class, class_start, class_share).2
           + dot_self(trial_raw) / 2;
  }
  // Given the response, eta and the decision time determine each other, and the first-passage density is
  // eta's prior, written for the time.
  vector[rows(rt)] delay, log_weight;
  (delay, log_weight) = barrier_delay(trial_raw, pattern, r, rt, half, start, t0, residual);
  return decision_sum(count, pattern, bent_s, r, rt, contaminant_density, delay, log_weight, k ./ sigma, bias, half,
                      start, contaminant, rate, bound_exponential, bound_linear, collapse_series);
}

/** The residual is left out: it is a few milliseconds, and as often early as late. */
vector overcomplete_answered(array[] int pattern, vector bent_s, vector r, vector rt, vector k, vector v0,
                             vector theta, vector z, vector t0, vector omega, vector sigma, vector gamma,
                             int bound_exponential, vector collapse_series) {
  vector[rows(k)] bias, half, start, rate, zero = zeros_vector(rows(k));
  (bias, half, start, rate) = plain_walk(v0, theta, z, omega, sigma, gamma);
  return decision_answered(pattern, bent_s, r, rt - t0[pattern], k ./ sigma, bias, half, start, rate, zero, zero, zero,
                           bound_exponential, collapse_series);
}

/** Under the barrier prior, eta follows from the other draws, with less noise and no huge output. */
vector overcomplete_eta(vector trial_raw, array[] int pattern, vector bent_s, vector r, vector rt, vector k,
                        vector v0, vector theta, vector z, vector t0, vector omega, vector sigma, vector slack,
                        vector gamma, int bound_exponential, int bound_linear, array[] int by_class,
                        array[] int class_start, vector class_share) {
  vector[rows(k)] bias, half, start, rate;
  (bias, half, start, rate) = plain_walk(v0, theta, z, omega, sigma, gamma);
  vector[rows(rt)] implied = implied_eta(rt - t0[pattern], pattern, bent_s, r, k ./ sigma, bias, half, start, rate,
                                         bound_exponential, bound_linear);
  return moments_prior(trial_raw, implied, r, slack[pattern], by_class, class_start, class_share).1;
}

real overcomplete_natural_z(real z, real theta, real gamma) { return theta * (cosh(gamma) * z - sinh(gamma)); }
real overcomplete_natural_t0(real t0, real fastest, int perturbations_moments) {
  return perturbations_moments ? t0 * fastest : t0;
}
real overcomplete_natural_k(real k, real theta, real z, real t0, real gamma, real fastest, real strongest,
                            int perturbations_moments) {
  return perturbations_moments ? below_limit(k, ballistic_drift(theta, z, gamma, fastest - t0) / strongest) : k;
}
real overcomplete_natural_v0(real v0, real theta, real z, real t0, real gamma, real fastest,
                             int perturbations_moments) {
  return perturbations_moments ? below_limit(v0, ballistic_drift(theta, z, gamma, fastest - t0)) : v0;
}
"""


class Overcomplete(Diffusion):
    name = "overcomplete"
    title = "the overcomplete drift-diffusion model"
    choices = (BOUND, SCALE, PERTURBATIONS, TRANSFORM)
    participant_statistics: ClassVar = {
        "fastest": lambda rows: rows.rt.min(),
        "strongest": lambda rows: max(np.abs(rows.s).max(), 1e-100),
    }
    stan = STAN

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.moments = self.options["perturbations"] == "moments"
        self.transformed = self.options["transform"] != "none"
        if self.transformed and self.options["bound"] == "exponential":
            raise InputError("transform='asymmetric' needs a constant or a linear bound.")

    @property
    def parameters(self) -> list[Parameter]:
        changes: dict[str, dict[str, Any]] = {}
        if self.moments:
            changes["t0"] = {"link": "logit", "prior": (1, 1), "spread": 1}
            changes["t0"] |= {"sampled_as": "t0 / fastest rt", "relative": True}
        if self.transformed:
            changes["z"] = {"sampled_as": "(z − midline) / half the distance between the bounds"}
        return [
            each.absent() if each.name in self.lacks() else replace(each, **changes.get(each.name, {}))
            for each in DECISION + OWN
        ]

    def lacks(self) -> set[str]:
        of_other_prior = {"contaminant", "residual"} if self.moments else {"slack"}
        return (
            super().lacks()
            | {"sv", "sz", "st0"}
            | of_other_prior
            | (set() if self.transformed else {"gamma"})
        )

    @property
    def notes(self) -> list[str]:
        return [MOMENTS_BIAS] if self.moments else []

    @property
    def why_no_density(self) -> str:
        reason = (
            "with perturbations='moments', rt is on both sides of the likelihood, which is therefore no "
            "density of the data. Fit with perturbations='barrier', or use predictive checks."
        )
        return reason if self.moments else ""

    def stan_constants(self, rows: Rows) -> dict[str, Any]:
        of_row, size, share = classes(rows)
        by_class = {"by_class": np.argsort(of_row, kind="stable") + 1, "class_start": np.cumsum([1, *size])}
        return (
            super().stan_constants(rows) | by_class | {"class_share": share, "report_eta": int(self.moments)}
        )

    def natural(self, p: Values, estimated: Collection[str]) -> Values:
        midline, half = bounds(p)
        p = p | {"z": midline + half * p["z"] if "z" in estimated else p["z"]}
        return within_limits(p, estimated) if self.moments else p

    def starting_values(self, rows: Rows) -> dict[str, float]:
        return super().starting_values(rows) | ({"t0": 0.7} if self.moments else {})

    def check_values(self, p: Values) -> None:
        midline, half = bounds({"gamma": np.zeros(())} | p)
        super().check_values(p | {"theta": half, "z": p["z"] - midline})

    def check_fixed(self, fixed: dict[str, float]) -> None:
        super().check_fixed(fixed)
        if fixed.get("residual") == 0 and not self.moments:
            raise InputError(
                "With no residual this model is ddm, whose fits have perturbations too. Fit that."
            )
        if self.options["bound"] == "constant" and not fixed.keys() & {"gamma", "z"}:
            raise InputError(
                "With a constant bound, gamma and z do the same. Fix z at 0, or use bound='linear'."
            )
        if self.options["bound"] == "linear" and not fixed.keys() & {"gamma", "z", "v0"}:
            raise InputError("With a linear bound, gamma does what z and v0 do together. Fix one of them.")

    def plain_walk(self, p: Values) -> Values:
        midline, half = bounds(p)
        from_midline = {"theta": half, "z": p["z"] - midline, "v0": p["v0"] + p["omega"] * midline}
        return super().plain_walk(p | from_midline)

    def paths(self, rows: Rows, p: Values) -> Iterator[tuple[Path, Array]]:
        """The quadrature over the residual, which leaves the exact density of the response and its time."""
        if not np.any(p["residual"]):
            yield from super().paths(rows, p)
            return
        walk = self.plain_walk(p)
        distance, drift = walk["theta"] - rows.r * walk["z"], walk["v0"] + walk["k"] * rows.s
        elapsed = np.broadcast_arrays(rows.rt - p["t0"], *p.values())[0]
        times, log_weights = decision_time_nodes(elapsed, p["residual"], distance, drift)
        ((path, densities),) = super().paths(rows, p | {"t0": rows.rt - times})
        heights = np.broadcast_to(path.height, densities.shape)
        for time, height, density in zip(path.time, heights, densities + log_weights, strict=True):
            yield replace(path, time=time, height=height), density

    def log_likelihood_given(self, rows: Rows, p: Values, trial_raw: Array) -> Array:
        """stan/functions/overcomplete.stan explains the steps."""
        walk = self.plain_walk(p)
        if self.moments:
            time, u = rows.rt - p["t0"], rows.r * (walk["v0"] + walk["k"] * rows.s)
            height = walk["theta"] * share_left(self.options["bound"], walk["omega"], time)
            implied = rows.r * perturbation(rows.r, Path(time, height, rows.r * walk["z"], u))
            return _log_moments_prior(rows, trial_raw, implied, p["slack"]) + trial_raw**2 / 2
        reach = np.cbrt(((walk["theta"] - rows.r * walk["z"]) * p["residual"]) ** 2)
        bend = np.logaddexp(0, (p["t0"] - rows.rt - trial_raw * p["residual"]) / reach)
        early = trial_raw + reach / p["residual"] * bend
        sharp = {"t0": p["t0"] - p["residual"] * early, "residual": np.zeros(())}
        return self.log_likelihood(rows, p | sharp) + (trial_raw**2 - early**2) / 2 - bend

    def simulate(self, rows: Rows, p: Values, rng: np.random.Generator) -> Outcome:
        return super().simulate(rows, p | {"t0": rng.normal(p["t0"], p["residual"])}, rng)


def bounds(p: Values) -> tuple[Array, Array]:
    """The midline of the bounds at time 0, and half the distance between them.

    The transformation multiplies positive evidence by exp(gamma) and negative evidence by exp(−gamma), so
    the walk itself ends at theta·exp(−gamma) or at −theta·exp(gamma).
    """
    return -p["theta"] * np.sinh(p["gamma"]), p["theta"] * np.cosh(p["gamma"])


def within_limits(p: Values, estimated: Collection[str]) -> Values:
    """The paper's mappings of t0 and the drift, as in the Stan functions above."""
    t0 = p["t0"] * p["fastest"] if "t0" in estimated else p["t0"]
    if "t0" not in estimated and np.any(t0 >= p["fastest"]):
        raise InputError(
            f"With perturbations='moments', t0 must be below the fastest time, {np.min(p['fastest']):g} s."
        )
    midline, half = bounds(p)
    # No faster drift could have left the fastest trial as slow as it was.
    ballistic = (half + np.abs(p["z"] - midline)) / (p["fastest"] - t0)
    limits = {"k": ballistic / p["strongest"], "v0": ballistic}
    return (
        p
        | {"t0": t0}
        | {name: most * np.tanh(p[name] / most) for name, most in limits.items() if name in estimated}
    )


def counts_as_correct(rows: Rows) -> Array:
    """Trials without a stimulus are correct and wrong by turns, as they would be with tiny random drifts."""
    return np.where(rows.s == 0, np.cumsum(rows.s == 0) % 2 == 0, rows.s * rows.r > 0)


def classes(rows: Rows) -> tuple[Any, Any, Array]:
    """A class is one person's errors, or their correct trials. Each row's, and each one's size and share."""
    of_row = 2 * rows.participant + counts_as_correct(rows)
    size = np.bincount(of_row, minlength=2 * rows.participant.max() + 2)
    return of_row, size, size / np.repeat(np.bincount(rows.participant), 2)


def _log_moments_prior(rows: Rows, raw: Array, implied: Array, slack: Array) -> Array:
    (of_row, size, share), log_density = classes(rows), np.empty(len(rows))
    for index in np.flatnonzero(size):
        own, (mean, sd) = of_row == index, no_barrier_moments(share[index])
        tolerance = np.broadcast_to(slack, len(rows))[own][0]
        width = tolerance / np.hypot(tolerance, sd)
        dummy = (implied[own] - mean) * (1 - width**2) / sd + width * raw[own]
        eta = mean + sd * (
            dummy if size[index] < _FEWEST_FOR_MOMENTS else (dummy - dummy.mean()) / dummy.std()
        )
        log_density[own] = (
            np.log(width / tolerance) - (dummy**2 + ((eta - implied[own]) / tolerance) ** 2) / 2
        )
    return log_density
