"""Rules by which the values of options are learnt. With one, a model's stimulus is the difference of two values."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from pystan2dsd.errors import InputError, listing, unknown
from pystan2dsd.maths import Array
from pystan2dsd.observations import Values
from pystan2dsd.parameter import Parameter

RATE = Parameter(
    "rate",
    "share of a prediction error that is added to the option's value",
    "logit",
    (-1, 1.5),
    spread=1.5,
    title="learning rate",
    if_higher="values follow the latest outcomes more, so people learn sooner and forget sooner",
)
STARTING_VALUE = Parameter(
    "q0",
    "an option's value before any outcome, in the unit of the rewards",
    "identity",
    # These two are in half ranges of the rewards, from their middle.
    (0, 1),
    neutral=0,
    spread=0,
    # Left free, it stands in for a habit of repeating choices, and can end far outside the rewards' range.
    status="off",
    title="starting value",
    explains=("learning",),
)


class Rule:
    """Subclass it with `name`, `title`, `parameters`, `stan` and `update`."""

    name: ClassVar[str]
    title: ClassVar[str]
    """Words for a methods paragraph."""
    parameters: ClassVar[Sequence[Parameter]]
    """All but the starting value, which the package adds."""
    stan: ClassVar[str]
    """Stan code with one function whose name ends in `_update`. Its arguments are filled by name."""
    notes: ClassVar[Sequence[str]] = ()
    """Warnings to print with every design and fit."""

    def update(self, value: Array, outcome: Array, shown: Array, chosen: Array, p: Values) -> Array:
        """The value of an option after a trial that offered it. An outcome that was not `shown` is 0."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.name


class Delta(Rule):
    name = "delta"
    title = "values learnt by the delta rule"
    parameters = (RATE,)
    stan = """
    real delta_update(real value, real outcome, int shown, real rate) {
      return shown ? value + rate * (outcome - value) : value;
    }
    """

    def update(self, value: Array, outcome: Array, shown: Array, chosen: Array, p: Values) -> Array:
        return value + shown * p["rate"] * (outcome - value)


class Dual(Rule):
    name = "dual"
    title = "values learnt at one rate from outcomes above them and at another from those below"
    parameters = tuple(
        replace(
            RATE,
            name=f"rate_{name}",
            meaning=f"learning rate for an outcome {side} the option's value",
            title=f"learning rate for {news} news",
            if_higher=f"outcomes {side} what was expected count for more",
        )
        for name, side, news in (("gain", "above", "good"), ("loss", "below", "bad"))
    )
    notes = (
        "A habit of repeating choices also makes rate_gain exceed rate_loss, so that difference alone shows no bias in "
        "learning.",
    )
    stan = """
    real dual_update(real value, real outcome, int shown, real rate_gain, real rate_loss) {
      return shown ? value + (outcome > value ? rate_gain : rate_loss) * (outcome - value) : value;
    }
    """

    def update(self, value: Array, outcome: Array, shown: Array, chosen: Array, p: Values) -> Array:
        return value + shown * np.where(outcome > value, p["rate_gain"], p["rate_loss"]) * (outcome - value)


RULES: dict[str, Rule] = {kind.name: kind() for kind in (Delta, Dual)}
NO_LEARNING = "none"


def rule_from(given: Any) -> Rule | None:
    """A built-in rule by its name, or a user's own."""
    if isinstance(given, str):
        if given not in (NO_LEARNING, *RULES):
            raise unknown("rule of learning", given, [NO_LEARNING, *RULES])
        return RULES.get(given)
    kind = given if isinstance(given, type) else type(given)
    if not issubclass(kind, Rule):
        raise InputError(f"learning is a name, such as 'delta', or a subclass of Rule, not {given!r:.80}.")
    required = ("name", "title", "parameters", "stan", "update")
    if missing := [part for part in required if getattr(kind, part, None) is getattr(Rule, part, None)]:
        raise InputError(f"The rule {kind.__name__} lacks {listing(missing)}.")
    if kind.name == NO_LEARNING or not isinstance(RULES.get(kind.name, kind()), kind):
        raise InputError(f"{kind.__name__} has the name of a built-in rule, {kind.name}. Give it its own.")
    return kind()
