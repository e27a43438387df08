"""The comparisons that the formulas ask for, and the draws of one quantity's change in one of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pystan2dsd.design import Design
from pystan2dsd.design.predictors import Change
from pystan2dsd.design.what_if import Setting
from pystan2dsd.maths import Array


@dataclass(frozen=True)
class Contrast:
    changes: tuple[Change, ...]
    """One, or in an interaction, one for each of its predictors."""

    @property
    def columns(self) -> list[str]:
        return [change.column for change in self.changes]

    @property
    def label(self) -> str:
        return " × ".join(f"[{each.label}]" if len(self.changes) > 1 else each.label for each in self.changes)

    @property
    def words(self) -> str:
        first, *others = (change.words for change in self.changes)
        return ", and how that changes with ".join([first, *others])

    def ends(self, value_at: Callable[[Setting], Any], given: Setting | None = None) -> list[Any]:
        """Before and after the last change: the value, or in an interaction, the contrast of the other changes."""
        *others, last = self.changes
        settings = [(given or {}) | {last.column: value} for value in (last.start, last.end)]
        if not others:
            return [value_at(setting) for setting in settings]
        inner = [Contrast(tuple(others)).ends(value_at, setting) for setting in settings]
        return [after - before for before, after in inner]


def contrasts(design: Design) -> dict[Contrast, list[str]]:
    """Each with the parameters whose formulas have it."""
    found: dict[Contrast, list[str]] = {}
    for name, predictors in design.hierarchy.predictors.items():
        for changes in predictors.contrasts():
            found.setdefault(Contrast(changes), []).append(name)
    return found


@dataclass(frozen=True, eq=False)
class Effect:
    name: str
    """Of a parameter or an outcome."""
    contrast: Contrast
    before: float
    change: Array
    """Its draws."""
    spread: float
    """The SD between participants of what changes."""
    element: str = ""
    adjustment: bool = False
    linked: Array | None = None
    """For a parameter, the draws of the same contrast in its coefficients."""
    of_model: bool = True
    without: tuple[str, Array] | None = None
    """For an effect that is estimated beside the model: who moves it most toward 0, and its draws without them."""
