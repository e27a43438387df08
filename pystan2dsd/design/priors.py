"""Priors by name: the defaults that a design asks for, unless the user replaced them."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pystan2dsd.errors import InputError, unknown

_EXAMPLES = {"normal": "normal(0, 1)", "half-normal": "half-normal(0.5)", "lkj": "lkj(2)"}


@dataclass
class Priors:
    given: dict[str, Any]
    used: dict[str, tuple[str, list[float], str]] = field(default_factory=dict)
    """The family, its numbers, and what it is a prior on."""
    optional: list[str] = field(default_factory=list)
    """Names that have a prior of their own only if one is given."""

    def if_given(self, name: str, subject: str) -> list[float]:
        """A normal prior, or no numbers."""
        self.optional.append(name)
        return self.get(name, "normal", (), subject) if name in self.given else []

    @property
    def names(self) -> list[str]:
        return [*self.used, *self.optional]

    def get(self, name: str, family: str, default: tuple[float, ...], subject: str) -> list[float]:
        numbers = _parsed(name, family, self.given[name]) if name in self.given else list(map(float, default))
        self.used[name] = (family, numbers, subject)
        return numbers

    def check_all_used(self) -> None:
        for name in self.given:
            if name not in self.used:
                raise unknown("prior", name, self.names)

    def table(self) -> pd.DataFrame:
        rows = [
            (name, f"{family}({', '.join(f'{number:.3g}' for number in numbers)})", subject)
            for name, (family, numbers, subject) in self.used.items()
        ]
        return pd.DataFrame(rows, columns=["name", "prior", "on"])


def _parsed(name: str, family: str, given: Any) -> list[float]:
    problem = InputError(
        f"The prior '{name}' must look like {_EXAMPLES[family]}, with a positive last number, not {given!r}. "
        "It is on the link scale."
    )
    if isinstance(given, str):
        match = re.fullmatch(r"\s*([a-z_-]+)\s*\((.*)\)\s*", given.lower().replace("−", "-"))
        if not match or re.sub("[_-]", "", match[1]) != family.replace("-", ""):
            raise problem
        given = match[2].split(",")
    try:
        numbers = [float(number) for number in np.atleast_1d(given)]
    except (TypeError, ValueError):
        raise problem from None
    if len(numbers) != (2 if family == "normal" else 1) or not np.isfinite(numbers).all() or numbers[-1] <= 0:
        raise problem
    return numbers
