"""Reading a formula. It names columns and a few transformations of them, and is never run as code."""

import re
from dataclasses import dataclass
from typing import Any

import formulaic
from formulaic.errors import FormulaicError

from pystan2dsd.errors import InputError

MAX_LENGTH = 1_000
MAX_CROSSINGS = 5

_NAME = r"(?P<column>`[^`]+`|[\w.]+)"
_TRANSFORMS = {
    "category": re.compile(rf"C\({_NAME}(?:, ?['\"]?(?P<reference>[^'\"()]+)['\"]?)?\)"),
    "log": re.compile(rf"log\({_NAME}\)"),
    "abs": re.compile(rf"abs\({_NAME}\)"),
    "scale": re.compile(rf"scale\({_NAME}\)"),
    "square": re.compile(rf"I\({_NAME} ?\*\* ?2\)"),
}
_LAG = re.compile(rf"lag\({_NAME}\)")
_BRACKETS = re.compile(r"(?:^|\+)\s*\(((?:[^|()]|\([^|()]*\))*)\|\|?([^|()]*)\)(?=\s*(?:\+|$))")


@dataclass(frozen=True, order=True)
class Factor:
    text: str
    column: str
    transform: str = ""
    reference: str = ""
    lagged: str = ""
    """For a lag, the column that it is of. The lag itself counts as a column."""


Interaction = tuple[Factor, ...]


@dataclass(frozen=True)
class Formula:
    text: str
    parameter: str
    terms: list[Interaction]
    slopes: list[Interaction] | None
    """The terms whose effect differs between participants, or None if the formula does not say."""
    items: list[str]
    """The columns whose levels each get an effect."""

    @property
    def factors(self) -> list[Factor]:
        return sorted({factor for term in self.terms for factor in term})


def parameter_of(text: str) -> str:
    if text.count("~") != 1:
        raise InputError(f"'{text[:80]}' is not a formula. Write one like \"tau ~ anxiety\".")
    return text.split("~")[0].strip()


def parse(text: str, participant_column: str = "participant") -> Formula:
    parameter, right = parameter_of(text), text.split("~")[1].strip()
    slopes: list[Interaction] | None = None
    items = []
    for inside, group in _BRACKETS.findall(right):
        if (group := group.strip(" `")).casefold() in ("participant", participant_column.casefold()):
            slopes = (slopes or []) + _terms(inside, text)
        elif inside.strip() == "1":
            items.append(group)
        else:
            raise InputError(
                f"In '{text}', slopes can vary only by participant, not by '{group}'. To give each of its levels an "
                f"effect, write (1 | {group})."
            )
    terms = _terms(_BRACKETS.sub("", right).strip(" +") or "1", text)
    for slope in slopes or []:
        if set(slope) not in map(set, terms):
            name = ":".join(factor.text for factor in slope)
            raise InputError(
                f"In '{text}', {name} varies by participant but has no average effect. Add '+ {name}'."
            )
    return Formula(text, parameter, terms, slopes, list(dict.fromkeys(items)))


def _terms(right: str, text: str) -> list[Interaction]:
    operators = re.sub(r"`[^`]*`", "", _TRANSFORMS["square"].sub("", right))
    if len(right) > MAX_LENGTH or len(re.findall(r"\*|/|:\s*\(", operators)) > MAX_CROSSINGS:
        raise InputError(
            f"A formula may have {MAX_LENGTH:,} characters and {MAX_CROSSINGS} crossings at most."
        )
    if re.search(r"\||\*\*|\^", operators):
        raise InputError(
            f"'{text}' cannot be honoured. Write a slope for each person as x + (x | participant), "
            "a square as I(x**2) and an interaction as a*b."
        )
    try:
        parsed: Any = formulaic.Formula(right)
    except (FormulaicError, SyntaxError) as error:
        raise InputError(f"'{text}' cannot be read: {str(error).splitlines()[0]}") from None
    if "1" not in map(str, parsed):
        raise InputError(f"'{text}' removes the intercept. Keep it: the effects table gives the contrasts.")
    return [tuple(_factor(factor, text) for factor in term.factors) for term in parsed if str(term) != "1"]


def _factor(factor: Any, text: str) -> Factor:
    if factor.eval_method.value == "lookup":
        return Factor(factor.expr, factor.expr)
    if lag := _LAG.fullmatch(factor.expr):
        return Factor(factor.expr, f"lag({lag['column'].strip('`')})", lagged=lag["column"].strip("`"))
    for transform, pattern in _TRANSFORMS.items():
        if match := pattern.fullmatch(factor.expr):
            reference = match.groupdict().get("reference") or ""
            return Factor(factor.expr, match["column"].strip("`"), transform, reference)
    raise InputError(
        f"In '{text}', {factor.expr} is not allowed. A formula takes columns and C(x), C(x, 'reference'), "
        "log(x), abs(x), scale(x), lag(x) and I(x**2). Compute anything else as a new column."
    )
