"""What the user asked of a model, in JSON types, so that a saved fit can build its design again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pystan2dsd.data.options import as_list
from pystan2dsd.errors import InputError


@dataclass(frozen=True)
class Spec:
    model: str
    options: dict[str, Any] = field(default_factory=dict)
    formulas: list[str] = field(default_factory=list)
    free: list[str] = field(default_factory=list)
    fixed: dict[str, Any] = field(default_factory=dict)
    priors: dict[str, Any] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    pooled: list[str] = field(default_factory=list)
    correlated: bool = False
    prior_only: bool = False
    careless: list[str] | None = None
    """The participants who are left out for answering at random."""
    easy_trials: bool | None = None
    """Whether there are trials that identify slips. These two are judged from the data once, and then stay."""
    tasks: dict[str, dict[str, Any]] = field(default_factory=dict)
    """With several tasks, each one's own `careless`, `easy_trials` and `priors`."""

    @classmethod
    def of(cls, model: str, **keywords: Any) -> "Spec":
        """From the keywords of `build`. Those that it does not know are the model's own options."""
        given = {name: value for name, value in keywords.items() if value is not None}
        parts: dict[str, Any] = {}
        for name in ("formulas", "free", "pooled"):
            parts[name] = [str(item) for item in as_list(given.pop(name, []))]
        for name in ("fixed", "priors", "links"):
            if not isinstance(mapping := given.pop(name, {}), Mapping):
                raise InputError(f"{name} must be a dictionary by parameter name, not {mapping!r}.")
            parts[name] = {str(key): _plain(value) for key, value in mapping.items()}
        for name in ("correlated", "prior_only"):
            parts[name] = bool(given.pop(name, False))
        return cls(model, options=given, **parts)


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's own."""
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return np.asarray(value).tolist()
