"""The overcomplete DDM: a perturbation for every trial, tied to its time by the self-consistency equation."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array
from pystan2dsd.maths.perturbations import decision_time_nodes
from pystan2dsd.models.base import Outcome, Rows, Values
from pystan2dsd.models.ddm import DECISION, Diffusion, Path
from pystan2dsd.models.parameter import Parameter

# In the order of stan/overcomplete.stan.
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
        domain="positive",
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


class Overcomplete(Diffusion):
    name = "overcomplete"
    title = "the overcomplete drift-diffusion model"
    program = "overcomplete"
    per_trial = True
    choices: ClassVar[dict[str, tuple[Any, ...]]] = Diffusion.choices | {
        "perturbations": ("barrier", "moments"),
        "transform": ("none", "asymmetric"),
    }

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
            changes["t0"] = {"link": "logit", "prior": (1, 1), "spread": 1, "sampled_as": "t0 / fastest rt"}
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

    def not_comparable(self) -> str | None:
        reason = (
            "with perturbations='moments', rt is on both sides of the likelihood, which is therefore no "
            "density of the data. Fit with perturbations='barrier', or use predictive checks."
        )
        return reason if self.moments else None

    def stan_data(self, rows: Rows) -> dict[str, Any]:
        shared = super().stan_data(rows)
        # Under the barrier prior eta follows from the other draws, with less noise and no huge output.
        flags = {"moments": int(self.moments), "report_eta": int(self.moments)}
        own = {"correct": counts_as_correct(rows).astype(int)} | flags
        return {name: shared[name] for name in ("rt", "bound", "collapse_series")} | own

    def landmarks(self, rows: Rows) -> dict[str, float]:
        return (
            {"fastest": rows.rt.min(), "strongest": max(np.abs(rows.s).max(), 1e-100)} if self.moments else {}
        )

    def natural(self, p: Values, sampled: Collection[str]) -> Values:
        midline, half = bounds(p)
        p = p | {"z": midline + half * p["z"] if "z" in sampled else p["z"]}
        return within_limits(p, sampled) if self.moments else p

    def starting_values(self, rows: Rows) -> dict[str, float]:
        return super().starting_values(rows) | ({"t0": 0.7} if self.moments else {})

    def check_values(self, p: Values) -> None:
        midline, half = bounds({"gamma": np.zeros(())} | p)
        super().check_values(p | {"theta": half, "z": p["z"] - midline})

    def check_held(self, held: dict[str, float]) -> None:
        super().check_held(held)
        if held.get("residual") == 0 and not self.moments:
            raise InputError(
                "With no residual this model is ddm, whose fits have perturbations too. Fit that."
            )
        if self.options["bound"] == "constant" and not held.keys() & {"gamma", "z"}:
            raise InputError(
                "With a constant bound, gamma and z do the same. Fix z at 0, or use bound='linear'."
            )
        if self.options["bound"] == "linear" and not held.keys() & {"gamma", "z", "v0"}:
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

    def simulate(self, rows: Rows, p: Values, rng: np.random.Generator) -> Outcome:
        return super().simulate(rows, p | {"t0": rng.normal(p["t0"], p["residual"])}, rng)


def bounds(p: Values) -> tuple[Array, Array]:
    """The midline of the bounds at time 0, and half the distance between them.

    The transformation multiplies positive evidence by exp(gamma) and negative evidence by exp(−gamma), so
    the walk itself ends at theta·exp(−gamma) or at −theta·exp(gamma).
    """
    return -p["theta"] * np.sinh(p["gamma"]), p["theta"] * np.cosh(p["gamma"])


def within_limits(p: Values, sampled: Collection[str]) -> Values:
    """The paper's mappings of t0 and the drift, as in stan/functions/overcomplete.stan."""
    t0 = p["t0"] * p["fastest"] if "t0" in sampled else p["t0"]
    if "t0" not in sampled and np.any(t0 >= p["fastest"]):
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
        | {name: most * np.tanh(p[name] / most) for name, most in limits.items() if name in sampled}
    )


def counts_as_correct(rows: Rows) -> Array:
    """Trials without a stimulus are correct and wrong by turns, as they would be with tiny random drifts."""
    return np.where(rows.s == 0, np.cumsum(rows.s == 0) % 2 == 0, rows.s * rows.r > 0)
