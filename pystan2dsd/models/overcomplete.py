"""The overcomplete DDM: a perturbation for every trial, tied to its time by the self-consistency equation."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.maths.perturbations import NODES, RESIDUAL_RULE, WEIGHTS, decision_time_nodes
from pystan2dsd.models import exact_targets, normal_targets
from pystan2dsd.models.base import Option, Outcome
from pystan2dsd.models.ddm import BOUND, DECISION, SCALE, Diffusion, Path
from pystan2dsd.models.exact_targets import ExactTargets
from pystan2dsd.models.outcomes import contaminant_probability, log_density
from pystan2dsd.observations import Rows, Values
from pystan2dsd.observations.unanswered import with_placeholders
from pystan2dsd.parameter import Parameter

PERTURBATIONS = Option(
    "perturbations",
    "the prior on each trial's perturbation",
    {
        "barrier": "a prior on each trial's perturbation that respects the bounds",
        "moments": "perturbations whose moments are enforced",
    },
)
TARGETS = Option(
    "targets",
    "the moments that perturbations=moments enforces; normal is the paper's version, which is biased",
    {"exact": "", "normal": "the moments of a normal's tail as targets"},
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
        title="residual of the times",
    ),
    Parameter(
        "slack",
        "SD by which eta may miss the self-consistency equation",
        "log",
        # About as much as a residual of 10 ms.
        (np.log(0.02), 0.3),
        spread=0.3,
        neutral=0.02,
        status="off",
        title="slack of the perturbations",
    ),
    Parameter(
        "gamma",
        "log gain of evidence toward +1; evidence toward −1 loses as much",
        "identity",
        (0, 0.5),
        spread=0.5,
        neutral=0,
        favours_response=True,
        title="asymmetry of evidence",
    ),
]
STAN = """
#include functions/overcomplete.stan

#include functions/exact_targets.stan

#include functions/normal_targets.stan

/** The moments prior ties a person's trials together, so this takes all rows at once. */
real overcomplete_log_likelihood(vector trial_raw, data vector count, array[] int pattern, vector bent_s,
                                 data vector r, data vector rt, data vector contaminant_density, vector k, vector v0,
                                 vector theta, vector z, vector t0, vector contaminant, vector omega, vector sigma,
                                 vector residual, vector slack, vector gamma, int perturbations_barrier,
                                 int targets_normal, int bound_exponential, int bound_linear,
                                 data vector collapse_series, data vector residual_rule, array[] int by_class,
                                 array[] int class_start, vector class_share, array[] int by_group,
                                 array[] int group_start, vector group_deadline, real earliest, vector unit_node,
                                 vector unit_weight, vector time_density, vector decided, vector whitening,
                                 vector self_gradient, vector class_basis, array[] int person_start) {
  int N = rows(rt);
  vector[rows(k)] bias, half, start, rate;
  (bias, half, start, rate) = plain_walk(v0, theta, z, omega, sigma, gamma);
  if (perturbations_barrier) {
    // Given the response, eta and the decision time determine each other, and the first-passage density is eta's
    // prior, written for the time. Each trial's eta is integrated out.
    return blurred_sum(count, pattern, bent_s, r, rt, contaminant_density, k ./ sigma, bias, half, start, t0, residual,
                       contaminant, rate, bound_exponential, bound_linear, collapse_series, residual_rule);
  }
  vector[N] u = r .* (bias[pattern] + (k ./ sigma)[pattern] .* bent_s), time = rt - t0[pattern];
  // Where t0 passes a trial's time, the trial's eta keeps growing, and so leads the sampler back.
  if (!targets_normal) time = (time + hypot(time, 0.002)) / 2;
  vector[N] implied = implied_eta(time, u, pattern, r, half, start, rate, bound_exponential, bound_linear);
  if (targets_normal) {
    return normal_targets_prior(trial_raw, implied, r, slack[pattern], by_class, class_start, class_share).2
           + dot_self(trial_raw) / 2;
  }
  array[4] vector[N] exact = exact_targets(u, pattern, r, half, start, t0, rate, bound_exponential, bound_linear,
                                           collapse_series, by_group, group_start, group_deadline, earliest, unit_node,
                                           unit_weight);
  vector[N] standard = (implied - exact[2]) .* inv_sqrt(exact[3] + square(slack)[pattern]), late = time ./ exact[4] - 1;
  vector[N] as_decision = (1 - contaminant)[pattern] .* exact[1] .* time_density;
  return dot_product(count, log(as_decision + contaminant[pattern] .* contaminant_density))
         + moments_enforced(standard, late, decided, to_matrix(whitening, N, 5), to_matrix(self_gradient, N, 2),
                            to_matrix(class_basis, N, rows(class_basis) %/% N), person_start);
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

/** For normal targets. Otherwise eta follows from the other draws, with less noise and no huge output. */
vector overcomplete_eta(vector trial_raw, array[] int pattern, vector bent_s, vector r, vector rt, vector k,
                        vector v0, vector theta, vector z, vector t0, vector omega, vector sigma, vector slack,
                        vector gamma, int bound_exponential, int bound_linear, array[] int by_class,
                        array[] int class_start, vector class_share) {
  vector[rows(k)] bias, half, start, rate;
  (bias, half, start, rate) = plain_walk(v0, theta, z, omega, sigma, gamma);
  vector[rows(rt)] implied = implied_eta(rt - t0[pattern], r .* (bias[pattern] + (k ./ sigma)[pattern] .* bent_s),
                                         pattern, r, half, start, rate, bound_exponential, bound_linear);
  return normal_targets_prior(trial_raw, implied, r, slack[pattern], by_class, class_start, class_share).1;
}

real overcomplete_natural_z(real z, real theta, real gamma) { return theta * (cosh(gamma) * z - sinh(gamma)); }
real overcomplete_natural_t0(real t0, real fastest, int targets_normal) {
  return targets_normal ? t0 * fastest : t0;
}
real overcomplete_natural_k(real k, real theta, real z, real t0, real gamma, real fastest, real strongest,
                            int targets_normal) {
  return targets_normal ? below_limit(k, ballistic_drift(theta, z, gamma, fastest - t0) / strongest) : k;
}
real overcomplete_natural_v0(real v0, real theta, real z, real t0, real gamma, real fastest,
                             int targets_normal) {
  return targets_normal ? below_limit(v0, ballistic_drift(theta, z, gamma, fastest - t0)) : v0;
}
"""


class Overcomplete(Diffusion):
    name = "overcomplete"
    title = "the overcomplete drift-diffusion model"
    references = ("feltgen2021",)
    choices = (BOUND, SCALE, PERTURBATIONS, TARGETS, TRANSFORM)
    participant_statistics: ClassVar = {
        "fastest": lambda rows: rows.rt.min(),
        "strongest": lambda rows: max(np.abs(rows.s).max(), 1e-100),
    }
    stan = STAN

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.barrier = self.options["perturbations"] == "barrier"
        self.normal_targets = self.options["targets"] == "normal"
        self.exact_targets = not self.barrier and not self.normal_targets
        self.transformed = self.options["transform"] != "none"
        if self.barrier and self.normal_targets:
            raise InputError("targets='normal' needs perturbations='moments'.")
        if self.transformed and self.options["bound"] == "exponential":
            raise InputError("transform='asymmetric' needs a constant or a linear bound.")

    @property
    def parameters(self) -> list[Parameter]:
        changes: dict[str, dict[str, Any]] = {}
        if self.normal_targets:
            changes["t0"] = {"link": "logit", "prior": (1, 1), "spread": 1}
            changes["t0"] |= {"sampled_as": "t0 / fastest rt", "relative": True}
            changes["slack"] = {"neutral": 0.4, "prior": (-1, 0.3)}
        if self.transformed:
            changes["z"] = {"sampled_as": "(z − midline) / half the distance between the bounds"}
        return [
            each.absent() if each.name in self.lacks() else replace(each, **changes.get(each.name, {}))
            for each in DECISION + OWN
        ]

    def lacks(self) -> set[str]:
        lacking = {"sv", "sz", "st0", "slack" if self.barrier else "residual"}
        lacking |= {"contaminant"} if self.normal_targets else set()
        return super().lacks() | lacking | (set() if self.transformed else {"gamma"})

    @property
    def notes(self) -> list[str]:
        return super().notes + [normal_targets.BIAS] * self.normal_targets

    @property
    def why_no_density(self) -> str:
        return (
            "with perturbations='moments', rt is on both sides of the likelihood, which is therefore no "
            "density of the data. Fit with perturbations='barrier', or use predictive checks."
        ) * (not self.barrier)

    @property
    def ignores_deadlines(self) -> bool:
        return self.normal_targets

    @property
    def samples_trials(self) -> bool:
        return self.normal_targets

    def stan_constants(self, rows: Rows) -> dict[str, Any]:
        own = {"earliest": rows.earliest, "unit_node": NODES, "unit_weight": WEIGHTS}
        own |= {"residual_rule": np.concatenate(RESIDUAL_RULE)}
        own |= {"samples_trials": int(self.samples_trials)}
        own |= normal_targets.stan_data(rows) if self.normal_targets else {}
        unused = dict.fromkeys([*exact_targets.STAN_CONSTANTS, *normal_targets.STAN_CONSTANTS], ())
        return super().stan_constants(rows) | unused | own

    def settled_at(self, rows: Rows, p: Values, predictors: Array) -> ExactTargets | None:
        if not self.exact_targets:
            return None
        timed, decided = with_placeholders(rows), 1 - contaminant_probability(self, rows, p)
        exact = self.log_likelihood(timed, p)
        return ExactTargets.at(self.options["bound"], timed, self.plain_walk(p), predictors, exact, decided)

    def natural(self, p: Values, estimated: Collection[str]) -> Values:
        midline, half = bounds(p)
        p = p | {"z": midline + half * p["z"] if "z" in estimated else p["z"]}
        if not self.normal_targets:
            return p
        return normal_targets.within_limits(p, estimated, half + np.abs(p["z"] - midline))

    def starting_values(self, rows: Rows) -> dict[str, float]:
        return super().starting_values(rows) | ({"t0": 0.7} if self.normal_targets else {})

    def check_values(self, p: Values) -> None:
        midline, half = bounds({"gamma": np.zeros(())} | p)
        super().check_values(p | {"theta": half, "z": p["z"] - midline})

    def check_fixed(self, fixed: dict[str, float]) -> None:
        super().check_fixed(fixed)
        if fixed.get("residual") == 0 and self.barrier:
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

    def perturbations(self, rows: Rows, p: Values) -> tuple[Array, Array]:
        mean, square = super().perturbations(rows, p)
        return mean, square + p["slack"] ** 2 * self.exact_targets

    def log_target(self, rows: Rows, p: Values, trial_raw: Array, settled: ExactTargets | None) -> float:
        """The files that STAN includes explain the steps."""
        if settled:
            own, moments = settled.log_terms(
                self.options["bound"], with_placeholders(rows), self.plain_walk(p)
            )
            return log_density(self, rows, p, lambda *_: own).sum() + moments
        given = partial(self._under_normal_targets, trial_raw=trial_raw) if self.normal_targets else None
        return log_density(self, rows, p, given).sum()

    def _under_normal_targets(self, rows: Rows, p: Values, trial_raw: Array) -> Array:
        time, reached, start, drift = self.decision_terms(rows, p)
        implied = rows.r * (reached - start - drift * time) / np.sqrt(time)
        return normal_targets.log_prior(rows, trial_raw, implied, p["slack"]) + trial_raw**2 / 2

    def simulate(self, rows: Rows, p: Values, rng: np.random.Generator) -> Outcome:
        return super().simulate(rows, p | {"t0": rng.normal(p["t0"], p["residual"])}, rng)


def bounds(p: Values) -> tuple[Array, Array]:
    """The midline of the bounds at time 0, and half the distance between them.

    The transformation multiplies positive evidence by exp(gamma) and negative evidence by exp(−gamma), so
    the walk itself ends at theta·exp(−gamma) or at −theta·exp(gamma).
    """
    return -p["theta"] * np.sinh(p["gamma"]), p["theta"] * np.cosh(p["gamma"])
