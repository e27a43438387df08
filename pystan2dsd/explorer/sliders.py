"""Which sliders a scene has, with their words and their ranges."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pystan2dsd.errors import InputError
from pystan2dsd.explorer.scene import Scene
from pystan2dsd.maths import root_mean_square
from pystan2dsd.observations import CRITERIA
from pystan2dsd.parameter import LINKS, Parameter

_FEWEST_STEPS = 200


class SliderSpec(NamedTuple):
    parameter: str
    place: tuple[int, ...]
    """Among the parameter's values, which is () where there is one."""
    label: str
    low: float
    high: float
    step: float


def sliders_of(scene: Scene) -> list[SliderSpec]:
    """The model's usual parameters and its criteria come first. The curve and the lapses come last."""
    model = scene.model
    shown = [
        each
        for each in (*model.parameters, *model.curve, *model.lapses)
        if each.status != "absent" and each.name in scene.start
    ]
    usual = [
        each
        for each in shown
        if each in model.parameters and each.status == "on" and each.name != model.contaminant
    ]
    return [
        *(slider for each in usual for slider in _of_parameter(each, scene)),
        *_of_criteria(scene),
        *(slider for each in shown if each not in usual for slider in _of_parameter(each, scene)),
    ]


def _of_parameter(parameter: Parameter, scene: Scene) -> Iterator[SliderSpec]:
    """The range is what the prior finds plausible, widened to leave room around the starting value."""
    start, (mean, sd) = scene.start[parameter.name], parameter.prior
    reach = sd * (2 if parameter.link == "log" else 3)
    low, high = LINKS[parameter.link].inverse(np.array([mean - reach, mean + reach]))
    if parameter.link in ("log", "logit"):
        low = 0.0
    if parameter.name == scene.model.sensitivity:
        low, high = np.array([low, high]) / root_mean_square(scene.trials.s)
        if scene.reading.coding == "response" or start.min() < 0:
            low = -high
    low, high, step = _rounded(min(low, 1.5 * start.min()), max(high, 1.5 * start.max()))
    low, high = (
        _allowed_end(parameter, low, step, start.min()),
        _allowed_end(parameter, high, -step, start.max()),
    )
    for index in np.ndindex(start.shape):
        level = f", at {scene.levels.axis} {scene.levels.labels[index[0]]}" if index and scene.levels else ""
        yield SliderSpec(
            parameter.name, index, f"{parameter.meaning}{level} ({parameter.name})", low, high, step
        )


def _of_criteria(scene: Scene) -> Iterator[SliderSpec]:
    if (start := scene.start.get(CRITERIA.name)) is None:
        return
    low, high, step = _rounded(0 if scene.model.positive_criteria else start.min() - 2, start.max() + 2)
    for side, below in np.ndindex(start.shape):
        after = f", after the response {scene.reading.labels[side]}" if len(start) > 1 else ""
        label = f"criterion between ratings {below + 1} and {below + 2}{after} ({CRITERIA.name})"
        yield SliderSpec(CRITERIA.name, (side, below), label, low, high, step)


def _rounded(low: float, high: float) -> tuple[float, float, float]:
    """The ends as whole steps, and the step, which is a power of ten."""
    step = 10.0 ** np.floor(np.log10((high - low) / _FEWEST_STEPS))
    return float(np.floor(low / step) * step), float(np.ceil(high / step) * step), float(step)


def _allowed_end(parameter: Parameter, end: float, step: float, start: float) -> float:
    """The first step from `end` toward `start` that the parameter may take."""
    for candidate in np.arange(end, start, step):
        try:
            return float(parameter.checked(round(candidate, 12)))
        except InputError:
            continue
    return float(start)
