"""Sample paths, for the models whose evidence walks to a bound.

Their simulators jump to the end of the walk, so the paths are drawn here, step by step. No role or protocol describes
a walk, so this is the one file of the explorer that names parameters.
"""

from typing import NamedTuple

import numpy as np

from pystan2dsd.explorer.scene import Scene
from pystan2dsd.explorer.simulation import SEED, by_trial
from pystan2dsd.maths import Array
from pystan2dsd.maths.passage import share_left
from pystan2dsd.models.base import Model
from pystan2dsd.models.curve import along_curve
from pystan2dsd.models.ddm import BOUND, Diffusion
from pystan2dsd.models.dynamic_2dsd import DynamicTwoStage
from pystan2dsd.models.stopping_2dsd import Stopping, height
from pystan2dsd.models.two_stage import TwoStage
from pystan2dsd.observations import Rows, Values

_STEPS_PER_TYPICAL_DECISION = 400
_MOST_STEPS = 12 * _STEPS_PER_TYPICAL_DECISION
_STEPS_AFTER_CHOICE = 100
_OVERSHOOT = 0.5826
"""A walk in steps misses the crossings between them. Bounds nearer by this many SDs of a step make up for it."""


class Walk(NamedTuple):
    """In units of the noise. The fields from `bound` on have the meanings of theta, omega, sv, sz and tau."""

    drift: Array
    start: Array
    shape: str = "constant"
    bound: Array | float = 1.0
    collapse: Array | float = 0.0
    drift_sd: Array | float = 0.0
    start_range: Array | float = 0.0
    after: Array | float = 0.0
    stop: Values | None = None
    """The parameters of a second stage that ends at bounds of its own."""

    def height(self, time: Array) -> Array:
        return self.bound * share_left(self.shape, np.asarray(self.collapse), time) * np.ones_like(time)


class SamplePath(NamedTuple):
    """Each stage has two rows: the time and the evidence."""

    response: int
    to_choice: Array
    after_choice: Array


def has_walk(model: Model) -> bool:
    return isinstance(model, TwoStage | Diffusion)


def typical_trial(scene: Scene) -> int:
    """An answered trial of median strength, whose stimulus favours +1 if any does."""
    s = scene.trials.s
    order = np.argsort(np.abs(s), kind="stable")
    usable = order[(s[order] != 0) & ((scene.trials.r[order] != 0) | (not scene.has_data))]
    usable = usable[s[usable] > 0] if np.any(s[usable] > 0) else usable
    return int(usable[(len(usable) - 1) // 2]) if len(usable) else 0


def walk_of(scene: Scene, values: Values) -> Walk:
    """That of the typical trial."""
    index = np.array([typical_trial(scene)])
    rows = scene.trials.take(index)
    return _walk(
        scene.model, rows, along_curve(by_trial(scene, values, index), scene.model.sensitivity, rows)
    )


def sample_paths(walk: Walk, count: int) -> list[SamplePath]:
    """Each path keeps its own noise, so that it bends as a slider moves and does not jump."""
    return [_path(walk, np.random.default_rng([SEED, number])) for number in range(count)]


def _walk(model: Model, rows: Rows, p: Values) -> Walk:
    if not isinstance(model, Diffusion):
        return Walk(p["v0"] + p["k"] * rows.s, p["z"], after=p["tau"])
    after = model.tau(rows, p) if isinstance(model, DynamicTwoStage) else 0.0
    p, shape = model.plain_walk(p), model.options[BOUND.name]
    stop = p if isinstance(model, Stopping) else None
    return Walk(
        p["v0"] + p["k"] * rows.s, p["z"], shape, p["theta"], p["omega"], p["sv"], p["sz"], after, stop
    )


def _path(walk: Walk, rng: np.random.Generator) -> SamplePath:
    drift = walk.drift + walk.drift_sd * rng.standard_normal()
    start = walk.start + walk.start_range * rng.uniform(-0.5, 0.5)
    step = np.square(walk.bound).item() / _STEPS_PER_TYPICAL_DECISION
    time, evidence = _diffusion(start, drift, step, _MOST_STEPS, rng)
    bound = walk.height(time)
    reached = np.abs(evidence) >= bound - _OVERSHOOT * np.sqrt(step)
    end = 1 + int(reached[1:].argmax()) if reached[1:].any() else _MOST_STEPS
    response = 1 if evidence[end] > 0 else -1
    evidence[end] = response * bound[end]
    if walk.stop:
        later, gain = _until_stop(walk.stop, response * drift, rng)
        further = evidence[end] + response * gain
    else:
        later_step = np.asarray(walk.after).item() / _STEPS_AFTER_CHOICE
        later, further = _diffusion(evidence[end], drift, later_step, _STEPS_AFTER_CHOICE, rng)
    return SamplePath(
        response, np.stack([time, evidence])[:, : end + 1], np.stack([time[end] + later, further])
    )


def _until_stop(p: Values, drift: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    step = (p["up"] * p["down"]).item() / _STEPS_PER_TYPICAL_DECISION
    time, gain = _diffusion(np.zeros(1), p["v_ratio"] * drift, step, _MOST_STEPS, rng)
    upper, lower = (height(side, time, p) for side in (1, -1))
    inside = np.logical_and.accumulate((gain < upper) & (gain > lower))
    return time[inside], gain[inside]


def _diffusion(
    start: Array, drift: Array, step: float, n_steps: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    time = step * np.arange(n_steps + 1.0)
    noise = np.sqrt(step) * np.insert(rng.standard_normal(n_steps).cumsum(), 0, 0)
    return time, start + drift * time + noise
