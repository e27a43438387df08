"""How to sample."""

import os
import secrets
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from pystan2dsd.errors import InputError, unknown

METHODS = ("nuts", "approximate")
ADAPTABLE = ("warmup", "draws", "adapt_delta", "max_treedepth")
APPROXIMATE_DRAWS = 1000
_RANGES = {
    "seed": (0, 2**32 - 1),
    "chains": (1, 64),
    "warmup": (20, 100_000),
    "draws": (20, 100_000),
    "max_treedepth": (1, 20),
    "cores": (1, 4096),
}


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    method: str = "nuts"
    seed: int = field(default_factory=lambda: secrets.randbelow(2**31))
    chains: int = 4
    warmup: int = 200
    draws: int = 400
    adapt_delta: float = 0.9
    max_treedepth: int = 10
    cores: int = field(default_factory=available_cores)
    progress: bool = True
    automatic: tuple[str, ...] = ()
    """The settings that nobody gave. Sampling starts from these values, and changes them as it needs to."""

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        object.__setattr__(self, "automatic", tuple(self.automatic))
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or not low <= int(value) <= high:
                raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
            object.__setattr__(self, name, int(value))
        if not isinstance(self.adapt_delta, Real) or not 0 < self.adapt_delta < 1:
            raise InputError(f"adapt_delta must lie between 0 and 1, not {self.adapt_delta!r}.")

    @classmethod
    def take_from(cls, keywords: dict[str, Any]) -> "Settings":
        """Removes its own keywords. `None` stands for the default."""
        taken = {each.name: keywords.pop(each.name, None) for each in fields(cls) if each.name != "automatic"}
        given = {name: value for name, value in taken.items() if value is not None}
        first: dict[str, Any] = {"draws": APPROXIMATE_DRAWS} if given.get("method") == "approximate" else {}
        return cls(**first | given, automatic=tuple(name for name in ADAPTABLE if name not in given))

    def as_given(self) -> dict[str, Any]:
        """The keywords that ask for the same again."""
        given = [each.name for each in fields(self) if each.name not in ("automatic", *self.automatic)]
        return {name: getattr(self, name) for name in given}
