"""What a report is about."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pystan2dsd.comparison import Comparison
from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.effects import for_design
from pystan2dsd.plots.style import by_name, label_of
from pystan2dsd.reporting import page


@dataclass(frozen=True, eq=False)
class Contents:
    whole: dict[str, Fit]
    """The fits by name. If they were compared, the best predictor is first."""
    comparison: Comparison | None = None
    not_compared: str = ""
    """Why several fits have no comparison."""
    negligible: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def fits(self) -> dict[str, Fit]:
        """Each task of each."""
        return by_name(self.whole)

    @property
    def first(self) -> Fit:
        return next(iter(self.whole.values()))

    @property
    def fitted(self) -> dict[str, Fit]:
        """Those that saw the data."""
        return {name: fit for name, fit in self.fits.items() if not fit.design.spec.prior_only}

    @property
    def leading(self) -> dict[str, Fit]:
        """Those that get the fullest account: the best predictor of each set of outcomes, or without a winner, all."""
        return {name: fit for name, fit in by_name(self.leaders).items() if name in self.fitted}

    @property
    def leaders(self) -> dict[str, Fit]:
        """The same, with their tasks together."""
        names = self.comparison.leaders if self.comparison and self.has_winner else self.whole
        return {name: self.whole[name] for name in names}

    @property
    def comparisons(self) -> list[Comparison]:
        return [self.comparison, *self.comparison.further] if self.comparison else []

    @property
    def has_winner(self) -> bool:
        return self.comparison is not None and not self.comparison.approximate

    def negligible_for(self, fit: Fit) -> dict[str, float]:
        return for_design(self.negligible, fit.design)

    def label(self, name: str) -> str:
        return label_of(name, (self.whole | self.fits)[name])

    def for_each(
        self, fits: dict[str, Fit], blocks_of: Callable[[str, Fit], list[page.Block]]
    ) -> list[page.Block]:
        """Blocks under each fit's name. Of more than two fits, only the first is unfolded."""
        each = {self.label(name): blocks for name, fit in fits.items() if (blocks := blocks_of(name, fit))}
        return [
            page.folded(label, blocks, is_open=len(each) <= 2 or i < len(self.first.parts))
            for i, (label, blocks) in enumerate(each.items())
        ]


def as_written(value: Any) -> str:
    """A fixed value, or a list of them, with no needless zeros."""
    return f"[{', '.join(map(as_written, value))}]" if isinstance(value, list) else f"{float(value):.12g}"
