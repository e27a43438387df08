"""The drift-diffusion model. The dynamic models of confidence add a rating to it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, ClassVar

import numpy as np

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array, collapse, unit_quadrature
from pystan2dsd.maths.answered import reached_exponential, reached_linear
from pystan2dsd.maths.passage import IMPOSSIBLE, log_drift_factor, log_driftless, share_left, time_nodes
from pystan2dsd.maths.walk import first_passage
from pystan2dsd.models.base import Model, Option, Outcome
from pystan2dsd.models.two_stage import DRIFT_BIAS, START
from pystan2dsd.observations import CHOICE, CONTAMINANT, TIME, Observation, Rows, Values
from pystan2dsd.parameter import SENSITIVITY, Parameter

BOUND = Option(
    "bound",
    "the shape of the bounds",
    {
        "constant": "constant bounds",
        "exponential": "exponentially collapsing bounds",
        "linear": "linearly collapsing bounds",
    },
)
SCALE = Option(
    "scale",
    "whether a free sigma needs another parameter to be fixed",
    {"required": "", "unidentified": "no fixed scale"},
)
_NONNEGATIVE: dict[str, Any] = {"domain": "0 or more", "neutral": 0}

DECISION = [
    SENSITIVITY,
    DRIFT_BIAS,
    Parameter(
        "theta",
        "distance from the midpoint to a bound",
        "log",
        (0, 0.7),
        moves_criteria=True,
        title="height of the bounds",
        if_higher="people are more cautious, so they answer more slowly and more accurately",
    ),
    replace(START, domain="a finite number", sampled_as="z / (theta − sz/2)", relative=True),
    Parameter(
        "t0",
        "shortest non-decision time, in seconds",
        "log",
        (-1, 0.7),
        0.5,
        "0 or more",
        role="delay",
        title="non-decision time",
        if_higher="all answers are slower, and accuracy stays as it is",
    ),
    CONTAMINANT,
    Parameter(
        "omega",
        "collapse rate of the bounds, per second",
        "log",
        (-1.2, 1),
        title="collapse of the bounds",
        if_higher="people settle for less evidence as time passes",
        **_NONNEGATIVE,
    ),
    Parameter(
        "sigma",
        "noise SD per √second",
        "log",
        (0, 0.7),
        neutral=1,
        status="off",
        title="noise in the evidence",
    ),
    Parameter(
        "sv",
        "SD of the drift between trials",
        "log",
        (-0.7, 1),
        status="off",
        title="variability of drift",
        explains=("slow errors", "slow tail", "confidence with time"),
        **_NONNEGATIVE,
    ),
    Parameter(
        "sz",
        "width of the start's range",
        "logit",
        (-1.5, 1),
        status="off",
        sampled_as="sz / (2·theta)",
        relative=True,
        title="variability of the start",
        explains=("fast errors",),
        **_NONNEGATIVE,
    ),
    Parameter(
        "st0",
        "width of the non-decision time's range",
        "log",
        (-1.9, 0.7),
        status="off",
        title="variability of non-decision time",
        explains=("fast responses",),
        **_NONNEGATIVE,
    ),
]
NATURAL_DECISION = """
real decision_natural_sz(real sz, real theta) { return 2 * theta * sz; }
real decision_natural_z(real z, real theta, real sz) { return (theta - sz / 2) * z; }
"""
STAN = """
real ddm_log_likelihood(real s, real r, real rt, real k, real v0, real theta, real z, real t0, real omega,
                        real sigma, real sv, real sz, real st0,
                        int bound_exponential, int bound_linear, vector collapse_series) {
  return log_decision(rt - t0, r * (v0 + k * s) / sigma, r * z / sigma, theta / sigma, omega, sv / sigma,
                      sz / sigma, st0, bound_exponential, bound_linear, collapse_series);
}
vector ddm_answered(array[] int pattern, vector bent_s, vector r, vector rt, vector k, vector v0, vector theta,
                    vector z, vector t0, vector omega, vector sigma, vector sv, vector sz, vector st0,
                    int bound_exponential, vector collapse_series) {
  return decision_answered(pattern, bent_s, r, rt - t0[pattern], k ./ sigma, v0 ./ sigma, theta ./ sigma, z ./ sigma,
                           omega, sv ./ sigma, sz ./ sigma, st0, bound_exponential, collapse_series);
}
"""


@dataclass(frozen=True, eq=False)
class Path:
    """A decision, in units of the noise. `start` and `u`, the mean drift, are positive toward the choice."""

    time: Array
    height: Array
    start: Array
    u: Array

    def drift_given(self, sv: Array) -> tuple[Array, Array]:
        """Mean and variance of the trial's drift, given this decision. A fast choice speaks for a strong drift."""
        shrink = 1 / (1 + sv**2 * self.time)
        return (self.u + sv**2 * (self.height - self.start)) * shrink, sv**2 * shrink


class Diffusion(Model):
    name = "ddm"
    title = "the drift-diffusion model (DDM)"
    references: ClassVar[tuple[str, ...]] = ("ratcliff1978",)
    outcomes: ClassVar[tuple[Observation, ...]] = (CHOICE, TIME)
    choices: ClassVar[tuple[Option, ...]] = (BOUND, SCALE)
    stan: ClassVar[str | tuple[str, ...]] = (STAN, NATURAL_DECISION)

    @property
    def parameters(self) -> list[Parameter]:
        return [each.absent() if each.name in self.lacks() else each for each in DECISION]

    def lacks(self) -> set[str]:
        return {"omega"} if self.options["bound"] == "constant" else set()

    def stan_constants(self, rows: Rows) -> dict[str, Any]:
        return {
            "collapse_series": collapse.series().ravel() if self.options["bound"] == "exponential" else []
        }

    def natural(self, p: Values, estimated: Collection[str]) -> Values:
        sz = 2 * p["theta"] * p["sz"] if "sz" in estimated else p["sz"]
        z = (p["theta"] - sz / 2) * p["z"] if "z" in estimated else p["z"]
        omega = np.minimum(p["omega"], fastest_collapse(p)) if "omega" in estimated else p["omega"]
        return p | {"sz": sz, "z": z, "omega": omega}

    def starting_values(self, rows: Rows) -> dict[str, float]:
        delay, bound = rough_walk(rows.rt)
        return {"t0": delay, "theta": bound, "omega": 0.2 / np.median(rows.rt)}

    def check_values(self, p: Values) -> None:
        if np.any(np.abs(p["z"]) + p["sz"] / 2 >= p["theta"]):
            raise InputError("The start must lie between the bounds: abs(z) + sz/2 must be below theta.")
        if "omega" in p and np.any(p["omega"] > fastest_collapse(p)):
            raise InputError(
                f"Moving bounds are solved for omega·(theta/sigma)² up to {collapse.STEEPEST:g}."
            )

    def check_fixed(self, fixed: dict[str, float]) -> None:
        if fixed.keys() >= {"theta", "z", "sz"}:
            self.check_values({name: np.array(value) for name, value in fixed.items()})
        if (
            not any(fixed.get(name) for name in ("sigma", "theta", "k", "v0"))
            and self.options.get("scale") == "required"
        ):
            raise InputError(
                "With sigma free, nothing sets the scale: multiplying drift, theta, z and sigma by one number "
                "changes no prediction. Fix k, v0 or theta, or ask for this with the option scale='unidentified'."
            )

    def plain_walk(self, p: Values) -> Values:
        """The same decisions as a walk with noise SD 1 between symmetric bounds."""
        return in_noise_units(p)

    def delay(self, p: Values) -> Array:
        """The part of rt that is not decision time, at its shortest."""
        return reduce(np.add, (p[name] for name in self.delays))

    def log_rating(self, rows: Rows, p: Values, path: Path) -> Array | float:
        return 0.0

    def after_choice(
        self, rows: Rows, p: Values, path: Path, drift: Array, rng: np.random.Generator
    ) -> Values:
        """A draw of the rest of the `Outcome`, given the trial's own drift toward the choice."""
        return {}

    def log_likelihood(self, rows: Rows, p: Values) -> Array:
        return reduce(np.logaddexp, (density for _, density in self.paths(rows, p)))

    def answered(self, rows: Rows, p: Values) -> Array:
        p = self.plain_walk(p)
        u, total = rows.r * (p["v0"] + p["k"] * rows.s), np.zeros(())
        reached = reached_exponential if self.options["bound"] == "exponential" else reached_linear
        for time, log_weight in time_nodes(rows.rt - self.delay(p), p["st0"], np.inf):
            for start, weight in _starts(rows, p):
                total = total + weight * np.exp(log_weight) * reached(
                    time, u, start, p["theta"], p["omega"], p["sv"]
                )
        return total

    def paths(self, rows: Rows, p: Values) -> Iterator[tuple[Path, Array]]:
        """The quadrature over sz and st0: each node, and its term of the log density."""
        p, bound = self.plain_walk(p), self.options["bound"]
        theta, omega, u = p["theta"], p["omega"], rows.r * (p["v0"] + p["k"] * rows.s)
        closes = 1 / np.maximum(omega, 1e-12) if bound == "linear" else np.inf
        starts = _starts(rows, p)
        for time, log_weight in time_nodes(rows.rt - self.delay(p), p["st0"], closes):
            in_time = (time > 1e-9) & (time < closes * (1 - 1e-9))
            time = np.where(in_time, time, 1e-9)
            height = theta * share_left(bound, omega, time)
            for start, weight in starts:
                inside = np.abs(start) < theta
                path = Path(time, height, start * inside, u)
                density = (
                    log_driftless(bound, theta, omega, path.start, time)
                    + log_drift_factor(u, p["sv"], height - path.start, time)
                    + self.log_rating(rows, p, path)
                    + (log_weight + np.log(weight))
                )
                yield path, np.where(in_time & inside, density, IMPOSSIBLE)

    def perturbations(self, rows: Rows, p: Values) -> tuple[Array, Array]:
        total, sums = self.log_likelihood(rows, p), np.zeros(())
        for path, density in self.paths(rows, p):
            eta = perturbation(rows.r, path)
            sums = sums + np.exp(density - total) * np.stack([np.ones_like(eta), eta, eta**2])
        return sums[1] / np.maximum(sums[0], 1e-300), sums[2] / np.maximum(sums[0], 1e-300)

    def decision_terms(self, rows: Rows, p: Values) -> tuple[Array, Array, Array, Array]:
        walk, time = self.plain_walk(p), rows.rt - self.delay(p) - p["st0"] / 2
        height = walk["theta"] * share_left(self.options["bound"], walk["omega"], np.maximum(time, 0))
        return time, rows.r * height, walk["z"], walk["v0"] + walk["k"] * rows.s

    def simulate(self, rows: Rows, p: Values, rng: np.random.Generator) -> Outcome:
        p, bound = self.plain_walk(p), self.options["bound"]
        v = p["v0"] + p["k"] * rows.s
        drift, start = rng.normal(v, p["sv"]), p["z"] + p["sz"] * rng.uniform(-0.5, 0.5, v.shape)
        r, time = first_passage(bound, p["theta"], p["omega"], start, drift, rng)
        path = Path(time, p["theta"] * share_left(bound, p["omega"], time), r * start, r * v)
        rest = self.after_choice(rows, p, path, r * drift, rng)
        rt = time + self.delay(p) + p["st0"] * rng.random(v.shape)
        return Outcome(r, rt=rt, latent={"eta": perturbation(r, path)}, **rest)


def rough_walk(times: Array) -> tuple[float, float]:
    """A delay and a bound. From too long a delay there is no way back: the faster trials have no gradient."""
    fast, median = np.quantile(times, [0.1, 0.5])
    return 0.6 * fast, np.sqrt(1.3 * (median - 0.6 * fast))


def _starts(rows: Rows, p: Values) -> list[tuple[Array, float]]:
    """The quadrature over sz, positive toward the response."""
    rule = zip(*unit_quadrature(12 if np.any(p["sz"]) else 1), strict=True)
    return [(rows.r * p["z"] + p["sz"] * (node - 0.5), weight) for node, weight in rule]


def fastest_collapse(p: Values) -> Array:
    return collapse.STEEPEST * (p.get("sigma", 1) / p["theta"]) ** 2


def in_noise_units(p: Values) -> Values:
    if np.any(p["omega"]):
        p = p | {"omega": np.minimum(p["omega"], fastest_collapse(p))}
    return p | {name: p[name] / p["sigma"] for name in ("k", "v0", "theta", "z", "sv", "sz")}


def perturbation(r: Array, path: Path) -> Array:
    """The noise that had built up by the decision, in SDs, positive toward +1."""
    return r * (path.height - path.start - path.u * path.time) / np.sqrt(path.time)
