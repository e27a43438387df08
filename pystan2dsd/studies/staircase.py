"""An adaptive design: the stimulus weakens after correct choices and strengthens after errors."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from pystan2dsd.design import Design
from pystan2dsd.errors import InputError
from pystan2dsd.maths import Array


@dataclass(frozen=True, kw_only=True)
class Staircase:
    """One `step` up after each error, and one down after `down` correct choices in a row."""

    step: float
    start: float | None = None
    """In `recover`, each participant's own first strength unless this is given."""
    down: int = 2
    lowest: float = 0.0
    highest: float = np.inf

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if (name, value) != ("start", None) and not (isinstance(value, Real) and float(value) >= 0):
                raise InputError(f"A staircase's {name} must be a number, 0 or more, not {value!r}.")
        if not isinstance(self.down, Integral) or self.down < 1:
            raise InputError(f"A staircase's down must be a whole number, 1 or more, not {self.down!r}.")
        if not 0 < self.step < np.inf or self.lowest >= self.highest:
            raise InputError("A staircase needs a step above 0, and its lowest strength below its highest.")
        if self.start is not None and not (self.lowest <= self.start <= self.highest and self.start < np.inf):
            raise InputError("A staircase must start between its lowest and its highest strength.")

    def after(self, strength: Array, run: Array, correct: Array) -> tuple[Array, Array]:
        """The next strengths, and the correct choices in a row since the last step."""
        run = np.where(correct, run + 1, 0)
        steps = np.where(correct, -1.0 * (run == self.down), 1.0)
        # Rounding keeps a level one number, however it was reached.
        return np.clip(strength + steps * self.step, self.lowest, self.highest).round(12), run % self.down

    def __str__(self) -> str:
        limits = f"at least {self.lowest:g}" + (f" and at most {self.highest:g}" * (self.highest < np.inf))
        start = "" if self.start is None else f" from {self.start:g}"
        return f"a {self.down}-down-1-up staircase{start} in steps of {self.step:g}, {limits}"


def check_can_adapt(design: Design) -> None:
    if design.trials.tasks or design.order:
        raise InputError("A staircase cannot be run again with tasks, lags or learning. Leave it out.")
    if design.trials.reading.coding == "response":
        raise InputError("A staircase needs to know which choices are correct, and these trials do not say.")
    strengths = {"stimulus", "strength", *design.trials.reading.columns.values()}
    used = design.hierarchy.predictor_names - {design.trials.reading.columns.get("participant", "")}
    if design.hierarchy.levels or used & strengths:
        raise InputError(
            "A staircase cannot be run where a parameter depends on the stimulus, as it does with "
            "sensitivity per level or with the strength in a formula."
        )
