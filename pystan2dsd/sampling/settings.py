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


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _setting(kind: type, meaning: str, limits: tuple[int, int] | None = None, **default: Any) -> Any:
    return field(**default, metadata={"kind": kind, "meaning": meaning, "limits": limits})


@dataclass(frozen=True)
class Settings:
    """The command line's sampler options are made from this list."""

    method: str = _setting(str, "nuts (default), or approximate for a quick look", default="nuts")
    seed: int = _setting(
        int, "makes the run repeatable", (0, 2**32 - 1), default_factory=lambda: secrets.randbelow(2**31)
    )
    chains: int = _setting(int, "default: 4", (1, 64), default=4)
    warmup: int = _setting(int, "iterations per chain", (20, 100_000), default=150)
    draws: int = _setting(int, "per chain", (20, 100_000), default=400)
    adapt_delta: float = _setting(float, "nearer 1 means smaller steps", default=0.9)
    max_treedepth: int = _setting(int, "limits the steps for one draw", (1, 20), default=10)
    cores: int = _setting(int, "default: all that are available", (1, 4096), default_factory=available_cores)
    progress: bool = True
    automatic: tuple[str, ...] = ()
    """The settings that nobody gave. Sampling starts from these values, and changes them as it needs to."""

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        object.__setattr__(self, "automatic", tuple(self.automatic))
        ranges = {each.name: each.metadata["limits"] for each in fields(self) if each.metadata.get("limits")}
        for name, (low, high) in ranges.items():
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
